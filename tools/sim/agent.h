// A node's subnet management agent: the data of each attribute, from the model of the fabric.
// What the model holds as unread gets no answer.

#pragma once

#include <cstdint>

#include "fabric/fabric.h"

namespace ibaudit::sim {

enum class SimAttribute : uint16_t {
  kNodeDescription = 0x10,
  kNodeInfo = 0x11,
  kSwitchInfo = 0x12,
  kGuidInfo = 0x14,
  kPortInfo = 0x15,
  kSlToVl = 0x17,
  kLft = 0x19,
  kMft = 0x1B,
  kSmInfo = 0x20,
};

// Bits of CapabilityMask.
inline constexpr uint32_t kSimIsSm = 1U << 1;
inline constexpr uint32_t kSimSlMapping = 1U << 6;
inline constexpr uint32_t kSimExtendedSpeeds = 1U << 14;
inline constexpr uint32_t kSimSecondMask = 1U << 15;
inline constexpr uint32_t kSimMulticastTop = 1U << 30;
// Bits of CapabilityMask2.
inline constexpr uint16_t kSimHdr = 1U << 5;
inline constexpr uint16_t kSimExtendedSpeeds2 = 1U << 11;

enum class AgentAnswer : uint8_t { kData, kSilence, kUnsupported, kBadModifier };

struct AgentRequest {
  PortRef entry;
  SimAttribute attribute;
  uint32_t modifier = 0;
  // What a reply gives away, as real agents do.
  uint64_t shown_key = 0;
  int key_level = 0;
  // Whether an SL2VL map that the model lacks is the default one, rather than unread.
  bool default_lanes = true;
};

// Fills `data`, 64 bytes that start as zeros.
AgentAnswer AskAgent(const Fabric& fabric, const AgentRequest& request, uint8_t* data);

}  // namespace ibaudit::sim
