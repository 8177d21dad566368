#include <algorithm>
#include <array>
#include <bit>
#include <compare>
#include <optional>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/container/btree_map.h"
#include "absl/container/flat_hash_map.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "audit/core/kinds.h"
#include "cabling/match/comparison.h"
#include "cabling/plan_builder.h"
#include "fabric/hostlist.h"
#include "fabric/names.h"

namespace ibaudit::cabling {
namespace {

// The cables that only one side has, grouped by cause.
//
// Planned and found cables that share a port form chains and rings. A ring of four is two swapped
// cables. Elsewhere a planned cable and a found one that have most in common are one cable that
// was plugged in wrongly, and what remains is missing or extra.
// A port, numbered alike for both sides: a planned or paired node has its planned number, and the
// others follow. Ports have the fabric's numbers.
struct PortKey {
  int node = kNoNode;
  int port = 0;

  friend auto operator<=>(PortKey, PortKey) = default;
  template <typename H>
  friend H AbslHashValue(H hash, PortKey at) {
    return H::combine(std::move(hash), at.node, at.port);
  }
};

struct DifferingCable {
  struct End {
    PortKey at;
    int node = kNoNode;  // these two as on the cable's own side
    int port = 0;
    bool is_host = false;
    Presence presence = Presence::kPaired;
  };

  Side side = kPlanned;
  std::array<End, 2> ends;
  bool internal = false;

  DifferingCable Reversed() const { return {side, {ends[1], ends[0]}, internal}; }
};

// A planned cable and the found one that stands for it. Both start at the end that they share.
struct MisplacedCable {
  DifferingCable planned;
  DifferingCable found;
};

struct CableDiff {
  std::vector<const PlanCable*> in_place;
  int unknown = 0;
  int unplanned_inside = 0;
  // Exchanging the second ends of the two found cables puts both right.
  std::vector<std::array<MisplacedCable, 2>> swaps;
  std::vector<MisplacedCable> misplaced;
  // Missing and extra, without those that an absent node accounts for.
  std::vector<DifferingCable> unmatched;
};

constexpr int kNoCable = -1;

// Whether the cable ends at a node that the other side lacks.
bool IsLoose(const DifferingCable& cable) {
  return cable.ends[0].presence != Presence::kPaired || cable.ends[1].presence != Presence::kPaired;
}

DifferingCable StartingAt(const DifferingCable& cable, PortKey at) {
  return cable.ends[0].at == at ? cable : cable.Reversed();
}

class CableDiffer {
 public:
  explicit CableDiffer(const Comparison& comparison) : comparison_(comparison) {}

  CableDiff Run() && {
    CollectPlanned();
    CollectFound();
    used_.resize(cables_.size());
    for (int cable = 0; cable < planned_count_; ++cable) FindSwap(cable);
    using End = DifferingCable::End;
    using Key = std::optional<std::tuple<int, int, int>>;
    // One plug moved along its node; a host's cable went elsewhere; both plugs moved.
    PairUp([](End a, End b) { return Key({a.at.node, a.at.port, b.at.node}); });
    PairUp([](End a, End) { return a.is_host ? Key({a.at.node, a.at.port, 0}) : Key(); });
    PairUp([](End a, End b) { return Key({a.at.node, b.at.node, 0}); });
    PairUp([](End a, End) { return a.is_host ? Key({a.at.node, 0, 0}) : Key(); });
    for (const int most_neighbours : {1, 2}) {
      for (int cable = 0; cable < std::ssize(cables_); ++cable) FollowChain(cable, most_neighbours);
    }
    for (int cable = 0; cable < std::ssize(cables_); ++cable) Settle(cable);
    return std::move(diff_);
  }

 private:
  DifferingCable::End EndOf(Side side, int node, int port) const {
    const int planned = side == kPlanned ? node : comparison_.partner(kFound, node);
    return {.at = {planned == kNoNode ? comparison_.size(kPlanned) + node : planned,
                   side == kPlanned ? comparison_.FoundPort(node, port) : port},
            .node = node,
            .port = port,
            .is_host = !comparison_.IsSwitch(side, node),
            .presence = comparison_.presence(side, node)};
  }

  // What the other side has on that port.
  FarEnd Across(Side side, const DifferingCable::End& end) const {
    const int partner = comparison_.partner(side, end.node);
    if (partner == kNoNode) return {};
    return comparison_.nodes(OtherSide(side))[partner].At(end.at.port);
  }

  bool IsUnread(const DifferingCable& cable) const {
    return Across(cable.side, cable.ends[0]).unread || Across(cable.side, cable.ends[1]).unread;
  }

  void Add(DifferingCable cable) {
    if (cable.ends[1].is_host && !cable.ends[0].is_host) cable = cable.Reversed();
    for (const DifferingCable::End& end : cable.ends) at_[cable.side][end.at] = cables_.size();
    cables_.push_back(cable);
  }

  void CollectPlanned() {
    for (const GraphNode& node : comparison_.nodes(kFound)) {
      first_port_.push_back(in_place_.size());
      in_place_.resize(in_place_.size() + node.ports.size());
    }
    for (const PlanCable& planned : comparison_.plan().cables) {
      const DifferingCable cable{kPlanned,
                                 {EndOf(kPlanned, planned.a.node.value, planned.a.port.value),
                                  EndOf(kPlanned, planned.b.node.value, planned.b.port.value)},
                                 planned.internal};
      const auto& [a, b] = cable.ends;
      if (a.presence == Presence::kIgnored || b.presence == Presence::kIgnored) continue;
      const FarEnd there = Across(kPlanned, a);
      if (!there.cabled() || there.node != comparison_.partner(kPlanned, b.node) ||
          there.port != b.at.port) {
        Add(cable);
        continue;
      }
      diff_.in_place.push_back(&planned);
      for (const DifferingCable::End& end : cable.ends) {
        in_place_[first_port_[comparison_.partner(kPlanned, end.node)] + end.at.port] = true;
      }
    }
    planned_count_ = static_cast<int>(cables_.size());
  }

  void CollectFound() {
    for (int node = 0; node < comparison_.size(kFound); ++node) {
      const std::vector<FarEnd>& ports = comparison_.nodes(kFound)[node].ports;
      for (int port = 1; port < std::ssize(ports); ++port) {
        const FarEnd far = ports[port];
        if (!far.cabled() || in_place_[first_port_[node] + port] ||
            PortKey{far.node, far.port} < PortKey{node, port}) {
          continue;
        }
        const DifferingCable cable{
            kFound, {EndOf(kFound, node, port), EndOf(kFound, far.node, far.port)}, far.internal};
        if (comparison_.IsUnplannedInside(node, far) && !Across(kFound, cable.ends[0]).cabled() &&
            !Across(kFound, cable.ends[1]).cabled()) {
          ++diff_.unplanned_inside;
        } else {
          Add(cable);
        }
      }
    }
  }

  // The other side's cable at that end, unless it is spoken for.
  int Neighbour(const DifferingCable& cable, int end) const {
    const auto& others = at_[OtherSide(cable.side)];
    const auto found = others.find(cable.ends[end].at);
    return found == others.end() || used_[found->second] ? kNoCable : found->second;
  }
  bool IsOpen(int cable) const {
    return cable != kNoCable && !used_[cable] && !IsLoose(cables_[cable]);
  }

  // The plugs to exchange are best on one node, and else not on hosts.
  static int EaseOfSwap(const DifferingCable::End& a, const DifferingCable::End& b) {
    return (a.at.node == b.at.node ? 2 : 0) + (a.is_host || b.is_host ? 0 : 1);
  }

  void FindSwap(int first) {
    if (!IsOpen(first)) return;
    DifferingCable planned = cables_[first];
    std::array found = {Neighbour(planned, 0), Neighbour(planned, 1)};
    if (!IsOpen(found[0]) || !IsOpen(found[1])) return;
    std::array from = {StartingAt(cables_[found[0]], planned.ends[0].at),
                       StartingAt(cables_[found[1]], planned.ends[1].at)};
    const int second = Neighbour(from[0], 1);
    if (!IsOpen(second) || second != Neighbour(from[1], 1)) return;
    if (EaseOfSwap(planned.ends[0], from[1].ends[1]) >
        EaseOfSwap(planned.ends[1], from[0].ends[1])) {
      planned = planned.Reversed();
      std::swap(from[0], from[1]);
    }
    const DifferingCable other = from[1].Reversed();
    diff_.swaps.push_back(
        {{{planned, from[0]}, {StartingAt(cables_[second], other.ends[0].at), other}}});
    for (const int cable : {first, second, found[0], found[1]}) used_[cable] = true;
  }

  // Takes two cables as one where `key_of`, given their ends in some order, is the same.
  void PairUp(auto key_of) {
    absl::flat_hash_map<std::tuple<int, int, int>, std::vector<std::pair<int, int>>> waiting;
    for (int cable = 0; cable < std::ssize(cables_); ++cable) {
      for (int end = 0; end < 2 && IsOpen(cable); ++end) {
        const auto key = key_of(cables_[cable].ends[end], cables_[cable].ends[1 - end]);
        if (!key) continue;
        std::vector<std::pair<int, int>>& planned = waiting[*key];
        if (cable < planned_count_) {
          planned.emplace_back(cable, end);
          continue;
        }
        while (!planned.empty() && used_[planned.back().first]) planned.pop_back();
        if (!planned.empty()) Join(planned.back().first, planned.back().second, cable, end);
      }
    }
  }

  void Join(int a, int a_end, int b, int b_end) {
    used_[a] = used_[b] = true;
    MisplacedCable pair{a_end == 0 ? cables_[a] : cables_[a].Reversed(),
                        b_end == 0 ? cables_[b] : cables_[b].Reversed()};
    if (pair.planned.side == kFound) std::swap(pair.planned, pair.found);
    diff_.misplaced.push_back(pair);
  }

  // Returns the end at which the neighbour goes on.
  int JoinNeighbour(int cable, int end) {
    const int other = Neighbour(cables_[cable], end);
    const int other_end = cables_[other].ends[0].at == cables_[cable].ends[end].at ? 0 : 1;
    Join(cable, end, other, other_end);
    return 1 - other_end;
  }

  // Taking a chain two by two from its end leaves at most one cable over.
  void FollowChain(int cable, int most_neighbours) {
    const auto open_at = [&](int end) { return IsOpen(Neighbour(cables_[cable], end)); };
    if (!IsOpen(cable) || (most_neighbours == 1 && open_at(0) && open_at(1))) return;
    while (IsOpen(cable) && (open_at(0) || open_at(1))) {
      const int end = open_at(0) ? 0 : 1;
      const int other = Neighbour(cables_[cable], end);
      cable = Neighbour(cables_[other], JoinNeighbour(cable, end));
    }
  }

  void Settle(int index) {
    if (used_[index]) return;
    const DifferingCable& cable = cables_[index];
    const auto has = [&](Presence presence) {
      return cable.ends[0].presence == presence || cable.ends[1].presence == presence;
    };
    if (!IsLoose(cable)) {
      // One end is cabled to, or was meant for, a node that the other side lacks.
      for (const int end : {0, 1}) {
        if (Neighbour(cable, end) == kNoCable) continue;
        JoinNeighbour(index, end);
        return;
      }
    }
    // A switch's port that was read, and is empty, has no cable, whatever else is unread.
    const DifferingCable::End& near =
        cable.ends[cable.ends[0].presence == Presence::kPaired ? 0 : 1];
    const bool seen_empty = cable.side == kPlanned && near.presence == Presence::kPaired &&
                            !near.is_host && !Across(kPlanned, near).cabled();
    if (IsUnread(cable) || has(Presence::kTied) || (has(Presence::kHidden) && !seen_empty)) {
      diff_.unknown += cable.side == kPlanned ? 1 : 0;
    } else if (!IsLoose(cable) || has(Presence::kHidden)) {
      diff_.unmatched.push_back(cable);
    }
  }

  const Comparison& comparison_;
  CableDiff diff_;
  std::vector<DifferingCable> cables_;  // the planned ones first
  int planned_count_ = 0;
  std::vector<bool> used_;
  std::array<absl::flat_hash_map<PortKey, int>, 2> at_;  // by Side
  std::vector<size_t> first_port_;                       // by found node, into in_place_
  std::vector<bool> in_place_;
};

CableDiff DiffCables(const Comparison& comparison) { return CableDiffer(comparison).Run(); }

using audit::Severity;

constexpr absl::string_view kCheckSlots =
    "check the chassis's definition, and the slots of its boards";

NamedCable NamesOf(const Comparison& comparison, const DifferingCable& cable) {
  return comparison.CableAt(cable.side, cable.ends[0].node, cable.ends[0].port);
}

CablingFault AboutCables(const Comparison& comparison, absl::Span<const MisplacedCable> cables) {
  CablingFault fault;
  for (const MisplacedCable& cable : cables) {
    fault.planned.push_back(NamesOf(comparison, cable.planned));
    fault.found.push_back(NamesOf(comparison, cable.found));
  }
  return fault;
}

bool IsOnAnotherLeaf(const MisplacedCable& cable) {
  const auto& [host, leaf] = cable.planned.ends;
  return host.is_host && !leaf.is_host && host.at.node == cable.found.ends[0].at.node &&
         leaf.at.node != cable.found.ends[1].at.node;
}

// The hosts that are on the planned leaf of `cable`, as they should be.
std::vector<audit::Detail> LeafMates(const Comparison& comparison, const MisplacedCable& cable) {
  const int leaf = cable.planned.ends[1].node;
  const int found = comparison.partner(kPlanned, leaf);
  if (!IsOnAnotherLeaf(cable) || found == kNoNode) return {};
  std::vector<int> mates;
  for (const FarEnd far : comparison.nodes(kPlanned)[leaf].ports) {
    const int mate = far.cabled() ? comparison.partner(kPlanned, far.node) : kNoNode;
    if (mate == kNoNode || comparison.IsSwitch(kFound, mate)) continue;
    const std::vector<FarEnd>& ports = comparison.nodes(kFound)[mate].ports;
    if (std::ranges::find(ports, found, &FarEnd::node) != ports.end()) mates.push_back(far.node);
  }
  if (mates.empty()) return {};
  return {{"apart from", comparison.HostlistOf(kPlanned, mates)}};
}

CablingFault SwapFault(const Comparison& comparison, const std::array<MisplacedCable, 2>& swap) {
  CablingFault fault = AboutCables(comparison, swap);
  const std::string ends =
      absl::StrCat(fault.found[0].to.Name(), " and ", fault.found[1].to.Name());
  if (swap[0].planned.internal && swap[1].planned.internal) {
    fault.fix = std::string(kCheckSlots);
    return WithFinding(audit::kinds::kChassisLink, Severity::kError,
                       absl::StrCat("the internal links at ", ends, " are crossed"),
                       std::move(fault));
  }
  fault.fix = "exchange the two plugs at these ports";
  return WithFinding(audit::kinds::kSwappedCables, Severity::kError,
                     absl::StrCat("the cables in ", ends, " are swapped"), std::move(fault));
}

CablingFault MisplacedFault(const Comparison& comparison, const MisplacedCable& cable) {
  CablingFault fault = AboutCables(comparison, {cable});
  const NamedCable planned = fault.planned[0];
  const NamedCable found = fault.found[0];
  if (cable.planned.internal) {
    fault.fix = std::string(kCheckSlots);
    return WithFinding(
        audit::kinds::kChassisLink, Severity::kError,
        absl::StrCat("the internal link at ", planned.from.Name(), " leads elsewhere"),
        std::move(fault));
  }
  const bool start_is_right = cable.planned.ends[0].at == cable.found.ends[0].at;
  const DifferingCable::End& target = cable.planned.ends[1];
  fault.fix = absl::StrCat("move the plug from ", found.to.Name(), " to ", planned.to.Name());
  if (!start_is_right) {
    absl::StrAppend(&fault.fix, ", and the other from ", found.from.Name(), " to ",
                    planned.from.Name());
  }
  std::vector<audit::Detail> details = LeafMates(comparison, cable);
  if (const int node = comparison.partner(kPlanned, target.node);
      node != kNoNode && comparison.nodes(kFound)[node].At(target.at.port).cabled()) {
    details.push_back({"in the way", CableText(comparison.CableAt(kFound, node, target.at.port))});
  }
  if (start_is_right && target.is_host && target.at.node == cable.found.ends[1].at.node) {
    return WithFinding(audit::kinds::kWrongHostPort, Severity::kError,
                       absl::StrCat(planned.to.device, " is cabled on its port ", found.to.port,
                                    ", not on port ", planned.to.port),
                       std::move(fault), std::move(details));
  }
  return WithFinding(
      audit::kinds::kWrongCable, Severity::kError,
      absl::StrCat("the cable from ", found.from.Name(), " goes to ", found.to.Name(),
                   start_is_right ? ", not to " : ", and belongs at ",
                   start_is_right ? planned.to.Name() : CableText(planned)),
      std::move(fault), std::move(details));
}

CablingFault SplitLeafFault(const Comparison& comparison, absl::Span<const MisplacedCable> cables) {
  CablingFault fault = AboutCables(comparison, cables);
  std::vector<std::string> hosts;
  hosts.reserve(fault.planned.size());
  for (const NamedCable& cable : fault.planned) hosts.push_back(cable.from.device);
  const std::string leaf = fault.planned[0].to.device;
  fault.fix = absl::StrCat("move these ", cables.size(), " cables to their ports on ", leaf);
  std::string message = absl::StrCat(Hostlist(hosts), " should share ", leaf, ", but are on ",
                                     fault.found[0].to.device);
  return WithFinding(audit::kinds::kSplitLeaf, Severity::kError, std::move(message),
                     std::move(fault), LeafMates(comparison, cables[0]));
}

CablingFault UnmatchedFault(const Comparison& comparison, const DifferingCable& cable) {
  const bool missing = cable.side == kPlanned;
  const NamedCable names = NamesOf(comparison, cable);
  CablingFault fault{.fix = missing ? "plug it in; if it is there, reseat it or try another"
                                    : "add it to the plan, or unplug it"};
  (missing ? fault.planned : fault.found).push_back(names);
  absl::string_view kind = missing ? audit::kinds::kMissingCable : audit::kinds::kExtraCable;
  if (cable.internal) {
    kind = audit::kinds::kChassisLink;
    fault.fix = missing ? "reseat the two boards; there is no cable to move"
                        : "check the chassis's definition";
  }
  return WithFinding(
      kind, missing ? Severity::kError : Severity::kWarning,
      absl::StrCat(cable.internal ? "the internal link at " : "the cable at ", names.from.Name(),
                   missing ? " is missing" : " is not in the plan"),
      std::move(fault));
}

// The figure on the box, such as 56 for 4x FDR. Zero if unknown.
int NominalGbps(Width width, Speed speed) {
  constexpr std::array kGbpsOfFourLanes = {10, 20, 40, 40, 56, 100, 200, 400, 800};
  const size_t bit = std::countr_zero(static_cast<unsigned>(speed));
  return bit < kGbpsOfFourLanes.size() ? kGbpsOfFourLanes[bit] * LaneCount(width) / 4 : 0;
}

// Only a vendor's attribute tells FDR10 from QDR, and not every source reads it.
Speed AsPortInfoShowsIt(Speed speed) { return speed == Speed::kFdr10 ? Speed::kQdr : speed; }

std::string RateText(PlannedRate rate) {
  std::string text = absl::StrCat(rate.width == Width::kUnknown ? "" : Name(rate.width), " ",
                                  rate.speed == Speed::kUnknown ? "" : Name(rate.speed), " ",
                                  rate.gbps == 0 ? "" : absl::StrCat(rate.gbps, " Gb/s"));
  absl::RemoveExtraAsciiWhitespace(&text);
  return text;
}

// Negative if `found` is less than `planned`, and zero if either is unknown.
int Surplus(int planned, int found) { return planned == 0 || found == 0 ? 0 : found - planned; }

// The fault of a planned cable that is in place but runs at another rate, if it does.
std::optional<CablingFault> RateFault(const Comparison& comparison, const PlanCable& cable) {
  const PlannedRate planned = cable.rate;
  if (planned == PlannedRate()) return {};
  const int node = static_cast<int>(cable.a.node.value);
  PlannedRate found =
      RateOfCable(comparison.fabric(), {NodeId(comparison.partner(kPlanned, node)),
                                        PortNum(comparison.FoundPort(node, cable.a.port.value))});
  if (planned.gbps != 0) found.gbps = NominalGbps(found.width, found.speed);
  const int width = Surplus(LaneCount(planned.width), LaneCount(found.width));
  const int speed = Surplus(static_cast<int>(AsPortInfoShowsIt(planned.speed)),
                            static_cast<int>(AsPortInfoShowsIt(found.speed)));
  const int total = Surplus(planned.gbps, found.gbps);
  if (width == 0 && speed == 0 && total == 0) return {};

  const bool lanes_explain_it =
      total != 0 && (NominalGbps(Width::k4x, found.speed) == planned.gbps ||
                     (planned.speed != Speed::kUnknown && speed == 0));
  const bool slower = width < 0 || speed < 0 || total < 0;
  CablingFault fault{.fix = "correct the plan",
                     .planned = {comparison.CableAt(kPlanned, node, cable.a.port.value)}};
  if (slower) {
    fault.fix = cable.internal ? "reseat the two boards" : "reseat the cable, and then try another";
  }
  std::string message = absl::StrCat(cable.internal ? "the internal link at " : "the cable at ",
                                     fault.planned[0].from.Name(), " runs at ", RateText(found),
                                     ", not ", RateText(planned));
  return WithFinding(
      width != 0 || lanes_explain_it ? audit::kinds::kWrongWidth : audit::kinds::kWrongSpeed,
      slower ? audit::Severity::kWarning : audit::Severity::kNote, std::move(message),
      std::move(fault));
}

}  // namespace

void AddCableFaults(const Comparison& comparison, const std::vector<bool>& replaced,
                    MatchResult& result) {
  const CableDiff diff = DiffCables(comparison);
  result.summary.unknown_cables = diff.unknown;
  result.summary.unplanned_chassis_links = diff.unplanned_inside;
  for (const PlanCable* cable : diff.in_place) {
    if (!replaced[cable->a.node.value] && !replaced[cable->b.node.value]) {
      ++result.summary.matching_cables;
    }
    if (auto fault = RateFault(comparison, *cable)) result.faults.push_back(*std::move(fault));
  }
  for (const auto& swap : diff.swaps) result.faults.push_back(SwapFault(comparison, swap));
  for (const DifferingCable& cable : diff.unmatched) {
    result.faults.push_back(UnmatchedFault(comparison, cable));
  }
  absl::btree_map<std::pair<int, int>, std::vector<MisplacedCable>> by_leaves;
  for (const MisplacedCable& cable : diff.misplaced) {
    if (IsOnAnotherLeaf(cable)) {
      by_leaves[{cable.planned.ends[1].at.node, cable.found.ends[1].at.node}].push_back(cable);
    } else {
      result.faults.push_back(MisplacedFault(comparison, cable));
    }
  }
  for (const auto& [leaves, cables] : by_leaves) {
    result.faults.push_back(cables.size() == 1 ? MisplacedFault(comparison, cables[0])
                                               : SplitLeafFault(comparison, cables));
  }
}

}  // namespace ibaudit::cabling
