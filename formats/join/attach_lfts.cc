#include <algorithm>
#include <memory>
#include <utility>

#include "absl/strings/str_cat.h"
#include "fabric/names.h"
#include "fabric/status_macros.h"
#include "formats/join/join.h"
#include "formats/join/listed_lft.h"
#include "tbb/parallel_for_each.h"

namespace ibaudit::formats {
namespace {

constexpr int kMostLidsOfAPort = 128;
constexpr size_t kMostListingsOfASwitch = 16;

void MarkEntryUnread(Lft& lft, Lid lid) {
  if (lid > lft.top()) lft.MarkTopUnread(Unread::kMalformed);
  lft.MarkUnread(lid, lid, Unread::kMalformed);
}

OwnedLids FindOwnedLids(Subnet& subnet) {
  OwnedLids owned;
  for (const PortRef end : subnet.end_ports()) {
    const Port& port = subnet.data().port(end);
    if (!port.has_lid()) continue;
    for (int i = 0; i < port.lid_count(); ++i) owned.insert(port.lid.value + i);
  }
  return owned;
}

// A file that is cut within the lines of a switch can look whole, until that switch's table routes
// a LID out of a port whose line would lie beyond the file's end, or before its start.
void LookForHiddenCut(const ListedLft& table, const OwnedLids& owned, bool at_end,
                      Topology& topology) {
  const std::optional<PortRef> edge = at_end ? topology.last_port : topology.first_port;
  if (!edge || edge->node != table.id() || !topology.complaints.empty()) return;
  // The other forms show every cut. -p lists ports from the highest down.
  if (topology.form != Topology::Form::kSubnetLst && topology.has_port_counts()) return;
  const bool lost_higher_ports = at_end == (topology.form != Topology::Form::kPortList);
  const absl::Span<const uint8_t> entries = table.lft()->entries();
  for (int lid = 1; lid < std::ssize(entries); ++lid) {
    const PortNum port(entries[lid]);
    if (owned.contains(lid) || port == kNoRoute || port == PortNum(0)) continue;
    if ((port > edge->port) != lost_higher_ports) continue;
    if (topology.listed[edge->node.value].ports.contains(port)) continue;
    topology.complaints.Add(
        {topology.end.file, at_end ? topology.end.line : 1},
        absl::StrCat("the file seems cut: it lacks ", NodeName(topology.data.node(edge->node)),
                     " port ", port.value, ", by which the tables route LID ", lid));
    topology.MarkUnlistedPortsUnread(edge->node);
    return;
  }
}

// Rows that name a LID's owner show when the LIDs changed between the topology and the tables.
void CheckLidClaims(absl::Span<ListedLft> tables, const OwnedLids& owned, Subnet& subnet) {
  const FileContents& file = tables.front().file();
  if (tables.front().fault() || &tables.front().listing() != &file.lfts.front()) return;
  bool complained = false;
  for (const LidClaim& claim : file.lid_claims) {
    const std::optional<PortRef> end = subnet.FindPort(claim.port_guid);
    std::vector<Lid> doubtful = {claim.lid};
    if (end) {
      const Port& port = subnet.data().port(*end);
      const int offset = claim.lid.value - port.lid.value;
      const int room = owned.contains(claim.lid.value) ? port.lid_count() : kMostLidsOfAPort;
      if (!port.has_lid() || (offset >= 0 && offset < room)) continue;
      for (int i = 0; i < port.lid_count(); ++i) doubtful.emplace_back(port.lid.value + i);
    } else if (!owned.contains(claim.lid.value)) {
      subnet.NoSuchNode(file, claim.line, claim.port_guid);
      continue;
    }
    for (ListedLft& table : tables) {
      for (const Lid lid : doubtful) MarkEntryUnread(*table.lft(), lid);
    }
    if (std::exchange(complained, true)) continue;
    subnet.complaints.Add(
        file.At(claim.line),
        absl::StrCat("LID ", claim.lid.value, " belongs to ", FormatGuid(claim.port_guid),
                     " here but not in ", subnet.topology.end.file,
                     ": the files are of different times"));
  }
}

// Rows without owners show the same when most switches keep a LID for themselves that is not
// theirs.
void CheckOwnLids(absl::Span<ListedLft> tables, Subnet& subnet) {
  const auto keeps_another_lid = [&](const ListedLft& table) {
    const Port& self = subnet.node(table.id()).ports[0];
    return self.has_lid() && table.lft()->Lookup(self.lid).value_or(PortNum(0)) != PortNum(0) &&
           std::ranges::count(table.lft()->entries(), 0) > 0;
  };
  const auto mismatches = std::ranges::count_if(tables, keeps_another_lid);
  if (mismatches < 2 || 2 * mismatches <= std::ssize(tables)) return;
  subnet.complaints.Add(
      tables.front().file().At(std::ranges::find_if(tables, keeps_another_lid)->listing().line),
      absl::StrCat("the switches have other LIDs here than in ", subnet.topology.end.file,
                   ": the files are of different subnets or times"));
  for (ListedLft& table : tables) {
    table.lft()->MarkUnread(Lid(0), table.lft()->top(), Unread::kMalformed);
    table.lft()->MarkTopUnread(Unread::kMalformed);
  }
}

// Whether both have the entry, and differ. Programs leave out the routes of a LID without an owner
// as they please, so there an absent route denies nothing.
bool Differ(const Lft& a, const Lft& b, Lid lid, const OwnedLids& owned) {
  const std::optional<PortNum> in_a = a.Lookup(lid);
  const std::optional<PortNum> in_b = b.Lookup(lid);
  if (!in_a || !in_b || in_a == in_b) return false;
  return owned.contains(lid.value) || (in_a != kNoRoute && in_b != kNoRoute);
}

// A table with every entry that `a` or `b` has read.
Lft Combine(const Lft& a, const Lft& b) {
  Lft both(std::max(a.top(), b.top()));
  for (Lid lid(1); lid <= both.top(); ++lid.value) {
    const std::optional<PortNum> in_a = a.Lookup(lid);
    const std::optional<PortNum> in_b = b.Lookup(lid);
    if (const std::optional<PortNum> port = in_b && (!in_a || in_a == kNoRoute) ? in_b : in_a) {
      both.Set(lid, *port);
    } else {
      both.MarkUnread(lid, lid, Unread::kNotInInput);
    }
  }
  if (a.top_unread() && b.top_unread()) both.MarkTopUnread(Unread::kNotInInput);
  return both;
}

// `listings` are all those of one switch. They fill each other's gaps, but what an SM meant is no
// proof of what the switch holds. An entry on which any two differ is unread.
void SettleLft(std::vector<const ListedLft*> listings, const OwnedLids& owned, Subnet& subnet) {
  const auto is_intent = [](const ListedLft* table) { return table->listing().is_intent; };
  const auto place = [](const ListedLft* table) { return table->file().At(table->listing().line); };
  // Another file shows only one of several private LFTs, so it fills no gap that they leave.
  const auto is_private = [](const ListedLft* table) {
    return table->listing().second_table_line.has_value();
  };
  if (const auto found = std::ranges::find_if(listings, is_private); found != listings.end())
    listings = {*found};
  std::ranges::stable_sort(listings, {}, is_intent);
  const ListedLft& first = *listings.front();
  subnet.data().origin.tables_are_intent |= is_intent(&first);

  std::shared_ptr<Lft> lft = first.lft();
  std::vector<Lid> disputed;
  for (auto other = listings.begin() + 1; other != listings.end(); ++other) {
    const Lft& theirs = *(*other)->lft();
    if (theirs == *first.lft()) continue;
    const size_t disputed_before = disputed.size();
    for (Lid lid(1); lid <= std::max(lft->top(), theirs.top()); ++lid.value) {
      if (Differ(*lft, theirs, lid, owned)) disputed.push_back(lid);
    }
    if (disputed.size() > disputed_before) {
      const Lid lid = disputed[disputed_before];
      const auto earlier = std::find_if(listings.begin(), other - 1, [&](const ListedLft* table) {
        return Differ(*table->lft(), theirs, lid, owned);
      });
      subnet.Dispute("table", first.id(), absl::StrCat("LID ", lid.value), place(*other),
                     place(*earlier));
    }
    if (is_intent(*other) == is_intent(&first)) lft = std::make_shared<Lft>(Combine(*lft, theirs));
  }
  for (const Lid lid : disputed) MarkEntryUnread(*lft, lid);
  Node& node = subnet.node(first.id());
  node.lft = lft;
  for (const ListedLft* table : listings) {
    // No other form makes up for the groups that a .far lost.
    const bool matters = table->groups() || (table == &first && lft->unread() != Unread::kNo);
    if (!table->fault() || !matters) continue;
    subnet.complaints.Add(table->fault()->place, absl::StrCat("the table of ", NodeName(node), " ",
                                                              table->fault()->cause));
  }
}

void SettleLfts(const std::vector<ListedLft>& tables, const OwnedLids& owned, Subnet& subnet) {
  std::vector<std::vector<const ListedLft*>> by_node(subnet.data().nodes.size());
  for (const ListedLft& table : tables) by_node[table.id().value].push_back(&table);
  std::vector<NodeId> missing;
  for (const NodeId id : subnet.switches()) {
    if (by_node[id.value].empty()) {
      missing.push_back(id);
    } else {
      SettleLft(std::move(by_node[id.value]), owned, subnet);
    }
  }
  const FileContents& last = tables.back().file();
  subnet.ComplainOfMissingTables(missing, last.At(last.lfts.back().last_line), "unicast");
}

}  // namespace

absl::Status AttachLfts(std::vector<FileContents>& files, std::optional<int> lmc, Subnet& subnet) {
  std::vector<ListedLft> tables;
  for (FileContents& file : files) {
    for (LftListing& listing : file.lfts) {
      if (const auto id = subnet.SwitchOf(file, listing)) tables.emplace_back(file, listing, *id);
    }
  }
  // A table can take 48 KiB for a few bytes of input.
  if (tables.size() > kMostListingsOfASwitch * subnet.switches().size()) {
    return absl::OutOfRangeError(absl::StrCat("the files hold more than ", kMostListingsOfASwitch,
                                              " tables for each switch: name those of one time"));
  }
  tbb::parallel_for_each(tables, [](ListedLft& table) { table.Fill(); });
  RETURN_IF_ERROR(SettleLmcs(tables, lmc, subnet));
  if (tables.empty()) return absl::OkStatus();

  const OwnedLids owned = FindOwnedLids(subnet);
  for (const ListedLft& table : tables) {
    for (const bool at_end : {true, false}) LookForHiddenCut(table, owned, at_end, subnet.topology);
  }
  if (!subnet.topology.complaints.empty()) {
    for (const ListedLft& table : tables) {
      for (const uint8_t port : table.lft()->entries()) subnet.AllowPort(table.id(), PortNum(port));
    }
  }
  for (auto first = tables.begin(); first != tables.end();) {
    const auto end = std::find_if(first, tables.end(), [&](const ListedLft& table) {
      return &table.file() != &first->file();
    });
    const absl::Span<ListedLft> of_one_file(&*first, end - first);
    CheckOwnLids(of_one_file, subnet);
    CheckLidClaims(of_one_file, owned, subnet);
    first = end;
  }
  tbb::parallel_for_each(tables, [&](ListedLft& table) { table.MarkUnread(subnet.data(), owned); });
  AttachGroups(tables, owned, subnet);
  SettleLfts(tables, owned, subnet);
  return absl::OkStatus();
}

}  // namespace ibaudit::formats
