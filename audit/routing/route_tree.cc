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
      runs_(graph.size()),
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
  const auto hop = [&](SwitchIndex at, PortNum exit) {
    return static_cast<Hop>(graph_.next(at, exit) + 1) << 8 | exit.value;
  };
  // A run pays only if the next LIDs are walked too.
  if (static_cast<unsigned>(lid.value - std::exchange(last_lid_, lid).value) > kRunLength / 4) {
    for (const SwitchIndex at : switches_) hop_of_[at] = hop(at, graph_.entry(at, lid));
    return;
  }
  const uint16_t run = lid.value / kRunLength;
  for (const SwitchIndex at : switches_) {
    if (run_numbers_[at] != run) [[unlikely]] {
      run_numbers_[at] = run;
      for (size_t i = 0; i < kRunLength; ++i)
        runs_[at][i] = hop(at, graph_.entry(at, Lid(run * kRunLength + i)));
    }
    hop_of_[at] = runs_[at][lid.value % kRunLength];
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
