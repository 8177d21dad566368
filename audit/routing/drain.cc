#include "audit/routing/drain.h"

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <tuple>

#include "absl/container/flat_hash_map.h"
#include "audit/routing/route_tree.h"

namespace ibaudit::routing {
namespace {

// The broken pairs, by machine. Ports whose packets share every outcome share an entrance: a
// leaf's index, or one past the switches for stray ports.
class BrokenPairs {
 public:
  BrokenPairs(const Routing& routing, const LeavesAtRisk& at_risk, const Hosts& hosts)
      : graph_(routing.graph()), senders_(graph_.size()), machines_(hosts.all().size()) {
    ListEntrances(hosts);
    for (const Destination& destination : graph_.destinations()) {
      if (!destination.is_host || destination.duplicate) continue;
      const int host = hosts.IndexOf(destination.owner.node);
      if (host == Hosts::kNone) continue;
      SwitchSet failing(static_cast<int>(senders_.size()));
      const Failures& failures = routing.failures(destination.lid);
      failures.undelivered.ForEach([&](SwitchIndex at) {
        failing.InsertIf(!senders_[at].empty() && !failures.unknown.contains(at), at);
      });
      if (const auto leaves = at_risk.find(destination.lid); leaves != at_risk.end()) {
        for (const SwitchIndex at : leaves->second) failing.InsertIf(!senders_[at].empty(), at);
      }
      for (int i = 0; i < std::ssize(strays_); ++i) {
        failing.InsertIf(IsBroken(StrayRouteEnd(graph_, strays_[i], destination).outcome()),
                         graph_.size() + i);
      }
      Machine& machine = machines_[host];
      machine.unreached_from |= failing;
      for (const auto& [port, entrance] : machine.ports)
        machine.fails_itself |= port != destination.owner && failing.contains(entrance);
    }
  }

  // All hosts, those with the fewest broken pairs first. Of two alike, the sender comes first.
  std::vector<int> LeastHurtFirst() const {
    std::vector<uint64_t> unreached(senders_.size());
    std::vector<std::pair<uint64_t, uint64_t>> all_and_inbound(machines_.size());
    for (size_t host = 0; host < machines_.size(); ++host) {
      machines_[host].unreached_from.ForEach([&](int entrance) {
        ++unreached[entrance];
        all_and_inbound[host].second += senders_[entrance].size();
      });
    }
    for (size_t host = 0; host < machines_.size(); ++host) {
      auto& [all, inbound] = all_and_inbound[host];
      all = inbound;
      for (const auto& [port, entrance] : machines_[host].ports) all += unreached[entrance];
    }
    std::vector<int> order(machines_.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, {}, [&](int host) { return all_and_inbound[host]; });
    return order;
  }

  // Marks both ends of broken pairs that share no host, until there is no further one. Any drain
  // takes one end of each, so at least half of those that are marked.
  std::vector<char> MatchPairs() const {
    std::vector<char> matched;
    matched.reserve(machines_.size());
    for (const Machine& machine : machines_) matched.push_back(machine.fails_itself ? 1 : 0);
    std::vector<std::vector<int>> waiting = senders_;
    for (int host = 0; host < std::ssize(machines_); ++host) {
      machines_[host].unreached_from.ForEach([&](int entrance) {
        if (matched[host] != 0) return;
        std::vector<int>& senders = waiting[entrance];
        std::erase_if(senders, [&](int sender) { return matched[sender] != 0; });
        const auto other = std::ranges::find_if(senders, [&](int s) { return s != host; });
        if (other != senders.end()) matched[host] = matched[*other] = 1;
      });
    }
    return matched;
  }

  // Keeps each host in turn that has no broken pair with one that is kept, and returns the rest.
  std::vector<int> DrainKeeping(const std::vector<int>& order) const {
    // Both by entrance.
    std::vector<bool> sends(senders_.size());
    std::vector<bool> fails(senders_.size());
    std::vector<int> drained;
    for (const int host : order) {
      const Machine& machine = machines_[host];
      bool broken = machine.fails_itself;
      for (const auto& [port, entrance] : machine.ports) broken |= fails[entrance];
      machine.unreached_from.ForEach([&](int entrance) { broken |= sends[entrance]; });
      if (broken) {
        drained.push_back(host);
        continue;
      }
      for (const auto& [port, entrance] : machine.ports) sends[entrance] = true;
      machine.unreached_from.ForEach([&](int entrance) { fails[entrance] = true; });
    }
    std::ranges::sort(drained);
    return drained;
  }

 private:
  struct Machine {
    std::vector<std::pair<PortRef, int>> ports;  // each with its entrance
    SwitchSet unreached_from;                    // entrances
    bool fails_itself = false;                   // from one of its ports to another
  };

  void ListEntrances(const Hosts& hosts) {
    const auto add = [&](PortRef port, int entrance) {
      const int host = hosts.IndexOf(port.node);
      if (host == Hosts::kNone) return;
      senders_[entrance].push_back(host);
      machines_[host].ports.emplace_back(port, entrance);
    };
    for (const SwitchIndex leaf : graph_.leaves()) {
      for (const PortRef port : graph_.hosts(leaf)) add(port, leaf);
    }
    // All ports with the same fault of their link are one entrance.
    absl::flat_hash_map<Reason, int> entrance_of_fault;
    for (const PortRef port : graph_.stray_hosts()) {
      const int fresh = static_cast<int>(senders_.size());
      const std::optional<Reason> fault = LinkFault(graph_.fabric(), port);
      const int entrance =
          fault ? entrance_of_fault.try_emplace(*fault, fresh).first->second : fresh;
      if (entrance == fresh) {
        senders_.emplace_back();
        strays_.push_back(port);
      }
      add(port, entrance);
    }
  }

  const SwitchGraph& graph_;
  std::vector<std::vector<int>> senders_;  // hosts, by entrance
  std::vector<PortRef> strays_;            // one for each entrance past the switches
  std::vector<Machine> machines_;          // by host
};

}  // namespace

// Keeping the least hurt hosts first is nearly always best, but only the matching has a bound.
std::vector<int> ChooseDrain(const Routing& routing, const LeavesAtRisk& at_risk,
                             const Hosts& hosts) {
  if (routing.summary().host_pairs.broken() == 0 && at_risk.empty()) return {};
  const BrokenPairs pairs(routing, at_risk, hosts);
  std::vector<int> order = pairs.LeastHurtFirst();
  const std::vector<int> greedy = pairs.DrainKeeping(order);
  const std::vector<char> matched = pairs.MatchPairs();
  std::ranges::stable_partition(order, [&](int host) { return matched[host] == 0; });
  const std::vector<int> bounded = pairs.DrainKeeping(order);
  return bounded.size() < greedy.size() ? bounded : greedy;
}

}  // namespace ibaudit::routing
