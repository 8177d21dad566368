#include "audit/routing/route_tree.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_cat.h"
#include "fabric/names.h"

namespace ibaudit::routing {

RouteEnd StrayRouteEnd(const SwitchGraph& graph, PortRef host, const Destination& destination) {
  if (destination.duplicate) return {Reason::kDuplicateLid};
  if (const auto fault = LinkFault(graph.fabric(), host)) return {*fault};
  const bool to_owner = graph.fabric().port(host).peer == destination.owner;
  return {to_owner ? Reason::kDelivered : Reason::kWrongHost};
}

Reason WhyRouteEnds(const SwitchGraph& graph, const Destination& destination, SwitchIndex at,
                    PortNum exit) {
  if (at == destination.home && exit == destination.home_port) return Reason::kDelivered;
  if (exit == kNoRoute) {
    const Node& node = graph.node(at);
    if (!node.lft || !node.lft->Lookup(destination.lid)) return Reason::kEntryUnread;
    return destination.lid > node.lft->top() ? Reason::kAboveTop : Reason::kNoEntry;
  }
  if (exit == PortNum(0)) return Reason::kWrongSwitch;
  if (exit.value > graph.port_count(at)) return Reason::kNoSuchPort;
  return graph.link_fault(graph.channel(at, exit)).value_or(Reason::kWrongHost);
}

std::string DescribeEnd(const SwitchGraph& graph, const RouteEnd& end) {
  const bool at_source = end.at == kNoSwitch;
  const auto node = [&] { return NodeName(graph.node(end.at)); };
  const auto port = [&] {
    return at_source ? "the source's link" : PortName(graph.fabric(), {graph.id(end.at), end.port});
  };
  switch (end.reason) {
    case Reason::kDelivered:
      break;
    case Reason::kNoEntry:
      return node() + " has no entry";
    case Reason::kAboveTop:
      return node() + " has a table that ends below the LID";
    case Reason::kNoSuchPort:
      return port() + " does not exist";
    case Reason::kLinkNotActive:
      return port() + " is not Active";
    case Reason::kWrongSwitch:
      return node() + " keeps the packet for itself";
    case Reason::kWrongHost:
      return port() + " leads to the wrong host";
    case Reason::kLoop:
      return absl::StrCat("loop through ", port());
    case Reason::kEntryUnread:
      return node() + " has an entry that could not be read";
    case Reason::kLinkUnread:
      return port() + " could not be read";
    case Reason::kDuplicateLid:
      return "several ports have the LID";
  }
  return "";
}

RouteTree::RouteTree(const SwitchGraph& graph)
    : graph_(graph),
      size_(graph.size()),
      walked_(size_),
      open_(size_),
      lone_hops_(size_),
      jumps_(2 * static_cast<size_t>(size_)) {
  for (int end = size_; end < 2 * size_; ++end) jumps_[end].to = end;
}

// Damaged tables make every branch a guess, so the passes over all switches have none that the
// tables decide.
void RouteTree::Walk(const Destination& destination, const SwitchSet& switches) {
  destination_ = &destination;
  walked_count_ = switches.CopyTo(walked_.data());
  open_count_ = 0;
  ends_.clear();
  if (destination.duplicate) {
    ends_.push_back({Reason::kDuplicateLid});
    hops_ = lone_hops_.data();
    for (const SwitchIndex at : walked()) {
      lone_hops_[at] = kNoRoute.value;
      jumps_[at] = {size_, 0};
    }
    return;
  }
  LookUpHops(destination.lid, switches);
  ListEnds();
  JumpToEnds();
  EndLoops();
}

void RouteTree::LookUpHops(Lid lid, const SwitchSet& switches) {
  // A run pays only if the next LIDs are walked too.
  constexpr unsigned kNear = 4;
  const unsigned step = lid.value - std::exchange(last_lid_, lid).value;
  streak_ = step <= kNear ? std::min(streak_ + 1, 8) : streak_ / 2;
  if (streak_ >= 4) return LookUpRun(lid, switches);

  constexpr size_t kAhead = 12;
  hops_ = lone_hops_.data();
  for (size_t i = 0; i < walked_count_; ++i) {
    const SwitchIndex later = walked_[std::min(i + kAhead, walked_count_ - 1)];
    if (lid.value < graph_.table(later).size()) Prefetch(&graph_.table(later)[lid.value]);
    lone_hops_[walked_[i]] = graph_.entry(walked_[i], lid).value;
  }
  for (const SwitchIndex at : walked())
    lone_hops_[at] |= static_cast<Hop>(graph_.next(at, exit(at)) + 1) << 8;
}

void RouteTree::LookUpRun(Lid lid, const SwitchSet& switches) {
  constexpr int kRunsInRow = kRowLength / kRunLength;
  const int run = lid.value / kRunLength;
  if (run / kRunsInRow != run_ / kRunsInRow) in_row_ = {};
  if (run != std::exchange(run_, run)) in_run_ = {};
  const size_t stride = (size_ + 15) / 16 * 16 | 16;  // odd in cache lines, to use every cache set
  runs_.resize(kRunLength * stride);
  rows_.resize(size_);
  hops_ = runs_.data() + lid.value % kRunLength * stride;
  // Those of `switches` that `held` lacks, which it then gains.
  const auto fresh = [&](SwitchSet& held) {
    const size_t count = (switches - held).CopyTo(open_.data());
    held |= switches;
    return absl::MakeConstSpan(open_.data(), count);
  };

  const absl::Span<const SwitchIndex> to_copy = fresh(in_row_);
  const size_t first = lid.value / kRowLength * kRowLength;
  for (size_t i = 0; i < to_copy.size(); ++i) {
    for (size_t block = 0; block < kRowLength; block += Lft::kBlockSize) {
      Prefetch(graph_.block(to_copy[std::min(i + 6, to_copy.size() - 1)], first + block));
      std::memcpy(&rows_[to_copy[i]][block], graph_.block(to_copy[i], first + block),
                  Lft::kBlockSize);
    }
  }
  for (const SwitchIndex at : fresh(in_run_)) {
    // One past the last port stands for every entry that names none, so there is no branch.
    const absl::Span<const SwitchIndex> next = graph_.next_by_port(at);
    std::array<SwitchIndex, 257> next_by_entry;
    *std::ranges::copy(next, next_by_entry.begin()).out = kNoSwitch;
    const uint8_t* const entries = &rows_[at][run % kRunsInRow * kRunLength];
    Hop* const hops = &runs_[at];
#pragma GCC unroll 8
    for (size_t k = 0; k < kRunLength; ++k) {
      const size_t entry = entries[k];
      hops[k * stride] =
          static_cast<Hop>(next_by_entry[std::min(entry, next.size())] + 1) << 8 | entry;
    }
  }
}

// Each switch's first jump is its next hop, or the end of its route.
void RouteTree::ListEnds() {
  SwitchIndex* const last_switches = open_.data();
  Jump* const jumps = jumps_.data();
  const Hop* const hops = hops_;
  const int first_end = size_;
  int count = 0;
  for (const SwitchIndex at : walked()) {
    const auto next_plus_one = static_cast<int>(hops[at] >> 8);
    const int is_last = static_cast<int>(next_plus_one == 0);
    jumps[at] = {next_plus_one - 1 + (-is_last & (first_end + count + 1)), 1U - is_last};
    last_switches[count] = at;
    count += is_last;
  }
  ends_.resize(count);
  for (int i = 0; i < count; ++i) {
    const SwitchIndex at = last_switches[i];
    ends_[i] = {WhyRouteEnds(graph_, *destination_, at, exit(at)), at, exit(at)};
  }
}

// Pointer jumping: each round at least doubles every jump. A round in which no route comes to its
// end leaves only those that loop.
void RouteTree::JumpToEnds() {
  Jump* const jumps = jumps_.data();
  const auto jump = [jumps](SwitchIndex at) {
    const Jump first = jumps[at];
    const Jump second = jumps[first.to];
    jumps[at] = {second.to, first.links + second.links};
    return second.to;
  };
  // Few routes end in the first round, so it does not pay to list the others.
  std::ranges::for_each(walked(), jump);
  SwitchIndex* const still_open = open_.data();
  const int first_end = size_;
  for (absl::Span<const SwitchIndex> open = walked();; open = looping()) {
    size_t count = 0;
    for (const SwitchIndex at : open) {
      still_open[count] = at;
      count += static_cast<size_t>(jump(at) < first_end);
    }
    open_count_ = count;
    if (count == open.size()) return;
  }
}

void RouteTree::EndLoops() {
  constexpr int kOnThisRoute = -1;
  const auto is_open = [&](SwitchIndex at) { return jumps_[at].to < size_; };
  const auto end_route = [&](SwitchIndex start) {
    SwitchIndex met = start;
    for (; is_open(met) && jumps_[met].to != kOnThisRoute; met = next(met))
      jumps_[met].to = kOnThisRoute;
    int end = jumps_[met].to;
    if (end == kOnThisRoute) {
      SwitchIndex lowest = met;
      for (SwitchIndex at = next(met); at != met; at = next(at)) lowest = std::min(lowest, at);
      end = size_ + static_cast<int>(ends_.size());
      ends_.push_back({Reason::kLoop, lowest, exit(lowest)});
    }
    for (SwitchIndex at = start; is_open(at); at = next(at)) jumps_[at] = {end, 0};
  };
  // Most jumps lead onto a cycle by now, so few routes need to be followed.
  for (const SwitchIndex at : looping()) {
    const int further = jumps_[at].to;
    if (is_open(further)) end_route(further);
    jumps_[at] = jumps_[further];
  }
}

Route FollowRoute(const SwitchGraph& graph, SwitchIndex start, Lid lid) {
  Route route;
  absl::flat_hash_set<SwitchIndex> crossed;
  SwitchIndex at = start;
  while (at != kNoSwitch && crossed.insert(at).second) {
    route.steps.push_back({at, graph.entry(at, lid)});
    at = graph.next(at, route.steps.back().exit);
  }
  route.loops = at != kNoSwitch;
  return route;
}

std::vector<SwitchIndex> SwitchesUpstream(const SwitchGraph& graph, SwitchIndex via, Lid lid) {
  std::vector<SwitchIndex> upstream = {via};
  // A switch has one exit for a LID, so only `via` can come up twice.
  for (size_t i = 0; i < upstream.size(); ++i) {
    for (const SwitchGraph::Link& link : graph.links(upstream[i])) {
      if (link.to != via && graph.entry(link.to, lid) == link.far_port) upstream.push_back(link.to);
    }
  }
  return upstream;
}

}  // namespace ibaudit::routing
