#include <optional>
#include <string>
#include <tuple>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "audit/core/host_classes.h"
#include "fabric/names.h"
#include "formats/text/csv_cell.h"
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

// The last cell of each row. It is decided once for each class of sources and each destination.
class PartitionCells {
 public:
  // Sources are numbered in the order of adding.
  void AddSource(const PkeyTable* table) {
    size_t index = 0;
    if (table != nullptr) index = by_keys_.try_emplace(table->keys, classes_.size()).first->second;
    if (index == classes_.size()) classes_.push_back({table});
    class_of_.push_back(index);
  }

  absl::string_view Cell(const Fabric& fabric, size_t source, const routing::Destination& to) {
    Class& sources = classes_[class_of_[source]];
    if (sources.table == nullptr || std::exchange(sources.lid, to.lid) == to.lid)
      return sources.cell;
    const PkeyTable* table = to.duplicate ? nullptr : audit::PkeysOf(fabric, to.owner);
    if (table == nullptr) return sources.cell = "unknown\n";
    return sources.cell = MayTalk(*sources.table, *table) ? "allowed\n" : "blocked\n";
  }

 private:
  struct Class {
    const PkeyTable* table = nullptr;
    Lid lid;  // the destination that `cell` is for
    absl::string_view cell = "unknown\n";
  };

  std::vector<Class> classes_ = {{}};  // the first is of the sources whose table is unread
  absl::flat_hash_map<std::vector<Pkey>, size_t> by_keys_;
  std::vector<uint32_t> class_of_;
};

}  // namespace

void WritePairsCsv(std::ostream& out, const routing::Routing& routing, routing::PairFilter filter) {
  const Fabric& fabric = routing.fabric();
  out << "source,source_guid,source_lid,destination,destination_guid,destination_lid,"
         "outcome,hops,switch,switch_guid,port,cause,partitions\n";
  // The sources' cells by node and port, back to back: there can be a billion rows.
  std::string source_cells;
  PartitionCells partitions;
  std::vector<size_t> first_port;
  std::vector<size_t> starts = {0};
  for (NodeId id; id.value < fabric.nodes().size(); ++id.value) {
    first_port.push_back(starts.size() - 1);
    for (PortRef host{id, PortNum(1)}; fabric.IsHost(id) && fabric.node(id).has_port(host.port);
         ++host.port.value) {
      source_cells += HostCells(fabric, host, fabric.port(host).lid);
      starts.push_back(source_cells.size());
      partitions.AddSource(audit::PkeysOf(fabric, host));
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
      rest.back() = ',';  // in place of the line's end
    }
    rows.clear();
    for (const PortRef source : run.sources) {
      const size_t cells = first_port[source.node.value] + source.port.value - 1;
      rows.append(source_cells, starts[cells], starts[cells + 1] - starts[cells]).append(rest);
      const absl::string_view last_cell = partitions.Cell(fabric, cells, run.destination);
      rows.append(last_cell.data(), last_cell.size());
    }
    return static_cast<bool>(out << rows);
  });
}

}  // namespace ibaudit::report
