// Big-endian fields for the simulator. It shares no code with mad/, so that a mistake in the codec
// cannot cancel itself out.

#pragma once

#include <cstdint>

namespace ibaudit::sim {

inline uint64_t GetField(const uint8_t* bytes, int offset, int size) {
  uint64_t value = 0;
  for (int i = 0; i < size; ++i) value = value << 8 | bytes[offset + i];
  return value;
}

inline void PutField(uint8_t* bytes, int offset, int size, uint64_t value) {
  for (int i = size - 1; i >= 0; --i, value >>= 8) bytes[offset + i] = static_cast<uint8_t>(value);
}

inline constexpr uint64_t kSimGidPrefix = 0xFE80000000000000;

}  // namespace ibaudit::sim
