// What to read once something is known. The audit writes a list; the sweep reads it and
// returns a new Fabric with the same NodeIds. Neither calls the other.

#pragma once

#include <compare>
#include <vector>

#include "absl/time/time.h"
#include "fabric/ids.h"

namespace ibaudit {

struct BlockRef {
  NodeId node;
  int block = 0;

  friend auto operator<=>(const BlockRef&, const BlockRef&) = default;
};

// A way through a switch. On a host, `in` is 0 and `out` is the sending port.
struct Turn {
  NodeId node;
  PortNum in;
  PortNum out;

  friend auto operator<=>(const Turn&, const Turn&) = default;
};

struct PathQuery {
  PortRef source;
  std::vector<Lid> destinations;
};

struct ReadList {
  // To read again. Reading an LFT block includes its switch's top; an MFT block, every position.
  std::vector<BlockRef> lft_blocks;
  std::vector<BlockRef> mft_blocks;
  std::vector<PortRef> ports;  // PortInfo
  std::vector<PortRef> pkey_tables;

  std::vector<Turn> turns;  // SL2VL

  // PortCounters, by LID. With `counters_over` they are read twice, so long apart.
  std::vector<PortRef> counters;
  absl::Duration counters_over;

  // From the SA.
  std::vector<PathQuery> paths;
  std::vector<Lid> group_sls;
  std::vector<Lid> group_members;

  ReadList& operator+=(const ReadList& other) {
    const auto append = [&](auto list) {
      (this->*list).insert((this->*list).end(), (other.*list).begin(), (other.*list).end());
    };
    append(&ReadList::lft_blocks);
    append(&ReadList::mft_blocks);
    append(&ReadList::ports);
    append(&ReadList::pkey_tables);
    append(&ReadList::turns);
    append(&ReadList::counters);
    append(&ReadList::paths);
    append(&ReadList::group_sls);
    append(&ReadList::group_members);
    return *this;
  }

  bool empty() const {
    return lft_blocks.empty() && mft_blocks.empty() && ports.empty() && pkey_tables.empty() &&
           turns.empty() && counters.empty() && paths.empty() && group_sls.empty() &&
           group_members.empty();
  }
};

}  // namespace ibaudit
