#include "audit/routing/route_tree.h"

#include <algorithm>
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
      order_(graph.size() + 1),
      runs_(kRunLength * (graph.size() | 16)),
      run_numbers_(graph.size(), UINT16_MAX),
      hop_of_(graph.size()),
      arrivals_(graph.size() + 1),
      end_of_(graph.size() + 1),
      links_of_(graph.size() + 1, -1) {}

// Damaged tables make every branch a guess, so each pass is written without any that the tables
// decide.
void RouteTree::Walk(const Destination& destination, const SwitchSet& switches) {
  destination_ = &destination;
  switches_.clear();
  switches.ForEach([&](SwitchIndex at) { switches_.push_back(at); });
  walked_ = switches_.size();
  ends_.clear();
  if (destination.duplicate) {
    ends_.push_back({Reason::kDuplicateLid});
    std::ranges::copy(switches_, order_.begin());
    std::ranges::fill(hop_of_, kNoRoute.value);
    std::ranges::fill(end_of_, 0);
    return;
  }
  LookUpHops(destination.lid);
  const size_t sorted = SortUpstreamFirst();
  for (const SwitchIndex at : last_switches_) {
    end_of_[at + 1] = static_cast<int32_t>(ends_.size());
    ends_.push_back({WhyRouteEnds(graph_, destination, at, exit(at)), at, exit(at)});
  }
  if (sorted < walked_) EndLoops(sorted);
  for (size_t i = sorted; i-- > 0;) {
    const SwitchIndex at = order_[i];
    const SwitchIndex to = next(at);
    end_of_[at + 1] = end_of_[to + 1 + (to == kNoSwitch) * (at + 1)];
    links_of_[at + 1] = links_of_[to + 1] + 1;
  }
}

void RouteTree::LookUpHops(Lid lid) {
  const auto hop = [](absl::Span<const SwitchIndex> next, uint8_t exit) {
    return static_cast<Hop>(exit < next.size() ? next[exit] + 1 : 0) << 8 | exit;
  };
  // Each table lies on pages of its own, so every entry would be a miss to wait for.
  const auto prefetch = [&](size_t i) {
    constexpr size_t kAhead = 12;
    const absl::Span<const uint8_t> table =
        graph_.table(switches_[std::min(i + kAhead, walked_ - 1)]);
    if (lid.value < table.size()) Prefetch(&table[lid.value]);
  };
  // A run pays only if the next LIDs are walked too.
  if (static_cast<unsigned>(lid.value - std::exchange(last_lid_, lid).value) > kRunLength / 4) {
    for (size_t i = 0; i < walked_; ++i) {
      prefetch(i);
      hop_of_[switches_[i]] = graph_.entry(switches_[i], lid).value;
    }
    for (const SwitchIndex at : switches_) hop_of_[at] = hop(graph_.next_by_port(at), hop_of_[at]);
    return;
  }
  const uint16_t run = lid.value / kRunLength;
  const size_t stride = graph_.size() | 16;  // no power of two, which would crowd one cache set
  Hop* const runs = runs_.data();
  const Hop* const hops = runs + lid.value % kRunLength * stride;
  for (size_t i = 0; i < walked_; ++i) {
    const SwitchIndex at = switches_[i];
    if (run_numbers_[at] != run) [[unlikely]] {
      run_numbers_[at] = run;
      prefetch(i);
      const auto later = graph_.next_by_port(switches_[std::min(i + 3, walked_ - 1)]);
      Prefetch(later.data(), later.size() * sizeof(SwitchIndex));
      const auto next = graph_.next_by_port(at);
      const auto table = graph_.table(at);
      const bool held = lid.value < table.size();
      for (size_t k = 0; k < kRunLength; ++k)
        runs[k * stride + at] = held ? hop(next, table[run * kRunLength + k]) : kNoRoute.value;
    }
    hop_of_[at] = hops[at];
  }
}

// Kahn's algorithm. Returns how many switches it placed, which is all but those on cycles.
size_t RouteTree::SortUpstreamFirst() {
  uint32_t* const arrivals = arrivals_.data() + 1;
  SwitchIndex* const order = order_.data();
  arrivals[kNoSwitch] = 1;  // so that it never runs out, and is never placed
  for (const SwitchIndex at : switches_) ++arrivals[next(at)];
  last_switches_.resize(walked_ + 1);
  size_t placed = 0;
  size_t last = 0;
  for (const SwitchIndex at : switches_) {
    order[placed] = last_switches_[last] = at;
    placed += arrivals[at] == 0;
    last += next(at) == kNoSwitch;
  }
  last_switches_.resize(last);
  for (size_t i = 0; i < placed; ++i) {
    const SwitchIndex to = order[placed] = next(order[i]);
    placed += --arrivals[to] == 0;
  }
  return placed;
}

// The switches ascend, so a cycle is met at its lowest.
void RouteTree::EndLoops(size_t sorted) {
  for (const SwitchIndex lowest : switches_) {
    if (arrivals_[lowest + 1] == 0) continue;
    for (SwitchIndex at = lowest; std::exchange(arrivals_[at + 1], 0) != 0; at = next(at)) {
      order_[sorted++] = at;
      end_of_[at + 1] = static_cast<int32_t>(ends_.size());
      links_of_[at + 1] = 0;
    }
    ends_.push_back({Reason::kLoop, lowest, exit(lowest)});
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
