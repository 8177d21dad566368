// The soak's model of a subnet as it truly is. It uses none of the product's types, so that the
// judge, which sees only this, cannot inherit a mistake of the product.
//
//   World world = DrawWorld(random, /*adaptive=*/false);
//   Befall(Event::kSwitchDies, random, world);
//   Sweep(world);

#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "tools/sim/random.h"

namespace ibaudit::soak {

using sim::SimRandom;

// Bit n stands for port n.
using PortMask = uint32_t;
inline constexpr int kMaskBits = 32;
constexpr PortMask Bit(int port) { return PortMask{1} << port; }

inline constexpr int kDrop = 255;

// A port of a node. A switch's LID is on its port 0.
struct End {
  int node = 0;
  int port = 0;
  friend auto operator<=>(End, End) = default;
};

struct WorldPort {
  // The far end of the cable, whether or not either node has power.
  std::optional<End> cable;
  std::optional<End> lost_cable;  // where it led before it died or was unplugged
  bool active = false;            // else a link is in Init
  int lid = 0;
  int lid_count = 1;
  int assigned_lid = 0;  // what the SM gives it at every sweep
  // A host talks within its tenant, and with tenant 0, the full members of the default partition.
  int tenant = 0;
  int enforced_tenant = 0;  // by the switch port that faces it
};

struct WorldNode {
  enum class Kind : uint8_t { kSwitch, kHost, kSharp };
  Kind kind = Kind::kSwitch;
  std::string name;
  uint64_t guid = 0;
  int level = 0;  // in a fat tree
  bool on = true;
  bool swept = false;  // the SM found it in its last sweep
  std::vector<WorldPort> ports = {{}};

  std::vector<int> table;         // by LID
  std::vector<PortMask> choices;  // by LID: the adaptive routing group
  std::vector<PortMask> trees;    // by multicast group

  bool is_switch() const { return kind == Kind::kSwitch; }
  int port_count() const { return static_cast<int>(ports.size()) - 1; }
  int Entry(int lid) const { return lid < std::ssize(table) ? table[lid] : kDrop; }
};

struct World {
  enum class Shape : uint8_t { kTwoLevels, kThreeLevels, kTorus, kRing, kIrregular };
  Shape shape = Shape::kTwoLevels;
  bool min_hop = false;  // else up and then down
  bool adaptive = false;
  int lmc = 0;
  int rails = 1;
  int tenants = 0;
  bool sharp = false;
  std::vector<WorldNode> nodes;
  End manager;  // the SM runs here, and so does ibaudit
  std::vector<std::vector<End>> groups;

  int size() const { return static_cast<int>(nodes.size()); }
  WorldPort& port(End end) { return nodes[end.node].ports[end.port]; }
  const WorldPort& port(End end) const { return nodes[end.node].ports[end.port]; }
  // The far end, if the port has a link in any state, and if it has one that carries data.
  std::optional<End> Link(End end) const;
  std::optional<End> ActiveLink(End end) const;
  // By node: whether links lead to it from the manager.
  std::vector<bool> Subnet() const;
  // The ports of hosts that have a link to a switch of the subnet.
  std::vector<End> HostPorts() const;
  std::string Name(End end) const;
};

inline constexpr std::array kShapeNames = {"two-level tree", "three-level tree", "torus", "ring",
                                           "irregular"};

// A small fabric that the SM has swept.
World DrawWorld(SimRandom& random, bool adaptive);

// What an SM does: LIDs, port states, partitions, routes and multicast trees for all that it finds.
void Sweep(World& world);

enum class Event : uint8_t {
  kCableDies,
  kCableReseated,
  kHostDies,
  kHostUnplugged,
  kHostReboots,
  kHostLosesLid,
  kHostTakesLid,
  kSwitchDies,
  kSwitchReboots,
  kSwitchLosesLid,
  kHostsSwapped,
  kWrongEntry,
  kWrongTree,
  kWrongGroup,
  kLmcLowered,
  kTenantChanged,
  kWrongEnforcement,
};
inline constexpr std::array kEventNames = {
    "cable dies",     "cable reseated",   "host dies",   "host unplugged", "host reboots",
    "host loses LID", "host takes a LID", "switch dies", "switch reboots", "switch loses LID",
    "hosts swapped",  "wrong entry",      "wrong tree",  "wrong group",    "LMC lowered",
    "tenant changed", "wrong enforcement"};

// Returns where it happened, or nothing if the world has no place for it.
std::optional<std::string> Befall(Event event, SimRandom& random, World& world);

}  // namespace ibaudit::soak
