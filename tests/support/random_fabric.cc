#include "tests/support/random_fabric.h"

#include <algorithm>
#include <array>
#include <random>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"

namespace ibaudit {
namespace {

class RandomFabricMaker {
 public:
  RandomFabricMaker(uint64_t seed, const RandomFabricOptions& options)
      : random_(seed), options_(options) {}

  TestFabric Make() && {
    AddSwitches();
    AddHosts();
    if (OneIn(3)) AddAggregationNodes();
    net_.RouteShortestPaths();
    for (int group = Below(4); group > 0; --group) AddGroup(0xC000 + 20 * group);
    if (options_.damage && !OneIn(5)) Damage();
    if (options_.unread && OneIn(4)) LeaveUnread();
    if (options_.duplicate_lids && OneIn(10)) {
      net_.PortOf(Pick(hosts_), 1).lid = net_.LidOf(Pick(OneIn(3) ? switches_ : hosts_));
    }
    return std::move(net_);
  }

 private:
  int Below(size_t limit) { return static_cast<int>(random_() % limit); }
  bool OneIn(int n) { return Below(n) == 0; }
  const std::string& Pick(const std::vector<std::string>& names) {
    return names[Below(names.size())];
  }

  // 0 if the switch is full.
  int PickPort(const std::string& name, bool cabled) {
    const Node& node = net_.NodeOf(name);
    const int start = Below(node.port_count());
    for (int i = 0; i < node.port_count(); ++i) {
      const int port = (start + i) % node.port_count() + 1;
      if (node.ports[port].peer.has_value() == cabled) return port;
    }
    return 0;
  }

  void CableSwitches(const std::string& a, const std::string& b) {
    const int a_port = PickPort(a, false);
    const int b_port = PickPort(b, false);
    if (a_port != 0 && b_port != 0 && (a != b || a_port != b_port))
      net_.Cable(a, a_port, b, b_port);
  }

  void AddSwitches() {
    const bool ring = OneIn(3);
    for (int i = 0, count = 1 + Below(options_.max_switches); i < count; ++i) {
      const std::string name = absl::StrCat("s", i);
      net_.Switch(name, OneIn(8) ? std::array{62, 63, 64, 128, 254}[Below(5)] : 6 + Below(6));
      if (i > 0) CableSwitches(name, ring ? switches_.back() : Pick(switches_));
      switches_.push_back(name);
    }
    if (ring) CableSwitches(switches_.back(), switches_.front());
    for (int extra = Below(ring ? 2 : switches_.size() + 1); extra > 0; --extra) {
      const std::string& a = Pick(switches_);
      CableSwitches(a, Pick(switches_));
    }
  }

  void AddHosts() {
    for (int i = 0, count = 2 + Below(2 * switches_.size() + 1); i < count; ++i) {
      // An unplugged host with a wide LMC leaves a gap in the LIDs.
      if (OneIn(4)) net_.LooseHost(absl::StrCat("gap", i), 1 + Below(3), 7);
      const std::string name = absl::StrCat("h", i);
      const int ports = OneIn(6) ? 2 : 1;
      net_.LooseHost(name, ports, OneIn(5) ? 1 + Below(2) : 0);
      hosts_.push_back(name);
      for (int port = 1; port <= ports; ++port) {
        const std::string& leaf = Pick(switches_);
        if (const int free = PickPort(leaf, false)) net_.Cable(name, port, leaf, free);
      }
    }
    if (OneIn(15)) net_.LooseHost("left").LooseHost("right").Cable("left", 1, "right", 1);
  }

  void AddAggregationNodes() {
    for (const std::string& name : switches_) {
      if (net_.NodeOf(name).port_count() == kMaxPorts || OneIn(4)) continue;
      net_.AggregationNode(name);
      hosts_.push_back(name + "-sharp");
    }
  }

  // Joins the routes from the members to a root, which is a tree as long as the tables are sound.
  void AddGroup(int mlid) {
    const Lid root = net_.LidOf(Pick(switches_));
    std::vector<MulticastGroup::Member> members;
    const auto add_bit = [&](PortRef at) {
      net_.Multicast(net_.data.node(at.node).description, mlid, {at.port.value});
    };
    const auto join = [&](Guid guid, PortRef entry) {
      members.push_back({guid, static_cast<uint8_t>(OneIn(5) ? 4 : 1)});
      if (members.back().receives() || OneIn(2)) add_bit(entry);
      for (NodeId at = entry.node;;) {
        const PortRef exit{at, *net_.data.node(at).lft->Lookup(root)};
        if (exit.port == PortNum(0) || exit.port == kNoRoute) break;
        add_bit(exit);
        add_bit(*net_.data.port(exit).peer);
        at = net_.data.port(exit).peer->node;
      }
    };
    for (const std::string& host : hosts_) {
      const Port& port = net_.PortOf(host, 1);
      if (port.peer && !OneIn(3)) join(port.guid, *port.peer);
    }
    if (const std::string& name = Pick(switches_); OneIn(5)) {
      join(net_.GuidOf(name), net_.Ref(name, 0));
    }
    if (options_.members && OneIn(2)) net_.data.groups[Lid(mlid)].members = members;
    mlids_.push_back(mlid);
  }

  void Damage() {
    for (int count = Below(OneIn(4) ? 60 : 5); count > 0; --count) {
      const std::string& at = Pick(switches_);
      const std::string& destination = Pick(OneIn(4) ? switches_ : hosts_);
      net_.Entry(at, destination,
                 OneIn(5) ? std::array{0, 255, 200}[Below(3)] : PickPort(at, true));
    }
    for (int count = mlids_.empty() ? 0 : Below(6); count > 0; --count) {
      const std::string& at = Pick(switches_);
      const int mlid = mlids_[Below(mlids_.size())];
      const int port = PickPort(at, !OneIn(8));
      net_.Multicast(at, mlid, {port});
      if (OneIn(3)) net_.EditMft(at).Remove(Lid(mlid), PortNum(port));
    }
    if (const std::string& at = Pick(switches_); OneIn(8)) LowerTop(at);
    if (const std::string& at = Pick(switches_); OneIn(6)) {
      net_.data.Disconnect(net_.Ref(at, PickPort(at, true)));
    }
    if (const std::string& at = Pick(switches_); OneIn(6)) {
      net_.PortOf(at, PickPort(at, true)).state = PortState::kInit;
    }
  }

  void LowerTop(const std::string& at) {
    Lft& lft = net_.EditLft(at);
    Lft lower(Lid(Below(lft.top().value + 1)));
    for (int lid = 0; lid <= lower.top().value; ++lid) lower.Set(Lid(lid), *lft.Lookup(Lid(lid)));
    lft = lower;
  }

  void LeaveUnread() {
    const std::string& at = Pick(switches_);
    const Lid lid = net_.LidOf(Pick(OneIn(2) ? switches_ : hosts_));
    const int port = std::max(PickPort(at, true), 1);
    switch (Below(5)) {
      case 0:
        net_.EditLft(at).MarkUnread(lid, Lid(lid.value + Below(64)), Unread::kNoReply);
        break;
      case 1:
        net_.NodeOf(at).lft = nullptr;
        // As when only a few switches' tables were dumped.
        for (size_t left = OneIn(2) ? 2 * switches_.size() : 0; left > 0; --left)
          net_.NodeOf(Pick(switches_)).lft = nullptr;
        break;
      case 2:
        net_.PortOf(at, port).info_unread = Unread::kNoReply;
        break;
      case 3:
        net_.data.Disconnect(net_.Ref(at, port));
        net_.PortOf(at, port).state = PortState::kActive;
        net_.PortOf(at, port).peer_unread = Unread::kNoReply;
        break;
      default:
        net_.Multicast(at, 0xC000, {});
        net_.EditMft(at).MarkUnread(Lid(0xC000), Lid(0xC03F), Unread::kNoReply);
    }
  }

  std::mt19937_64 random_;
  RandomFabricOptions options_;
  TestFabric net_;
  std::vector<std::string> switches_;
  std::vector<std::string> hosts_;
  std::vector<int> mlids_;
};

}  // namespace

TestFabric RandomFabric(uint64_t seed, const RandomFabricOptions& options) {
  return RandomFabricMaker(seed, options).Make();
}

}  // namespace ibaudit
