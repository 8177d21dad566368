#include "formats/join/mcfdbs_losses.h"

#include <algorithm>
#include <optional>

#include "absl/functional/function_ref.h"
#include "formats/opensm_order.h"

namespace ibaudit::formats {
namespace {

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

}  // namespace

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

}  // namespace ibaudit::formats
