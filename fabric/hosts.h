// Machines and rails. A host is the machine: the adapters whose names share their first word. A
// rail is the adapters that share the rest. Factory descriptions give neither.
//
//   Hosts hosts(fabric);                     // "gpu1 mlx5_0" and "gpu1 mlx5_1" are the host gpu1
//   Job job = FindJob(fabric, {"gpu1", "gpu2.example.org"});
//   PairRails(job.hosts[0], job.hosts[1]);   // mlx5_0 with mlx5_0, and mlx5_1 with mlx5_1

#pragma once

#include <string>
#include <utility>
#include <vector>

#include "absl/container/btree_set.h"
#include "absl/container/flat_hash_map.h"
#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "fabric/fabric.h"

namespace ibaudit {

// Whether an adapter's name opens with a vendor, a model, "localhost" or "(none)", and so names no
// machine.
bool IsFactoryName(absl::string_view name);

// What follows the first word of an adapter's name, such as "mlx5_0", or "". It is not Printable().
absl::string_view RailOf(const Node& node);

// An IP address has dots, but no domain.
absl::string_view WithoutDomain(absl::string_view name);

// Whether Slurm can be given a host's name: it is no GUID, and IsSlurmName().
bool IsHostNameForSlurm(absl::string_view name);

// A name without its domain and in lower case, which is all that two spellings of it must share.
std::string HostKey(absl::string_view name);

struct Host {
  struct RailPort {
    PortRef port;
    std::string rail;
  };

  // HostName(), without its domain unless that tells two machines apart.
  std::string name;
  bool has_usable_name = false;  // IsHostNameForSlurm()
  // The cabled ports of all its adapters, by rail.
  std::vector<RailPort> ports;
};

// The hosts of a fabric, without SHARP nodes and adapters that have no cable.
class Hosts {
 public:
  static constexpr int kNone = -1;

  explicit Hosts(const Fabric& fabric) : Hosts(fabric, [](const Node&) { return true; }) {}
  // Lists only the adapters that are `wanted`.
  Hosts(const Fabric& fabric, absl::FunctionRef<bool(const Node&)> wanted);

  absl::Span<const Host> all() const { return hosts_; }
  // The position in all() of an adapter's host, or kNone.
  int IndexOf(NodeId adapter) const { return host_of_node_[adapter.value]; }
  // The hosts that go by `name`, in any case and with or without a domain, or whose adapter has
  // that GUID. There are several where domains or labels tell namesakes apart.
  std::vector<int> Find(absl::string_view name) const;
  // An error that names the candidates, if `name` lacks the domain that tells machines apart.
  absl::Status RequireDomain(absl::string_view name) const;

 private:
  // Domains, each with a host that has it.
  using Namesakes = absl::btree_set<std::pair<std::string, int>>;

  void AddMachines(const std::string& key, absl::Span<const std::pair<NodeId, std::string>> named);
  const Namesakes* NamesakesOf(absl::string_view name) const;

  Fabric fabric_;
  std::vector<Host> hosts_;
  std::vector<int> host_of_node_;
  absl::flat_hash_map<std::string, Namesakes> by_key_;
  // For an adapter whose label hides the name that its machine gave it.
  absl::flat_hash_map<std::string, Namesakes> by_description_;
};

// The hosts that a list of names stands for.
struct Job {
  std::vector<Host> hosts;           // in the list's order, each once
  std::vector<std::string> missing;  // the names that no host has
  // The first error of Hosts::RequireDomain(). With one, `hosts` has the namesakes of every domain.
  absl::Status ambiguity;

  // Those of the hosts' ports that are among Fabric::host_ports(), ascending.
  std::vector<PortRef> HostPorts(const Fabric& fabric) const;
  // The hostlist of those with fewer ports than most of the job has. An adapter whose link is down
  // is in no sweep, so nothing else shows it.
  std::string HostsShortOfPorts() const;
};

Job FindJob(const Fabric& fabric, absl::Span<const std::string> names);

// Pairs each port of `a` with the port of `b` on its rail. Machines of two models name their rails
// differently, so the ports that are left are paired in order. One without a partner is left out.
std::vector<std::pair<PortRef, PortRef>> PairRails(const Host& a, const Host& b);

}  // namespace ibaudit
