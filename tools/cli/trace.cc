// `ibaudit trace`: one route, as ibtracert prints it, or the routes that cross a port.

#include "tools/app/trace.h"

#include <CLI/CLI.hpp>
#include <filesystem>
#include <iostream>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "fabric/names.h"
#include "fabric/status_macros.h"
#include "tools/cli/command.h"
#include "tools/cli/flags.h"
#include "tools/cli/output.h"
#include "tools/report/trace_text.h"

namespace ibaudit::cli {
namespace {

using app::AddressForm;

struct TraceFlags : app::TraceOptions {
  std::vector<std::string> more_operands;
  bool brief = false;
};

absl::StatusOr<ExitCode> ShowTraces(const app::TraceRun& run, const TraceFlags& options) {
  const Fabric& fabric = run.reading.fabric;
  audit::Verdict verdict = audit::Verdict::kIncomplete;
  bool refused = false;
  RETURN_IF_ERROR(WriteOutput("-", [&](std::ostream& out) {
    verdict = app::RunTraces(run, options, [&](const absl::StatusOr<audit::trace::Trace>& trace) {
      if (trace.ok())
        return report::WriteTrace(out, fabric, *trace, {options.brief, options.mlid.has_value()});
      std::cerr << "ibaudit: " << trace.status().message() << "\n";
      refused = true;
    });
    if (options.ports_file.empty()) return;
    out << run.pairs.size() << " lid/guid pairs processed from " << Printable(options.ports_file)
        << "\n";
  }));
  // A bad file may be why something was not found, is unknown or looks broken.
  for (const Remark& remark : fabric.data().remarks) {
    if ((refused || verdict != audit::Verdict::kPass) && remark.kind == Remark::Kind::kUnread)
      TellGaps({Printable(remark.text)}, {});
  }
  return refused ? ExitCode::kCannotRun : ExitCodeFor(verdict);
}

absl::StatusOr<ExitCode> RunTrace(const TraceFlags& options) {
  ASSIGN_OR_RETURN(const app::TraceRun run, app::PrepareTraces(options));
  if (const auto& match = run.reading.match; match && match->summary.paired_nodes() == 0)
    std::cerr << "ibaudit: " << match->faults[0].finding.message << "\n";
  if (options.through.empty()) return ShowTraces(run, options);
  const Fabric& fabric = run.reading.fabric;
  ASSIGN_OR_RETURN(const PortRef port, app::Locator(fabric).LocatePort(options.through));
  RETURN_IF_ERROR(WriteOutput("-", [&](std::ostream& out) {
    report::WritePairsThrough(out, routing::SwitchGraph(fabric), port, options.brief);
  }));
  return TellGaps(TopologyGaps(fabric), LftGaps(fabric));
}

// Of the operands beyond the addresses that are needed, the last that name files are inputs. So a
// node may be called as a file is.
absl::Status SettleOperands(TraceFlags& options) {
  std::vector<std::string> operands = std::move(options.more_operands);
  operands.insert(operands.begin(), {options.from, options.to});
  std::erase(operands, "");
  const bool takes_none = !options.ports_file.empty() || !options.through.empty();
  const size_t most = takes_none ? 0 : options.path.empty() ? 2 : 1;
  std::vector<std::string>& inputs = options.source.inputs;
  const auto first_input = std::ssize(inputs);
  for (auto at = operands.end(); at != operands.begin() && operands.size() > most;) {
    if (std::error_code ignored; *--at != "-" && !std::filesystem::exists(*at, ignored)) continue;
    inputs.insert(inputs.begin() + first_input, *at);
    at = operands.erase(at);
  }
  if (operands.size() > most) {
    // The operand is not quoted, as it may be a key that lost its flag.
    return absl::InvalidArgumentError(
        absl::StrCat(takes_none  ? "--ports-file or --through excludes SRC and DST"
                     : most == 1 ? "--path excludes DST"
                                 : "trace takes one SRC and one DST",
                     ", and any other operand must be a file or folder that exists"));
  }
  operands.resize(2);
  options.from = operands[0];
  options.to = operands[1];
  return absl::OkStatus();
}

void AddAddressFormFlags(CLI::App& app, TraceFlags& options) {
  const auto add = [&](const char* names, AddressForm form, const char* help) {
    return app
        .add_flag_callback(
            names, [&options, form] { options.form = form; }, help)
        ->group("Addresses");
  };
  CLI::Option* lid = add("-L,--Lid", AddressForm::kLid, "They are LIDs");
  CLI::Option* guid = add("-G,--Guid", AddressForm::kGuid, "They are port GUIDs")->excludes(lid);
  add("-D,--Direct", AddressForm::kDirected, "They are directed routes, such as 0,1,7")
      ->excludes(lid, guid);
}

void AddTraceFlags(CLI::App& app, TraceFlags& options) {
  app.add_option("SRC", options.from, "A LID, a GUID, a node's name or NAME:PORT")->type_name("");
  app.add_option("DST", options.to, "The same")->type_name("");
  app.add_option("PATH", options.more_operands, "A snapshot, dump files or a folder, as with -i")
      ->type_name("");
  app.add_flag("-n,--no_info", options.brief, "Leave out LIDs and names");
  CLI::Option* force =
      app.add_flag("-f,--force", options.force, "Follow the tables even to a LID that no port has");
  CLI::Option* both = app.add_flag("--both", options.both, "Show the way back too");
  CLI::Option* ports_file =
      app.add_option("--ports-file", options.ports_file, "Trace the pair on each of its lines")
          ->type_name("FILE");
  const auto set_mlid = [&options](const std::string& text) {
    const uint64_t number = app::ParseTraceNumber(text).value_or(0);
    if (number < kFirstMulticastLid || number > kMaxMulticastLid) {
      throw CLI::ValidationError("--mlid", "a multicast LID is from 0xc000 to 0xfffe");
    }
    options.mlid = Lid(number);
  };
  CLI::Option* mlid =
      app.add_option_function<std::string>("-m,--mlid", set_mlid, "Follow this multicast tree")
          ->type_name("MLID");
  CLI::Option* min_hop =
      app.add_flag("--min-hop", options.min_hop, "Follow a shortest path in place of the tables")
          ->excludes(mlid);
  CLI::Option* path =
      app.add_option("--path", options.path, "Follow a directed route from SRC or the local port")
          ->type_name("0,1,7")
          ->excludes(both, ports_file, mlid, min_hop);
  CLI::Option* through =
      app.add_option("--through", options.through, "List the host pairs that cross this port")
          ->type_name("SWITCH:PORT")
          ->excludes(both, ports_file, mlid, min_hop, path);
  force->excludes(mlid, min_hop, path, through);
  AddAddressFormFlags(app, options);
  through->excludes("-L", "-G", "-D");
  AddSourceFlags(app, options.source, {.asks_sa = false});
  options.source.advice_if_unreachable = kFilesAdvice;
  AddPlanFlags(app, "--plan", "Use this cabling plan's names", options.plan);
}

}  // namespace

Command DeclareTrace(CLI::App& app) {
  app.description("Show one route as ibtracert does, and where and why it fails");
  app.footer(R"(Exit status: 0 delivered, 1 broken, 2 could not run, 3 unknown.

Examples:
  ibaudit trace 4 16                           between two LIDs of the live fabric
  ibaudit trace node1 node9 --both             by name, there and back
  ibaudit trace node1 node9 today.ibsnap       as it was in a snapshot
  ibaudit trace -m 0xc001 4 16                 along a multicast tree
  ibaudit trace --path 0,1,7,3                 where a directed route leads
  ibaudit trace --through leaf1:7              who depends on a cable)");
  auto options = std::make_shared<TraceFlags>();
  AddTraceFlags(app, *options);
  return [&app, options]() -> absl::StatusOr<ExitCode> {
    RETURN_IF_ERROR(SettleOperands(*options));
    RETURN_IF_ERROR(SettleSourceFlags(app, options->source));
    return RunTrace(*options);
  };
}

}  // namespace ibaudit::cli
