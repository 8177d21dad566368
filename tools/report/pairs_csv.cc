#include <string>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "fabric/names.h"
#include "formats/csv_cell.h"
#include "tools/report/exports.h"

namespace ibaudit::report {
namespace {

std::string HostCells(const Fabric& fabric, PortRef host, Lid lid) {
  return absl::StrCat(formats::CsvCell(EndPortName(fabric, host)), ",",
                      FormatGuid(fabric.port(host).guid), ",", lid.value, ",");
}

std::string OutcomeCells(const routing::SwitchGraph& graph, const routing::PairRun& run) {
  const routing::RouteEnd& end = run.end;
  if (end.outcome() == routing::Outcome::kDelivered)
    return absl::StrCat("delivered,", run.hops, ",,,,\n");
  const bool at_switch = end.at != routing::kNoSwitch;
  return formats::CsvRow(
      {std::string(Name(end.outcome())), "", at_switch ? NodeName(graph.node(end.at)) : "",
       at_switch ? FormatGuid(graph.node(end.at).guid) : "",
       end.port != kNoRoute ? absl::StrCat(end.port.value) : "", routing::DescribeEnd(graph, end)});
}

}  // namespace

void WritePairsCsv(std::ostream& out, const routing::Routing& routing, routing::PairFilter filter) {
  const Fabric& fabric = routing.fabric();
  out << "source,source_guid,source_lid,destination,destination_guid,destination_lid,"
         "outcome,hops,switch,switch_guid,port,cause\n";
  absl::flat_hash_map<PortRef, std::string> source_cells;
  for (PortRef host : fabric.host_ports())
    source_cells[host] = HostCells(fabric, host, fabric.port(host).lid);

  const routing::SwitchGraph& graph = routing.graph();
  std::string rows;
  routing::ForEachHostPair(routing, filter, [&](const routing::PairRun& run) {
    const std::string rest =
        HostCells(fabric, run.destination.owner, run.destination.lid) + OutcomeCells(graph, run);
    rows.clear();
    for (PortRef source : run.sources) absl::StrAppend(&rows, source_cells[source], rest);
    return static_cast<bool>(out << rows);
  });
}

}  // namespace ibaudit::report
