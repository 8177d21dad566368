// Nodes and their ports: plain data, with no place for a key. Enum values are stored in snapshots.

#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "fabric/ids.h"
#include "fabric/lanes.h"
#include "fabric/lft.h"
#include "fabric/link_rate.h"
#include "fabric/mft.h"
#include "fabric/partitions.h"
#include "fabric/unread.h"

namespace ibaudit {

enum class NodeType : uint8_t { kCa = 1, kSwitch = 2, kRouter = 3 };
enum class PortState : uint8_t { kDown = 1, kInit = 2, kArmed = 3, kActive = 4 };

// A port is cabled (`peer` is set), empty, or of unknown cabling (`peer_unread`). A host's port
// that no cable of this subnet reaches counts as empty.
struct Port {
  std::optional<PortRef> peer;
  Unread peer_unread = Unread::kNo;
  // When set, all that follows but `guid` is meaningless.
  Unread info_unread = Unread::kNo;

  // A file that lists a cable without its state gives kActive. On a switch's port 0 it says
  // nothing.
  PortState state = PortState::kDown;
  // Each is zero where the source does not tell.
  Width width = Width::kUnknown;
  uint8_t widths_enabled = 0;
  Speed speed = Speed::kUnknown;
  uint16_t speeds_enabled = 0;
  uint8_t operational_vls = 0;  // a count: 1, 2, 4, 8 or 15

  // Only on an end port: a host's port, or port 0 of a switch.
  uint8_t lmc = 0;
  Lid lid;  // 0 if unassigned
  Lid sm_lid;
  uint8_t sm_sl = 0;
  uint8_t guid_capacity = 0;
  uint16_t capability_mask2 = 0;
  uint32_t capability_mask = 0;
  Guid guid;

  int lid_count() const { return 1 << lmc; }
  bool has_lid() const { return info_unread == Unread::kNo && IsUnicast(lid); }

  friend bool operator==(const Port&, const Port&) = default;
};

struct SwitchInfo {
  // Zero where the source does not tell.
  uint16_t lft_capacity = 0;
  uint16_t mft_capacity = 0;
  uint16_t mft_top = 0;
  bool enhanced_port0 = false;
  bool port_state_change = false;

  friend bool operator==(const SwitchInfo&, const SwitchInfo&) = default;
};

struct Node {
  NodeType type = NodeType::kCa;
  Guid guid;
  Guid system_guid;
  uint32_t vendor_id = 0;
  uint16_t device_id = 0;
  uint32_t revision = 0;
  // Any bytes that the node chose. Show it only through fabric/names.h.
  std::string description;
  Unread description_unread = Unread::kNo;
  // Indexed by port number. A host's port 0 is there but unused.
  std::vector<Port> ports;

  SwitchInfo switch_info;
  Unread switch_info_unread = Unread::kNo;
  // Tables are shared between fabrics. A null one was not read at all.
  std::shared_ptr<const Lft> lft;
  std::shared_ptr<const Mft> mft;
  std::shared_ptr<const SlToVlTable> sl_to_vl;
  std::shared_ptr<const PkeyTables> pkeys;

  // From a node-name-map or a plan, for display only; snapshots leave them out. Empty means none.
  std::string label;
  std::vector<std::string> port_labels;  // indexed by port number

  bool is_switch() const { return type == NodeType::kSwitch; }
  int port_count() const { return static_cast<int>(ports.size()) - 1; }
  bool has_port(PortNum number) const { return number.value < ports.size(); }
  const Port& port(PortNum number) const { return ports[number.value]; }
  Port& port(PortNum number) { return ports[number.value]; }

  // A port's P_Key table, which may be unread. Null if none was asked for.
  const PkeyTable* FindPkeys(PortNum number) const {
    if (!pkeys) return nullptr;
    const auto found = pkeys->find(number);
    return found == pkeys->end() ? nullptr : &found->second;
  }

  // Whether `out` is known to have no SL-to-VL map, and so to send every SL on VL 0: a base port 0,
  // or a port with one lane that does not claim to map. Several lanes take a map, claimed or not.
  bool HasNoLaneMap(PortNum out) const {
    constexpr uint32_t kMapsSls = 1U << 6;
    if (out == PortNum(0)) return !switch_info.enhanced_port0;
    const Port& end = is_switch() ? ports[0] : port(out);
    return end.info_unread == Unread::kNo && (end.capability_mask & kMapsSls) == 0 &&
           port(out).info_unread == Unread::kNo && port(out).operational_vls == 1;
  }
};

}  // namespace ibaudit
