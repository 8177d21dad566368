#include "audit/core/places.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "fabric/hostlist.h"
#include "fabric/names.h"

namespace ibaudit::audit {

Finding FindingFor(absl::string_view kind, Severity severity, const Fabric& fabric,
                   absl::Span<const PortRef> ports, absl::string_view qualifier) {
  constexpr size_t kMaxPlaces = 1000;
  std::vector<Place> places;
  std::string others(qualifier);
  for (PortRef ref : ports) {
    if (places.size() < kMaxPlaces) {
      places.push_back(ref.port == PortNum(0) ? At(fabric, ref.node) : At(fabric, ref));
    } else {
      absl::StrAppend(&others, " ", fabric.node(ref.node).guid.value, ":", ref.port.value);
    }
  }
  return NewFinding(kind, severity, std::move(places), others);
}

std::string Whereabouts(const Fabric& fabric, PortRef port) {
  const Node& node = fabric.node(port.node);
  if (const auto& peer = fabric.port(port).peer) {
    return absl::StrCat(EndPortName(fabric, port), " (on ", PortName(fabric, *peer), ")");
  }
  const auto cabled =
      std::ranges::find_if(node.ports, [](const Port& other) { return other.peer.has_value(); });
  if (cabled == node.ports.end()) return NodeName(node);
  return absl::StrCat(NodeName(node), " (on ", PortName(fabric, *cabled->peer), ")");
}

std::string CableName(const Fabric& fabric, PortRef end) {
  const auto& peer = fabric.port(end).peer;
  if (!peer) return PortName(fabric, end);
  return absl::StrCat(PortName(fabric, end), " to ", PortName(fabric, *peer));
}

std::string NodeList(const Fabric& fabric, absl::Span<const PortRef> ports) {
  std::vector<std::string> names;
  for (size_t i = 0; i < ports.size(); ++i) {
    if (i > 0 && ports[i].node == ports[i - 1].node) continue;
    const Node& node = fabric.node(ports[i].node);
    names.push_back(fabric.IsHost(ports[i].node) ? HostName(node)
                                                 : NodeName(fabric, ports[i].node));
  }
  return Hostlist(std::move(names));
}

void AddLinkEvidence(const Fabric& fabric, PortRef port, ReadList& evidence) {
  evidence.ports.push_back(port);
  if (const auto& peer = fabric.port(port).peer) evidence.ports.push_back(*peer);
}

}  // namespace ibaudit::audit
