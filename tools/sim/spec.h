// What `--sim SPEC` asks for: a shape or a file, then options after commas. docs/simulator.md has
// the grammar.
//
//   ASSIGN_OR_RETURN(Fabric fabric, BuildSimFabric("fat-tree:8,groups=2,black-holes=1,seed=7"));

#pragma once

#include <cstdint>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "absl/time/time.h"
#include "fabric/fabric.h"

namespace ibaudit::sim {

// Faults of the fabric itself. Each one of a table breaks a route that some host uses.
struct SimFaults {
  int black_holes = 0;
  int loops = 0;
  int misdeliveries = 0;
  double faulty_share = 0;  // of the host LIDs, each with one of the three above
  bool random_entries = false;
  int multicast_loops = 0;
  int multicast_holes = 0;
  int adaptive_holes = 0;
  int adaptive_loops = 0;
  int pulled_cables = 0;
  int slow_links = 0;
  int pkey_mismatches = 0;
  int bad_cables = 0;
  int bad_minutes = 10;  // for how long they have been counting errors
  int duplicate_lids = 0;
  int duplicate_host_guids = 0;
  int duplicate_switch_guids = 0;

  friend bool operator==(const SimFaults&, const SimFaults&) = default;
};

// How the fabric answers. Chances run from 0 to 1.
struct SimModel {
  absl::Duration host_time = absl::Microseconds(2);   // to send one MAD
  absl::Duration hop_time = absl::Microseconds(1);    // each way
  absl::Duration relay_time = absl::Microseconds(4);  // for a switch to pass one request on
  absl::Duration agent_time = absl::Microseconds(50);
  absl::Duration sa_time = absl::Microseconds(100);
  int vl15_buffer = 64;  // SMPs that a queue holds, the one in service included

  double loss = 0;      // at each switch on the way, each way
  double vanished = 0;  // not even a timeout comes
  double late = 0;
  double duplicated = 0;
  double reordered = 0;
  double busy = 0;
  double malformed = 0;
  int mute_switches = 0;
  int mute_hosts = 0;
  int mute_lfts = 0;
  int mute_mfts = 0;
  int lossy_switches = 0;
  double switch_loss = 0.3;  // at each of those, each way
  int rewrites = 0;

  uint64_t m_key = 0;
  int m_key_level = 2;
  uint64_t sa_key = 1;
  bool rmpp = true;
};

struct SimSpec {
  enum class Shape : uint8_t { kFatTree, kRing, kChain, kFile };

  std::string text;  // for people: without the values of keys
  Shape shape = Shape::kFatTree;
  int size = 0;
  std::string path;

  uint64_t seed = 1;
  int lmc = 0;
  int groups = 0;
  int members = 0;  // of each group; 0 is every host
  int managers = 1;
  int partitions = 0;
  bool dateline = false;
  bool adaptive = false;
  bool sharp = false;
  SimFaults faults;
  SimModel model;
};

template <typename... Parts>
absl::Status BadSpec(const Parts&... parts) {
  return absl::InvalidArgumentError(absl::StrCat("--sim: ", parts...));
}

inline absl::Status NoRoomFor(absl::string_view option, int wanted, int room) {
  return BadSpec(option, " asks for ", wanted, ", and this fabric has room for ", room);
}

absl::StatusOr<SimSpec> ParseSimSpec(absl::string_view text);

// The fabric as it truly is, faults included. It is also what the SA knows: groups with their
// members, and path SLs where they are not 0. `origin.local_port` is where the simulator attaches.
absl::StatusOr<Fabric> BuildSimFabric(const SimSpec& spec);
absl::StatusOr<Fabric> BuildSimFabric(absl::string_view spec);

// Plants seeded faults. Fails if there is no room for that many: each unicast fault takes a
// destination of its own, and each multicast fault a group.
absl::StatusOr<Fabric> PlantFaults(const Fabric& healthy, const SimFaults& faults, uint64_t seed);

// `fabric` with the adaptive routing groups that `spec` asks for, and the faults in those.
absl::StatusOr<Fabric> WithAdaptiveGroups(const Fabric& fabric, const SimSpec& spec);

}  // namespace ibaudit::sim
