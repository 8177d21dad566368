// Queries to a port's performance agent. Only a Get can be written, so no counter can be reset.
//
//   Mad request;
//   EncodePortCountersGet(/*port=*/5, request);
//   ...
//   if (JudgeReply(request, reply) == ReplyStatus::kOk) Use(DecodePortCounters(reply));

#pragma once

#include <array>
#include <cstdint>

#include "mad/mad.h"

namespace ibaudit::mad {

inline constexpr uint8_t kPerformanceClass = 0x04;
inline constexpr size_t kPortSelectOffset = 65;
// Where the last error counter of a reply ends.
inline constexpr size_t kErrorCountersEnd = 88;

// Writes all of `mad`, with a transaction ID of zero.
inline void EncodePortCountersGet(uint8_t port, Mad& mad) {
  constexpr uint8_t kGet = 0x01;
  constexpr uint16_t kPortCounters = 0x12;
  mad = {/*base version*/ 1, kPerformanceClass, /*class version*/ 1, kGet};
  StoreBig(&mad[16], kPortCounters);
  mad[kPortSelectOffset] = port;
}

// The error counters of a reply that was judged kOk, from SymbolErrorCounter to VL15Dropped.
inline std::array<uint16_t, 12> DecodePortCounters(MadBytes reply) {
  const uint8_t* data = &reply[64];
  const auto word = [&](int offset) { return LoadBig<uint16_t>(data + offset); };
  const auto nibble = [&](int shift) { return static_cast<uint16_t>(data[19] >> shift & 0xF); };
  return {word(4),  data[6],  data[7],  word(8),   word(10),  word(12),
          word(14), data[16], data[17], nibble(4), nibble(0), word(22)};
}

}  // namespace ibaudit::mad
