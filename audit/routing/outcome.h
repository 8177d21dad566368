// What becomes of a unicast packet. Every pair has exactly one outcome.

#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <numeric>

#include "absl/strings/string_view.h"

namespace ibaudit::routing {

enum class Outcome : uint8_t { kDelivered, kBlackHole, kMisdelivered, kLoop, kUnknown };

inline constexpr std::array kOutcomes = {Outcome::kDelivered, Outcome::kBlackHole, Outcome::kLoop,
                                         Outcome::kMisdelivered, Outcome::kUnknown};

inline absl::string_view Name(Outcome outcome) {
  return std::array{"delivered", "black_hole", "misdelivered", "loop",
                    "unknown"}[static_cast<int>(outcome)];
}

constexpr bool IsBroken(Outcome outcome) {
  return outcome != Outcome::kDelivered && outcome != Outcome::kUnknown;
}

// Why a route ends where it does.
enum class Reason : uint8_t {
  kDelivered,
  // Black holes.
  kNoEntry,
  kAboveTop,
  kNoSuchPort,
  kLinkNotActive,  // the exit port or the port at its far end
  kWrongSwitch,    // port 0 of a switch that does not own the LID
  // Misdelivered.
  kWrongHost,
  kLoop,
  // Unknown.
  kEntryUnread,
  kLinkUnread,
  kDuplicateLid,
};

constexpr Outcome OutcomeOf(Reason reason) {
  // Both lists have one order, so this needs no branch.
  return static_cast<Outcome>((reason > Reason::kDelivered) + (reason >= Reason::kWrongHost) +
                              (reason >= Reason::kLoop) + (reason > Reason::kLoop));
}

struct PairCounts {
  std::array<uint64_t, kOutcomes.size()> by_outcome{};

  uint64_t& operator[](Outcome outcome) { return by_outcome[static_cast<int>(outcome)]; }
  uint64_t operator[](Outcome outcome) const { return by_outcome[static_cast<int>(outcome)]; }
  uint64_t total() const { return std::reduce(by_outcome.begin(), by_outcome.end()); }
  uint64_t broken() const {
    return total() - (*this)[Outcome::kDelivered] - (*this)[Outcome::kUnknown];
  }
  PairCounts& operator+=(const PairCounts& other) {
    for (Outcome outcome : kOutcomes) (*this)[outcome] += other[outcome];
    return *this;
  }
  friend bool operator==(const PairCounts&, const PairCounts&) = default;
};

struct UnicastSummary {
  PairCounts host_pairs;
  PairCounts host_switch_pairs;  // both directions
  PairCounts switch_pairs;
  // Delivered host pairs by cables crossed.
  std::map<int, uint64_t> hop_histogram;

  friend bool operator==(const UnicastSummary&, const UnicastSummary&) = default;
};

}  // namespace ibaudit::routing
