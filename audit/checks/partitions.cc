// Partitions: the pairs that P_Key tables allow, the hosts that they leave alone, and the tables
// that differ from what a switch port enforces or from partitions.conf.

#include "audit/checks/partitions.h"

#include <algorithm>
#include <iterator>
#include <map>
#include <utility>

#include "absl/container/btree_map.h"
#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "audit/checks/checks.h"
#include "audit/core/host_classes.h"
#include "audit/core/places.h"
#include "fabric/names.h"

namespace ibaudit::audit::checks {
namespace {

using Pkeys = std::vector<Pkey>;

std::vector<PortRef> HostsOfGraph(const routing::SwitchGraph& graph) {
  std::vector<PortRef> hosts(graph.stray_hosts().begin(), graph.stray_hosts().end());
  for (const routing::SwitchIndex leaf : graph.leaves()) {
    hosts.insert(hosts.end(), graph.hosts(leaf).begin(), graph.hosts(leaf).end());
  }
  std::ranges::sort(hosts);
  return hosts;
}

HostClasses ClassifyHosts(const Fabric& fabric, absl::Span<const PortRef> hosts) {
  HostClasses classes(fabric);
  for (const PortRef host : hosts) {
    if (const PkeyTable* table = PkeysOf(fabric, host)) classes.Add(host, table->keys);
  }
  return classes;
}

// Whether the key at `index` is a limited one that the full one beside it makes pointless.
bool IsOutranked(const Pkeys& keys, size_t index) {
  return index + 1 < keys.size() && keys[index + 1].partition() == keys[index].partition();
}

Pkeys EffectiveKeys(const PkeyTable& table) {
  Pkeys keys;
  for (size_t i = 0; i < table.keys.size(); ++i) {
    if (!IsOutranked(table.keys, i)) keys.push_back(table.keys[i]);
  }
  return keys;
}

std::vector<Partition> ListPartitions(const Fabric& fabric, absl::Span<const PortRef> hosts,
                                      const PartitionConfig* config) {
  absl::flat_hash_map<uint16_t, Partition> by_key;
  for (const PortRef host : hosts) {
    const PkeyTable* table = PkeysOf(fabric, host);
    for (size_t i = 0; table != nullptr && i < table->keys.size(); ++i) {
      if (IsOutranked(table->keys, i)) continue;
      Partition& partition = by_key[table->keys[i].partition()];
      (table->keys[i].full() ? partition.full : partition.limited).push_back(host);
    }
  }
  std::vector<Partition> partitions;
  for (auto& [key, partition] : by_key) {
    partition.key = key;
    if (config != nullptr && config->names.contains(key)) partition.name = config->names.at(key);
    partitions.push_back(std::move(partition));
  }
  std::ranges::sort(partitions, {}, &Partition::key);
  return partitions;
}

// The port of the SM that configured the subnet, which may have stopped since.
std::optional<PortRef> MasterSmPort(const Fabric& fabric) {
  const std::optional<PortRef>& local = fabric.data().origin.local_port;
  if (!local) return {};
  const absl::Span<const PortRef> owners = fabric.Owners(fabric.port(*local).sm_lid);
  return owners.size() == 1 ? std::optional(owners[0]) : std::nullopt;
}

// The host ports of the master SM and of those that stand by.
std::vector<PortRef> SmHostPorts(const Fabric& fabric) {
  std::vector<PortRef> ports;
  const auto add = [&](std::optional<PortRef> port) {
    if (port && std::ranges::binary_search(fabric.host_ports(), *port) &&
        std::ranges::count(ports, *port) == 0) {
      ports.push_back(*port);
    }
  };
  add(MasterSmPort(fabric));
  for (const SubnetManager& sm : fabric.data().managers.value_or(std::vector<SubnetManager>())) {
    add(fabric.FindPort(sm.port_guid));
  }
  return ports;
}

// `classes` holds every host port of the fabric.
std::vector<PortRef> FindIsolated(const Fabric& fabric, const HostClasses& classes,
                                  const HostClasses::Allowed& allowed) {
  const std::vector<PortRef> managers = SmHostPorts(fabric);
  std::vector<PortRef> isolated;
  // With no other host, there is nobody to be kept from.
  if (fabric.host_ports().size() < managers.size() + 2) return isolated;
  for (size_t i = 0; i < classes.classes().size(); ++i) {
    const std::vector<PortRef>& hosts = classes.classes()[i].hosts;
    const PkeyTable& table = *PkeysOf(fabric, hosts[0]);
    uint64_t others = allowed.lids[i];
    for (const PortRef sm : managers) {
      if (MayTalk(table, *PkeysOf(fabric, sm))) others -= classes.LidsOf(sm);
    }
    const bool reaches_itself = classes.classes()[i].reaches_itself();
    for (const PortRef host : hosts) {
      const uint64_t own = reaches_itself ? classes.LidsOf(host) : 0;
      if (others == own && std::ranges::count(managers, host) == 0) isolated.push_back(host);
    }
  }
  std::ranges::sort(isolated);
  return isolated;
}

// Calls `report` for each of a few hosts with one fault, or once for many, with words for them.
void ForEachGroupOfHosts(const Fabric& fabric, absl::Span<const PortRef> hosts, auto report) {
  if (hosts.size() > kMaxSeparateFindings) {
    report(hosts, absl::StrCat("each of ", CountOf(hosts.size(), "host port")));
    return;
  }
  for (const PortRef& host : hosts) report(absl::Span(&host, 1), Whereabouts(fabric, host));
}

void ReportIsolated(const Fabric& fabric, absl::Span<const PortRef> isolated, Findings& findings) {
  ForEachGroupOfHosts(
      fabric, isolated, [&](absl::Span<const PortRef> hosts, const std::string& who) {
        Finding& finding = findings.emplace_back(
            FindingFor(kinds::kPartitionIsolated, Severity::kWarning, fabric, hosts));
        finding.message = absl::StrCat(who, " may talk to no host but the SM's");
        finding.sources = NodeList(fabric, hosts);
        if (hosts.size() == 1) {
          finding.details = {{"holds", FormatPkeys(PkeysOf(fabric, hosts[0])->keys)},
                             {"port GUID", FormatGuid(fabric.port(hosts[0]).guid)}};
        }
        finding.details.push_back(
            {"fix", "add the port GUID to a partition that has another, full member"});
      });
}

// What partitions.conf gives each host port.
class ExpectedKeys {
 public:
  ExpectedKeys(const Fabric& fabric, const PartitionConfig& config)
      : fabric_(fabric), members_(config.members), self_(MasterSmPort(fabric)) {
    using enum PartitionConfig::Ports;
    for (size_t i = 0; i < members_.size(); ++i) {
      const auto& [key, ports, guid] = members_[i];
      if (ports == kAll || ports == kAllCas) of_cas_[key.partition()] = i;
      if (ports == kAll || ports == kAllRouters) of_routers_[key.partition()] = i;
      if (ports == kOne) by_guid_[guid].push_back(i);
      if (ports == kSelf && self_) by_guid_[fabric.port(*self_).guid].push_back(i);
    }
  }

  Pkeys Of(PortRef host, const PkeyTable& held) const {
    LastMembers last = fabric_.node(host.node).type == NodeType::kCa ? of_cas_ : of_routers_;
    if (const auto named = by_guid_.find(fabric_.port(host).guid); named != by_guid_.end()) {
      for (const size_t i : named->second) {
        size_t& position = last[members_[i].key.partition()];
        position = std::max(position, i);
      }
    }
    Pkeys keys;
    for (const auto& [partition, position] : last) keys.push_back(members_[position].key);
    // OpenSM's manual has the SM stay a full member of the default partition, which sorts last, but
    // version 3.3.23 lets a rule demote it. Neither is a mismatch.
    const Pkey full = Pkey::Full(kDefaultPartition);
    if (host == self_ && !keys.empty() && held.Has(full)) keys.back() = full;
    return keys;
  }

 private:
  // By partition: the position of the member that overrules all others.
  using LastMembers = absl::btree_map<uint16_t, size_t>;

  const Fabric& fabric_;
  const std::vector<PartitionConfig::Member>& members_;
  const std::optional<PortRef> self_;
  LastMembers of_cas_;
  LastMembers of_routers_;
  absl::flat_hash_map<Guid, std::vector<size_t>> by_guid_;
};

// Host ports by how their keys differ from those of one authority.
class KeyMismatches {
 public:
  void Compare(PortRef host, const Pkeys& held, const Pkeys& expected) {
    if (held == expected) return;
    std::pair<Pkeys, Pkeys> difference;
    std::ranges::set_difference(expected, held, std::back_inserter(difference.first));
    std::ranges::set_difference(held, expected, std::back_inserter(difference.second));
    hosts_[difference].push_back(host);
  }

  // `config` is null where the authority is each host's switch port.
  void Report(const Fabric& fabric, const PartitionConfig* config, Findings& findings) const {
    for (const auto& [difference, all] : hosts_) {
      const auto& [missing, extra] = difference;
      std::vector<std::string> parts;
      if (!missing.empty()) parts.push_back("lacks " + FormatPkeys(missing));
      if (!extra.empty()) parts.push_back("has " + FormatPkeys(extra));
      const std::string how = absl::StrJoin(parts, " and ");
      ForEachGroupOfHosts(
          fabric, all, [&](absl::Span<const PortRef> hosts, const std::string& who) {
            Finding& finding = findings.emplace_back(
                FindingFor(kinds::kPartitionMismatch, Severity::kError, fabric, hosts,
                           config != nullptr ? "file " + how : how));
            finding.message = absl::StrCat(who, " ", how, ", unlike ",
                                           config != nullptr ? config->source : "its switch port");
            Complete(fabric, hosts, config != nullptr, finding);
          });
    }
  }

 private:
  static void Complete(const Fabric& fabric, absl::Span<const PortRef> hosts, bool against_file,
                       Finding& finding) {
    finding.sources = NodeList(fabric, hosts);
    if (against_file) finding.more_needs = kinds::kPartitionsFile;
    finding.details = {
        {"fix", against_file ? "have the SM read the file again (SIGHUP), and look in its log for "
                               "errors in the file or a P_Key table that is full"
                             : "have the SM sweep again (SIGHUP), and look in its log for a failed "
                               "Set or a P_Key table that is full"}};
    for (const PortRef host : hosts) {
      finding.evidence.pkey_tables.push_back(host);
      if (!against_file) finding.evidence.pkey_tables.push_back(*fabric.port(host).peer);
    }
  }

  std::map<std::pair<Pkeys, Pkeys>, std::vector<PortRef>> hosts_;
};

void FindMismatches(const Fabric& fabric, absl::Span<const PortRef> hosts,
                    const PartitionConfig* config, Findings& findings) {
  std::optional<ExpectedKeys> expected;
  if (config != nullptr) expected.emplace(fabric, *config);
  KeyMismatches with_switch;
  KeyMismatches with_file;
  for (const PortRef host : hosts) {
    const PkeyTable* table = PkeysOf(fabric, host);
    // The SM has yet to finish with a port that is not Active, which has a finding of its own.
    if (table == nullptr || fabric.port(host).state != PortState::kActive) continue;
    const PortRef facing = *fabric.port(host).peer;
    const PkeyTable* enforced = PkeysOf(fabric, facing);
    if (enforced != nullptr && enforced->keys != table->keys &&
        fabric.node(facing.node).is_switch()) {
      with_switch.Compare(host, EffectiveKeys(*table), EffectiveKeys(*enforced));
    }
    if (expected) with_file.Compare(host, EffectiveKeys(*table), expected->Of(host, *table));
  }
  with_switch.Report(fabric, nullptr, findings);
  with_file.Report(fabric, config, findings);
}

void AddConfigNotes(const Fabric& fabric, const PartitionConfig& config, Findings& findings) {
  std::vector<std::string> notes = config.remarks;
  for (const PartitionConfig::Member& member : config.members) {
    if (member.ports != PartitionConfig::Ports::kOne || fabric.FindPort(member.port_guid)) continue;
    if (const std::optional<NodeId> node = fabric.FindNode(member.port_guid)) {
      notes.push_back(absl::StrCat(config.source, " names ", FormatGuid(member.port_guid),
                                   ", the node GUID of ", NodeName(fabric, *node),
                                   ", where OpenSM takes only a port GUID"));
    }
  }
  std::ranges::sort(notes);
  notes.erase(std::unique(notes.begin(), notes.end()), notes.end());
  for (const std::string& note : notes) {
    findings.push_back(NewFinding(kinds::kInputNote, Severity::kNote, {}, note));
    findings.back().message = note;
  }
}

// The count takes only the hosts' tables into account, since OpenSM enforces nothing further in.
void ListEnforcingTrunks(const Fabric& fabric, Coverage& coverage) {
  uint64_t ports = 0;
  for (const NodeId id : fabric.switches()) {
    const Node& node = fabric.node(id);
    if (!node.pkeys) continue;
    for (const auto& [number, table] : *node.pkeys) {
      const std::optional<PortRef>& peer = node.port(number).peer;
      ports += peer && fabric.node(peer->node).is_switch();
    }
  }
  if (ports == 0) return;
  coverage.not_checked.push_back(absl::StrCat("partitions on ", CountOf(ports, "port"),
                                              " between switches that enforce them"));
}

bool LacksAPkeyTable(const Fabric& fabric) {
  return std::ranges::any_of(fabric.host_ports(), [&](PortRef host) {
    const PortRef facing = *fabric.port(host).peer;
    const PkeyTable* enforced = fabric.node(facing.node).FindPkeys(facing.port);
    return PkeysOf(fabric, host) == nullptr || fabric.port(facing).info_unread != Unread::kNo ||
           (enforced != nullptr && enforced->unread != Unread::kNo);
  });
}

}  // namespace

void CheckPartitions(const CheckInput& input, AuditResult& result) {
  const Fabric& fabric = input.fabric;
  const PartitionConfig* config = input.options.partitions.get();
  if (!HasPkeys(fabric)) {
    result.coverage.not_checked.emplace_back("partitions: the input has no P_Key tables");
    if (config == nullptr) return;
    Finding& finding = result.findings.emplace_back(
        NewFinding(kinds::kUnread, Severity::kWarning, {}, "no P_Key tables"));
    finding.undecided = true;
    finding.message = absl::StrCat("there are no P_Key tables to hold to ", config->source);
    finding.details = {{"fix", "check the live fabric, or a snapshot that this version saved"}};
    return;
  }
  result.coverage.Seek({kinds::kPartitionIsolated, kinds::kPartitionMismatch});
  if (config == nullptr) result.coverage.unmet |= kinds::kPartitionsFile;
  const bool all_read = !input.survey.has_blind_spots() && !LacksAPkeyTable(fabric);
  if (!all_read) result.coverage.unmet |= kinds::kEveryPkeyTable;

  const std::vector<PortRef> hosts = HostsOfGraph(input.routing.graph());
  const HostClasses classes = ClassifyHosts(fabric, hosts);
  const HostClasses::Allowed allowed = classes.Count();
  result.partitions = {.allowed = allowed.pairs,
                       .blocked = classes.pairs() - allowed.pairs,
                       .unknown = input.routing.summary().host_pairs.total() - classes.pairs(),
                       .partitions = ListPartitions(fabric, hosts, config)};

  // A host's only partner may be one that is unread, or that lies outside the graph.
  if (all_read && result.partitions->blocked > 0) {
    std::optional<HostClasses> whole;
    if (hosts.size() < fabric.host_ports().size()) {
      whole.emplace(ClassifyHosts(fabric, fabric.host_ports()));
    }
    std::vector<PortRef> isolated = whole ? FindIsolated(fabric, *whole, whole->Count())
                                          : FindIsolated(fabric, classes, allowed);
    std::erase_if(isolated, [&](PortRef host) { return !std::ranges::binary_search(hosts, host); });
    ReportIsolated(fabric, isolated, result.findings);
  }
  FindMismatches(fabric, hosts, config, result.findings);
  if (config != nullptr) AddConfigNotes(fabric, *config, result.findings);
  ListEnforcingTrunks(fabric, result.coverage);
}

}  // namespace ibaudit::audit::checks
