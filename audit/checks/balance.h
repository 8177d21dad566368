// How evenly the delivered host pairs are spread over the links between switches.
//
//   Balance balance = *Audit(Routing(fabric, {.traffic = true})).balance;
//   balance.links[0];  // the busiest
//
// A link is one direction of a working cable. Every pair counts as one, whatever it really sends.

#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "audit/core/finding.h"
#include "audit/routing/traffic.h"

namespace ibaudit::audit::checks {

struct LoadedLink {
  PortRef from;
  PortRef to;
  routing::LinkLoad load;
};

// The links from the switches of one tier to those of another, or of the same.
struct TierLoad {
  int from_tier = 0;
  int to_tier = 0;
  int links = 0;
  int idle_links = 0;
  uint64_t pairs = 0;  // summed over the links
  uint64_t fewest_pairs = 0;
  uint32_t fewest_lids = 0;
  uint32_t most_lids = 0;
  LoadedLink busiest;

  double mean_pairs() const { return static_cast<double>(pairs) / links; }
  // "tier 0 up to 1".
  std::string name() const;
};

struct Balance {
  std::vector<LoadedLink> links;        // the most pairs first
  std::vector<LoadedLink> idle_cables;  // no pair in either direction
  std::vector<TierLoad> tiers;
  uint64_t long_route_pairs = 0;
  int most_extra_hops = 0;
  // Some routes are unknown, so each count is a lower bound and nothing is known to be idle.
  bool partial = false;
};

// "leaf1 port 5 -> spine2".
std::string LinkName(const Fabric& fabric, const LoadedLink& link);

}  // namespace ibaudit::audit::checks
