// What all management datagrams share: their size, byte order and 24-byte header.

#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "absl/types/span.h"

namespace ibaudit::mad {

inline constexpr size_t kMadSize = 256;
inline constexpr size_t kMadHeaderSize = 24;

using Mad = std::array<uint8_t, kMadSize>;
using MadBytes = absl::Span<const uint8_t>;

// Directed-route subnet management (0x81), subnet administration (0x03) and performance (0x04).
enum class MadClass : uint8_t { kSmp, kSa, kPerformance };

// Fields are big-endian, and not always aligned.
template <typename T>
constexpr T LoadBig(const uint8_t* bytes) {
  T value = 0;
  for (size_t i = 0; i < sizeof(T); ++i) value = static_cast<T>(value << 8 | bytes[i]);
  return value;
}

template <typename T>
constexpr void StoreBig(uint8_t* bytes, T value) {
  for (size_t i = 0; i < sizeof(T); ++i) {
    bytes[i] = static_cast<uint8_t>(value >> (8 * (sizeof(T) - 1 - i)));
  }
}

// Only the low half of a transaction ID is the sender's; the kernel overwrites the rest.
inline uint32_t TransactionId(const uint8_t* header) { return LoadBig<uint32_t>(header + 12); }
inline void SetTransactionId(Mad& mad, uint32_t id) { StoreBig(&mad[12], id); }

enum class ReplyStatus : uint8_t {
  kOk,
  kBusy,       // worth asking again after a pause
  kRefused,    // unsupported, redirected, denied or out of range: asking again will not help
  kMalformed,  // too short, or not an answer to the request
};

// Judges a reply of any class by its header. An SA's "no records" is kOk.
ReplyStatus JudgeReply(const Mad& request, MadBytes reply);

}  // namespace ibaudit::mad
