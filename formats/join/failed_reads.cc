#include <algorithm>
#include <optional>
#include <string>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_cat.h"
#include "fabric/names.h"
#include "formats/join/join.h"

namespace ibaudit::formats {
namespace {

// A table from ibroute or dump_fts.
struct PrintedTable {
  TableListing* listing;
  bool is_multicast;
};

// In the order in which they end.
std::vector<PrintedTable> PrintedTables(FileContents& file) {
  std::vector<PrintedTable> tables;
  for (LftListing& table : file.lfts) {
    if (table.form == LftForm::kIbroute) tables.push_back({&table, false});
  }
  for (MftListing& table : file.mfts) tables.push_back({&table, true});
  std::ranges::sort(tables, {}, [](PrintedTable table) { return table.listing->last_line; });
  return tables;
}

// Follows the directed routes of one file's failed queries through one topology.
class QueryMarker {
 public:
  QueryMarker(const FileContents& file, const std::vector<PrintedTable>& tables, Topology& topology)
      : file_(file), topology_(topology) {
    absl::flat_hash_map<Guid, NodeId> by_guid;
    for (NodeId id; id.value < topology.data.nodes.size(); ++id.value) {
      by_guid.try_emplace(topology.data.node(id).guid, id);
    }
    // dump_fts may have run on another host than ibnetdiscover, but it prints each switch's route.
    for (const PrintedTable table : tables) {
      const auto found = by_guid.find(table.listing->guid);
      if (!table.listing->route || found == by_guid.end()) continue;
      known_routes_.try_emplace(*table.listing->route, found->second);
    }
    if (!tables.empty() && file.topologies.empty()) return;
    // -p and iblinkinfo do not say where they began, but list that node last.
    const std::optional<PortRef> start =
        !topology.has_port_counts() ? topology.last_port : topology.data.origin.local_port;
    if (start) known_routes_.try_emplace(ExitPorts(), start->node);
    must_be_placed_ = true;
  }

  // Returns whether the topology lacks what the query asked for.
  bool Mark(const FailedQuery& query) {
    if (query.attribute != FailedQuery::kNodeInfo && query.attribute != FailedQuery::kPortInfo &&
        query.attribute != FailedQuery::kNodeDescription) {
      return false;
    }
    ExitPorts known = query.route;
    while (!known.empty() && !known_routes_.contains(known)) known.pop_back();
    if (!known_routes_.contains(known)) return MarkAnywhere(query);
    PortRef at{known_routes_.at(known), PortNum(query.modifier)};
    for (const PortNum exit : absl::MakeSpan(query.route).subspan(known.size())) {
      if (!HasPort({at.node, exit})) return MarkAnywhere(query);
      const std::optional<PortRef> peer = topology_.data.port({at.node, exit}).peer;
      if (!peer) return MarkFarEnd({at.node, exit}, query);
      at = *peer;
    }
    Node& node = topology_.data.node(at.node);
    if (query.attribute == FailedQuery::kNodeDescription && node.description.empty()) {
      node.description_unread = query.why;
    }
    if (query.attribute != FailedQuery::kPortInfo) return false;
    if (node.is_switch()) at.port = PortNum(query.modifier);
    return HasPort(at) ? MarkPortInfo(at, query) : MarkAnywhere(query);
  }

 private:
  // -p has no port counts, and no line for a port whose state it could not read.
  bool HasPort(PortRef ref) {
    Node& node = topology_.data.node(ref.node);
    if (node.has_port(ref.port)) return true;
    if (topology_.has_port_counts() || ref.port.value > kMaxPorts) return false;
    node.ports.resize(ref.port.value + 1);
    topology_.MarkUnlistedPortsUnread(ref.node);
    return true;
  }

  bool MarkFarEnd(PortRef ref, const FailedQuery& query) {
    // Each program in a capture fails at the same place.
    if (std::exchange(topology_.data.port(ref).peer_unread, query.why) == query.why) return true;
    return Complain(
        query, absl::StrCat("what lies behind ", NodeName(topology_.data.node(ref.node)), " port ",
                            ref.port.value));
  }

  bool MarkPortInfo(PortRef ref, const FailedQuery& query) {
    Port& port = topology_.data.port(ref);
    if (ref != topology_.EndPort(ref)) return !port.peer && MarkFarEnd(ref, query);
    if (port.has_lid()) return false;
    const bool is_told = port.info_unread != Unread::kNo;
    topology_.MarkAddressUnread(ref, query.why);
    if (is_told) return true;
    return Complain(query, "the LID of " + NodeName(topology_.data.node(ref.node)));
  }

  bool MarkAnywhere(const FailedQuery& query) {
    if (!must_be_placed_ || query.attribute == FailedQuery::kNodeDescription) return false;
    if (std::exchange(marked_everything_, true)) return true;
    topology_.MarkAllUnlistedPortsUnread();
    return Complain(query, "a node whose route cannot be followed in " + topology_.end.file);
  }

  bool Complain(const FailedQuery& query, const std::string& what) {
    topology_.complaints.Add(
        file_.At(query.line),
        absl::StrCat("an error line says that ", what, " was not read: ", Explain(query.why)));
    return true;
  }

  const FileContents& file_;
  Topology& topology_;
  absl::flat_hash_map<ExitPorts, NodeId> known_routes_;
  // False for the sweep of dump_fts: a switch that it missed has no table, which is told anyway.
  bool must_be_placed_ = false;
  bool marked_everything_ = false;
};

void MarkTopologies(FileContents& file, const std::vector<PrintedTable>& own_tables,
                    std::vector<FileContents>& files) {
  for (FileContents& other : files) {
    if (!file.topologies.empty() && &other != &file) continue;
    for (Topology& topology : other.topologies) {
      // A log that lies beside the files of OpenSM or ibdiagnet says nothing of them.
      if (file.empty() && topology.form <= Topology::Form::kSubnetLst) continue;
      QueryMarker marker(file, own_tables, topology);
      for (const FailedQuery& query : file.failed_queries) file.errors_matter |= marker.Mark(query);
    }
  }
}

// Without SwitchInfo, dump_fts takes the tables to be of no length.
void MarkTablesOfNoLength(FileContents& file, const std::vector<PrintedTable>& tables) {
  absl::flat_hash_map<ExitPorts, const FailedQuery*> failed;
  for (const FailedQuery& query : file.failed_queries) {
    if (query.attribute == FailedQuery::kSwitchInfo) failed.try_emplace(query.route, &query);
  }
  for (const PrintedTable table : tables) {
    TableListing& listing = *table.listing;
    const auto found = listing.route ? failed.find(*listing.route) : failed.end();
    if (found == failed.end() || listing.last > listing.first) continue;
    listing.failed_blocks.push_back({file.At(found->second->line), {}, found->second->why});
    file.errors_matter = true;
  }
}

// Standard output is buffered and standard error is not, so an error line stands anywhere before
// the end of its table. One that no table follows may be about any that fits it.
void MarkBlocks(FileContents& file, const std::vector<PrintedTable>& tables) {
  absl::flat_hash_map<Guid, std::vector<PrintedTable>> by_guid;
  for (const PrintedTable table : tables) by_guid[table.listing->guid].push_back(table);
  absl::flat_hash_set<std::pair<const TableListing*, int>> marked;
  for (const FailedBlock& failure : file.failed_blocks) {
    const auto fits = [&](PrintedTable table) {
      return !failure.guid || table.is_multicast == failure.is_multicast;
    };
    absl::Span<const PrintedTable> suspects = failure.guid ? by_guid[*failure.guid] : tables;
    if (!file.empty()) {
      const auto* next = std::ranges::lower_bound(
          suspects, failure.line, {}, [](PrintedTable table) { return table.listing->last_line; });
      next = std::find_if(next, suspects.end(), fits);
      if (next != suspects.end()) suspects = {next, 1};
    }
    for (const PrintedTable table : suspects) {
      // A multicast modifier has the group of 16 ports in its top bits.
      const int block = static_cast<int>(failure.modifier & (table.is_multicast ? 0x1FF : 0x3FF));
      if (!fits(table) || !marked.emplace(table.listing, block).second) continue;
      table.listing->failed_blocks.push_back({file.At(failure.line), block, failure.why});
      file.errors_matter = true;
    }
  }
}

}  // namespace

void ApplyFailedReads(std::vector<FileContents>& files) {
  for (FileContents& file : files) {
    if (!file.has_error_lines()) continue;
    std::vector<PrintedTable> tables = PrintedTables(file);
    if (!file.failed_queries.empty()) MarkTopologies(file, tables, files);
    for (FileContents& other : files) {
      if (file.empty()) std::ranges::copy(PrintedTables(other), std::back_inserter(tables));
    }
    MarkTablesOfNoLength(file, tables);
    MarkBlocks(file, tables);
  }
}

}  // namespace ibaudit::formats
