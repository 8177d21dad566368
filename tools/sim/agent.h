// The agents that answer MADs from the model of the fabric: each node's own, and the subnet
// administrator. What the model holds as unread gets no answer. They share no code with mad/, so
// that a mistake in the codec cannot cancel itself out.

#pragma once

#include <cstdint>
#include <vector>

#include "fabric/fabric.h"

namespace ibaudit::sim {

// Big-endian fields.
inline uint64_t GetField(const uint8_t* bytes, int offset, int size) {
  uint64_t value = 0;
  for (int i = 0; i < size; ++i) value = value << 8 | bytes[offset + i];
  return value;
}

inline void PutField(uint8_t* bytes, int offset, int size, uint64_t value) {
  for (int i = size - 1; i >= 0; --i, value >>= 8) bytes[offset + i] = static_cast<uint8_t>(value);
}

inline constexpr uint64_t kSimGidPrefix = 0xFE80000000000000;

enum class SimAttribute : uint16_t {
  kNodeDescription = 0x10,
  kNodeInfo = 0x11,
  kSwitchInfo = 0x12,
  kGuidInfo = 0x14,
  kPortInfo = 0x15,
  kPkeyTable = 0x16,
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
  // The M_Key that a reply gives away, as those of real agents do.
  uint64_t shown_key = 0;
  int key_level = 0;
  // Whether an SL2VL map that the model lacks is the default one, rather than unread.
  bool default_lanes = true;
};

// Answers an SMP. Fills `data`, 64 bytes that start as zeros.
AgentAnswer AskAgent(const Fabric& fabric, const AgentRequest& request, uint8_t* data);

// Turns the PortCounters query in `mad` into the reply of an end port's performance agent. Counters
// that have two samples in the model go on growing at that rate.
AgentAnswer AskPerformanceAgent(const Fabric& fabric, PortRef end, absl::Duration elapsed,
                                std::vector<uint8_t>& mad);

struct AdministratorRules {
  uint64_t key = 1;
  // Without RMPP, a table is cut as ibsim cuts it.
  bool rmpp = true;
  // Whether a path that the model has no SL for is on SL 0, rather than unread.
  bool default_lanes = true;
};

// Turns the SA query in `mad` into OpenSM's reply. False if the SA ignores it.
bool AskAdministrator(const Fabric& fabric, const AdministratorRules& rules,
                      std::vector<uint8_t>& mad);

}  // namespace ibaudit::sim
