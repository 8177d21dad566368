// Link widths and speeds. Each value is one bit, so the same coding serves for the sets that a port
// has enabled. A value outside the named ones is a code that this version does not know.

#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "absl/strings/string_view.h"

namespace ibaudit {

// PortInfo's own coding, which is not in order of width.
enum class Width : uint8_t { kUnknown = 0, k1x = 1, k4x = 2, k8x = 4, k12x = 8, k2x = 16 };

// LinkSpeed | LinkSpeedExt << 4 | LinkSpeedExt2 << 8, so faster is greater.
enum class Speed : uint16_t {
  kUnknown = 0,
  kSdr = 0x1,
  kDdr = 0x2,
  kQdr = 0x4,
  kFdr10 = 0x8,
  kFdr = 0x10,
  kEdr = 0x20,
  kHdr = 0x40,
  kNdr = 0x80,
  kXdr = 0x100,
};

// 1, 2, 4, 8 or 12; 0 if unknown.
int LaneCount(Width width);

// The nominal rate in Gb/s, such as 200 for 4x HDR; 0 if either is unknown.
double Gigabits(Width width, Speed speed);

// "4x" and "HDR"; "?" if unknown, and "code 3" for a code without a name.
std::string Name(Width width);
std::string Name(Speed speed);

// The inverses of Name(), in either case.
std::optional<Width> ParseWidth(absl::string_view text);
std::optional<Speed> ParseSpeed(absl::string_view text);

}  // namespace ibaudit
