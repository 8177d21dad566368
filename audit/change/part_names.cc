#include "audit/change/part_names.h"

#include <optional>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "fabric/names.h"

namespace ibaudit::audit::change {
namespace {

struct NamedNodes {
  std::vector<NodeId> nodes;
  bool one_machine = false;
};

NamedNodes FindNamedNodes(const Fabric& fabric, absl::string_view name) {
  Guid guid;
  const bool is_guid =
      absl::StartsWithIgnoreCase(name, "0x") && absl::SimpleHexAtoi(name, &guid.value);
  NamedNodes exact;
  NamedNodes machine{.one_machine = true};
  for (NodeId id; id.value < fabric.nodes().size(); ++id.value) {
    const Node& node = fabric.node(id);
    if ((is_guid && node.guid == guid) || NodeName(node) == name || node.description == name) {
      exact.nodes.push_back(id);
    }
    if (!node.is_switch() && HostName(node) == name) machine.nodes.push_back(id);
  }
  // An empty name would match every node that has no description.
  if (!exact.nodes.empty() && !name.empty()) return exact;
  const std::optional<PortRef> port = is_guid ? fabric.FindPort(guid) : std::nullopt;
  return port ? NamedNodes{{port->node}} : machine;
}

}  // namespace

absl::StatusOr<std::vector<Part>> FindParts(const Fabric& fabric, absl::string_view text) {
  // A description may itself hold a colon.
  absl::string_view name = text;
  NamedNodes named = FindNamedNodes(fabric, name);
  std::optional<int> port;
  const size_t colon = text.rfind(':');
  if (int number = 0; named.nodes.empty() && colon != absl::string_view::npos &&
                      absl::SimpleAtoi(text.substr(colon + 1), &number)) {
    name = text.substr(0, colon);
    named = FindNamedNodes(fabric, name);
    port = number;
  }
  if (named.nodes.empty()) {
    return absl::NotFoundError(
        absl::StrCat("no node has the name or GUID \"", Printable(name), "\""));
  }
  const Node& first = fabric.node(named.nodes[0]);
  if (named.nodes.size() > 1 && (port || !named.one_machine)) {
    return absl::InvalidArgumentError(
        absl::StrCat("\"", Printable(name), "\" names ", named.nodes.size(),
                     " nodes; give a GUID, such as ", FormatGuid(first.guid)));
  }
  if (port && (*port < 1 || *port > first.port_count() || !first.ports[*port].peer)) {
    return absl::InvalidArgumentError(
        absl::StrCat(NodeName(first), " has no cable at port ", *port));
  }
  std::vector<Part> parts;
  parts.reserve(named.nodes.size());
  for (NodeId id : named.nodes) {
    parts.push_back({id, port ? std::optional(PortNum(*port)) : std::nullopt});
  }
  return parts;
}

}  // namespace ibaudit::audit::change
