// Small irregular fabrics with damaged tables, for property tests. A seed always gives the same
// one.

#pragma once

#include <cstdint>

#include "tests/support/test_fabric.h"

namespace ibaudit {

struct RandomFabricOptions {
  int max_switches = 12;
  // Wrong LFT entries, low tops, wrong MFT bits, and links that are pulled or not Active.
  bool damage = true;
  // Unread entries, tables, ports and cables.
  bool unread = true;
  bool duplicate_lids = true;
  // Names the members of some groups, as an SA would.
  bool members = true;
};

// Has parallel cables, cables from a switch to itself, switches of up to 254 ports, hosts with two
// ports or LMC, SHARP nodes, and LIDs spread over a few thousand.
TestFabric RandomFabric(uint64_t seed, const RandomFabricOptions& options = {});

}  // namespace ibaudit
