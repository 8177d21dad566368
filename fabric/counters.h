// The error counters of ports. They stop at their top, and anybody may reset them, so only the
// difference between two samples says what is happening now.
//
//   const PortCounters& port = fabric.data().counters.at({node.guid, PortNum(5)});
//   port.last[Counter::kSymbolErrors];

#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "absl/strings/string_view.h"
#include "absl/time/time.h"
#include "fabric/unread.h"

namespace ibaudit {

// The order is that of the PortCounters attribute, and snapshots store it.
enum class Counter : uint8_t {
  kSymbolErrors,
  kLinkRecoveries,
  kLinkDowned,
  kReceiveErrors,
  kRemotePhysicalErrors,
  kRelayErrors,
  kTransmitDiscards,
  kTransmitConstraintErrors,
  kReceiveConstraintErrors,
  kLinkIntegrityErrors,
  kBufferOverruns,
  kVl15Dropped,
};

struct CounterType {
  Counter counter;
  absl::string_view name;  // as perfquery prints it
  uint16_t top;
};

inline constexpr auto kCounterTypes = std::to_array<CounterType>({
    {Counter::kSymbolErrors, "SymbolErrorCounter", 0xFFFF},
    {Counter::kLinkRecoveries, "LinkErrorRecoveryCounter", 0xFF},
    {Counter::kLinkDowned, "LinkDownedCounter", 0xFF},
    {Counter::kReceiveErrors, "PortRcvErrors", 0xFFFF},
    {Counter::kRemotePhysicalErrors, "PortRcvRemotePhysicalErrors", 0xFFFF},
    {Counter::kRelayErrors, "PortRcvSwitchRelayErrors", 0xFFFF},
    {Counter::kTransmitDiscards, "PortXmitDiscards", 0xFFFF},
    {Counter::kTransmitConstraintErrors, "PortXmitConstraintErrors", 0xFF},
    {Counter::kReceiveConstraintErrors, "PortRcvConstraintErrors", 0xFF},
    {Counter::kLinkIntegrityErrors, "LocalLinkIntegrityErrors", 0xF},
    {Counter::kBufferOverruns, "ExcessiveBufferOverrunErrors", 0xF},
    {Counter::kVl15Dropped, "VL15Dropped", 0xFFFF},
});

// One port's counters at one time.
struct CounterSample {
  absl::Time time = absl::UnixEpoch();
  std::array<uint16_t, kCounterTypes.size()> values{};
  // When set, the time and the values are meaningless.
  Unread unread = Unread::kNo;

  uint16_t& operator[](Counter counter) { return values[static_cast<int>(counter)]; }
  uint16_t operator[](Counter counter) const { return values[static_cast<int>(counter)]; }

  friend bool operator==(const CounterSample&, const CounterSample&) = default;
};

struct PortCounters {
  CounterSample last;
  // The sample to measure growth from: one of the same run, or one that an earlier run took.
  std::optional<CounterSample> earlier;

  friend bool operator==(const PortCounters&, const PortCounters&) = default;
};

}  // namespace ibaudit
