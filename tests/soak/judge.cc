#include "tests/soak/judge.h"

#include <algorithm>
#include <optional>
#include <set>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"

namespace ibaudit::soak {
namespace {

bool Permitted(const World& world, End a, End b) {
  const int near = world.port(a).tenant;
  const int far = world.port(b).tenant;
  return near == 0 || far == 0 || near == far;
}

// For each exit of a switch, the exits of the next switch that its packets go on to.
class Waits {
 public:
  explicit Waits(const World& world) : world_(world), next_(world.size()), seen_(world.size()) {}

  void Add(End exit, PortMask onward) { next_[exit.node][exit.port] |= onward; }

  std::optional<End> FindCycle() {
    for (int node = 0; world_.nodes[node].is_switch(); ++node) {
      for (int port = 1; port < kMaskBits; ++port) {
        if (LeadsToCycle({node, port})) return End{node, port};
      }
    }
    return {};
  }

 private:
  enum class Seen : uint8_t { kNot, kOnPath, kDone };

  bool LeadsToCycle(End exit) {
    Seen& seen = seen_[exit.node][exit.port];
    const PortMask onward = next_[exit.node][exit.port];
    if (seen != Seen::kNot || onward == 0) return seen == Seen::kOnPath;
    seen = Seen::kOnPath;
    for (int port = 1; port < kMaskBits; ++port) {
      if ((onward & Bit(port)) != 0 && LeadsToCycle({world_.Link(exit)->node, port})) return true;
    }
    seen = Seen::kDone;
    return false;
  }

  const World& world_;
  std::vector<std::array<PortMask, kMaskBits>> next_;
  std::vector<std::array<Seen, kMaskBits>> seen_;
};

// The packets for one LID.
struct Packet {
  const World& world;
  End owner;
  int lid;
  bool adaptive;

  PortMask Exits(int node) const {
    const WorldNode& at = world.nodes[node];
    if (at.Entry(lid) > at.port_count()) return Bit(0);
    PortMask exits = Bit(at.Entry(lid));
    for (int port = 1; adaptive && port <= at.port_count(); ++port) {
      if (world.ActiveLink({node, port})) exits |= at.choices[lid] & Bit(port);
    }
    return exits;
  }

  // Whether every walk that begins by leaving `exit` ends at the owner. `waits` may be null.
  bool Arrives(End exit, Waits* waits, int hops = 0) const {
    const std::optional<End> far = world.ActiveLink(exit);
    if (!far || hops > world.size()) return false;
    if (!world.nodes[far->node].is_switch()) return far == owner;
    const PortMask exits = Exits(far->node);
    if (waits != nullptr && hops > 0) waits->Add(exit, exits);
    for (int port = 0; (exits >> port) != 0; ++port) {
      if ((exits & Bit(port)) != 0 && !Arrives({far->node, port}, waits, hops + 1)) return false;
    }
    return true;
  }
};

class Hearing {
 public:
  Hearing(const World& world, Sight sight)
      : world_(world), sight_(sight), subnet_(world.Subnet()), hosts_(world.HostPorts()) {}

  Judgement Hear(const World* baseline) && {
    if (baseline != nullptr) CompareWith(*baseline);
    FindCutOff();
    FindHostsThatPassForSwitches();
    Waits waits = SendAll(/*adaptive=*/false);
    Waits adaptive_waits = world_.adaptive ? SendAll(/*adaptive=*/true) : waits;
    for (size_t group = 0; group < world_.groups.size(); ++group) Flood(group);
    if (const std::optional<End> exit = waits.FindCycle()) {
      Find(Answer::kNo, kCreditLoopReason, world_.Name(*exit));
    } else if (const std::optional<End> by_groups = adaptive_waits.FindCycle()) {
      Find(Answer::kOpen, "groups close a credit loop", world_.Name(*by_groups));
    }
    return std::move(judgement_);
  }

 private:
  // The first no stands, and so does the first lesser answer until a no comes.
  void Find(Answer answer, const char* reason, const std::string& where) {
    const Answer so_far = judgement_.answer;
    if (so_far == Answer::kNo || so_far == answer) return;
    // A harmless fault may be an error, and what is open may then not pass.
    if (so_far != Answer::kYes && answer != Answer::kNo) answer = Answer::kNo;
    judgement_.Amend(answer, reason, where);
  }

  bool IsThere(End host) const { return std::ranges::binary_search(hosts_, host); }

  void CompareWith(const World& baseline) {
    const std::vector<End> were = baseline.HostPorts();
    for (const End host : were) {
      if (!IsThere(host)) Find(Answer::kNo, "host lost", world_.Name(host));
      if (world_.port(host).lid_count < baseline.port(host).lid_count)
        Find(Answer::kNo, "LIDs lost", world_.Name(host));
      for (const End other : were) {
        if (Permitted(baseline, host, other) && !Permitted(world_, host, other))
          Find(Answer::kNo, "partition closed", world_.Name(host));
      }
    }
    for (int node = 0; world_.nodes[node].is_switch(); ++node) {
      if (!subnet_[node]) Find(Answer::kNo, "switch lost", world_.Name({node}));
      for (int port = 1; port <= world_.nodes[node].port_count(); ++port) {
        judgement_.cable_lost |= baseline.Link({node, port}) && !world_.Link({node, port});
      }
    }
  }

  // A switch that is gone while the tables still lead to it is a fault even if it had no hosts.
  void FindCutOff() {
    for (int node = 0; world_.nodes[node].is_switch(); ++node) {
      const WorldNode& gone = world_.nodes[node];
      if (subnet_[node] || !gone.swept) continue;
      ++judgement_.gone_switches;
      bool has_hosts = false;
      bool shows = ShowsASwitch(gone.ports[0].assigned_lid, 1);
      for (const WorldPort& port : gone.ports) {
        if (!port.cable || world_.nodes[port.cable->node].is_switch()) continue;
        const WorldNode& far = world_.nodes[port.cable->node];
        has_hosts |= far.kind == WorldNode::Kind::kHost && far.on;
        shows |= ShowsASwitch(world_.port(*port.cable).assigned_lid, 1 << world_.lmc);
      }
      if (shows) {
        Find(Answer::kNo, has_hosts ? "hosts cut off" : "switch cut off", gone.name);
      } else if (has_hosts && IsAnyTableEmpty()) {
        Find(Answer::kNo, "hosts cut off behind a reboot", gone.name);
      } else {
        Find(Answer::kEither, "a switch is gone, and left only what hosts would", gone.name);
      }
    }
  }

  // A wrong entry can make the LIDs of a host that is off look like those of a switch.
  void FindHostsThatPassForSwitches() {
    for (int node = 0; node < world_.size(); ++node) {
      if (world_.nodes[node].is_switch()) continue;
      for (End end{node, 1}; end.port <= world_.nodes[node].port_count(); ++end.port) {
        const int lid = world_.port(end).assigned_lid;
        if (lid == 0 || world_.Link(end) || !ShowsASwitch(lid, 1 << world_.lmc)) continue;
        ++judgement_.gone_switches;
        Find(Answer::kEither, "a host is off, and left what a switch would", world_.Name(end));
      }
    }
  }

  bool IsAnyTableEmpty() const {
    for (int node = 0; world_.nodes[node].is_switch(); ++node) {
      if (subnet_[node] && world_.nodes[node].table.empty()) return true;
    }
    return false;
  }

  // A host that is off leaves in the tables one down port, with no more LIDs than others get. A
  // dead cable on the way to it tells nothing.
  bool ShowsASwitch(int first_lid, int count) const {
    int64_t most_of_a_host = 1 << world_.lmc;
    for (const End host : hosts_) {
      const End facing = *world_.Link(host);
      most_of_a_host = std::max<int64_t>(
          most_of_a_host, std::ranges::count(world_.nodes[facing.node].table, facing.port));
    }
    std::set<End> down;
    for (int node = 0; world_.nodes[node].is_switch(); ++node) {
      const WorldNode& at = world_.nodes[node];
      for (int lid = first_lid; subnet_[node] && lid < first_lid + count; ++lid) {
        const int exit = at.Entry(lid);
        if (exit == 0 || exit > at.port_count() || world_.Link({node, exit})) continue;
        const std::optional<End> was = at.ports[exit].lost_cable;
        if (was && world_.nodes[was->node].is_switch() && subnet_[was->node]) continue;
        if (std::ranges::count(at.table, exit) > most_of_a_host) return true;
        down.insert({node, exit});
      }
    }
    return down.size() > 1;
  }

  Waits SendAll(bool adaptive) {
    Waits waits(world_);
    for (const End to : hosts_) {
      const WorldPort& owner = world_.port(to);
      if (owner.lid == 0) Find(Answer::kNo, "host without a LID", world_.Name(to));
      const bool filtered = owner.enforced_tenant != owner.tenant;
      if (filtered) Find(Answer::kEither, "a switch port filters no partner", world_.Name(to));
      for (const End from : hosts_) {
        if (from == to || judgement_.answer == Answer::kNo) continue;
        if (filtered && world_.port(from).tenant == owner.tenant)
          Find(Answer::kNo, "a switch port filters a partner", world_.Name(to));
        const bool permitted = Permitted(world_, from, to);
        for (int lid = owner.lid; lid < owner.lid + owner.lid_count; ++lid) {
          if (Packet{world_, to, lid, adaptive}.Arrives(from, permitted ? &waits : nullptr))
            continue;
          const std::string where = absl::StrCat(world_.Name(from), " to LID ", lid);
          if (permitted) Find(Answer::kNo, adaptive ? "walk lost" : "route broken", where);
          Find(Answer::kEither, "a route is broken for blocked pairs only", where);
        }
      }
    }
    return waits;
  }

  // False if a copy comes to an exit that it has already left by.
  bool Spread(size_t group, End exit, std::vector<End>& path, std::set<End>& reached) const {
    const std::optional<End> far = world_.ActiveLink(exit);
    if (!far) return true;
    if (std::ranges::count(path, exit) > 0) return false;
    const WorldNode& node = world_.nodes[far->node];
    if (!reached.insert(*far).second || !node.is_switch()) return true;
    path.push_back(exit);
    for (int port = 1; port <= node.port_count(); ++port) {
      if (port == far->port || (node.trees[group] & Bit(port)) == 0) continue;
      if (!Spread(group, {far->node, port}, path, reached)) return false;
    }
    path.pop_back();
    return true;
  }

  void Flood(size_t group) {
    std::vector<End> members = world_.groups[group];
    std::erase_if(members, [&](End member) { return !IsThere(member); });
    const auto is_seen = [&](End member) {
      const End facing = *world_.Link(member);
      return sight_.members || (world_.nodes[facing.node].trees[group] & Bit(facing.port)) != 0;
    };
    for (const End from : members) {
      std::vector<End> path;
      std::set<End> reached = {from};
      const bool loops = !Spread(group, from, path, reached);
      for (const End to : members) {
        if (!loops && reached.contains(to)) continue;
        if (is_seen(from) && (loops || is_seen(to))) {
          Find(Answer::kNo, loops ? kTreeLoopReason : kMemberReason, world_.Name(to));
        } else {
          Find(Answer::kEither, "only the SA knows the member", world_.Name(to));
        }
      }
    }
  }

  const World& world_;
  const Sight sight_;
  const std::vector<bool> subnet_;
  const std::vector<End> hosts_;
  Judgement judgement_;
};

}  // namespace

Judgement JudgeWorld(const World& world, const World* baseline, Sight sight) {
  Judgement judgement = Hearing(world, sight).Hear(baseline);
  if (sight.port_states || judgement.answer != Answer::kNo) return judgement;
  World as_shown = world;
  for (WorldNode& node : as_shown.nodes) {
    for (WorldPort& port : node.ports) port.active = true;
  }
  if (Hearing(as_shown, sight).Hear(baseline).answer == Answer::kNo) return judgement;
  judgement.Amend(Answer::kEither, "only port states show it", judgement.where);
  return judgement;
}

}  // namespace ibaudit::soak
