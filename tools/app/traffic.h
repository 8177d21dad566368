// All that `ibaudit traffic` finds out: where a job's flows meet, and what that leaves of their
// rate. In the model every flow sends all the time, and a link is shared evenly among its flows.
//
//   ASSIGN_OR_RETURN(const Workload workload, LoadWorkload("gpu[01-64]", Pattern::kRing, ""));
//   ASSIGN_OR_RETURN(const JobTraffic traffic, ModelTraffic(source, workload));

#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "audit/core/finding.h"
#include "audit/routing/outcome.h"
#include "fabric/gaps.h"
#include "tools/app/flow_file.h"
#include "tools/app/source.h"

namespace ibaudit::app {

enum class Pattern : uint8_t { kRing, kAllToAll, kFlows };
absl::string_view Name(Pattern pattern);

// A job's traffic by name, which fits any fabric.
struct Workload {
  Pattern pattern = Pattern::kRing;
  std::vector<std::string> hosts;
  std::vector<NamedFlow> flows;
};

// `hosts` is as for LoadHostlist(). A `flow_file` takes the place of the other two.
absl::StatusOr<Workload> LoadWorkload(const std::string& hosts, Pattern pattern,
                                      const std::string& flow_file);

// One direction of a cable.
struct LinkFlows {
  PortRef from;
  PortRef to;
  uint64_t flows = 0;
  // Its rate as a share of the line rate.
  double capacity = 1;

  double share_of_a_flow() const { return capacity / static_cast<double>(flows); }
};

struct SharedLink {
  LinkFlows link;
  // Hostlists.
  std::string sources;
  std::string destinations;
};

struct RingOffer {
  std::string hosts;  // a hostlist that keeps its order
  uint64_t max_flows = 0;
  double slowest_share = 0;
};

struct JobTraffic {
  Fabric fabric;
  Pattern pattern = Pattern::kRing;
  size_t hosts = 0;            // 0 for a file of flows
  std::string short_of_ports;  // Job::HostsShortOfPorts()
  routing::PairCounts flows;
  uint64_t blocked = 0;   // flows whose ends share no partition
  std::string unreached;  // the hostlist of the broken flows' destinations

  // The rest counts delivered flows, on links between switches unless it says otherwise.
  std::vector<LinkFlows> links;  // those in use, by port
  uint64_t max_flows = 0;
  // What `max_flows` would be if each part of the tree spread its flows evenly over its uplinks.
  uint64_t even_flows = 0;
  // Those that leave a flow the least, and less than the line rate.
  std::vector<SharedLink> worst;

  // The median rate of the job's ports in Gb/s, or 0 if the input has no rates.
  double line_rate = 0;
  // The link that leaves a flow the least, and the same among the hosts' own links.
  std::optional<LinkFlows> slowest;
  std::optional<LinkFlows> slowest_of_hosts;
  std::optional<RingOffer> better_order;

  std::vector<audit::Finding> findings;
  Gaps gaps;
  audit::Verdict verdict = audit::Verdict::kIncomplete;
};

// An error if the workload has no flow though all its hosts are there.
absl::StatusOr<JobTraffic> ModelTraffic(const SourceOptions& source, const Workload& workload);

}  // namespace ibaudit::app
