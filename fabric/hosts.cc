#include "fabric/hosts.h"

#include <algorithm>
#include <limits>
#include <optional>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "fabric/hostlist.h"
#include "fabric/names.h"

namespace ibaudit {
namespace {

absl::string_view FirstWord(absl::string_view name) {
  name = absl::StripLeadingAsciiWhitespace(name);
  return name.substr(0, name.find(' '));
}

std::string DomainOf(absl::string_view name) {
  name.remove_prefix(WithoutDomain(name).size());
  return absl::AsciiStrToLower(absl::EndsWith(name, ".") ? name.substr(0, name.size() - 1) : name);
}

// A plan's label, such as "gpu1/U2", may name the adapter and not its machine.
std::string MachineName(const Node& node) {
  std::string name = HostName(node);
  const absl::string_view own = FirstWord(node.description);
  if (node.label.empty() || IsSlurmName(name) || IsFactoryName(node.description)) return name;
  return IsSlurmName(own) ? std::string(own) : name;
}

std::optional<NodeId> NodeWithGuid(const Fabric& fabric, absl::string_view name) {
  Guid guid;
  if (!absl::StartsWithIgnoreCase(name, "0x") || !absl::SimpleHexAtoi(name, &guid.value)) return {};
  return fabric.FindNode(guid);
}

bool HasSeveralDomains(const auto& namesakes) {
  const auto first = namesakes.upper_bound({"", std::numeric_limits<int>::max()});
  return first != namesakes.end() && first->first != namesakes.rbegin()->first;
}

}  // namespace

bool IsFactoryName(absl::string_view name) {
  return absl::StrContains(name, "Mellanox Technologies") ||
         absl::StartsWith(name, "QLogic Infiniband HCA") ||
         absl::StartsWith(name, "Intel Infiniband HCA") ||
         WithoutDomain(FirstWord(name)) == "localhost" || FirstWord(name) == "(none)";
}

absl::string_view WithoutDomain(absl::string_view name) {
  const absl::string_view first = name.substr(0, name.find('.'));
  return std::ranges::all_of(first, absl::ascii_isdigit) ? name : first;
}

bool IsHostNameForSlurm(absl::string_view name) {
  return IsSlurmName(name) && !absl::StartsWith(name, "0x");
}

absl::string_view RailOf(const Node& node) {
  for (const std::string* text : {&node.label, &node.description}) {
    const absl::string_view name = absl::StripAsciiWhitespace(*text);
    const size_t space = name.find(' ');
    if (space != absl::string_view::npos && !IsFactoryName(name))
      return absl::StripLeadingAsciiWhitespace(name.substr(space));
  }
  return "";
}

std::string HostKey(absl::string_view name) {
  return absl::AsciiStrToLower(WithoutDomain(FirstWord(name)));
}

Hosts::Hosts(const Fabric& fabric, absl::FunctionRef<bool(const Node&)> wanted)
    : fabric_(fabric), host_of_node_(fabric.nodes().size(), kNone) {
  absl::flat_hash_map<std::string, size_t> index_of_key;
  std::vector<std::vector<std::pair<NodeId, std::string>>> namesakes;
  for (NodeId id; id.value < fabric.nodes().size(); ++id.value) {
    const Node& node = fabric.node(id);
    if (!fabric.IsHost(id) || !wanted(node)) continue;
    if (std::ranges::none_of(node.ports, [](const Port& port) { return port.peer.has_value(); }))
      continue;
    std::string name = MachineName(node);
    const size_t index = index_of_key.try_emplace(HostKey(name), namesakes.size()).first->second;
    if (index == namesakes.size()) namesakes.emplace_back();
    namesakes[index].emplace_back(id, std::move(name));
  }
  hosts_.reserve(namesakes.size());
  by_key_.reserve(namesakes.size());
  for (const auto& named : namesakes) AddMachines(HostKey(named[0].second), named);
  for (Host& host : hosts_) {
    std::ranges::sort(host.ports, [](const Host::RailPort& a, const Host::RailPort& b) {
      return a.rail != b.rail ? NameBefore(a.rail, b.rail) : a.port < b.port;
    });
  }
}

// Adapters that share a name are one machine, unless they give it several domains.
void Hosts::AddMachines(const std::string& key,
                        absl::Span<const std::pair<NodeId, std::string>> named) {
  std::string only_domain;
  bool several = false;
  for (const auto& [id, name] : named) {
    const std::string domain = DomainOf(name);
    if (only_domain.empty()) only_domain = domain;
    several |= !domain.empty() && domain != only_domain;
  }
  Namesakes& machines = by_key_[key];
  for (const auto& [id, name] : named) {
    const Node& node = fabric_.node(id);
    const std::string domain = several ? DomainOf(name) : only_domain;
    auto machine = machines.lower_bound({domain, 0});
    if (machine == machines.end() || machine->first != domain) {
      machine = machines.emplace(domain, static_cast<int>(hosts_.size())).first;
      Host& host = hosts_.emplace_back(Host{several ? name : std::string(WithoutDomain(name))});
      host.has_usable_name = IsHostNameForSlurm(host.name);
    }
    host_of_node_[id.value] = machine->second;
    if (!node.label.empty() && !IsFactoryName(node.description)) {
      by_description_[HostKey(node.description)].emplace(DomainOf(FirstWord(node.description)),
                                                         machine->second);
    }
    for (int number = 1; number <= node.port_count(); ++number) {
      if (!node.ports[number].peer) continue;
      hosts_[machine->second].ports.push_back({{id, PortNum(number)}, std::string(RailOf(node))});
    }
  }
}

const Hosts::Namesakes* Hosts::NamesakesOf(absl::string_view name) const {
  if (FirstWord(name) != name) return nullptr;
  const std::string key = HostKey(name);
  for (const auto* index : {&by_key_, &by_description_}) {
    if (const auto found = index->find(key); found != index->end()) return &found->second;
  }
  return nullptr;
}

std::vector<int> Hosts::Find(absl::string_view name) const {
  if (const auto node = NodeWithGuid(fabric_, name); node && IndexOf(*node) != kNone)
    return {IndexOf(*node)};
  const Namesakes* namesakes = NamesakesOf(name);
  if (namesakes == nullptr) return {};
  absl::btree_set<int> found;
  const auto add_those_of = [&](const std::string& domain) {
    for (auto at = namesakes->lower_bound({domain, 0});
         at != namesakes->end() && at->first == domain; ++at) {
      found.insert(at->second);
    }
  };
  const std::string domain = DomainOf(name);
  add_those_of(domain);
  if (!found.empty() && HasSeveralDomains(*namesakes)) return {found.begin(), found.end()};
  if (domain.empty()) {
    for (const auto& namesake : *namesakes) found.insert(namesake.second);
  } else {
    add_those_of("");
  }
  return {found.begin(), found.end()};
}

absl::Status Hosts::RequireDomain(absl::string_view name) const {
  constexpr size_t kMostNamed = 8;
  const Namesakes* namesakes = NamesakesOf(name);
  if (namesakes == nullptr || !DomainOf(name).empty() || namesakes->begin()->first.empty() ||
      !HasSeveralDomains(*namesakes)) {
    return absl::OkStatus();
  }
  absl::btree_set<std::string> names;
  for (const auto& namesake : *namesakes) names.insert(HostKey(name) + namesake.first);
  std::vector<std::string> named(names.begin(), names.end());
  named.resize(std::min(named.size(), kMostNamed));
  return absl::InvalidArgumentError(Printable(absl::StrCat(
      name, " is the name of ", CountOf(names.size(), "host"), " (", absl::StrJoin(named, ", "),
      named.size() < names.size() ? ", ..." : "", "): give it with its domain")));
}

std::vector<PortRef> Job::HostPorts(const Fabric& fabric) const {
  std::vector<PortRef> ports;
  for (const Host& host : hosts) {
    for (const Host::RailPort& end : host.ports) {
      if (std::ranges::binary_search(fabric.host_ports(), end.port)) ports.push_back(end.port);
    }
  }
  std::ranges::sort(ports);
  return ports;
}

std::string Job::HostsShortOfPorts() const {
  absl::flat_hash_map<size_t, size_t> hosts_by_ports;
  size_t usual = 0;
  for (const Host& host : hosts) {
    if (2 * ++hosts_by_ports[host.ports.size()] >= hosts.size())
      usual = std::max(usual, host.ports.size());
  }
  std::vector<std::string> names;
  for (const Host& host : hosts) {
    if (host.ports.size() < usual) names.push_back(host.name);
  }
  return Hostlist(std::move(names));
}

// A job is a small part of a large fabric, so only the adapters that may be in it are indexed.
Job FindJob(const Fabric& fabric, absl::Span<const std::string> names) {
  absl::flat_hash_set<std::string> keys;
  absl::flat_hash_set<Guid> guids;
  for (const std::string& name : names) {
    keys.insert(HostKey(name));
    if (const std::optional<NodeId> node = NodeWithGuid(fabric, name)) {
      guids.insert(fabric.node(*node).guid);
      keys.insert(HostKey(MachineName(fabric.node(*node))));
    }
  }
  const Hosts hosts(fabric, [&](const Node& node) {
    return !node.label.empty() || keys.contains(HostKey(node.description)) ||
           guids.contains(node.guid);
  });

  Job job;
  std::vector<bool> listed(hosts.all().size());
  for (const std::string& name : names) {
    const std::vector<int> found = hosts.Find(name);
    if (found.empty()) job.missing.push_back(name);
    if (found.size() > 1) job.ambiguity.Update(hosts.RequireDomain(name));
    for (const int host : found) {
      if (!listed[host]) job.hosts.push_back(hosts.all()[host]);
      listed[host] = true;
    }
  }
  std::ranges::sort(job.missing, NameBefore);
  job.missing.erase(std::unique(job.missing.begin(), job.missing.end()), job.missing.end());
  return job;
}

std::vector<std::pair<PortRef, PortRef>> PairRails(const Host& a, const Host& b) {
  std::vector<std::pair<PortRef, PortRef>> pairs;
  std::vector<PortRef> left_of_a;
  std::vector<PortRef> left_of_b;
  auto other = b.ports.begin();
  for (const Host::RailPort& own : a.ports) {
    for (; other != b.ports.end() && other->rail != own.rail && NameBefore(other->rail, own.rail);
         ++other) {
      left_of_b.push_back(other->port);
    }
    if (other != b.ports.end() && other->rail == own.rail) {
      pairs.emplace_back(own.port, (other++)->port);
    } else {
      left_of_a.push_back(own.port);
    }
  }
  for (; other != b.ports.end(); ++other) left_of_b.push_back(other->port);
  for (size_t i = 0; i < std::min(left_of_a.size(), left_of_b.size()); ++i)
    pairs.emplace_back(left_of_a[i], left_of_b[i]);
  return pairs;
}

}  // namespace ibaudit
