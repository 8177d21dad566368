#include "fabric/names.h"

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/strip.h"
#include "fabric/hosts.h"

namespace ibaudit {
namespace {

// The bytes of the first character of `text`, or 0 if it is not one to show.
size_t PrintableLength(absl::string_view text) {
  const auto lead = static_cast<unsigned char>(text.front());
  const size_t length = std::countl_one(lead);
  if (length == 0) return absl::ascii_isprint(lead) ? 1 : 0;
  if (length == 1 || length > 4 || length > text.size()) return 0;
  char32_t code = lead & (0x7F >> length);
  for (const char byte : text.substr(1, length - 1)) {
    if ((byte & 0xC0) != 0x80) return 0;
    code = code << 6 | (byte & 0x3F);
  }
  // Lower codes have a shorter form, or are controls.
  constexpr std::array<char32_t, 5> kLowest = {0, 0, 0xA0, 0x800, 0x10000};
  // Marks of direction, separators of lines, invisible characters, surrogates, and all from the
  // tags on.
  constexpr auto kHidden = std::to_array<std::pair<char32_t, char32_t>>({{0xAD, 0xAD},
                                                                         {0x61C, 0x61C},
                                                                         {0x180E, 0x180E},
                                                                         {0x200B, 0x200B},
                                                                         {0x200E, 0x200F},
                                                                         {0x2028, 0x202E},
                                                                         {0x2060, 0x206F},
                                                                         {0xD800, 0xDFFF},
                                                                         {0xFEFF, 0xFEFF},
                                                                         {0xFFF0, 0xFFFF},
                                                                         {0xE0000, 0x1FFFFF}});
  const auto holds = [&](const auto& range) { return code >= range.first && code <= range.second; };
  return code < kLowest[length] || std::ranges::any_of(kHidden, holds) ? 0 : length;
}

// `shown_length` gives the bytes to keep at the start of a text, or 0 to escape the first.
std::string Escaped(absl::string_view text, auto shown_length) {
  std::string shown;
  shown.reserve(text.size());
  while (!text.empty()) {
    const size_t length = shown_length(text);
    shown.append(text.data(), length);
    if (length == 0) absl::StrAppendFormat(&shown, "\\x%02x", static_cast<unsigned char>(text[0]));
    text.remove_prefix(std::max<size_t>(length, 1));
  }
  return shown;
}

}  // namespace

std::string Printable(absl::string_view text) { return Escaped(text, PrintableLength); }

std::string AsciiOnly(absl::string_view text) {
  return Escaped(text, [](absl::string_view rest) { return absl::ascii_isascii(rest[0]) ? 1 : 0; });
}

std::string WithoutManagementPrefix(absl::string_view description) {
  absl::string_view rest = description;
  if (!absl::ConsumePrefix(&rest, "MF0;")) return std::string(description);
  const size_t colon = rest.find(':');
  const size_t slash = rest.find('/', colon);
  if (colon == 0 || slash == absl::string_view::npos) return std::string(description);
  const absl::string_view chip = rest.substr(slash);
  return absl::StrCat(rest.substr(0, colon), chip == "/U1" ? "" : chip);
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
  return Printable(AsciiOnly(WithoutManagementPrefix(description)));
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

std::string PortNumberAndLabel(const Node& node, PortNum port) {
  std::string number = absl::StrCat(port.value);
  if (port.value >= node.port_labels.size()) return number;
  const std::string& label = node.port_labels[port.value];
  if (label.empty() || label == number) return number;
  return absl::StrCat(number, " (", Printable(label), ")");
}

std::string PortName(const Fabric& fabric, PortRef ref) {
  return absl::StrCat(NodeName(fabric, ref.node), " port ",
                      PortNumberAndLabel(fabric.node(ref.node), ref.port));
}

std::string EndPortName(const Fabric& fabric, PortRef ref) {
  const Node& node = fabric.node(ref.node);
  const auto cabled = [](const Port& port) { return port.peer.has_value(); };
  const bool has_one_lid = node.is_switch() || std::ranges::count_if(node.ports, cabled) <= 1;
  return has_one_lid ? NodeName(fabric, ref.node) : PortName(fabric, ref);
}

std::string HostName(const Node& node) {
  std::string name = NodeName(node);
  return IsFactoryName(name) ? FormatGuid(node.guid) : name.substr(0, name.find(' '));
}

bool IsSharpNode(const Node& node) {
  constexpr uint16_t kDeviceId = 0xcf09;
  return node.type == NodeType::kCa &&
         (node.device_id == kDeviceId || absl::StrContains(node.description, "Aggregation Node"));
}

}  // namespace ibaudit
