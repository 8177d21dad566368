#include "audit/routing/outages.h"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <map>
#include <numeric>
#include <optional>
#include <set>
#include <tuple>

#include "absl/container/flat_hash_map.h"
#include "audit/routing/distances.h"
#include "tbb/parallel_for.h"

namespace ibaudit::routing {
namespace {

constexpr int kUnexplained = -1;

// A port that is down, and that its switch's table still uses.
struct DownPort {
  Channel channel;
  SwitchIndex at;
  PortNum number;
  std::vector<Lid> lids;  // ascending
  bool carries_live_lids = false;
  // The positions in OwnerlessRoutes::cut_off of the LIDs that leave by it.
  std::vector<int> gone_lids;
  // What explains it: the far end of its cable, or a switch that is gone.
  int far_end = kUnexplained;
  int gone_switch = kUnexplained;
  bool in_doubt = false;  // it may as well have led to another gone switch
  int side = 0;           // see MarkSides()

  bool explained() const { return far_end != kUnexplained || gone_switch != kUnexplained; }
};

std::vector<DownPort> DownPortsOf(const SwitchGraph& graph, SwitchIndex at) {
  std::vector<DownPort> ports;
  std::array<int, 256> position;
  position.fill(kUnexplained);
  for (int number = 1; number <= graph.port_count(at); ++number) {
    const Channel channel = graph.channel(at, PortNum(number));
    const Port& port = graph.node(at).ports[number];
    if (graph.link_fault(channel) != Reason::kLinkNotActive || port.peer ||
        port.state != PortState::kDown) {
      continue;
    }
    position[number] = static_cast<int>(ports.size());
    ports.push_back({channel, at, PortNum(number)});
  }
  if (ports.empty()) return ports;
  const absl::Span<const uint8_t> table = graph.table(at);
  for (size_t lid = 1; lid < table.size(); ++lid) {
    if (position[table[lid]] == kUnexplained) continue;
    DownPort& port = ports[position[table[lid]]];
    port.lids.emplace_back(lid);
    port.carries_live_lids |= graph.FindDestination(Lid(lid)) != nullptr;
  }
  std::erase_if(ports, [](const DownPort& port) { return port.lids.empty(); });
  return ports;
}

class OutageFinder {
 public:
  OutageFinder(const SwitchGraph& graph, const OwnerlessRoutes& ownerless)
      : graph_(graph), cut_off_(ownerless.cut_off) {
    std::vector<std::vector<DownPort>> by_switch(graph.size());
    tbb::parallel_for(0, graph.size(),
                      [&](SwitchIndex at) { by_switch[at] = DownPortsOf(graph, at); });
    for (std::vector<DownPort>& of_switch : by_switch) {
      for (DownPort& port : of_switch) {
        port_of_channel_[port.channel] = static_cast<int>(ports_.size());
        ports_of_switch_[port.at].push_back(static_cast<int>(ports_.size()));
        ports_.push_back(std::move(port));
      }
    }
    for (int i = 0; i < std::ssize(cut_off_); ++i) {
      for (const Channel channel : cut_off_[i].ports) PortAt(channel).gone_lids.push_back(i);
    }
  }

  Outages Find() {
    PairCableEnds();
    SeedGoneSwitches(/*may_be_hosts=*/false);
    SeedGoneSwitches(/*may_be_hosts=*/true);
    MarkSides();
    SettleSharedPorts();
    AddParallelCables();
    return Collect();
  }

 private:
  // Two ports that may be the ends of one cable. The least is the likeliest.
  struct Pairing {
    int doubt;
    int distance;
    int a;
    int b;

    friend auto operator<=>(const Pairing&, const Pairing&) = default;
  };

  DownPort& PortAt(Channel channel) { return ports_[port_of_channel_.at(channel)]; }

  bool SendsOwnLidOf(const DownPort& port, SwitchIndex other) const {
    const Port& own = graph_.node(other).ports[0];
    return own.has_lid() && graph_.entry(port.at, own.lid) == port.number;
  }

  // Whether `to` would pass on what `from` sends it, and not send it back.
  bool PassesOn(const DownPort& from, const DownPort& to) const {
    return std::ranges::none_of(from.lids, [&](Lid lid) {
      const PortNum exit = graph_.entry(to.at, lid);
      return exit == to.number || graph_.next(to.at, exit) == from.at;
    });
  }

  // Whether a switch two hops away also sends one of the port's ownerless LIDs to a down port, as
  // the neighbours of a gone switch do. On a cable such a LID is only passing through.
  bool HasCompany(const DownPort& port) const {
    if (port.gone_lids.empty()) return false;
    SwitchSet two_away;
    for (const SwitchGraph::Link& first : graph_.links(port.at)) {
      for (const SwitchGraph::Link& second : graph_.links(first.to)) two_away.insert(second.to);
    }
    return std::ranges::any_of(port.gone_lids, [&](int lid) {
      return std::ranges::any_of(cut_off_[lid].ports, [&](Channel other) {
        return graph_.switch_of(other) != port.at && two_away.contains(graph_.switch_of(other));
      });
    });
  }

  std::optional<Pairing> Weigh(int a, int b, int distance, int with_company) const {
    const DownPort& near = ports_[a];
    const DownPort& far = ports_[b];
    if (with_company == 2 || !near.carries_live_lids || !far.carries_live_lids) return {};
    const int own_lids = SendsOwnLidOf(near, far.at) + SendsOwnLidOf(far, near.at);
    // In a tree, the way round a cable has an odd number of links, and that round a switch an even.
    const bool odd = distance % 2 == 1;
    if (own_lids == 2 ? !odd && with_company > 0 : distance != 1 && (own_lids == 0 || !odd)) {
      return {};
    }
    if (!PassesOn(near, far) || !PassesOn(far, near)) return {};
    const bool strong = own_lids == 2 || distance == 1;
    return Pairing{(odd ? 0 : 4) + (strong ? 0 : 2) + with_company, distance, a, b};
  }

  std::vector<Pairing> ListPairings() const {
    std::vector<int> live;
    std::vector<int> company(ports_.size());
    for (int i = 0; i < std::ssize(ports_); ++i) {
      if (!ports_[i].carries_live_lids) continue;
      live.push_back(i);
      company[i] = HasCompany(ports_[i]);
    }
    std::vector<Pairing> pairings;
    for (size_t first = 0; first < live.size(); first += Distances::kBatch) {
      std::vector<SwitchIndex> origins;
      for (const int i : absl::MakeSpan(live).subspan(first, Distances::kBatch)) {
        origins.push_back(ports_[i].at);
      }
      const Distances distances(graph_, origins);
      for (size_t i = 0; i < origins.size(); ++i) {
        const int a = live[first + i];
        for (const int b : absl::MakeSpan(live).subspan(first + i + 1)) {
          if (ports_[b].at == origins[i]) continue;
          const int distance = distances.Between(i, ports_[b].at);
          if (const auto pairing = Weigh(a, b, distance, company[a] + company[b])) {
            pairings.push_back(*pairing);
          }
        }
      }
    }
    std::ranges::sort(pairings);
    return pairings;
  }

  // Among pairings that are equally likely, a port that has only one goes first: the ports of two
  // cables on one route also send each other's LIDs.
  void PairCableEnds() {
    const std::vector<Pairing> all = ListPairings();
    const auto is_taken = [&](const Pairing& pairing) {
      return ports_[pairing.a].explained() || ports_[pairing.b].explained();
    };
    const auto take = [&](const Pairing& pairing) {
      if (is_taken(pairing)) return;
      ports_[pairing.a].far_end = pairing.b;
      ports_[pairing.b].far_end = pairing.a;
    };
    for (auto next = all.begin(); next != all.end();) {
      const auto end = std::ranges::upper_bound(all, next->doubt, {}, &Pairing::doubt);
      std::vector<Pairing> open(std::exchange(next, end), end);
      for (std::erase_if(open, is_taken); !open.empty(); std::erase_if(open, is_taken)) {
        std::vector<int> choices(ports_.size());
        for (const Pairing& pairing : open) {
          ++choices[pairing.a];
          ++choices[pairing.b];
        }
        const auto is_forced = [&](const Pairing& p) {
          return choices[p.a] == 1 || choices[p.b] == 1;
        };
        if (std::ranges::none_of(open, is_forced)) take(open.front());
        for (const Pairing& pairing : open) {
          if (is_forced(pairing)) take(pairing);
        }
      }
    }
  }

  // The most cables that a switch has to any one neighbour.
  int CablesToANeighbour(SwitchIndex at) const {
    std::map<SwitchIndex, int> cables;
    int most = 1;
    for (const SwitchGraph::Link& link : graph_.links(at)) most = std::max(most, ++cables[link.to]);
    return most;
  }

  // Whether `port` can be a further cable to a gone switch that its own switch already faces.
  // Unless a LID has `shown` that, its switch must have no more down ports than one neighbour
  // takes.
  bool IsParallel(const DownPort& port, int gone_switch, bool shown) const {
    int to_it = 0;
    int down = 0;
    for (const int other : ports_of_switch_.at(port.at)) {
      to_it += ports_[other].gone_switch == gone_switch;
      down += ports_[other].far_end == kUnexplained;
    }
    const int usual = graph_.links(port.at).empty() ? down : CablesToANeighbour(port.at);
    return to_it > 0 && (shown ? to_it < usual : down <= usual);
  }

  // Gives the ports of the LID that nothing explains yet to one gone switch.
  void Seed(int lid) {
    std::vector<DownPort*> open;
    std::set<int> met;
    for (const Channel channel : cut_off_[lid].ports) {
      DownPort& port = PortAt(channel);
      if (!port.explained()) open.push_back(&port);
      met.insert(port.gone_switch);
    }
    if (open.empty()) return;
    if (open.size() == 1 && open[0]->channel == cut_off_[lid].host_port) {
      of_hosts_.insert(lid);
      return;
    }
    int chosen = static_cast<int>(seeds_.size());
    for (const int other : ports_of_switch_.at(open[0]->at)) {
      const int known = ports_[other].gone_switch;
      const auto is_parallel = [&](const DownPort* port) {
        return IsParallel(*port, known, met.contains(known));
      };
      if (known != kUnexplained && std::ranges::all_of(open, is_parallel)) chosen = known;
    }
    if (chosen == std::ssize(seeds_)) seeds_.push_back(lid);
    for (DownPort* port : open) port->gone_switch = chosen;
  }

  // A LID that meets no other gone switch on its way leaves by the fewest ports, and those all led
  // to its own. Of the LIDs that do meet one, the best witness leaves the most ports unexplained.
  void SeedGoneSwitches(bool may_be_hosts) {
    const auto count_taken = [&](int lid) {
      return std::ranges::count_if(cut_off_[lid].ports, [&](Channel channel) {
        return PortAt(channel).gone_switch != kUnexplained;
      });
    };
    std::vector<int> order(cut_off_.size());
    std::iota(order.begin(), order.end(), 0);
    std::erase_if(order,
                  [&](int lid) { return cut_off_[lid].host_port.has_value() != may_be_hosts; });
    std::ranges::stable_sort(order, {}, [&](int lid) { return cut_off_[lid].ports.size(); });
    for (const int lid : order) {
      if (count_taken(lid) == 0) Seed(lid);
    }
    std::vector<std::pair<int64_t, int>> rest;
    rest.reserve(order.size());
    for (const int lid : order)
      rest.emplace_back(count_taken(lid) - std::ssize(cut_off_[lid].ports), lid);
    std::ranges::sort(rest);
    for (const auto& [minus_open, lid] : rest) Seed(lid);
  }

  // In a tree every link joins two sides, so all neighbours of one switch are on one side. If the
  // switches that are left have no such sides, all ports stay on the first.
  void MarkSides() {
    if (seeds_.empty()) return;
    const Distances distances(graph_, {ports_[0].at});
    const auto side = [&](SwitchIndex at) { return distances.Between(0, at) % 2; };
    for (SwitchIndex at = 0; at < graph_.size(); ++at) {
      for (const SwitchGraph::Link& link : graph_.links(at)) {
        if (side(at) == side(link.to)) return;
      }
    }
    for (DownPort& port : ports_) port.side = side(port.at);
  }

  // Strikes from each port's `candidates` the gone switches whose neighbours are on the other side.
  // Returns for each gone switch the ports that can have led to no other.
  std::vector<std::vector<const DownPort*>> FindWitnesses(
      std::vector<std::vector<int>>& candidates) {
    while (true) {
      std::vector<std::vector<const DownPort*>> witnesses(seeds_.size());
      for (size_t i = 0; i < ports_.size(); ++i) {
        if (candidates[i].size() == 1) witnesses[candidates[i][0]].push_back(&ports_[i]);
      }
      bool narrowed = false;
      for (size_t i = 0; i < ports_.size(); ++i) {
        const auto is_across = [&](int gone) {
          return !witnesses[gone].empty() && witnesses[gone][0]->side != ports_[i].side;
        };
        if (std::ranges::all_of(candidates[i], is_across)) continue;
        if (std::erase_if(candidates[i], is_across) == 0) continue;
        narrowed = true;
        if (is_across(ports_[i].gone_switch)) ports_[i].gone_switch = candidates[i][0];
      }
      if (!narrowed) return witnesses;
    }
  }

  // A port that the LIDs of two gone switches leave by led to the one whose other neighbours used
  // it to reach this port's switch.
  void SettleSharedPorts() {
    if (seeds_.size() < 2) return;
    std::vector<std::vector<int>> candidates(ports_.size());
    for (int gone = 0; gone < std::ssize(seeds_); ++gone) {
      for (const Channel channel : cut_off_[seeds_[gone]].ports) {
        if (PortAt(channel).far_end == kUnexplained) {
          candidates[port_of_channel_.at(channel)].push_back(gone);
        }
      }
    }
    const std::vector<std::vector<const DownPort*>> witnesses = FindWitnesses(candidates);
    for (size_t i = 0; i < ports_.size(); ++i) {
      if (candidates[i].size() < 2) continue;
      DownPort& port = ports_[i];
      const auto support = [&](int gone) {
        int votes = 0;
        for (const DownPort* witness : witnesses[gone]) {
          // A switch has one port to each neighbour, unless its cables come in bundles.
          if (witness->at == port.at && CablesToANeighbour(port.at) == 1) return -1.0;
          votes += SendsOwnLidOf(*witness, port.at);
        }
        return witnesses[gone].empty() ? 1.0 : 1.0 * votes / witnesses[gone].size();
      };
      for (const int gone : candidates[i]) {
        if (support(gone) > support(port.gone_switch)) port.gone_switch = gone;
      }
      port.in_doubt = std::ranges::any_of(
          candidates[i], [&](int gone) { return gone != port.gone_switch && support(gone) > 0; });
    }
  }

  // A switch's LID leaves by only one of several cables to it. Another that is down, and has no far
  // end among the switches that are left, goes with the nearest port.
  void AddParallelCables() {
    for (DownPort& port : ports_) {
      if (port.explained() || !port.carries_live_lids) continue;
      int nearest = kMaxPorts + 1;
      int chosen = kUnexplained;
      for (const int i : ports_of_switch_.at(port.at)) {
        const DownPort& other = ports_[i];
        const int gap = std::abs(other.number.value - port.number.value);
        if (other.gone_switch != kUnexplained && gap < nearest &&
            IsParallel(port, other.gone_switch, /*shown=*/true)) {
          std::tie(nearest, chosen) = std::tie(gap, other.gone_switch);
        }
      }
      port.gone_switch = chosen;
    }
  }

  // Two switches whose LIDs all leave by the same ports pass for one. Its supposed neighbours then
  // lie on both sides, or are cabled to each other.
  bool MayBeSeveral(const GoneSwitch& gone) {
    if (gone.lids.size() < 2) return false;
    SwitchSet neighbours;
    for (const auto& [channel, lid] : gone.ports) neighbours.insert(PortAt(channel).at);
    for (const auto& [channel, lid] : gone.ports) {
      if (PortAt(channel).side != PortAt(gone.ports.begin()->first).side) return true;
      for (const SwitchGraph::Link& link : graph_.links(PortAt(channel).at)) {
        if (neighbours.contains(link.to)) return true;
      }
    }
    return false;
  }

  Outages Collect() {
    Outages outages{.switches = std::vector<GoneSwitch>(seeds_.size())};
    for (const DownPort& port : ports_) {
      if (port.gone_switch != kUnexplained) {
        GoneSwitch& gone = outages.switches[port.gone_switch];
        gone.ports[port.channel] =
            port.gone_lids.empty() ? port.lids[0] : cut_off_[port.gone_lids[0]].lid;
        gone.ports_in_doubt |= port.in_doubt;
      } else if (port.explained() && port.channel < ports_[port.far_end].channel) {
        outages.cables.emplace_back(port.channel, ports_[port.far_end].channel);
      }
    }
    // A LID went with the switch of whose ports it uses the greatest share.
    for (int lid = 0; lid < std::ssize(cut_off_); ++lid) {
      std::map<int, double> shares;
      for (const Channel channel : cut_off_[lid].ports) {
        const int gone = PortAt(channel).gone_switch;
        if (gone == kUnexplained) continue;
        shares[gone] += seeds_[gone] == lid ? 2 : 1.0 / outages.switches[gone].ports.size();
      }
      if (shares.empty() || of_hosts_.contains(lid)) continue;
      const auto best =
          std::ranges::max_element(shares, {}, [](const auto& s) { return s.second; });
      outages.switches[best->first].lids.push_back(cut_off_[lid].lid);
      outages.switches[best->first].lids_in_doubt |= shares.size() > 1;
    }
    std::erase_if(outages.switches, [](const GoneSwitch& gone) { return gone.lids.empty(); });
    for (GoneSwitch& gone : outages.switches) gone.ports_in_doubt |= MayBeSeveral(gone);
    return outages;
  }

  const SwitchGraph& graph_;
  const std::vector<CutOffLid>& cut_off_;
  std::vector<DownPort> ports_;
  // Both hold positions in `ports_`.
  absl::flat_hash_map<Channel, int> port_of_channel_;
  absl::flat_hash_map<SwitchIndex, std::vector<int>> ports_of_switch_;
  // For each gone switch, the position in `cut_off_` of the LID that showed it.
  std::vector<int> seeds_;
  // The positions of the LIDs whose hosts are only off, and whose routes met an outage on the way.
  std::set<int> of_hosts_;
};

}  // namespace

Outages FindOutages(const SwitchGraph& graph, const OwnerlessRoutes& ownerless) {
  return OutageFinder(graph, ownerless).Find();
}

}  // namespace ibaudit::routing
