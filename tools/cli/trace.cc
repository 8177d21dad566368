// `ibaudit trace`: one route, as ibtracert prints it, or the routes that cross a port.

#include "audit/trace/trace.h"

#include <CLI/CLI.hpp>
#include <algorithm>
#include <filesystem>
#include <iostream>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "fabric/names.h"
#include "fabric/status_macros.h"
#include "formats/input.h"
#include "formats/lines.h"
#include "tools/app/plan.h"
#include "tools/app/source.h"
#include "tools/app/trace_address.h"
#include "tools/app/trace_rails.h"
#include "tools/cli/command.h"
#include "tools/cli/flags.h"
#include "tools/cli/output.h"
#include "tools/report/ports_report.h"
#include "tools/report/trace_text.h"

namespace ibaudit::cli {
namespace {

using app::AddressForm;
using app::TraceAddress;

struct TraceOptions {
  app::SourceOptions source;
  app::PlanOptions plan;
  std::string from;
  std::string to;
  std::vector<std::string> more_operands;
  std::string ports_file;
  AddressForm form = AddressForm::kAny;
  bool brief = false;
  bool force = false;
  bool both = false;
  bool min_hop = false;
  std::optional<Lid> mlid;
  std::string path;
  std::string through;
};

struct TracePair {
  TraceAddress from;
  TraceAddress to;
  // Opens a message about it: "pairs.txt:7: ", or "".
  std::string where;
};

absl::StatusOr<TracePair> ParseTracePair(absl::string_view from, absl::string_view to,
                                         AddressForm form) {
  TracePair pair;
  ASSIGN_OR_RETURN(pair.from, app::ParseTraceAddress(from, form));
  ASSIGN_OR_RETURN(pair.to, app::ParseTraceAddress(to, form));
  return pair;
}

absl::StatusOr<std::vector<TracePair>> ReadPortsFile(const std::string& path, AddressForm form) {
  ASSIGN_OR_RETURN(const std::string text, formats::ReadTextFile(path, /*max_bytes=*/256 << 20));
  std::vector<TracePair> pairs;
  formats::LineReader lines(path, text);
  while (const std::optional<formats::Line> line = lines.Next()) {
    const auto words = app::SplitAddresses(line->text);
    if (words && words->empty()) continue;
    absl::StatusOr<TracePair> pair = words && words->size() == 2
                                         ? ParseTracePair((*words)[0], (*words)[1], form)
                                         : absl::InvalidArgumentError(
                                               "a line is a source and a destination, with quotes "
                                               "around a name that has spaces, and this one is " +
                                               formats::QuoteLine(path, line->text));
    if (!pair.ok()) {
      return absl::InvalidArgumentError(
          formats::AtLine(path, line->number, pair.status().message()));
    }
    pair->where = formats::AtLine(path, line->number, "");
    pairs.push_back(*std::move(pair));
  }
  RETURN_IF_ERROR(lines.status());
  if (pairs.empty()) return absl::InvalidArgumentError(Printable(path) + " holds no pairs");
  return pairs;
}

absl::StatusOr<std::vector<TracePair>> PairsToTrace(const TraceOptions& options) {
  if (!options.ports_file.empty()) return ReadPortsFile(options.ports_file, options.form);
  if (options.to.empty()) {
    return absl::InvalidArgumentError(
        "give a source and a destination, or one of --ports-file, --path and --through");
  }
  ASSIGN_OR_RETURN(TracePair pair, ParseTracePair(options.from, options.to, options.form));
  return std::vector{std::move(pair)};
}

// A name or a GUID can be found only in the whole topology.
std::optional<scheduler::RouteAddress> AsRouteAddress(const TraceAddress& address) {
  if (const Lid* lid = std::get_if<Lid>(&address)) return *lid;
  if (const auto* path = std::get_if<app::DirectedPath>(&address)) return *path;
  return {};
}

scheduler::SweepScope ScopeOfTraces(const std::vector<TracePair>& pairs,
                                    const TraceOptions& options) {
  const std::optional<scheduler::RouteAddress> from = AsRouteAddress(pairs.front().from);
  const std::optional<scheduler::RouteAddress> to = AsRouteAddress(pairs.front().to);
  if (pairs.size() == 1 && from && to && !options.min_hop) {
    return {.pkeys = true, .route = scheduler::RouteScope{*from, *to, options.mlid, options.both}};
  }
  return {
      .lfts = !options.mlid && !options.min_hop, .mfts = options.mlid.has_value(), .pkeys = true};
}

absl::StatusOr<Fabric> ReadForTrace(const TraceOptions& options,
                                    const scheduler::SweepScope& scope) {
  ASSIGN_OR_RETURN(const std::optional<app::LoadedPlan> plan, app::LoadPlan(options.plan));
  ASSIGN_OR_RETURN(const std::unique_ptr<app::Source> source, OpenSourceOrHint(options.source));
  ASSIGN_OR_RETURN(const app::Reading reading, app::ReadFabric(*source, scope, plan));
  if (reading.match && reading.match->summary.paired_nodes() == 0) {
    std::cerr << "ibaudit: " << reading.match->faults[0].finding.message << "\n";
  }
  return reading.fabric;
}

absl::StatusOr<audit::trace::Trace> TraceOneWay(const routing::SwitchGraph& graph,
                                                const TraceAddress& from, const TraceAddress& to,
                                                const TraceOptions& options) {
  const Fabric& fabric = graph.fabric();
  ASSIGN_OR_RETURN(const app::TraceEnd source, app::Locate(fabric, from));
  const bool by_tables = !options.mlid && !options.min_hop;
  if (const Lid* lid = std::get_if<Lid>(&to); lid != nullptr && by_tables) {
    if (options.force || !fabric.Owners(*lid).empty())
      return audit::trace::TraceTables(graph, source.port, *lid);
    return absl::NotFoundError(
        absl::StrCat("no port has LID ", lid->value, "; -f follows the tables all the same"));
  }
  ASSIGN_OR_RETURN(const app::TraceEnd destination, app::Locate(fabric, to));
  if (options.mlid)
    return audit::trace::TraceMulticast(graph, source.port, destination.port, *options.mlid);
  if (options.min_hop) return audit::trace::TraceShortest(graph, source.port, destination.port);
  if (destination.lid != Lid())
    return audit::trace::TraceTables(graph, source.port, destination.lid);
  return absl::FailedPreconditionError(absl::StrCat(
      "no LID is known for ", EndPortName(fabric, destination.port), "; --min-hop needs none"));
}

// Adds up the exit code of many traces.
class TraceTally {
 public:
  void Add(routing::Outcome outcome) {
    broken_ |= routing::IsBroken(outcome);
    unknown_ |= outcome == routing::Outcome::kUnknown;
  }
  void Refuse(absl::string_view message) {
    std::cerr << "ibaudit: " << message << "\n";
    refused_ = true;
  }

  // A bad file is the likeliest reason why something was not found or is unknown.
  ExitCode Finish(const Fabric& fabric) const {
    for (const Remark& remark : fabric.data().remarks) {
      if ((refused_ || unknown_) && remark.kind == Remark::Kind::kUnread) {
        TellGaps({Printable(remark.text)}, {});
      }
    }
    if (refused_) return ExitCode::kCannotRun;
    if (broken_) return ExitCode::kFail;
    return unknown_ ? ExitCode::kIncomplete : ExitCode::kPass;
  }

 private:
  bool broken_ = false;
  bool unknown_ = false;
  bool refused_ = false;
};

absl::StatusOr<ExitCode> TracePairs(const TraceOptions& options) {
  ASSIGN_OR_RETURN(const std::vector<TracePair> pairs, PairsToTrace(options));
  ASSIGN_OR_RETURN(const Fabric fabric, ReadForTrace(options, ScopeOfTraces(pairs, options)));
  const routing::SwitchGraph graph(fabric);
  const Hosts hosts(fabric);
  TraceTally tally;
  RETURN_IF_ERROR(WriteOutput("-", [&](std::ostream& out) {
    const auto show = [&](const TracePair& pair, bool back) {
      const absl::StatusOr<audit::trace::Trace> trace =
          TraceOneWay(graph, back ? pair.to : pair.from, back ? pair.from : pair.to, options);
      if (!trace.ok()) {
        tally.Refuse(absl::StrCat(pair.where, trace.status().message()));
        return false;
      }
      report::WriteTrace(out, fabric, *trace, {options.brief, options.mlid.has_value()});
      if (trace->outcome == routing::Outcome::kDelivered && !options.mlid)
        out << report::BlockedLine(fabric, trace->source, trace->last());
      tally.Add(trace->risk.empty() ? trace->outcome : routing::Outcome::kBlackHole);
      if (!trace->doubt.empty()) tally.Add(routing::Outcome::kUnknown);
      return true;
    };
    for (const TracePair& typed : pairs) {
      for (const auto& [from, to] : app::TracesByRail(fabric, hosts, typed.from, typed.to)) {
        const TracePair pair{from, to, typed.where};
        if (show(pair, /*back=*/false) && options.both) show(pair, /*back=*/true);
      }
    }
    if (options.ports_file.empty()) return;
    out << pairs.size() << " lid/guid pairs processed from " << Printable(options.ports_file)
        << "\n";
  }));
  return tally.Finish(fabric);
}

absl::StatusOr<ExitCode> TracePath(const TraceOptions& options) {
  ASSIGN_OR_RETURN(const app::DirectedPath path, app::ParseDirectedPath(options.path));
  TraceAddress from = app::DirectedPath();
  scheduler::SweepScope scope{.lfts = false, .mfts = false};
  if (options.from.empty()) {
    if (options.form == AddressForm::kLid || options.form == AddressForm::kGuid) {
      return absl::InvalidArgumentError("-L and -G would be ignored: --path has no SRC");
    }
    scope = {.route = scheduler::RouteScope{path, path}};
  } else {
    ASSIGN_OR_RETURN(from, app::ParseTraceAddress(options.from, options.form));
  }
  ASSIGN_OR_RETURN(const Fabric fabric, ReadForTrace(options, scope));
  ASSIGN_OR_RETURN(const app::TraceEnd source, app::Locate(fabric, from));
  const audit::trace::Trace trace = audit::trace::TraceDirected(fabric, source.port, path);
  RETURN_IF_ERROR(WriteOutput(
      "-", [&](std::ostream& out) { report::WriteTrace(out, fabric, trace, {options.brief}); }));
  TraceTally tally;
  tally.Add(trace.outcome);
  return tally.Finish(fabric);
}

absl::StatusOr<ExitCode> TraceThrough(const TraceOptions& options) {
  ASSIGN_OR_RETURN(const Fabric fabric, ReadForTrace(options, {.mfts = false}));
  ASSIGN_OR_RETURN(const PortRef port, app::LocatePort(fabric, options.through));
  RETURN_IF_ERROR(WriteOutput("-", [&](std::ostream& out) {
    report::WritePairsThrough(out, routing::SwitchGraph(fabric), port, options.brief);
  }));
  return TellGaps(TopologyGaps(fabric), LftGaps(fabric));
}

// Of the operands beyond the addresses that are needed, the last that name files are inputs. So a
// node may be called as a file is.
absl::Status SettleOperands(TraceOptions& options) {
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

void AddAddressFormFlags(CLI::App& app, TraceOptions& options) {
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

void AddTraceFlags(CLI::App& app, TraceOptions& options) {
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
  auto options = std::make_shared<TraceOptions>();
  AddTraceFlags(app, *options);
  return [&app, options]() -> absl::StatusOr<ExitCode> {
    RETURN_IF_ERROR(SettleOperands(*options));
    RETURN_IF_ERROR(SettleSourceFlags(app, options->source));
    if (!options->through.empty()) return TraceThrough(*options);
    return options->path.empty() ? TracePairs(*options) : TracePath(*options);
  };
}

}  // namespace ibaudit::cli
