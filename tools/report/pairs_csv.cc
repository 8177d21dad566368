#include <optional>
#include <string>
#include <tuple>
#include <utility>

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
  // The sources' cells by node and port, back to back: there can be a billion rows.
  std::string source_cells;
  std::vector<size_t> first_port;
  std::vector<size_t> starts = {0};
  for (NodeId id; id.value < fabric.nodes().size(); ++id.value) {
    first_port.push_back(starts.size() - 1);
    for (PortRef host{id, PortNum(1)}; fabric.IsHost(id) && fabric.node(id).has_port(host.port);
         ++host.port.value) {
      source_cells += HostCells(fabric, host, fabric.port(host).lid);
      starts.push_back(source_cells.size());
    }
  }

  std::optional<std::tuple<Lid, routing::RouteEnd, int>> last;
  std::string rest;
  std::string rows;
  routing::ForEachHostPair(routing, filter, [&](const routing::PairRun& run) {
    const std::tuple key(run.destination.lid, run.end,
                         run.end.outcome() == routing::Outcome::kDelivered ? run.hops : 0);
    if (std::exchange(last, key) != key) {
      rest = HostCells(fabric, run.destination.owner, run.destination.lid) +
             OutcomeCells(routing.graph(), run);
    }
    rows.clear();
    for (const PortRef source : run.sources) {
      const size_t cells = first_port[source.node.value] + source.port.value - 1;
      rows.append(source_cells, starts[cells], starts[cells + 1] - starts[cells]).append(rest);
    }
    return static_cast<bool>(out << rows);
  });
}

}  // namespace ibaudit::report
