// The SMP attributes that an audit reads, decoded from the 64 data bytes of a reply. Keys are left
// in those bytes: no struct here has a place for one. An LFT block needs no decoding.

#pragma once

#include <array>
#include <cstdint>
#include <string>

#include "mad/mad.h"

namespace ibaudit::mad {

struct NodeInfoAttribute {
  uint8_t type = 0;  // 1 CA, 2 switch, 3 router
  uint8_t port_count = 0;
  uint8_t local_port = 0;      // the port that this very request came in by
  uint16_t pkey_capacity = 0;  // of each end port
  uint16_t device_id = 0;
  uint32_t revision = 0;
  uint32_t vendor_id = 0;
  uint64_t system_guid = 0;
  uint64_t node_guid = 0;
  uint64_t port_guid = 0;

  bool is_switch() const { return type == 2; }
  // Whether a real node could have said this.
  bool plausible() const;
};

// Bits of PortInfo's capability masks.
inline constexpr uint32_t kCapabilityIsSm = 1U << 1;
inline constexpr uint32_t kCapabilitySmDisabled = 1U << 10;
inline constexpr uint32_t kCapabilityExtendedSpeeds = 1U << 14;
inline constexpr uint32_t kCapabilityMask2 = 1U << 15;
inline constexpr uint32_t kCapabilityMftTop = 1U << 30;
inline constexpr uint16_t kCapability2ExtendedSpeeds2 = 1U << 11;

// Values of PortState and PortPhysicalState, which sysfs gives as well.
inline constexpr uint8_t kPortDown = 1;
inline constexpr uint8_t kPortActive = 4;
inline constexpr uint8_t kLinkUp = 5;

struct PortInfoAttribute {
  // The fields up to the blank line mean nothing on a switch's external ports.
  uint16_t lid = 0;
  uint16_t sm_lid = 0;
  uint32_t capability_mask = 0;
  uint16_t capability_mask2 = 0;  // zero unless the first mask vouches for it
  uint8_t lmc = 0;
  uint8_t sm_sl = 0;
  uint8_t guid_capacity = 0;

  uint8_t state = 0;  // 1 Down, 2 Init, 3 Armed, 4 Active
  uint8_t physical_state = 0;
  uint8_t width = 0;
  uint8_t widths_enabled = 0;
  uint8_t operational_vls = 0;       // a count, or zero for an unknown code
  bool enforces_partitions = false;  // inbound or outbound
  // LinkSpeed | LinkSpeedExt << 4 | LinkSpeedExt2 << 8, valid or not: see UsableSpeeds().
  uint16_t speeds_active = 0;
  uint16_t speeds_enabled = 0;

  bool has_valid_state() const { return state >= kPortDown && state <= kPortActive; }
  // Whether an SMP may get across. Either field alone is enough to be worth a probe.
  bool has_link() const { return state != kPortDown || physical_state == kLinkUp; }
};

// The bits of `speeds_active` and `speeds_enabled` that an end port's masks make valid.
uint16_t UsableSpeeds(uint32_t capability_mask, uint16_t capability_mask2);
// The newest of the three fields that is usable and not zero, in its place.
uint16_t ActiveSpeed(uint16_t speeds_active, uint16_t usable);

struct SwitchInfoAttribute {
  uint16_t lft_capacity = 0;
  uint16_t mft_capacity = 0;
  uint16_t lft_top = 0;
  uint16_t mft_top = 0;
  uint16_t pkey_capacity = 0;  // of each external port
  bool port_state_change = false;
  bool enhanced_port0 = false;

  // The highest LID that both the top and the capacity allow.
  int LastLid() const;
  // How many MLIDs from 0xC000 on the switch may forward, given port 0's mask.
  int MlidCount(uint32_t capability_mask) const;
};

struct SmInfoAttribute {
  uint64_t guid = 0;
  uint8_t priority = 0;
  uint8_t state = 0;  // 0 inactive, 1 discovering, 2 standby, 3 master

  bool plausible() const { return state <= 3; }
};

NodeInfoAttribute DecodeNodeInfo(MadBytes data);
// Up to the first NUL, if there is one.
std::string DecodeNodeDescription(MadBytes data);
PortInfoAttribute DecodePortInfo(MadBytes data);
SwitchInfoAttribute DecodeSwitchInfo(MadBytes data);
SmInfoAttribute DecodeSmInfo(MadBytes data);
std::array<uint16_t, 32> DecodeMftBlock(MadBytes data);
std::array<uint16_t, 32> DecodePkeyBlock(MadBytes data);
std::array<uint64_t, 8> DecodeGuidInfo(MadBytes data);
std::array<uint8_t, 16> DecodeSlToVl(MadBytes data);

}  // namespace ibaudit::mad
