#include "fabric/names.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/strip.h"

namespace ibaudit {
namespace {

// Managed switches call themselves "MF0;name:model/U1", and a chassis's chips
// "MF0;name:model/L16/U2".
std::string WithoutManagementPrefix(absl::string_view description) {
  absl::string_view rest = description;
  if (!absl::ConsumePrefix(&rest, "MF0;")) return std::string(description);
  const size_t colon = rest.find(':');
  const size_t slash = rest.find('/', colon);
  if (colon == 0 || slash == absl::string_view::npos) return std::string(description);
  const absl::string_view chip = rest.substr(slash);
  return absl::StrCat(rest.substr(0, colon), chip == "/U1" ? "" : chip);
}

}  // namespace

std::string Printable(absl::string_view text) {
  std::string printable;
  printable.reserve(text.size());
  for (const char byte : text) {
    if (absl::ascii_isprint(byte)) {
      printable += byte;
    } else {
      absl::StrAppendFormat(&printable, "\\x%02x", static_cast<unsigned char>(byte));
    }
  }
  return printable;
}

std::string FormatGuid(Guid guid) { return absl::StrFormat("0x%016x", guid.value); }

std::string FormatCount(uint64_t count) {
  std::string digits = absl::StrCat(count);
  for (auto at = std::ssize(digits) - 3; at > 0; at -= 3) digits.insert(at, 1, ',');
  return digits;
}

std::string CountOf(uint64_t count, absl::string_view noun, absl::string_view plural) {
  if (count == 1) return absl::StrCat("1 ", noun);
  if (plural.empty()) return absl::StrCat(FormatCount(count), " ", noun, "s");
  return absl::StrCat(FormatCount(count), " ", plural);
}

std::string NodeName(const Node& node) {
  if (!node.label.empty()) return Printable(node.label);
  const absl::string_view description = absl::StripAsciiWhitespace(node.description);
  if (description.empty()) return FormatGuid(node.guid);
  return Printable(WithoutManagementPrefix(description));
}

std::string NodeName(const Fabric& fabric, NodeId id) {
  const Node& node = fabric.node(id);
  if (node.is_switch() || fabric.IsHost(id) || !node.label.empty()) return NodeName(node);
  for (const Port& port : node.ports) {
    if (!port.peer || !fabric.node(port.peer->node).is_switch()) continue;
    return NodeName(fabric.node(port.peer->node)) + " SHARP node";
  }
  return NodeName(node);
}

std::string PortName(const Fabric& fabric, PortRef ref) {
  const Node& node = fabric.node(ref.node);
  const size_t number = ref.port.value;
  const bool labelled = number < node.port_labels.size() && !node.port_labels[number].empty();
  return absl::StrCat(NodeName(fabric, ref.node), " port ",
                      labelled ? Printable(node.port_labels[number]) : absl::StrCat(number));
}

std::string EndPortName(const Fabric& fabric, PortRef ref) {
  const Node& node = fabric.node(ref.node);
  const auto cabled = [](const Port& port) { return port.peer.has_value(); };
  const bool has_one_lid = node.is_switch() || std::ranges::count_if(node.ports, cabled) <= 1;
  return has_one_lid ? NodeName(fabric, ref.node) : PortName(fabric, ref);
}

std::string HostName(const Node& node) {
  std::string name = NodeName(node);
  // These open with a vendor's or a model's name, which would merge unrelated machines.
  if (absl::StrContains(name, "Mellanox Technologies")) return FormatGuid(node.guid);
  return name.substr(0, name.find(' '));
}

bool IsSharpNode(const Node& node) {
  constexpr uint16_t kDeviceId = 0xcf09;
  return node.type == NodeType::kCa &&
         (node.device_id == kDeviceId || absl::StrContains(node.description, "Aggregation Node"));
}

}  // namespace ibaudit
