// Findings about ports, and the words for where those ports are.

#pragma once

#include <cstddef>
#include <string>

#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "audit/finding.h"
#include "fabric/fabric.h"

namespace ibaudit::health {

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

}  // namespace ibaudit::health
