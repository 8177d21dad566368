#include "fabric/link_rate.h"

#include <array>
#include <bit>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/types/span.h"

namespace ibaudit {
namespace {

// Each is indexed by bit number.
constexpr std::array kLaneCounts = {1, 4, 8, 12, 2};
constexpr std::array kLaneGigabits = {2.5, 5.0, 10.0, 10.0, 14.0, 25.0, 50.0, 100.0, 200.0};
constexpr std::array kWidthNames = {"1x", "4x", "8x", "12x", "2x"};
constexpr std::array kSpeedNames = {"SDR", "DDR", "QDR", "FDR10", "FDR",
                                    "EDR", "HDR", "NDR", "XDR"};

std::optional<int> BitNumber(unsigned code, size_t known_bits) {
  if (!std::has_single_bit(code) || code >> known_bits != 0) return {};
  return std::countr_zero(code);
}

std::string NameOfCode(unsigned code, absl::Span<const char* const> names) {
  if (const auto bit = BitNumber(code, names.size())) return names[*bit];
  return code == 0 ? "?" : absl::StrCat("code ", code);
}

template <typename Code>
std::optional<Code> CodeOfName(absl::string_view text, absl::Span<const char* const> names) {
  for (size_t bit = 0; bit < names.size(); ++bit) {
    if (absl::EqualsIgnoreCase(text, names[bit])) return static_cast<Code>(1U << bit);
  }
  return {};
}

}  // namespace

int LaneCount(Width width) {
  const auto bit = BitNumber(static_cast<unsigned>(width), kLaneCounts.size());
  return bit ? kLaneCounts[*bit] : 0;
}

double Gigabits(Width width, Speed speed) {
  const auto bit = BitNumber(static_cast<unsigned>(speed), kLaneGigabits.size());
  return bit ? LaneCount(width) * kLaneGigabits[*bit] : 0;
}

std::string Name(Width width) { return NameOfCode(static_cast<unsigned>(width), kWidthNames); }
std::string Name(Speed speed) { return NameOfCode(static_cast<unsigned>(speed), kSpeedNames); }

std::optional<Width> ParseWidth(absl::string_view text) {
  return CodeOfName<Width>(text, kWidthNames);
}
std::optional<Speed> ParseSpeed(absl::string_view text) {
  return CodeOfName<Speed>(text, kSpeedNames);
}

}  // namespace ibaudit
