#include "audit/change/partition_changes.h"

#include <algorithm>
#include <iterator>
#include <map>
#include <tuple>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "audit/core/host_classes.h"
#include "audit/core/places.h"
#include "fabric/gaps.h"
#include "fabric/names.h"

namespace ibaudit::audit::change {
namespace {

// A host port of the later fabric whose table is known on both sides.
struct KeysThenAndNow {
  PortRef host;
  const std::vector<Pkey>* was;
  const std::vector<Pkey>* is;
};

// By port GUID. A GUID that two host ports share has null.
using KeysByGuid = absl::flat_hash_map<Guid, const std::vector<Pkey>*>;

KeysByGuid HostKeysByGuid(const Fabric& fabric) {
  KeysByGuid keys;
  for (const PortRef host : fabric.host_ports()) {
    const PkeyTable* table = PkeysOf(fabric, host);
    const auto [entry, is_new] = keys.try_emplace(fabric.port(host).guid);
    entry->second = is_new && table != nullptr ? &table->keys : nullptr;
  }
  return keys;
}

// A line for each way in which tables changed: "h[1-4] lost 0x0010 full".
std::vector<Detail> KeyChangeDetails(const Fabric& fabric, absl::Span<const KeysThenAndNow> hosts) {
  constexpr size_t kMostLines = 8;
  std::map<std::string, std::vector<PortRef>> by_change;
  for (const auto& [host, was, is] : hosts) {
    std::vector<Pkey> lost;
    std::vector<Pkey> gained;
    std::ranges::set_difference(*was, *is, std::back_inserter(lost));
    std::ranges::set_difference(*is, *was, std::back_inserter(gained));
    std::vector<std::string> parts;
    if (!lost.empty()) parts.push_back("lost " + FormatPkeys(lost));
    if (!gained.empty()) parts.push_back("gained " + FormatPkeys(gained));
    if (!parts.empty()) by_change[absl::StrJoin(parts, " and ")].push_back(host);
  }
  std::vector<Detail> details;
  for (const auto& [change, ports] : by_change) {
    if (details.size() == kMostLines) {
      details.push_back({"keys", "and " + CountOf(by_change.size() - kMostLines, "other change")});
      break;
    }
    details.push_back({"keys", absl::StrCat(change, ": ", NodeList(fabric, ports))});
  }
  return details;
}

// "gpu[1-4], gained-0x8010": a waiver for one change must not cover the next.
std::string KeyChangeAspects(const Fabric& fabric, absl::Span<const KeysThenAndNow> hosts) {
  std::vector<PortRef> ports;
  std::set<std::string> words;
  for (const auto& [host, was, is] : hosts) {
    ports.push_back(host);
    for (const auto& [how, more, fewer] : {std::tuple("lost", was, is), {"gained", is, was}}) {
      for (const Pkey key : *more) {
        if (!std::ranges::binary_search(*fewer, key))
          words.insert(absl::StrFormat("%s-0x%04x", how, key.value));
      }
    }
  }
  return absl::StrCat(NodeList(fabric, ports), ", ", absl::StrJoin(words, ", "));
}

// The id stays the same whichever hosts change, so that a further change is growth.
Finding BarePartitionChange(bool closed) {
  return closed ? NewFinding(kinds::kPartitionClosed, Severity::kError, {})
                : NewFinding(kinds::kPartitionOpened, Severity::kWarning, {});
}

// The LIDs that each host reaches, by its position in `hosts`, and the pairs that this makes.
HostClasses::Allowed CountByHost(const Fabric& fabric, absl::Span<const KeysThenAndNow> hosts,
                                 bool by_old_keys, bool by_new_keys) {
  const std::vector<Pkey> none;
  HostClasses classes(fabric);
  for (const auto& [host, was, is] : hosts) {
    classes.Add(host, by_old_keys ? *was : none, by_new_keys ? *is : none);
  }
  const HostClasses::Allowed by_class = classes.Count();
  HostClasses::Allowed by_host{by_class.pairs, std::vector<uint64_t>(hosts.size())};
  for (size_t i = 0; i < by_class.lids.size(); ++i) {
    const HostClasses::Class& members = classes.classes()[i];
    for (const PortRef host : members.hosts) {
      const auto at = std::ranges::lower_bound(hosts, host, {}, &KeysThenAndNow::host);
      by_host.lids[at - hosts.begin()] =
          by_class.lids[i] - (members.reaches_itself() ? classes.LidsOf(host) : 0);
    }
  }
  return by_host;
}

// What either side allows, less what one side allows, is what only the other does.
std::vector<Finding> PartitionFindings(const Fabric& fabric,
                                       absl::Span<const KeysThenAndNow> hosts) {
  const HostClasses::Allowed either = CountByHost(fabric, hosts, true, true);
  std::vector<Finding> findings;
  for (const bool closed : {true, false}) {
    const HostClasses::Allowed one = CountByHost(fabric, hosts, !closed, closed);
    if (one.pairs == either.pairs) continue;
    std::vector<PortRef> affected;
    std::vector<PortRef> to_blame;
    std::vector<KeysThenAndNow> changed;
    for (size_t i = 0; i < hosts.size(); ++i) {
      if (one.lids[i] == either.lids[i]) continue;
      affected.push_back(hosts[i].host);
      if (*hosts[i].was == *hosts[i].is) continue;
      to_blame.push_back(hosts[i].host);
      changed.push_back(hosts[i]);
    }
    Finding& finding = findings.emplace_back(BarePartitionChange(closed));
    finding.places = FindingFor(finding.kind, finding.severity, fabric, to_blame).places;
    finding.magnitude = either.pairs - one.pairs;
    finding.sources = NodeList(fabric, affected);
    finding.aspects = KeyChangeAspects(fabric, changed);
    finding.message = absl::StrCat("partitions now ", closed ? "block " : "allow ",
                                   CountOf(finding.magnitude, "host pair"), " that they ",
                                   closed ? "allowed" : "blocked");
    finding.details = KeyChangeDetails(fabric, changed);
    finding.details.push_back(
        {"fix", "restore the SM's partitions.conf, or waive this for ever if it is intended"});
  }
  return findings;
}

}  // namespace

void PartitionChanges::Forget(const std::set<std::string>& ids) {
  const auto is_named = [&](const Finding& finding) { return ids.contains(finding.id); };
  if (!findings.empty() && std::ranges::all_of(findings, is_named)) baseline.clear();
}

PartitionChanges FindPartitionChanges(const Fabric& before, const PartitionChanges& earlier,
                                      const Fabric& after, absl::Span<const PortRef> hosts,
                                      bool hosts_may_return) {
  PartitionChanges changes;
  if (earlier.baseline.empty() && !HasPkeys(before)) return changes;
  KeysByGuid baseline = HostKeysByGuid(before);
  for (const auto& [guid, keys] : earlier.baseline) baseline[guid] = &keys;
  const KeysByGuid now = HostKeysByGuid(after);

  std::vector<KeysThenAndNow> known;
  bool any_differs = false;
  for (const PortRef host : hosts) {
    const Guid guid = after.port(host).guid;
    const auto was = baseline.find(guid);
    if (was == baseline.end() || was->second == nullptr || now.at(guid) == nullptr) continue;
    known.push_back({host, was->second, now.at(guid)});
    any_differs |= *known.back().was != *known.back().is;
  }
  if (any_differs) changes.findings = PartitionFindings(after, known);

  const bool may_hide_hosts = baseline.size() > known.size() && !TopologyGaps(after).empty();
  for (const auto& [guid, was] : baseline) {
    if (was == nullptr) continue;
    const auto is = now.find(guid);
    const bool unseen = is == now.end() ? may_hide_hosts : is->second == nullptr;
    // Keys that changed without a pair changing become the baseline.
    const bool departs = is != now.end() && !unseen && *was != *is->second;
    const bool away = is == now.end() && hosts_may_return;
    if (unseen || away || (departs && !changes.findings.empty())) changes.baseline[guid] = *was;
    if (unseen && changes.unseen_ids.empty()) {
      changes.unseen_ids = {BarePartitionChange(true).id, BarePartitionChange(false).id};
    }
  }
  return changes;
}

}  // namespace ibaudit::audit::change
