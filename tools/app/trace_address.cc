#include "tools/app/trace_address.h"

#include <algorithm>
#include <cerrno>
#include <cstdlib>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "audit/trace/trace.h"
#include "fabric/names.h"
#include "fabric/status_macros.h"

namespace ibaudit::app {
namespace {

absl::Status BadAddress(absl::string_view text, absl::string_view wanted) {
  return absl::InvalidArgumentError(absl::StrCat("\"", Printable(text), "\" is not ", wanted));
}

// Of a host's ports, the first that has a LID, else the first that has a cable.
TraceEnd FirstEndOf(const Fabric& fabric, NodeId id) {
  const Node& node = fabric.node(id);
  const auto worth = [](const Port& port) { return port.peer ? (port.has_lid() ? 2 : 1) : 0; };
  const auto best =
      node.is_switch() ? node.ports.begin() : std::ranges::max_element(node.ports, {}, worth);
  return {{id, PortNum(best - node.ports.begin())}, best->has_lid() ? best->lid : Lid()};
}

TraceEnd EndAt(const Fabric& fabric, PortRef port) {
  const PortRef end = fabric.EndPort(port);
  return {end, fabric.port(end).has_lid() ? fabric.port(end).lid : Lid()};
}

absl::Status Ambiguous(const Fabric& fabric, absl::string_view what,
                       absl::Span<const PortRef> ports) {
  constexpr size_t kMostNamed = 8;
  std::string text = absl::StrCat(what, " fits several nodes; give the GUID of one:");
  for (const PortRef port : ports.subspan(0, kMostNamed)) {
    absl::StrAppend(&text, "\n  ", FormatGuid(fabric.port(port).guid), "  ",
                    EndPortName(fabric, port), " (LID ", fabric.port(port).lid.value, ")");
  }
  if (ports.size() > kMostNamed)
    absl::StrAppend(&text, "\n  and ", ports.size() - kMostNamed, " more");
  return absl::InvalidArgumentError(text);
}

absl::StatusOr<TraceEnd> OnlyNodeCalled(const Fabric& fabric, absl::string_view name,
                                        absl::Span<const NodeId> nodes) {
  if (nodes.size() == 1) return FirstEndOf(fabric, nodes.front());
  if (nodes.empty()) {
    return absl::NotFoundError(absl::StrCat("no node is called \"", Printable(name), "\""));
  }
  std::vector<PortRef> ports;
  ports.reserve(nodes.size());
  for (const NodeId id : nodes) ports.push_back(FirstEndOf(fabric, id).port);
  return Ambiguous(fabric, absl::StrCat("\"", Printable(name), "\""), ports);
}

absl::StatusOr<TraceEnd> LocateLid(const Fabric& fabric, Lid lid) {
  const absl::Span<const PortRef> owners = fabric.Owners(lid);
  if (owners.size() == 1) return TraceEnd{owners.front(), lid};
  if (owners.empty()) return absl::NotFoundError(absl::StrCat("no port has LID ", lid.value));
  return Ambiguous(fabric, absl::StrCat("LID ", lid.value), owners);
}

absl::StatusOr<TraceEnd> LocateGuid(const Fabric& fabric, Guid guid) {
  if (const std::optional<PortRef> port = fabric.FindPort(guid)) return EndAt(fabric, *port);
  if (const std::optional<NodeId> node = fabric.FindNode(guid)) return FirstEndOf(fabric, *node);
  return absl::NotFoundError(absl::StrCat("no port or node has the GUID ", FormatGuid(guid)));
}

absl::StatusOr<TraceEnd> LocateDirected(const Fabric& fabric, const DirectedPath& path) {
  const std::optional<PortRef> local = fabric.data().origin.local_port;
  if (!local) {
    return absl::NotFoundError(
        "a directed route starts at the local port, and the input does not tell which that was");
  }
  const audit::trace::Trace trace =
      audit::trace::TraceDirected(fabric, fabric.EndPort(*local), path);
  if (trace.outcome == routing::Outcome::kDelivered) return EndAt(fabric, trace.last());
  return absl::NotFoundError("the directed route leads nowhere: " + trace.cause);
}

// Only the last colon counts, as the names of managed switches hold one.
bool SplitOffPort(absl::string_view text, absl::string_view& node, uint32_t& port) {
  const size_t colon = text.rfind(':');
  node = text.substr(0, colon);
  return colon != absl::string_view::npos && absl::SimpleAtoi(text.substr(colon + 1), &port);
}

absl::StatusOr<PortRef> PortOfNode(const Fabric& fabric, NodeId id, uint32_t port) {
  if (port >= 1 && port < fabric.node(id).ports.size()) return PortRef{id, PortNum(port)};
  return absl::NotFoundError(absl::StrCat(NodeName(fabric, id), " has no port ", port));
}

absl::StatusOr<DirectedPath> ParseDirectedPath(absl::string_view text) {
  constexpr size_t kMostDirectedHops = 63;
  DirectedPath path;
  for (const absl::string_view step : absl::StrSplit(text, ',')) {
    uint32_t port = 0;
    if (!absl::SimpleAtoi(step, &port) || port > kMaxPorts || path.size() > kMostDirectedHops) {
      return BadAddress(text, "a directed route of at most 63 ports, such as 0,1,7");
    }
    path.emplace_back(port);
  }
  if (path.front() == PortNum(0)) path.erase(path.begin());
  return path;
}

}  // namespace

std::optional<uint64_t> ParseTraceNumber(absl::string_view text) {
  if (text.empty() || !absl::ascii_isdigit(text.front())) return {};
  const std::string digits(text);
  char* end = nullptr;
  errno = 0;
  const uint64_t number = std::strtoull(digits.c_str(), &end, 0);
  if (errno != 0 || *end != '\0') return {};
  return number;
}

absl::StatusOr<TraceAddress> ParseTraceAddress(absl::string_view text, AddressForm form) {
  if (form == AddressForm::kDirected) return ParseDirectedPath(text);
  const std::optional<uint64_t> number = ParseTraceNumber(text);
  if (form == AddressForm::kGuid && !number) return BadAddress(text, "a GUID, such as 0x2c90300a1");
  if (form == AddressForm::kAny && !number) return std::string(text);
  if (form == AddressForm::kGuid || (form == AddressForm::kAny && *number > 0xFFFF)) {
    return Guid(*number);
  }
  if (!number || *number < 1 || *number > kMaxUnicastLid) {
    return BadAddress(text, "a unicast LID, from 1 to 49151");
  }
  return Lid(*number);
}

std::optional<std::vector<absl::string_view>> SplitAddresses(absl::string_view line) {
  if (line.find_first_of("\"'") == absl::string_view::npos) {
    std::vector<absl::string_view> cells =
        absl::StrSplit(line.substr(0, line.find('#')), '\t', absl::SkipWhitespace());
    for (absl::string_view& cell : cells) cell = absl::StripAsciiWhitespace(cell);
    if (cells.size() == 2) return cells;
  }
  std::vector<absl::string_view> words;
  while (!(line = absl::StripLeadingAsciiWhitespace(line)).empty() && line.front() != '#') {
    if (line.front() == '"' || line.front() == '\'') {
      const size_t end = line.find(line.front(), 1);
      if (end == absl::string_view::npos) return {};
      words.push_back(line.substr(1, end - 1));
      line.remove_prefix(end + 1);
    } else {
      words.push_back(line.substr(0, line.find_first_of(" \t#")));
      line.remove_prefix(words.back().size());
    }
  }
  return words;
}

// The closest kind of match that any node has: the whole name, in any case, or the machine's name.
std::vector<NodeId> Locator::NodesCalled(absl::string_view name) {
  if (nodes_by_name_.empty()) {
    for (NodeId id; id.value < fabric_.nodes().size(); ++id.value) {
      const Node& node = fabric_.node(id);
      for (const std::string& known : {NodeName(node), node.description, HostName(node)}) {
        std::vector<NodeId>& nodes = nodes_by_name_[absl::AsciiStrToLower(known)];
        if (nodes.empty() || nodes.back() != id) nodes.push_back(id);
      }
    }
  }
  const auto likeness = [&](const Node& node) {
    const std::string shown = NodeName(node);
    if (shown == name || node.description == name) return 3;
    if (absl::EqualsIgnoreCase(shown, name) || absl::EqualsIgnoreCase(node.description, name)) {
      return 2;
    }
    return node.is_switch() ? 0 : 1;
  };
  std::vector<NodeId> nodes;
  int best = 1;
  for (const NodeId id : nodes_by_name_[absl::AsciiStrToLower(name)]) {
    const int found = likeness(fabric_.node(id));
    if (found > best) nodes.clear();
    if (found >= best) nodes.push_back(id);
    best = std::max(best, found);
  }
  return nodes;
}

// A name that ends like a port is taken whole if a node has it.
absl::StatusOr<TraceEnd> Locator::LocateName(const std::string& text) {
  const std::vector<NodeId> nodes = NodesCalled(text);
  absl::string_view name;
  uint32_t number = 0;
  if (!nodes.empty() || !SplitOffPort(text, name, number))
    return OnlyNodeCalled(fabric_, text, nodes);
  ASSIGN_OR_RETURN(const TraceEnd end, OnlyNodeCalled(fabric_, name, NodesCalled(name)));
  ASSIGN_OR_RETURN(const PortRef port, PortOfNode(fabric_, end.port.node, number));
  return EndAt(fabric_, port);
}

absl::StatusOr<TraceEnd> Locator::Locate(const TraceAddress& address) {
  if (const Lid* lid = std::get_if<Lid>(&address)) return LocateLid(fabric_, *lid);
  if (const Guid* guid = std::get_if<Guid>(&address)) return LocateGuid(fabric_, *guid);
  if (const auto* path = std::get_if<DirectedPath>(&address)) return LocateDirected(fabric_, *path);
  return LocateName(std::get<std::string>(address));
}

absl::StatusOr<PortRef> Locator::LocatePort(absl::string_view text) {
  absl::string_view node;
  uint32_t number = 0;
  const bool is_number = SplitOffPort(text, node, number);
  if (node.size() == text.size()) return BadAddress(text, "a port, such as leaf1:7");
  ASSIGN_OR_RETURN(const TraceAddress address, ParseTraceAddress(node, AddressForm::kAny));
  ASSIGN_OR_RETURN(const TraceEnd end, Locate(address));
  if (is_number) return PortOfNode(fabric_, end.port.node, number);
  const std::vector<std::string>& labels = fabric_.node(end.port.node).port_labels;
  const auto label = std::ranges::find(labels, text.substr(node.size() + 1));
  if (label == labels.end() || label->empty()) return BadAddress(text, "a port, such as leaf1:7");
  return PortOfNode(fabric_, end.port.node, label - labels.begin());
}

}  // namespace ibaudit::app
