#include "audit/unicast/victims.h"

#include <algorithm>
#include <functional>
#include <mutex>

#include "absl/container/flat_hash_map.h"
#include "audit/route_tree.h"
#include "tbb/blocked_range.h"
#include "tbb/enumerable_thread_specific.h"
#include "tbb/parallel_for.h"

namespace ibaudit {
namespace {

class VictimCollector {
 public:
  VictimCollector(const SwitchGraph& graph, absl::Span<const Cause> causes)
      : graph_(graph),
        paths_(graph),
        trees_(std::cref(graph)),
        victims_(causes.size(), {.source_switches = std::vector<bool>(graph.size())}) {
    for (size_t i = 0; i < causes.size(); ++i) victims_of_[causes[i]] = &victims_[i];
  }

  void Collect(absl::Span<const Lid> lids) {
    RouteTree& tree = trees_.local();
    std::vector<Victims*> by_end;
    for (const Lid lid : lids) {
      tree.Reset(*graph_.FindDestination(lid));
      for (SwitchIndex at = 0; at < graph_.size(); ++at) {
        if (tree.destination().is_host || !graph_.hosts(at).empty()) tree.Follow(at);
      }
      by_end.clear();
      std::vector<Damage> damage(tree.ends().size());
      for (const SwitchIndex at : tree.visited()) {
        if (!tree.destination().is_host) continue;
        damage[tree.end_index(at)].host_pairs += graph_.SourceCount(at, tree.destination());
      }
      for (const RouteEnd& end : tree.ends()) {
        const bool blamed =
            IsBroken(end.outcome()) &&
            !IsUnroutedOnPurpose(paths_, tree.destination(), end, damage[by_end.size()]);
        by_end.push_back(blamed ? Find(CauseOf(graph_, tree, end)) : nullptr);
      }
      const std::scoped_lock lock(mutex_);
      for (size_t i = 0; i < by_end.size(); ++i) {
        if (by_end[i] == nullptr) continue;
        (damage[i].host_pairs > 0 ? by_end[i]->lids : other_lids_[by_end[i]]).push_back(lid);
      }
      for (const SwitchIndex at : tree.visited()) {
        if (Victims* victims = by_end[tree.end_index(at)])
          AddSources(at, tree.destination(), *victims);
      }
    }
  }

  std::vector<Victims> Finish() && {
    for (const PortRef host : graph_.stray_hosts()) {
      const Reason reason = LinkFault(graph_.fabric(), host).value_or(Reason::kWrongHost);
      if (Victims* victims = Find(CauseAtSource(graph_, host, reason))) {
        victims->other_sources.push_back(host);
      }
    }
    for (Victims& victims : victims_) {
      if (victims.lids.empty()) victims.lids = std::move(other_lids_[&victims]);
      std::sort(victims.lids.begin(), victims.lids.end());
      std::vector<PortRef>& others = victims.other_sources;
      std::sort(others.begin(), others.end());
      others.erase(std::unique(others.begin(), others.end()), others.end());
      std::erase_if(others, [&](PortRef host) {
        if (LinkFault(graph_.fabric(), host)) return false;
        const SwitchIndex at = graph_.index(graph_.fabric().port(host).peer->node);
        return at != kNoSwitch && victims.source_switches[at];
      });
    }
    return std::move(victims_);
  }

 private:
  Victims* Find(const Cause& cause) const {
    const auto found = victims_of_.find(cause);
    return found != victims_of_.end() ? found->second : nullptr;
  }

  // Hosts that lose only their way to a switch are not listed: that is not what users notice.
  void AddSources(SwitchIndex at, const Destination& destination, Victims& victims) const {
    if (!destination.is_host) return;
    for (const PortRef host : graph_.hosts(at)) {
      if (host == destination.owner) continue;
      const Victims::HostPair pair{destination.lid, host};
      victims.example = std::min(victims.example.value_or(pair), pair);
      if (at != destination.home) {
        victims.source_switches[at] = true;
        return;
      }
      victims.other_sources.push_back(host);
    }
  }

  const SwitchGraph& graph_;
  UpDownPaths paths_;
  tbb::enumerable_thread_specific<RouteTree> trees_;
  std::vector<Victims> victims_;
  absl::flat_hash_map<Cause, Victims*> victims_of_;
  absl::flat_hash_map<Victims*, std::vector<Lid>> other_lids_;
  std::mutex mutex_;
};

}  // namespace

std::vector<Victims> FindVictims(const SwitchGraph& graph, absl::Span<const Cause> causes,
                                 absl::Span<const Lid> damaged_lids) {
  VictimCollector collector(graph, causes);
  tbb::parallel_for(tbb::blocked_range<size_t>(0, damaged_lids.size(), 32), [&](const auto& range) {
    collector.Collect(damaged_lids.subspan(range.begin(), range.size()));
  });
  return std::move(collector).Finish();
}

size_t CountSources(const SwitchGraph& graph, const Victims& victims) {
  size_t count = victims.other_sources.size();
  for (SwitchIndex at = 0; at < graph.size(); ++at) {
    if (victims.source_switches[at]) count += graph.hosts(at).size();
  }
  return count;
}

std::vector<NodeId> ListSources(const SwitchGraph& graph, const Victims& victims) {
  std::vector<NodeId> nodes;
  nodes.reserve(CountSources(graph, victims));
  for (const PortRef host : victims.other_sources) nodes.push_back(host.node);
  for (SwitchIndex at = 0; at < graph.size(); ++at) {
    if (!victims.source_switches[at]) continue;
    for (const PortRef host : graph.hosts(at)) nodes.push_back(host.node);
  }
  return nodes;
}

}  // namespace ibaudit
