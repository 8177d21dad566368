#include "tools/app/flow_file.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "absl/container/node_hash_map.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "fabric/hosts.h"
#include "fabric/names.h"
#include "fabric/status_macros.h"
#include "formats/text/input.h"
#include "formats/text/lines.h"
#include "tools/app/trace_address.h"

namespace ibaudit::app {
namespace {

constexpr uint64_t kMaxFlowFileBytes = 32 << 20;

// An adapter's name has a space in it, so spaces part the fields only where nothing else does.
std::vector<std::string> FlowFields(absl::string_view line) {
  const std::string text = absl::StrReplaceAll(line.substr(0, line.find('#')), {{"->", ","}});
  std::vector<std::string> fields =
      absl::StrSplit(text, absl::ByAnyChar(",;|\t\"'"), absl::SkipWhitespace());
  for (std::string& field : fields) absl::RemoveExtraAsciiWhitespace(&field);
  if (fields.size() != 1) return fields;
  return absl::StrSplit(fields[0], ' ');
}

// The cells of a table's row, the empty ones too.
std::vector<std::string> FlowCells(absl::string_view line) {
  std::vector<std::string> cells = absl::StrSplit(
      absl::StrReplaceAll(line.substr(0, line.find('#')), {{"\"", ""}}), absl::ByAnyChar(",;|\t"));
  for (std::string& cell : cells) absl::RemoveExtraAsciiWhitespace(&cell);
  return cells.size() == 1 ? FlowFields(line) : cells;
}

// The columns of the source and the destination, if the row is a heading.
std::optional<std::pair<size_t, size_t>> FlowColumns(const std::vector<std::string>& cells) {
  const auto column = [&](absl::Span<const absl::string_view> words) -> size_t {
    return std::ranges::find_if(cells,
                                [&](const std::string& cell) {
                                  return std::ranges::count(words, absl::AsciiStrToLower(cell)) > 0;
                                }) -
           cells.begin();
  };
  const std::pair columns(column({"source", "src", "from"}), column({"destination", "dst", "to"}));
  return std::max(columns.first, columns.second) < cells.size() ? std::optional(columns)
                                                                : std::nullopt;
}

// The ports that one name stands for, as a host that has only those.
std::optional<Host> FindFlowEnd(const Fabric& fabric, const Hosts& hosts, absl::string_view name) {
  const std::pair<absl::string_view, absl::string_view> words =
      absl::StrSplit(name, absl::MaxSplits(' ', 1));
  const std::vector<int> found = hosts.Find(words.first);
  const bool is_number = ParseTraceNumber(name).has_value();
  if (found.size() == 1 && !(is_number && absl::StartsWithIgnoreCase(name, "0x"))) {
    Host host = hosts.all()[found[0]];
    std::erase_if(host.ports, [&](const Host::RailPort& end) {
      return !words.second.empty() && !absl::EqualsIgnoreCase(end.rail, words.second);
    });
    return host.ports.empty() ? std::nullopt : std::optional(std::move(host));
  }
  const absl::StatusOr<TraceAddress> address = ParseTraceAddress(name, AddressForm::kAny);
  if (!is_number || !address.ok()) return {};
  const absl::StatusOr<TraceEnd> end = Locator(fabric).Locate(*address);
  if (!end.ok() || !fabric.IsHost(end->port.node) || !fabric.port(end->port).peer) return {};
  return Host{.ports = {{end->port, std::string(RailOf(fabric.node(end->port.node)))}}};
}

}  // namespace

absl::StatusOr<std::vector<NamedFlow>> LoadFlowFile(const std::string& path) {
  ASSIGN_OR_RETURN(const std::string text, formats::ReadTextFile(path, kMaxFlowFileBytes));
  std::vector<NamedFlow> flows;
  std::optional<std::pair<size_t, size_t>> columns;
  // Kept until the end, since a heading may yet show that the line was a title.
  absl::Status bad_line;
  std::vector<NamedFlow> odd_lines;  // each whole, and its first word
  formats::LineReader lines(path, text);
  while (const std::optional<formats::Line> line = lines.Next()) {
    std::vector<std::string> fields = FlowFields(line->text);
    if (fields.empty()) continue;
    const std::vector<std::string> cells = FlowCells(line->text);
    if (const auto heading = FlowColumns(cells)) {
      if (!std::exchange(columns, heading)) {
        bad_line = absl::OkStatus();
        std::ranges::move(odd_lines, std::back_inserter(flows));
        for (NamedFlow& flow : flows) flow.may_be_title = true;
      }
      continue;
    }
    if (columns) {
      fields.clear();
      for (const size_t column : {columns->first, columns->second}) {
        if (column < cells.size() && !cells[column].empty()) fields.push_back(cells[column]);
      }
    }
    if (fields.size() == 2) {
      flows.push_back({std::move(fields[0]), std::move(fields[1])});
      continue;
    }
    if (!columns) odd_lines.push_back({absl::StrJoin(fields, " "), fields[0]});
    if (bad_line.ok()) {
      bad_line = absl::InvalidArgumentError(
          formats::AtLine(path, line->number,
                          "a line is a source and a destination, as in \"gpu1 gpu2\" or \"gpu1 "
                          "mlx5_0, gpu2 mlx5_0\""));
    }
  }
  RETURN_IF_ERROR(bad_line);
  RETURN_IF_ERROR(lines.status());
  if (flows.empty()) return absl::InvalidArgumentError(Printable(path) + " holds no flows");
  return flows;
}

std::vector<routing::PortFlow> FindFlows(const Fabric& fabric, absl::Span<const NamedFlow> named,
                                         Job& job) {
  const Hosts hosts(fabric);
  absl::node_hash_map<std::string, std::optional<Host>> ends;
  const auto find = [&](const std::string& name) -> const std::optional<Host>& {
    const auto [end, is_new] = ends.try_emplace(name);
    if (is_new) end->second = FindFlowEnd(fabric, hosts, name);
    if (is_new && !end->second) {
      job.missing.push_back(name);
      job.ambiguity.Update(hosts.RequireDomain(name.substr(0, name.find(' '))));
    }
    return end->second;
  };
  const auto names_a_host = [&](const std::string& name) {
    return !hosts.Find(name.substr(0, name.find(' '))).empty() || FindFlowEnd(fabric, hosts, name);
  };
  std::vector<routing::PortFlow> flows;
  for (const NamedFlow& flow : named) {
    if (flow.may_be_title && !names_a_host(flow.source) && !names_a_host(flow.destination))
      continue;
    const std::optional<Host>& source = find(flow.source);
    const std::optional<Host>& destination = find(flow.destination);
    if (!source || !destination) continue;
    std::ranges::copy_if(
        PairRails(*source, *destination), std::back_inserter(flows),
        [](const routing::PortFlow& ports) { return ports.first != ports.second; });
  }
  return flows;
}

}  // namespace ibaudit::app
