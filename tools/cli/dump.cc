// `ibaudit dump`: writes a fabric in the format of another program.

#include <CLI/CLI.hpp>
#include <algorithm>
#include <array>
#include <memory>
#include <string>
#include <vector>

#include "absl/strings/str_format.h"
#include "cabling/read/load_plan.h"
#include "fabric/gaps.h"
#include "fabric/status_macros.h"
#include "formats/write/writers.h"
#include "tools/app/source.h"
#include "tools/cli/command.h"
#include "tools/cli/flags.h"
#include "tools/cli/output.h"
#include "tools/cli/output_guard.h"
#include "tools/report/job_report.h"

namespace ibaudit::cli {
namespace {

struct DumpFormat {
  const char* name;
  const char* about;
  void (*write)(const Fabric&, std::ostream&);
  // For the tables that it shows, if any. It also tells what a live read must cover.
  Gaps (*table_gaps)(const Fabric&) = nullptr;
};

constexpr auto kDumpFormats = std::to_array<DumpFormat>({
    {"lfts", "unicast tables, for opensm -R file -U", formats::WriteLfts, LftGaps},
    {"mfts", "multicast tables, as dump_fts -M prints them", formats::WriteMfts, MftGaps},
    {"fdbs", "unicast tables, for ibdmchk -f", formats::WriteFdbs, LftGaps},
    {"mcfdbs", "multicast tables, for ibdmchk -m", formats::WriteMcfdbs, MftGaps},
    {"subnet-lst", "cables, for ibdmchk -s", formats::WriteSubnetLst},
    {"db-csv", "nodes and cables, as in ibdiagnet2.db_csv", formats::WriteDbCsv},
    {"far", "unicast tables and port groups, as in ibdiagnet2.far", formats::WriteFar,
     formats::FarGaps},
    {"topology", "nodes and cables, as ibnetdiscover prints them", formats::WriteTopology},
    {"ibsim", "the same, for ibsim to simulate", formats::WriteIbsimNet},
    {"lid-matrix", "the fewest hops to each LID through each port", formats::WriteLidMatrix},
    {"sl2vl", "SL-to-VL maps, as in opensm-sl2vl.dump", formats::WriteSlToVl, SlToVlGaps},
    {"guids", "each port's GUIDInfo blocks", formats::WriteGuidTables, GuidTableGaps},
    {"plan", "cables as CSV, for ibaudit match", cabling::WriteCsvPlan},
    {"slurm", "topology.conf, for Slurm's tree plugin",
     [](const Fabric& fabric, std::ostream& out) {
       report::WriteSlurmTopology(out, app::BuildSlurmTree(fabric));
     }},
});

struct DumpOptions {
  app::SourceOptions source;
  std::string what;
  std::string output = "-";
};

absl::StatusOr<Fabric> ReadForDump(const DumpFormat& format, const app::SourceOptions& options) {
  ASSIGN_OR_RETURN(const std::unique_ptr<app::Source> source, app::OpenSource(options));
  ASSIGN_OR_RETURN(
      Fabric fabric,
      source->Read({.lfts = format.table_gaps == LftGaps || format.table_gaps == formats::FarGaps,
                    .mfts = format.table_gaps == MftGaps,
                    .guid_tables = format.table_gaps == GuidTableGaps}));
  if (format.table_gaps != SlToVlGaps || !source->live()) return fabric;
  return source->ReadMore(fabric, {.turns = TurnsWithoutMap(fabric)});
}

absl::StatusOr<ExitCode> RunDump(const DumpOptions& options) {
  const DumpFormat& format = *std::ranges::find(kDumpFormats, options.what, &DumpFormat::name);
  RETURN_IF_ERROR(CheckOutputPaths({{options.output}}, options.source));
  ASSIGN_OR_RETURN(const Fabric fabric, ReadForDump(format, options.source));
  RETURN_IF_ERROR(
      WriteOutput(options.output, [&](std::ostream& out) { format.write(fabric, out); }));
  return TellGaps(TopologyGaps(fabric),
                  format.table_gaps != nullptr ? format.table_gaps(fabric) : Gaps());
}

}  // namespace

Command DeclareDump(CLI::App& app) {
  std::vector<std::string> names;
  std::string footer = "WHAT is one of:\n";
  for (const DumpFormat& format : kDumpFormats) {
    names.emplace_back(format.name);
    absl::StrAppendFormat(&footer, "  %-12s%s\n", format.name, format.about);
  }
  app.description("Write a fabric's tables or topology in the format of another program");
  app.footer(footer + R"(
Exit status: 0 written, 2 could not run, 3 written but the fabric was only partly read.

Examples:
  ibaudit dump lfts -o lfts.dump             save the unicast tables of the live fabric
  ibaudit dump ibsim -o copy.net             make a copy to rehearse a change on
  ibaudit dump topology today.ibsnap         convert a snapshot)");

  auto options = std::make_shared<DumpOptions>();
  app.add_option("WHAT", options->what, "The format, from the list below")
      ->required()
      ->type_name("")
      ->check(CLI::IsMember(names).description(""));
  app.add_option("-o,--output", options->output, "Write here in place of standard output")
      ->type_name("FILE");
  AddSourceFlags(app, options->source, {.asks_sa = false, .takes_paths = true});
  return [&app, options]() -> absl::StatusOr<ExitCode> {
    RETURN_IF_ERROR(SettleSourceFlags(app, options->source));
    return RunDump(*options);
  };
}

}  // namespace ibaudit::cli
