// Who may talk to whom, counted by classes of hosts with equal P_Key tables and never pair by pair.
// As everywhere, a pair is a host port and a LID of another.
//
//   HostClasses classes(fabric);
//   for (PortRef host : hosts) classes.Add(host, PkeysOf(fabric, host)->keys);
//   uint64_t allowed = classes.Count().pairs;

#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/types/span.h"
#include "fabric/fabric.h"

namespace ibaudit::audit {

// A port's P_Key table, or null if it was not read.
const PkeyTable* PkeysOf(const Fabric& fabric, PortRef port);
// Whether any port's table was asked for.
bool HasPkeys(const Fabric& fabric);
// Whether the tables of both end ports were read, and keep them apart.
bool IsBlocked(const Fabric& fabric, PortRef a, PortRef b);

// "0x0010".
std::string FormatPartition(uint16_t partition);
// "0x0010 full, 0x7fff limited", or "no key".
std::string FormatPkeys(absl::Span<const Pkey> keys);

class HostClasses {
 public:
  struct Class {
    std::vector<uint32_t> keys;  // twice the partition, plus one for a full member
    std::vector<PortRef> hosts;
    uint64_t lids = 0;  // of all its hosts; a LID with two owners is nobody's

    bool reaches_itself() const {
      return std::ranges::any_of(keys, [](uint32_t key) { return key % 2 == 1; });
    }
  };

  struct Allowed {
    uint64_t pairs = 0;
    // By class: the LIDs that its keys reach, those of the sender itself included.
    std::vector<uint64_t> lids;
  };

  // With `base_lids_only`, each host counts as one LID, as it does for the flows of a job.
  explicit HostClasses(const Fabric& fabric, bool base_lids_only = false)
      : fabric_(fabric), base_lids_only_(base_lids_only) {}

  // `other_keys` are of partitions apart from all of `keys`, so that a pair is allowed if either
  // set of tables allows it.
  void Add(PortRef host, absl::Span<const Pkey> keys, absl::Span<const Pkey> other_keys = {});

  absl::Span<const Class> classes() const { return classes_; }
  // The LIDs that are the host's alone.
  uint64_t LidsOf(PortRef host) const;
  // The pairs among the hosts, allowed or not.
  uint64_t pairs() const { return hosts_ == 0 ? 0 : (hosts_ - 1) * lids_; }
  // Runs on TBB.
  Allowed Count() const;

 private:
  const Fabric& fabric_;
  bool base_lids_only_;
  std::vector<Class> classes_;
  absl::flat_hash_map<std::vector<uint32_t>, size_t> by_keys_;
  std::vector<uint32_t> scratch_;
  uint64_t hosts_ = 0;
  uint64_t lids_ = 0;
};

}  // namespace ibaudit::audit
