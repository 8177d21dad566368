// Everything known about one subnet, in the form that a sweep or a reader fills in.
//
//   FabricData data;
//   NodeId leaf = data.AddNode(NodeType::kSwitch, Guid(0x200000), 36, "leaf1");
//   NodeId host = data.AddNode(NodeType::kCa, Guid(0x100000), 1, "node1 HCA-1");
//   data.Connect({leaf, PortNum(1)}, {host, PortNum(1)});
//   Fabric fabric(std::move(data));

#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/btree_map.h"
#include "absl/strings/string_view.h"
#include "absl/time/time.h"
#include "fabric/adaptive.h"
#include "fabric/counters.h"
#include "fabric/node.h"

namespace ibaudit {

// Where the data came from.
struct Origin {
  enum class Kind : uint8_t { kFiles, kLive, kSimulated };

  Kind kind = Kind::kFiles;
  // For people: the local port, the simulator's spec, or the files used.
  std::vector<std::string> sources;
  absl::Time time = absl::UnixEpoch();  // the epoch if unknown
  // The port that the sweep started from.
  std::optional<PortRef> local_port;
  // The tables are what an SM meant to load, not what switches hold.
  bool tables_are_intent = false;
  // The topology's form has no port states, so every cable is taken to be Active.
  bool assumes_active = false;
};

// Something that the reader has to tell, and that belongs to no node.
struct Remark {
  enum class Kind : uint8_t {
    kNote,
    kUnread,   // a bad or cut file, a deadline: the verdict is at best incomplete
    kChanged,  // the fabric changed during the sweep, and was read again
  };

  Kind kind = Kind::kNote;
  std::string text;

  friend bool operator==(const Remark&, const Remark&) = default;
};

// A finding's id is made from its remark's text, and must be the same from night to night. What
// differs on every run, such as a file's age, follows kRemarkAside and is left out of the id.
inline constexpr absl::string_view kRemarkAside = "; when read, ";

inline absl::string_view WithoutAside(absl::string_view remark) {
  return remark.substr(0, remark.rfind(kRemarkAside));
}

struct SubnetManager {
  enum class State : uint8_t { kInactive, kDiscovering, kStandby, kMaster };

  Guid port_guid;
  State state = State::kInactive;
  uint8_t priority = 0;
  // The port claims to be an SM, but SMInfo got no answer.
  Unread unread = Unread::kNo;

  friend bool operator==(const SubnetManager&, const SubnetManager&) = default;
};

// What the SA says of one MLID.
struct MulticastGroup {
  struct Member {
    Guid port_guid;
    uint8_t join_state = 1;  // 1 full, 2 non-member, 4 send-only, 8 send-only full

    bool receives() const { return (join_state & 3) != 0; }
    friend auto operator<=>(const Member&, const Member&) = default;
  };

  std::optional<uint8_t> sl;
  // Set only by a whole answer.
  std::optional<std::vector<Member>> members;
  // Set if the members were asked for in vain.
  Unread members_unread = Unread::kNo;

  friend bool operator==(const MulticastGroup&, const MulticastGroup&) = default;
};

// A port's GUIDInfo blocks, eight entries each. Entry 0 is the port GUID, and zero is unused.
struct GuidTable {
  std::vector<Guid> entries;
  Unread unread = Unread::kNo;

  friend bool operator==(const GuidTable&, const GuidTable&) = default;
};

// How many of the SMPs to one switch had to be sent again before it answered.
struct SmpLoss {
  uint32_t asked = 0;
  uint32_t lost = 0;

  friend bool operator==(const SmpLoss&, const SmpLoss&) = default;
};

struct FabricData {
  // Nodes that share a GUID are separate nodes here, as they are in the machine room.
  std::vector<Node> nodes;
  Origin origin;
  std::vector<Remark> remarks;
  // Unset if the source cannot tell which SMs run, as dump files cannot.
  std::optional<std::vector<SubnetManager>> managers;
  absl::btree_map<Lid, MulticastGroup> groups;
  // Both by port GUID.
  absl::btree_map<Guid, std::shared_ptr<const PathSls>> path_sls;
  absl::btree_map<Guid, GuidTable> guid_tables;
  // By switch GUID. Once any switch has a table, the groups of one without are unread.
  absl::btree_map<Guid, std::shared_ptr<const AdaptiveTable>> adaptive;
  // By node GUID and port, for cabled ports. Empty if counters were not read.
  absl::btree_map<std::pair<Guid, PortNum>, PortCounters> counters;
  // By GUID, the switches that dropped many SMPs of the sweep.
  absl::btree_map<Guid, SmpLoss> lossy_switches;
  // Set by Fabric once it has ordered the nodes.
  bool in_fabric_order = false;

  // The ports start empty and Down. A switch's port 0 gets the node's GUID.
  NodeId AddNode(NodeType type, Guid guid, int port_count, std::string description = "");
  // Cables two ports to each other and makes both Active.
  void Connect(PortRef a, PortRef b);
  // Pulls the cable at `end`, if there is one, and leaves both its ports Down.
  void Disconnect(PortRef end);

  Node& node(NodeId id) { return nodes[id.value]; }
  const Node& node(NodeId id) const { return nodes[id.value]; }
  Port& port(PortRef ref) { return node(ref.node).port(ref.port); }
  const Port& port(PortRef ref) const { return node(ref.node).port(ref.port); }
};

}  // namespace ibaudit
