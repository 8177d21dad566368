// The adaptive routing groups of the switches, from the tables of .far files.

#include <algorithm>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "fabric/adaptive.h"
#include "fabric/names.h"
#include "formats/join/join.h"
#include "formats/join/listed_lft.h"

namespace ibaudit::formats {
namespace {

// Where the listing does not give a LID's static port, it does not give its group either, although
// another file may fill the gap in the LFT.
void MarkGroupsOfUnreadRows(const Lft& lft, const OwnedLids& owned, AdaptiveTable& table) {
  if (lft.unread() == Unread::kNo) return;
  for (Lid lid(1); lid.value <= std::max<int>(lft.top().value, owned.top()); ++lid.value) {
    if (!lft.Lookup(lid)) table.Set(lid, AdaptiveTable::kUnread);
  }
}

// Makes unread each entry on which `other` differs, and returns the first of them.
std::optional<Lid> MarkDisputedGroups(AdaptiveTable& table, const AdaptiveTable& other) {
  std::optional<Lid> first;
  for (Lid lid(1); lid.value < std::max(table.entries.size(), other.entries.size()); ++lid.value) {
    const uint16_t ours = table.Lookup(lid);
    const uint16_t theirs = other.Lookup(lid);
    if (ours == AdaptiveTable::kUnread || theirs == AdaptiveTable::kUnread ||
        table.groups[ours].ports == other.groups[theirs].ports) {
      continue;
    }
    table.Set(lid, AdaptiveTable::kUnread);
    if (!first) first = lid;
  }
  return first;
}

}  // namespace

void ListedLft::FillGroups() {
  const std::vector<uint16_t> numbers = std::move(listing_->group_of_row);
  groups_ = std::make_shared<AdaptiveTable>();
  // By a group's number plus two, so that the two marks wrap round to the front.
  static_assert(kNoGroup == 0xFFFE && kGroupNotUnderstood == 0xFFFF);
  std::vector<uint16_t> positions = {AdaptiveTable::kStatic, AdaptiveTable::kUnread};
  if (listing_->garbled_group_line) listing_->groups.clear();
  for (const auto& [number, ports] : listing_->groups) {
    positions.resize(number + 2, AdaptiveTable::kUnread);
    positions.push_back(groups_->groups.size());
    groups_->groups.push_back({number, ports});
  }
  positions.push_back(AdaptiveTable::kUnread);

  std::vector<uint16_t>& entries = groups_->entries;
  entries.reserve(listing_->last.value + 1);
  const uint16_t* number = numbers.data();
  const size_t undefined = positions.size() - 1;
  for (const LftRun& run : listing_->runs) {
    const size_t listed = entries.size();
    entries.resize(std::max<size_t>(listed, run.first + run.count));
    for (size_t lid = run.first; lid < size_t{run.first} + run.count; ++lid) {
      const auto index = static_cast<uint16_t>(*number++ + 2);
      const uint16_t position = positions[std::min<size_t>(index, undefined)];
      // A second row for a LID has to agree with the first.
      entries[lid] = lid < listed && entries[lid] != position ? AdaptiveTable::kUnread : position;
      if (entries[lid] == AdaptiveTable::kUnread && !unread_group_line_) {
        unread_group_line_ = listing_->garbled_group_line.value_or(run.line + (lid - run.first));
      }
    }
  }
}

void AttachGroups(const std::vector<ListedLft>& tables, const OwnedLids& owned, Subnet& subnet) {
  std::vector<const ListedLft*> chosen(subnet.data().nodes.size());
  const ListedLft* last = nullptr;
  for (const ListedLft& table : tables) {
    if (!table.groups()) continue;
    last = &table;
    const Node& node = subnet.node(table.id());
    MarkGroupsOfUnreadRows(*table.lft(), owned, *table.groups());
    if (const std::optional<int64_t> line = table.unread_group_line()) {
      subnet.complaints.Add(table.file().At(*line),
                            absl::StrCat("the table of ", NodeName(node),
                                         " has a state or a port group that is not understood"));
    }
    const ListedLft*& first = chosen[table.id().value];
    if (first == nullptr) {
      first = &table;
      subnet.data().adaptive[node.guid] = table.groups();
    } else if (const auto lid = MarkDisputedGroups(*first->groups(), *table.groups())) {
      subnet.Dispute("adaptive routing table", table.id(), absl::StrCat("LID ", lid->value),
                     table.file().At(table.listing().line),
                     first->file().At(first->listing().line));
    }
  }
  if (last == nullptr) return;
  // A switch with no unicast table at all has been told of already.
  std::vector<bool> has_lft(chosen.size());
  for (const ListedLft& table : tables) has_lft[table.id().value] = true;
  std::vector<NodeId> missing = subnet.switches();
  std::erase_if(missing, [&](NodeId id) { return chosen[id.value] || !has_lft[id.value]; });
  subnet.ComplainOfMissingTables(missing, last->file().At(last->listing().last_line),
                                 "adaptive routing");
}

}  // namespace ibaudit::formats
