// Ports, rates and arrows as plans write them.

#include <algorithm>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "cabling/node_identity.h"
#include "cabling/read/plan_readers.h"
#include "fabric/status_macros.h"
#include "formats/read/cursor.h"
#include "formats/text/conventions.h"

namespace ibaudit::cabling {
namespace {

struct BladePort {
  uint8_t blade = 0;
  uint8_t chip = 0;
  PortNum port;
};

std::optional<BladePort> ParseBladePort(absl::string_view text) {
  const std::string plain = absl::StrReplaceAll(absl::AsciiStrToLower(text), {{"_", " "}});
  formats::Cursor at(plain);
  BladePort result;
  if (!at.Take("blade") || !at.Decimal(result.blade) || !at.Take("port") ||
      !at.Decimal(result.chip) || !at.Take("/")) {
    return {};
  }
  const std::optional<PortNum> port = ParsePlanPort(at.rest());
  if (!port) return {};
  result.port = *port;
  return result;
}

// "1/17/1" for "Port 1/17/1" and the like: two to four small numbers with slashes between them.
std::optional<std::string> ParsePortLabel(absl::string_view text) {
  for (const absl::string_view word : {"port", "p", "ib"}) {
    if (absl::StartsWithIgnoreCase(text, word)) text.remove_prefix(word.size());
  }
  formats::Cursor at(text);
  std::vector<int> parts;
  do {
    uint8_t part = 0;
    if (!at.Decimal(part)) return {};
    parts.push_back(part);
  } while (at.Take("/"));
  if (!at.done() || parts.size() < 2 || parts.size() > 4) return {};
  return absl::StrJoin(parts, "/");
}

// The node's name and its port, if `text` names an adapter of the device.
std::optional<std::pair<std::string, PortNum>> ParseAdapterPort(const EndText& text) {
  absl::string_view adapter = text.port;
  PortNum port = kAnyPort;
  if (const size_t mark = adapter.find_last_of("/:"); mark != absl::string_view::npos) {
    if (const std::optional<PortNum> number = ParsePlanPort(adapter.substr(mark + 1))) {
      port = *number;
      adapter = adapter.substr(0, mark);
    }
  }
  if (absl::StartsWith(NameKey(adapter) + " ", NameKey(text.device) + " ")) {
    return std::pair(std::string(adapter), port);
  }
  // "IB1/21" is a switch's port, and on some switches not port 21.
  const bool switch_port = port != kAnyPort && absl::EqualsIgnoreCase(adapter, "IB1");
  if (switch_port || !IsAdapterName(adapter)) return {};
  return std::pair(absl::StrCat(text.device, " ", adapter), port);
}

std::optional<Speed> ParseLaneSpeed(absl::string_view text) {
  for (const auto& [speed, gbps] : formats::kLstSpeeds) {
    if (speed != Speed::kFdr10 && absl::EqualsIgnoreCase(text, absl::StrCat(gbps, "G")))
      return speed;
  }
  return ParseSpeed(text);
}

std::optional<uint16_t> ParseGbps(absl::string_view text) {
  for (const absl::string_view unit : {"gbit/s", "gb/s", "gb/sec", "gbps", "gb", "g", "mb/s"}) {
    absl::ConsumeSuffix(&text, unit);
  }
  double number = 0;
  if (!absl::SimpleAtod(text, &number)) return {};
  if (number >= 2500) number /= 1000;
  if (number >= 2.5 && number < 2500) return static_cast<uint16_t>(number);
  return {};
}

}  // namespace

std::optional<PortNum> ParsePlanPort(absl::string_view text) {
  for (const absl::string_view word : {"port", "p"}) {
    if (absl::StartsWithIgnoreCase(text, word)) text.remove_prefix(word.size());
  }
  formats::Cursor at(text);
  PortNum port;
  if (!at.Decimal(port.value) || port.value < 1 || port.value > kMaxPorts) return {};
  // A spreadsheet may show whole numbers with decimals.
  if (at.Take(".0") || at.Take(",0")) at.Take("0");
  if (!at.done()) return {};
  return port;
}

absl::StatusOr<PlanEnd> AddPlanEnd(PlanBuilder& builder, const EndText& text) {
  if (const std::optional<PlanEnd> end = builder.FindLabel(text.device, text.port)) return *end;
  PlanNode node{.name = std::string(text.device),
                .type = text.type,
                .guid = text.guid,
                .ports_are_adapters = text.ports_are_adapters};
  PlanEnd end{.port = kAnyPort};
  std::optional<BladePort> blade;
  if (const std::optional<PortNum> number = ParsePlanPort(text.port)) {
    end.port = *number;
  } else if (blade = ParseBladePort(text.port); blade) {
    absl::StrAppendFormat(&node.name, "/L%02d/U%d", blade->blade, blade->chip);
    node.type = NodeType::kSwitch;
    end.port = blade->port;
  } else if (auto adapter = ParseAdapterPort(text)) {
    std::tie(node.name, end.port) = *std::move(adapter);
    node.type = text.type.value_or(NodeType::kCa);
  } else if (const std::optional<std::string> label = ParsePortLabel(text.port)) {
    node.type = text.type.value_or(NodeType::kSwitch);
    ASSIGN_OR_RETURN(end.node, builder.AddNode(std::move(node)));
    return builder.AddLabelledPort(end.node, *label);
  } else if (!text.port.empty()) {
    return builder.Error(absl::StrCat("\"", text.port.substr(0, 60), "\" is not a port of ",
                                      text.device.substr(0, 60), ": write the number from 1 to ",
                                      kMaxPorts,
                                      " that ibnetdiscover shows, a label such as 1/17/1, Blade "
                                      "1_Port 2/3, or an adapter such as mlx5_0"));
  }
  ASSIGN_OR_RETURN(end.node, builder.AddNode(std::move(node)));
  if (blade) RETURN_IF_ERROR(builder.Label(end, text.port));
  return end;
}

std::optional<PlannedRate> ParseCableRate(absl::string_view text) {
  const std::string plain = absl::StrReplaceAll(absl::AsciiStrToLower(text), {{" ", ""}});
  absl::string_view rest = plain;
  PlannedRate rate;
  if (const auto width = ParseWidth(rest.substr(0, rest.find('x') + 1))) {
    rate.width = *width;
    rest.remove_prefix(rest.find('x') + 1);
  }
  if (const std::optional<Speed> speed = ParseSpeed(rest)) {
    rate.speed = *speed;
    return rate;
  }
  if (const std::optional<Speed> speed = ParseSpeed(rest.substr(0, 3))) {
    rate.speed = *speed;
    rest.remove_prefix(3);
  }
  if (rest.empty()) return rate;
  const std::optional<uint16_t> gbps =
      ParseGbps(absl::StrReplaceAll(rest, {{",000", "000"}, {".000", "000"}}));
  if (!gbps) return {};
  rate.gbps = *gbps;
  return rate;
}

absl::StatusOr<std::optional<ArrowLine>> SplitAtArrow(absl::string_view line) {
  const size_t head = line.find("->");
  if (head == absl::string_view::npos) return std::optional<ArrowLine>();
  ArrowLine result{.after = line.substr(head + 2)};
  // Port names hold dashes too, so the arrow starts after the blank that follows the name.
  size_t start = std::min(line.find_first_of(" \t"), head);
  if (start == head) {
    for (size_t dash = head; dash > 0 && (dash = line.rfind('-', dash - 1)) < head; start = dash) {
      const absl::string_view word = line.substr(dash + 1, start - dash - 1);
      if (!ParseWidth(word) && !ParseLaneSpeed(word)) break;
    }
  }
  result.before = line.substr(0, start);
  for (const absl::string_view word : absl::StrSplit(line.substr(start, head - start),
                                                     absl::ByAnyChar("- \t"), absl::SkipEmpty())) {
    if (const std::optional<Width> width = ParseWidth(word)) {
      result.rate.width = *width;
    } else if (const std::optional<Speed> speed = ParseLaneSpeed(word)) {
      result.rate.speed = *speed;
    } else {
      return absl::InvalidArgumentError(absl::StrCat(
          "\"", word.substr(0, 60), "\" before the arrow is no width (4x) or lane speed (10G)"));
    }
  }
  return std::optional(result);
}

absl::string_view WithoutPlanComment(absl::string_view line) {
  return absl::StripAsciiWhitespace(line.substr(0, line.find('#')));
}

std::vector<absl::string_view> PlanWords(absl::string_view text) {
  return absl::StrSplit(text, absl::ByAnyChar(" \t"), absl::SkipEmpty());
}

}  // namespace ibaudit::cabling
