// The memberships that a subnet manager is told to give, as in OpenSM's partitions.conf.

#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "fabric/ids.h"
#include "fabric/partitions.h"

namespace ibaudit {

struct PartitionConfig {
  enum class Ports : uint8_t { kOne, kAll, kAllCas, kAllSwitches, kAllRouters, kSelf };

  struct Member {
    Pkey key;
    Ports ports = Ports::kOne;
    Guid port_guid;  // for kOne

    friend bool operator==(const Member&, const Member&) = default;
  };

  // The file's name, printable.
  std::string source;
  // Every partition, with its name, which is printable and may be empty.
  std::map<uint16_t, std::string> names;
  // A later member overrules an earlier one of the same partition. OpenSM's own come first.
  std::vector<Member> members;
  // What OpenSM accepts, but reads otherwise than its author may have meant.
  std::vector<std::string> remarks;
};

}  // namespace ibaudit
