#include <algorithm>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/types/span.h"
#include "fabric/mft.h"
#include "fabric/names.h"
#include "formats/join/join.h"
#include "formats/read/contents.h"
#include "formats/text/conventions.h"

namespace ibaudit::formats {
namespace {

// An .mcfdbs that is cut between lines looks whole, as it omits switches without entries and has no
// trailer. But an SM sets a tree's bits at both ends of a cable, so the cut shows where a listed
// bit leads to a row that would have come after the file's end, or before its start.
constexpr int kNoMlidLost = kMaxMulticastLid + 1;

class McfdbsEdges {
 public:
  McfdbsEdges(const McfdbsListing& listing, absl::Span<const Mft* const> listed, Subnet& subnet)
      : listing_(listing),
        last_(listing.tables.back()),
        listed_(listed),
        subnet_(subnet),
        in_guid_order_(std::ranges::is_sorted(listing.tables, {}, &MftListing::guid)),
        in_opensm_order_(std::ranges::is_sorted(listing.tables, {}, [](const MftListing& table) {
          return OpenSmSortKey(table.guid);
        })) {}

  bool LostItsEnd() const {
    if (listing_.cut) return true;
    const auto is_bare = [](const MftListing& table) { return table.rows.empty(); };
    if (is_bare(last_) && std::ranges::count_if(listing_.tables, is_bare) == 1) return true;
    if (listing_.last_row_open && LastRowPorts().size() < 2) return true;
    return ATreeLeadsInto([&](NodeId id) { return FirstPastEnd(id); });
  }

  bool LostItsStart() const {
    return ATreeLeadsInto([&](NodeId id) { return FirstBeforeStart(id); });
  }

  // Each gives the first MLID of the switch that such a cut may have taken.
  int FirstPastEnd(NodeId id) const {
    if (subnet_.FindNode(last_.guid) == id) {
      return last_.FirstMlidAfterRows() - (listing_.last_row_open ? 1 : 0);
    }
    const bool may_follow = MayPrecede(last_.guid, subnet_.node(id).guid);
    return listed_[id.value] == nullptr && may_follow ? kFirstMulticastLid : kNoMlidLost;
  }
  int FirstBeforeStart(NodeId id) const {
    const bool may_precede = MayPrecede(subnet_.node(id).guid, listing_.tables.front().guid);
    return listed_[id.value] == nullptr && may_precede ? kFirstMulticastLid : kNoMlidLost;
  }

 private:
  // In any order that the file may be in.
  bool MayPrecede(Guid a, Guid b) const {
    if (!in_guid_order_ && !in_opensm_order_) return true;
    return (in_guid_order_ && a < b) || (in_opensm_order_ && OpenSmSortKey(a) < OpenSmSortKey(b));
  }

  PortSet LastRowPorts() const {
    return last_.rows.empty() ? PortSet() : last_.rows.back().ports.value_or(PortSet());
  }

  // Whether a listed bit has no counterpart, among the rows that may be lost.
  bool ATreeLeadsInto(absl::FunctionRef<int(NodeId)> first_lost) const {
    return std::ranges::any_of(subnet_.switches(), [&](NodeId id) {
      const Mft* mft = listed_[id.value];
      if (mft == nullptr) return false;
      for (const Lid mlid : mft->Groups()) {
        for (const PortNum port : mft->Ports(mlid)) {
          const std::optional<PortRef> peer = subnet_.node(id).port(port).peer;
          if (!peer || !subnet_.node(peer->node).is_switch()) continue;
          const Mft* far = listed_[peer->node.value];
          if (far != nullptr && far->Ports(mlid).contains(peer->port)) continue;
          if (mlid.value >= first_lost(peer->node)) return true;
        }
      }
      return false;
    });
  }

  const McfdbsListing& listing_;
  const MftListing& last_;
  absl::Span<const Mft* const> listed_;
  Subnet& subnet_;
  bool in_guid_order_;
  bool in_opensm_order_;
};

// Complains of each loss, and gives for each switch the first MLID that the file may have lost, or
// one past the last. `listed` has the file's tables, or null. Both are by NodeId.
std::vector<int> FindMcfdbsLosses(const FileContents& file, absl::Span<const Mft* const> listed,
                                  Subnet& subnet) {
  const McfdbsListing& listing = file.mcfdbs;
  const McfdbsEdges edges(listing, listed, subnet);
  std::vector<int> first_lost(listed.size(), kNoMlidLost);
  const auto lose = [&](int64_t line, absl::string_view cause,
                        absl::FunctionRef<int(NodeId)> first) {
    subnet.complaints.Add(file.At(line), cause);
    for (const NodeId id : subnet.switches()) {
      first_lost[id.value] = std::min(first_lost[id.value], first(id));
    }
  };
  if (listing.headless_line) {
    lose(*listing.headless_line, "the file is cut or lost lines: this row is of no switch",
         [&](NodeId id) { return listed[id.value] == nullptr ? kFirstMulticastLid : kNoMlidLost; });
  } else if (edges.LostItsStart()) {
    lose(listing.tables.front().line, "the file is cut: its multicast trees begin before its start",
         [&](NodeId id) { return edges.FirstBeforeStart(id); });
  }
  if (edges.LostItsEnd()) {
    lose(listing.tables.back().last_line, "the file is cut: its multicast trees go on past its end",
         [&](NodeId id) { return edges.FirstPastEnd(id); });
  }
  return first_lost;
}

// The multicast table that one file gives a switch.
struct MftCandidate {
  std::shared_ptr<Mft> mft;
  FileLine place;
  // Why the table is not whole, if no other remark tells.
  std::string fault;
  FileLine fault_place;
  bool is_mcfdbs = false;

  void MarkUnread(int first, int last, const FileLine& at, absl::string_view cause,
                  Unread why = Unread::kNotInInput) {
    if (first > last) return;
    mft->MarkUnread(Lid(first), Lid(last), why);
    if (!fault.empty() || cause.empty()) return;
    fault_place = at;
    fault = std::string(cause);
  }
};

// By NodeId.
using MftCandidates = std::vector<std::vector<MftCandidate>>;

MftCandidate MakeMftCandidate(const FileContents& file, const MftListing& table, NodeId id,
                              Subnet& subnet) {
  for (const MftListing::Row& row : table.rows) {
    for (const PortNum port : row.ports.value_or(PortSet())) subnet.AllowPort(id, port);
  }
  MftCandidate candidate{std::make_shared<Mft>(subnet.node(id).port_count()), file.At(table.line)};
  int next = kFirstMulticastLid;
  for (const MftListing::Row& row : table.rows) {
    const int mlid = row.mlid.value;
    if (mlid < next) {
      candidate.MarkUnread(
          kFirstMulticastLid, kMaxMulticastLid, file.At(row.line),
          absl::StrFormat("contradicts itself: MLID 0x%04x is out of order", mlid));
      return candidate;
    }
    if (table.damaged_line)
      candidate.MarkUnread(next, mlid - 1, file.At(*table.damaged_line), "lost rows");
    next = mlid + 1;
    if (!row.ports) candidate.MarkUnread(mlid, mlid, file.At(row.line), "has a cut or garbled row");
    for (const PortNum port : row.ports.value_or(PortSet())) candidate.mft->Add(row.mlid, port);
  }
  if (table.damaged_line) {
    candidate.MarkUnread(next, kMaxMulticastLid, file.At(*table.damaged_line), "lost rows");
  }
  return candidate;
}

MftCandidate MakeIbrouteCandidate(const FileContents& file, const MftListing& table, NodeId id,
                                  Subnet& subnet) {
  MftCandidate candidate = MakeMftCandidate(file, table, id, subnet);
  for (const TableListing::Failure& failure : table.failed_blocks) {
    candidate.MarkUnread(Mft::FirstOf(failure.block.value_or(0)).value,
                         Mft::LastOf(failure.block.value_or(Mft::kMaxBlocks - 1)).value,
                         failure.error_line, "was not all read, as this error line says",
                         failure.why);
  }
  if (!table.has_trailer) {
    candidate.MarkUnread(table.FirstMlidAfterRows(), kMaxMulticastLid, file.At(table.last_line),
                         "is cut short");
  }
  if (table.first.value > kFirstMulticastLid) {
    const FileLine header = file.At(table.line);
    candidate.MarkUnread(kFirstMulticastLid, table.first.value - 1, header,
                         "covers only some MLIDs");
    candidate.MarkUnread(std::max(table.first, table.last).value + 1, kMaxMulticastLid, header, "");
  }
  return candidate;
}

void AddMcfdbs(const FileContents& file, Subnet& subnet, MftCandidates& all) {
  MftCandidates candidates(all.size());
  std::vector<const Mft*> listed(all.size());
  for (const MftListing& table : file.mcfdbs.tables) {
    if (const std::optional<NodeId> id = subnet.SwitchOf(file, table)) {
      candidates[id->value].push_back(MakeMftCandidate(file, table, *id, subnet));
      listed[id->value] = candidates[id->value].front().mft.get();
    }
  }
  if (std::ranges::all_of(listed, [](const Mft* mft) { return mft == nullptr; })) return;

  const std::vector<int> first_lost = FindMcfdbsLosses(file, listed, subnet);
  const FileLine last_line = file.At(file.mcfdbs.tables.back().last_line);
  for (const NodeId id : subnet.switches()) {
    if (candidates[id.value].empty()) {
      candidates[id.value].push_back(
          {std::make_shared<Mft>(subnet.node(id).port_count()), last_line});
    }
    for (MftCandidate& candidate : candidates[id.value]) {
      candidate.is_mcfdbs = true;
      candidate.MarkUnread(first_lost[id.value], kMaxMulticastLid, last_line, "");
      all[id.value].push_back(std::move(candidate));
    }
  }
}

// Takes the best listing of a switch, without the MLIDs on which any other differs from it.
void SettleMft(std::vector<MftCandidate>& candidates, NodeId id, Subnet& subnet) {
  std::ranges::stable_sort(candidates, {}, [](const MftCandidate& candidate) {
    return std::pair(candidate.is_mcfdbs, candidate.mft->unread() != Unread::kNo);
  });
  const MftCandidate& best = candidates.front();
  for (const MftCandidate& other : absl::MakeSpan(candidates).subspan(1)) {
    std::vector<Lid> mlids;
    std::ranges::set_union(best.mft->Groups(), other.mft->Groups(), std::back_inserter(mlids));
    for (const Lid mlid : mlids) {
      if (!best.mft->IsRead(mlid) || !other.mft->IsRead(mlid)) continue;
      if (best.mft->Ports(mlid) == other.mft->Ports(mlid)) continue;
      best.mft->MarkUnread(mlid, mlid, Unread::kMalformed);
      subnet.Dispute("multicast table", id, absl::StrFormat("MLID 0x%04x", mlid.value), other.place,
                     best.place);
    }
  }
  subnet.node(id).mft = best.mft;
  if (best.fault.empty()) return;
  subnet.complaints.Add(best.fault_place, absl::StrCat("the multicast table of ",
                                                       NodeName(subnet.node(id)), " ", best.fault));
}

}  // namespace

void AttachMfts(const std::vector<FileContents>& files, Subnet& subnet) {
  MftCandidates candidates(subnet.data().nodes.size());
  FileLine end;
  for (const FileContents& file : files) {
    for (const MftListing& table : file.mfts) {
      const std::optional<NodeId> id = subnet.SwitchOf(file, table);
      if (!id) continue;
      candidates[id->value].push_back(MakeIbrouteCandidate(file, table, *id, subnet));
      end = file.At(table.last_line);
    }
    if (!file.mcfdbs.tables.empty()) AddMcfdbs(file, subnet, candidates);
  }

  std::vector<NodeId> missing;
  for (const NodeId id : subnet.switches()) {
    if (candidates[id.value].empty()) {
      missing.push_back(id);
    } else {
      SettleMft(candidates[id.value], id, subnet);
    }
  }
  subnet.ComplainOfMissingTables(missing, end, "multicast");
}

}  // namespace ibaudit::formats
