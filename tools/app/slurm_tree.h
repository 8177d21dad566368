// The fabric as a tree for Slurm's topology/tree plugin, which places a job under the lowest switch
// that has room. Switches that serve the same hosts, as the leaves of several rails and the spines
// above them do, are one switch to Slurm, so every host and switch has one parent.
//
//   for (const SlurmSwitch& entry : BuildSlurmTree(fabric).switches) Print(entry.name);

#pragma once

#include <string>
#include <vector>

#include "audit/core/finding.h"
#include "fabric/fabric.h"

namespace ibaudit::app {

// Every name IsSlurmName(), and no two switches share one.
struct SlurmSwitch {
  std::string name;
  int level = 0;                   // 0 if it has hosts
  std::vector<std::string> twins;  // the other switches that it stands for
  // One of these is empty. Both are in order.
  std::vector<std::string> hosts;
  std::vector<std::string> switches;
};

struct SlurmTree {
  std::vector<SlurmSwitch> switches;  // by level and name
  // Adapters without a name that Slurm could take, or without a cable to a switch.
  std::vector<audit::Place> left_out;
};

SlurmTree BuildSlurmTree(const Fabric& fabric);

}  // namespace ibaudit::app
