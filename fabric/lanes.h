// What decides the virtual lane of a packet: its path's service level, and each port pair's map.

#pragma once

#include <array>
#include <cstdint>
#include <utility>
#include <vector>

#include "absl/container/btree_map.h"
#include "fabric/ids.h"

namespace ibaudit {

inline constexpr int kDropVl = 15;

// The VL for each SL.
using SlToVl = std::array<uint8_t, kServiceLevels>;

// One node's maps by (in port, out port); those that are absent were not read. A host port's only
// map is at (0, its number).
using SlToVlTable = absl::btree_map<std::pair<PortNum, PortNum>, SlToVl>;

// The SLs of the paths from one source, by destination LID.
class PathSls {
 public:
  // The SA knows no such path, or hides it from a port of another partition.
  static constexpr uint8_t kNoPath = 0xFE;
  static constexpr uint8_t kNotRead = 0xFF;

  PathSls() = default;
  explicit PathSls(std::vector<uint8_t> entries) : entries_(std::move(entries)) {}

  void Set(Lid destination, uint8_t sl) {
    if (destination.value >= entries_.size()) entries_.resize(destination.value + 1, kNotRead);
    entries_[destination.value] = sl;
  }
  // An SL, kNoPath or kNotRead.
  uint8_t Entry(Lid destination) const {
    return destination.value < entries_.size() ? entries_[destination.value] : kNotRead;
  }
  const std::vector<uint8_t>& entries() const { return entries_; }

  friend bool operator==(const PathSls&, const PathSls&) = default;

 private:
  std::vector<uint8_t> entries_;
};

}  // namespace ibaudit
