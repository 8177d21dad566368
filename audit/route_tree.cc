#include "audit/route_tree.h"

#include <algorithm>
#include <utility>

namespace ibaudit {

RouteEnd StrayRouteEnd(const SwitchGraph& graph, PortRef host, const Destination& destination) {
  if (destination.duplicate) return {Reason::kDuplicateLid};
  if (const auto fault = LinkFault(graph.fabric(), host)) return {*fault};
  const bool to_owner = graph.fabric().port(host).peer == destination.owner;
  return {to_owner ? Reason::kDelivered : Reason::kWrongHost};
}

RouteTree::RouteTree(const SwitchGraph& graph)
    : graph_(graph), tables_(graph.size()), steps_(graph.size()), runs_(graph.size()) {
  for (SwitchIndex at = 0; at < graph.size(); ++at) {
    if (const auto& lft = graph.node(at).lft) tables_[at] = lft->entries();
  }
}

void RouteTree::Reset(const Destination& destination) {
  destination_ = &destination;
  for (SwitchIndex at : visited_) steps_[at].end = kUnvisited;
  visited_.clear();
  ends_.clear();
}

RouteTree::Hop RouteTree::HopFrom(SwitchIndex at) {
  const size_t lid = destination_->lid.value;
  if (lid >= tables_[at].size()) return {};
  const size_t run = lid / kRunLength;
  if (std::exchange(steps_[at].run, run) != run) {
    for (size_t i = 0; i < kRunLength; ++i) {
      const PortNum exit(tables_[at][run * kRunLength + i]);
      runs_[at][i] = {graph_.next(at, exit), exit};
    }
  }
  return runs_[at][lid % kRunLength];
}

void RouteTree::Walk(SwitchIndex start) {
  if (destination_->duplicate) {
    ends_.assign(1, {Reason::kDuplicateLid});
    steps_[start] = {.end = 0, .exit = kNoRoute};
    visited_.push_back(start);
    return;
  }

  const auto first_new = std::ssize(visited_);
  SwitchIndex at = start;
  do {
    Step& step = steps_[at];
    step.end = kOnPath;
    const Hop hop = HopFrom(at);
    step.exit = hop.exit;
    step.next = hop.next;
    visited_.push_back(at);
    at = step.next;
  } while (at != kNoSwitch && steps_[at].end == kUnvisited);

  const auto path = visited_.begin() + first_new;
  auto end = static_cast<int32_t>(ends_.size());
  int hops = 0;
  if (at == kNoSwitch) {
    const SwitchIndex last = visited_.back();
    ends_.push_back({WhyRouteEnds(graph_, *destination_, last, exit(last)), last, exit(last)});
    hops = destination_->is_host ? 1 : 0;
  } else if (steps_[at].end == kOnPath) {
    const SwitchIndex lowest =
        *std::min_element(std::find(path, visited_.end(), at), visited_.end());
    ends_.push_back({Reason::kLoop, lowest, exit(lowest)});
  } else {
    end = steps_[at].end;
    hops = steps_[at].hops + 1;
  }
  std::reverse(path, visited_.end());
  for (auto step = path; step != visited_.end(); ++step) {
    steps_[*step].end = end;
    steps_[*step].hops = hops++;
  }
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

}  // namespace ibaudit
