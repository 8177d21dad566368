// Findings about ports, and the words for where those ports are.

#pragma once

#include <cstddef>
#include <string>

#include "absl/functional/function_ref.h"
#include "absl/strings/match.h"
#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "audit/core/finding.h"
#include "fabric/fabric.h"
#include "fabric/hostlist.h"
#include "fabric/names.h"

namespace ibaudit::audit {

// Up to this many ports with one fault get a finding each, which can be waived and followed from
// night to night. More than that have a common cause.
inline constexpr size_t kMaxSeparateFindings = 5;

// One finding for `ports`, where port 0 stands for its node. The id covers them all, so that a
// waiver never hides a newcomer; `places` keeps the first thousand.
Finding FindingFor(absl::string_view kind, Severity severity, const Fabric& fabric,
                   absl::Span<const PortRef> ports, absl::string_view qualifier = "");

// An end port or a node with a cable that leads to it: "h1 (on leaf1 port 5)".
std::string Whereabouts(const Fabric& fabric, PortRef port);

// "leaf1 port 5 to spine2 port 1".
std::string CableName(const Fabric& fabric, PortRef end);

// A hostlist of the ports' nodes: hosts by machine, switches by their whole name.
std::string NodeList(const Fabric& fabric, absl::Span<const PortRef> ports);

// Adds to `evidence` the PortInfo of `port` and of its peer.
void AddLinkEvidence(const Fabric& fabric, PortRef port, ReadList& evidence);

// Hostlists for findings, within a budget: a thousand findings that each hurt forty thousand hosts
// would cost more to name than to find. Give it the worst findings first. Once the budget is spent,
// long lists become counts.
class HostLister {
 public:
  explicit HostLister(const Fabric& fabric) : fabric_(fabric) {}

  // `list` gives the nodes of the `count` ports.
  std::string Describe(size_t count, absl::FunctionRef<std::vector<NodeId>()> list) {
    return Describe(Admit(count), count, list);
  }

  // The same in two steps, of which the second may run on any thread.
  bool Admit(size_t count) {
    if (count > kAlwaysListed && listed_ > kBudget) return false;
    listed_ += count;
    return true;
  }
  std::string Describe(bool admitted, size_t count,
                       absl::FunctionRef<std::vector<NodeId>()> list) const {
    return admitted ? HostlistOf(fabric_, list()) : CountOf(count, "host port");
  }
  std::string Describe(const std::vector<NodeId>& nodes) {
    return Describe(nodes.size(), [&] { return nodes; });
  }

  // Whether Describe() gave a count in place of a list.
  static bool IsCount(absl::string_view text) { return absl::EndsWith(text, " host ports"); }

 private:
  static constexpr size_t kAlwaysListed = 64;
  static constexpr size_t kBudget = 100'000;

  const Fabric& fabric_;
  size_t listed_ = 0;
};

}  // namespace ibaudit::audit
