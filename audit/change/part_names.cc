#include "audit/change/part_names.h"

#include <algorithm>
#include <optional>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "fabric/hostlist.h"
#include "fabric/hosts.h"
#include "fabric/names.h"
#include "fabric/status_macros.h"

namespace ibaudit::audit::change {
namespace {

struct NamedNodes {
  std::vector<NodeId> nodes;
  bool one_machine = false;
};

// Finds nodes by name or GUID. A hostlist can ask for every node, so the names are indexed.
class NodeFinder {
 public:
  explicit NodeFinder(const Fabric& fabric) : fabric_(fabric), hosts_(fabric) {
    for (NodeId id; id.value < fabric.nodes().size(); ++id.value) {
      const Node& node = fabric.node(id);
      const std::string name = NodeName(node);
      by_name_[name].push_back(id);
      if (node.description != name && !node.description.empty())
        by_name_[node.description].push_back(id);
    }
  }

  NamedNodes Find(absl::string_view name) const {
    Guid guid;
    if (absl::StartsWithIgnoreCase(name, "0x") && absl::SimpleHexAtoi(name, &guid.value)) {
      NamedNodes owners;
      // Nodes that share a GUID follow each other.
      for (size_t i = fabric_.FindNode(guid).value_or(NodeId()).value;
           i < fabric_.nodes().size() && fabric_.nodes()[i].guid == guid; ++i) {
        owners.nodes.emplace_back(i);
      }
      if (!owners.nodes.empty()) return owners;
      if (const std::optional<PortRef> port = fabric_.FindPort(guid)) return {{port->node}};
    }
    const std::vector<int> hosts = hosts_.Find(name);
    NamedNodes machine{.one_machine = hosts.size() == 1};
    for (const int host : hosts) {
      for (const Host::RailPort& end : hosts_.all()[host].ports) {
        if (std::ranges::count(machine.nodes, end.port.node) == 0)
          machine.nodes.push_back(end.port.node);
      }
    }
    const auto exact = by_name_.find(name);
    return exact != by_name_.end() ? NamedNodes{exact->second} : machine;
  }

 private:
  const Fabric& fabric_;
  Hosts hosts_;
  absl::flat_hash_map<std::string, std::vector<NodeId>> by_name_;
};

absl::StatusOr<std::vector<Part>> FindOnePart(const Fabric& fabric, const NodeFinder& finder,
                                              absl::string_view text) {
  // A description may itself hold a colon.
  absl::string_view name = text;
  NamedNodes named = finder.Find(name);
  std::optional<int> port;
  const size_t colon = text.rfind(':');
  if (int number = 0; named.nodes.empty() && colon != absl::string_view::npos &&
                      absl::SimpleAtoi(text.substr(colon + 1), &number)) {
    name = text.substr(0, colon);
    named = finder.Find(name);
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

}  // namespace

absl::StatusOr<std::vector<Part>> FindParts(const Fabric& fabric, absl::string_view text) {
  const NodeFinder finder(fabric);
  // A description may itself hold a comma or a bracket.
  absl::StatusOr<std::vector<Part>> one = FindOnePart(fabric, finder, text);
  if (!absl::IsNotFound(one.status()) || text.find_first_of("[],") == absl::string_view::npos)
    return one;
  RETURN_IF_ERROR(ParseHostlist(text).status());
  std::vector<Part> parts;
  // Only commas part the terms, so that "gpu[1-4] mlx5_0" is four adapters.
  for (const std::string& name : ExpandHostlist(text)) {
    ASSIGN_OR_RETURN(const std::vector<Part> named, FindOnePart(fabric, finder, name));
    parts.insert(parts.end(), named.begin(), named.end());
  }
  if (parts.empty()) return one;
  return parts;
}

}  // namespace ibaudit::audit::change
