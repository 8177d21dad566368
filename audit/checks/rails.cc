// Rails without a plan. Where each leaf takes one rail, the cabling is its own plan, and an adapter
// on another rail's leaf stands out.

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "absl/container/btree_map.h"
#include "absl/container/btree_set.h"
#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "audit/checks/checks.h"
#include "audit/core/kinds.h"
#include "audit/core/places.h"
#include "fabric/hosts.h"
#include "fabric/names.h"

namespace ibaudit::audit::checks {
namespace {

// Fewer adapters than this show no pattern.
constexpr int kFewestOfARail = 3;

bool IsNearlyAll(int part, int whole) { return part >= kFewestOfARail && 4 * part >= 3 * whole; }

// Which leaves take one rail, and which adapters break that pattern.
class RailLayout {
 public:
  explicit RailLayout(const Fabric& fabric) : fabric_(fabric) {
    for (const NodeId leaf : fabric.switches()) Survey(leaf);
    std::erase_if(strangers_, [&](PortRef port) {
      return !IsSorted(rail(port)) || !IsSorted(RailOfLeaf(port));
    });
  }

  // The ports on the leaf of another rail, where both rails keep to their own leaves elsewhere.
  const std::vector<PortRef>& strangers() const { return strangers_; }

  absl::string_view rail(PortRef port) const { return RailOf(fabric_.node(port.node)); }
  NodeId leaf(PortRef port) const { return fabric_.port(port).peer->node; }
  // The rail of the leaf that a host's port is cabled to, or "".
  absl::string_view RailOfLeaf(PortRef port) const {
    const auto found = rail_of_leaf_.find(leaf(port));
    return found == rail_of_leaf_.end() ? "" : found->second;
  }
  bool IsAtHome(PortRef port) const {
    return !rail(port).empty() && rail(port) == RailOfLeaf(port);
  }

  // The host ports on a switch that have a rail.
  std::vector<PortRef> PortsOn(NodeId id) const {
    std::vector<PortRef> ports;
    for (const Port& port : fabric_.node(id).ports) {
      if (port.peer && fabric_.IsHost(port.peer->node) && !rail(*port.peer).empty())
        ports.push_back(*port.peer);
    }
    return ports;
  }

 private:
  struct RailCount {
    int ports = 0;
    int at_home = 0;
  };

  void Survey(NodeId id) {
    const std::vector<PortRef> ports = PortsOn(id);
    absl::flat_hash_map<absl::string_view, int> counts;
    for (const PortRef port : ports) ++counts[rail(port)];
    for (const auto& [name, count] : counts) {
      rails_[name].ports += count;
      if (!IsNearlyAll(count, static_cast<int>(ports.size()))) continue;
      rails_[name].at_home += count;
      rail_of_leaf_[id] = name;
      if (counts.size() == 1) return;
      for (const PortRef port : ports) {
        if (!IsAtHome(port)) strangers_.push_back(port);
      }
    }
  }

  bool IsSorted(absl::string_view name) const {
    const RailCount& count = rails_.at(name);
    return IsNearlyAll(count.at_home, count.ports);
  }

  const Fabric& fabric_;
  absl::flat_hash_map<absl::string_view, RailCount> rails_;
  absl::flat_hash_map<NodeId, absl::string_view> rail_of_leaf_;
  std::vector<PortRef> strangers_;
};

// Groups the crossed ports by the repair that they need.
class CrossedRails {
 public:
  CrossedRails(const Fabric& fabric, const RailLayout& layout)
      : fabric_(fabric), layout_(layout), hosts_(fabric) {
    // A login or storage node names its adapters like the others, but is not built like them.
    for (const PortRef port : layout.strangers()) {
      if (Sibling(port, layout.RailOfLeaf(port))) crossed_.insert(port);
    }
  }

  void Report(Findings& findings) {
    for (const PortRef port : layout_.strangers()) {
      const std::vector<PortRef> cycle = CycleWithinHost(port);
      if (!cycle.empty()) findings.push_back(Take(cycle, FixWithinHost(cycle)));
    }
    while (!crossed_.empty()) {
      const PortRef port = *crossed_.begin();
      const std::optional<NodeId> home = HomeOf(port);
      if (const std::optional<PortRef> partner = home ? PartnerOn(*home, port) : std::nullopt) {
        findings.push_back(Take({port, *partner}, absl::StrCat("exchange the plugs in ", Plug(port),
                                                               " and ", Plug(*partner))));
        continue;
      }
      const std::string target =
          home ? NodeName(fabric_, *home) : "a leaf of rail " + Printable(layout_.rail(port));
      findings.push_back(
          Take({port}, absl::StrCat("move the plug in ", Plug(port), " to ", target)));
    }
  }

 private:
  const Host& HostOf(PortRef port) const { return hosts_.all()[hosts_.IndexOf(port.node)]; }
  std::string Plug(PortRef port) const { return PortName(fabric_, *fabric_.port(port).peer); }

  // The port that the same machine has on `rail`.
  std::optional<PortRef> Sibling(PortRef port, absl::string_view rail) const {
    const std::vector<Host::RailPort>& ports = HostOf(port).ports;
    const auto found = std::ranges::find_if(ports, [&](const auto& p) { return p.rail == rail; });
    return found == ports.end() ? std::nullopt : std::optional(found->port);
  }

  // Ports of one machine, each with the cable that belongs in the next. Empty if there are none.
  std::vector<PortRef> CycleWithinHost(PortRef first) const {
    std::vector<PortRef> cycle;
    for (PortRef port = first; crossed_.contains(port) && std::ranges::count(cycle, port) == 0;) {
      cycle.push_back(port);
      port = *Sibling(port, layout_.RailOfLeaf(port));
      if (port != first) continue;
      std::ranges::rotate(cycle, std::ranges::min_element(
                                     cycle, {}, [&](PortRef own) { return layout_.rail(own); }));
      return cycle;
    }
    return {};
  }

  std::string FixWithinHost(const std::vector<PortRef>& cycle) const {
    const auto name = [&](size_t i) { return EndPortName(fabric_, cycle[i % cycle.size()]); };
    if (cycle.size() == 2) return absl::StrCat("exchange the plugs in ", name(0), " and ", name(1));
    std::string fix = "move the plug";
    for (size_t i = 0; i < cycle.size(); ++i)
      absl::StrAppend(&fix, i == 0 ? "" : ", and that", " in ", name(i), " to ", name(i + 1));
    return fix;
  }

  // The leaf on which the machine's neighbours have the rail of `port`.
  std::optional<NodeId> HomeOf(PortRef port) const {
    absl::btree_map<NodeId, int> votes;
    for (const Host::RailPort& own : HostOf(port).ports) {
      if (!layout_.IsAtHome(own.port)) continue;
      for (const PortRef neighbour : layout_.PortsOn(layout_.leaf(own.port))) {
        const std::optional<PortRef> theirs = Sibling(neighbour, layout_.rail(port));
        if (theirs && layout_.IsAtHome(*theirs)) ++votes[layout_.leaf(*theirs)];
      }
      break;
    }
    if (votes.empty()) return {};
    return std::ranges::max_element(votes, {}, [](const auto& vote) { return vote.second; })->first;
  }

  // A crossed port on `leaf` that belongs where `port` is.
  std::optional<PortRef> PartnerOn(NodeId leaf, PortRef port) const {
    for (const PortRef other : layout_.PortsOn(leaf)) {
      if (crossed_.contains(other) && HomeOf(other) == layout_.leaf(port)) return other;
    }
    return {};
  }

  // The finding for `ports`, which are then done with.
  Finding Take(std::vector<PortRef> ports, std::string fix) {
    std::ranges::sort(ports);
    Finding finding = FindingFor(kinds::kCrossedRail, Severity::kWarning, fabric_, ports);
    for (const PortRef port : ports) {
      crossed_.erase(port);
      finding.details.push_back(
          {"", absl::StrCat(EndPortName(fabric_, port), " is on ", Plug(port),
                            ", among adapters of rail ", Printable(layout_.RailOfLeaf(port)))});
    }
    finding.details.push_back({"fix", std::move(fix)});
    const std::string& first = HostOf(ports.front()).name;
    const std::string& last = HostOf(ports.back()).name;
    finding.message = ports.size() == 1
                          ? EndPortName(fabric_, ports[0]) + " is on the leaf of another rail"
                          : absl::StrCat(first, first == last ? " has" : " and " + last + " have",
                                         " ", ports.size(), " adapters on each other's rails");
    return finding;
  }

  const Fabric& fabric_;
  const RailLayout& layout_;
  Hosts hosts_;
  absl::btree_set<PortRef> crossed_;
};

}  // namespace

void CheckRails(const CheckInput& input, AuditResult& result) {
  // An adapter whose description is unread has no rail, and may well be crossed.
  const auto is_named = [](const Node& node) {
    return node.is_switch() || node.description_unread == Unread::kNo;
  };
  if (std::ranges::all_of(input.fabric.nodes(), is_named))
    result.coverage.Seek({kinds::kCrossedRail});
  const RailLayout layout(input.fabric);
  if (!layout.strangers().empty()) CrossedRails(input.fabric, layout).Report(result.findings);
}

}  // namespace ibaudit::audit::checks
