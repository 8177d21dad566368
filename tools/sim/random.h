// Seeded random numbers (SplitMix64) that are the same with every compiler and library, so that a
// spec always means the same fabric.

#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

namespace ibaudit::sim {

class SimRandom {
 public:
  // Each use of a seed has a stream of its own, so that one option does not disturb another.
  enum class Stream : uint8_t {
    kLids,
    kGroups,
    kFaults,
    kSilence,
    kRewrites,
    kLoss,
    kReplies,
    kAdaptive
  };

  SimRandom(uint64_t seed, Stream stream) : state_(seed) {
    state_ = Next() + static_cast<uint64_t>(stream);
    state_ = Next();
  }

  uint64_t Next() {
    uint64_t bits = state_ += 0x9E3779B97F4A7C15;
    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9;
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EB;
    return bits ^ bits >> 31;
  }
  // From 0 to `bound` - 1, for a bound that fits 32 bits.
  size_t Below(size_t bound) { return (Next() >> 32) * bound >> 32; }
  bool Chance(double probability) {
    return probability > 0 && static_cast<double>(Next() >> 11) * 0x1p-53 < probability;
  }
  template <typename Items>
  auto Pick(const Items& items) {
    return items[Below(items.size())];
  }
  // Up to `count` different items, in random order.
  template <typename T>
  std::vector<T> Sample(std::vector<T> items, size_t count = SIZE_MAX) {
    if (count > items.size()) count = items.size();
    for (size_t i = 0; i < count; ++i) std::swap(items[i], items[i + Below(items.size() - i)]);
    items.resize(count);
    return items;
  }

 private:
  uint64_t state_;
};

}  // namespace ibaudit::sim
