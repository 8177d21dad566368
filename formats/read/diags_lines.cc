#include "formats/read/diags_lines.h"

#include <cstring>
#include <utility>

#include "absl/strings/match.h"
#include "formats/text/lines.h"

namespace ibaudit::formats {
namespace {

constexpr absl::string_view kTableError = "SubnGet(";
constexpr absl::string_view kHopLimitError = "to DR path failed;";
constexpr absl::string_view kRouteOpening = "DR path slid";

// The sweep that ibnetdiscover and dump_fts both begin with.
std::optional<FailedQuery> ParseFailedQuery(const Line& line) {
  Cursor at(line.text);
  FailedQuery query{.line = line.number};
  absl::string_view before;
  if (!at.Until("mad (", before)) return {};
  std::optional<ExitPorts> route = TakeDirectedRoute(at);
  if (!route || !at.Take("Attr") || !at.PrefixedHex(query.attribute) || !at.Take(":") ||
      !at.Decimal(query.modifier) || !at.Take(") bad status")) {
    return {};
  }
  query.route = *std::move(route);
  // "umad" has the kernel's error, and "mad" the status in the node's answer.
  query.why = absl::EndsWith(before, "u") ? Unread::kNoReply : Unread::kRefused;
  return query;
}

// The sweep could not ask what lies behind a port, as the route to it would be too long.
std::optional<FailedQuery> ParseHopLimit(const Line& line) {
  Cursor at(line.text);
  PortNum exit;
  if (!at.SkipPast("add port") || !at.Decimal(exit.value) || !at.Take(kHopLimitError)) return {};
  std::optional<ExitPorts> route = TakeDirectedRoute(at);
  if (!route) return {};
  route->push_back(exit);
  return FailedQuery{line.number, *std::move(route), FailedQuery::kNodeInfo, 0, Unread::kHopLimit};
}

std::optional<FailedBlock> ParseFailedBlock(const Line& line) {
  Cursor at(line.text);
  FailedBlock block{.line = line.number};
  if (!at.SkipPast(kTableError)) return {};
  if (!at.Take(") failed;")) {
    block.is_multicast = at.Take("MFT");
    absl::string_view name;
    if (!at.UntilLast("Node GUID", name) || !at.PrefixedHex(block.guid.emplace().value)) return {};
  }
  uint16_t status = 0;
  if (!at.SkipPast("MAD status") || !at.PrefixedHex(status) || !at.Take("AM") ||
      !at.PrefixedHex(block.modifier)) {
    return {};
  }
  block.why = status == 0 ? Unread::kNoReply : Unread::kRefused;
  return block;
}

}  // namespace

std::optional<ExitPorts> TakeDirectedRoute(Cursor& at) {
  if (!at.SkipPast(kRouteOpening) || !at.SkipPast("dlid") || !at.SkipPast(";") || !at.Take("0")) {
    return {};
  }
  ExitPorts route;
  while (at.Take(",")) {
    if (!at.Decimal(route.emplace_back().value)) return {};
  }
  return route;
}

bool MayHoldErrorLines(absl::string_view text) {
  const auto holds = [&](absl::string_view words) {
    return memmem(text.data(), text.size(), words.data(), words.size()) != nullptr;
  };
  // One character is found many times faster, and an .fdbs, the largest input, has neither.
  return (absl::StrContains(text, 'G') && holds(kTableError)) ||
         (absl::StrContains(text, ';') && (holds("mad (DR path") || holds(kHopLimitError)));
}

void ReadErrorLines(absl::string_view text, int64_t first_line, FileContents& file) {
  LineReader lines(file.name, text, first_line);
  while (const std::optional<Line> line = lines.Next()) {
    if (std::optional<FailedQuery> query = ParseFailedQuery(*line)) {
      file.failed_queries.push_back(*std::move(query));
    } else if (std::optional<FailedQuery> beyond = ParseHopLimit(*line)) {
      file.failed_queries.push_back(*std::move(beyond));
    } else if (const std::optional<FailedBlock> block = ParseFailedBlock(*line)) {
      file.failed_blocks.push_back(*block);
    }
  }
}

}  // namespace ibaudit::formats
