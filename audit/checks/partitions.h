// The partitions of a fabric, and how many host pairs they allow.

#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "fabric/ids.h"

namespace ibaudit::audit::checks {

struct Partition {
  uint16_t key = 0;
  std::string name;  // from partitions.conf, if that was given
  // Host ports. One that holds both keys is a full member.
  std::vector<PortRef> full;
  std::vector<PortRef> limited;
};

struct PartitionSummary {
  // Between them, these are the host pairs of the unicast summary.
  uint64_t allowed = 0;
  uint64_t blocked = 0;
  uint64_t unknown = 0;
  std::vector<Partition> partitions;  // by key

  uint64_t total() const { return allowed + blocked + unknown; }
};

}  // namespace ibaudit::audit::checks
