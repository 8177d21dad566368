// Simulated fabrics share GUIDs, and real ones inherit switches, so a file of another fabric can
// hold tables for some switches of this one. Those tables must not be taken for theirs.

#include <algorithm>
#include <vector>

#include "absl/strings/str_cat.h"
#include "fabric/names.h"
#include "formats/join/join.h"

namespace ibaudit::formats {
namespace {

struct SwitchOverlap {
  size_t known = 0;
  std::vector<const TableListing*> unknown;

  bool mostly_unknown() const { return unknown.size() > known; }
};

template <typename Listing>
SwitchOverlap OverlapOf(const FileContents& file, const std::vector<Listing>& tables,
                        Subnet& subnet) {
  SwitchOverlap overlap;
  for (const TableListing& table : tables) {
    const std::optional<NodeId> id = subnet.FindNode(table.guid);
    if (id && subnet.node(*id).is_switch()) {
      ++overlap.known;
    } else if (file.named || !subnet.elsewhere.contains(table.guid)) {
      overlap.unknown.push_back(&table);
    }
  }
  return overlap;
}

// An SM's dump has all switches and all LIDs. A cut takes switches away, but shortens one table
// only.
bool IsDumpOfSmallerFabric(const std::vector<LftListing>& tables, Subnet& subnet) {
  if (tables.size() < 2 || 2 * tables.size() > subnet.switches().size()) return false;
  int top = 0;
  for (const LftListing& table : tables) {
    if (table.form == LftForm::kIbroute || table.damaged_line) return false;
    top = std::max<int>(top, table.last.value);
    for (const LftRun& run : table.runs) top = std::max(top, run.first + run.count - 1);
  }
  return std::ranges::any_of(subnet.end_ports(), [&](PortRef end) {
    const Port& port = subnet.data().port(end);
    return port.has_lid() && port.lid.value > top;
  });
}

template <typename Listing>
void DropIfForeign(const FileContents& file, std::vector<Listing>& tables, bool too_small,
                   Subnet& subnet) {
  const SwitchOverlap overlap = OverlapOf(file, tables, subnet);
  if (overlap.known == 0 || !(too_small || overlap.mostly_unknown())) return;
  for (const TableListing* table : overlap.unknown) {
    subnet.NoSuchNode(file, table->line, table->guid);
  }
  subnet.complaints.Add(
      file.At(tables.front().line),
      absl::StrCat("these tables are of another fabric or time, and are not used: ",
                   overlap.mostly_unknown()
                       ? "most of their switches are not in "
                       : "they lack the highest LIDs and half or more of the switches of ",
                   subnet.topology.end.file));
  subnet.used.insert(file.name);
  tables.clear();
}

}  // namespace

void DropForeignTables(std::vector<FileContents>& files, Subnet& subnet) {
  // A topology that is cut lacks switches for a reason of its own.
  if (!subnet.topology.complaints.empty()) return;
  for (FileContents& file : files) {
    const bool too_small = IsDumpOfSmallerFabric(file.lfts, subnet);
    DropIfForeign(file, file.lfts, too_small, subnet);
    DropIfForeign(file, file.mfts, too_small, subnet);
    DropIfForeign(file, file.mcfdbs.tables, too_small, subnet);
  }
}

}  // namespace ibaudit::formats
