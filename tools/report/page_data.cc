#include "tools/report/page_data.h"

#include <algorithm>
#include <map>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/strings/str_replace.h"
#include "audit/load/pairs.h"
#include "audit/load/reachability.h"
#include "fabric/hostlist.h"
#include "fabric/names.h"
#include "tools/report/changes_report.h"
#include "tools/report/clear_names.h"

namespace ibaudit {
namespace {

// Bytes. With the rest of the page they come to less than 5 MB.
constexpr size_t kFindingsBudget = 2'400'000;
constexpr size_t kHeatMapBudget = 1'800'000;
// The first findings have their hostlists whole, so that a search finds every host.
constexpr size_t kWholeFindingsBudget = 1'600'000;

constexpr size_t kHeatMapHostlistBytes = 800'000;
constexpr size_t kMaxHeatMapRuns = 40'000;
constexpr size_t kCycleStepsDrawn = 10;
constexpr size_t kTiersCharted = 40;
constexpr size_t kBusiestLinksCharted = 5;
constexpr uint64_t kLoadBins = 12;

std::string ScriptSafeJson(const Json& json) {
  return absl::StrReplaceAll(JsonText(json), {{"<", "\\u003c"}});
}

Json RowsData(const std::vector<Detail>& rows) {
  return JsonArray(rows, [](const Detail& row) {
    return Json::array({row.label, Printable(row.text)});
  });
}

Json FindingData(const CheckExtras& extras, ClearNames& names, const Finding& finding,
                 const char* status, const TextStyle& style) {
  std::vector<Detail> details = DetailsOf(finding, style);
  const bool drawn_whole = finding.cycle.size() <= kCycleStepsDrawn;
  // A remembered finding has no flows.
  if (!finding.cycle.empty() && finding.cycle[0].dest_lid != Lid() && (drawn_whole || style.all)) {
    for (Detail& flow : FlowLines(finding, names)) details.push_back(std::move(flow));
  }
  if (absl::string_view(status) != "fixed") {
    for (const Detail& detail : ExtraDetails(extras, finding)) {
      if (detail.text != status) details.push_back(detail);
    }
    details.push_back(WaiveDetail(extras, finding, {}));
  }
  const auto step_data = [&](const CycleStep& step) {
    return Json{{"name", step.at.name},
                {"port", step.at.port.value_or(PortNum()).value},
                {"vl", step.vl},
                {"suspect", std::ranges::count(finding.suspects, step.at, &Suspect::at) > 0}};
  };
  const auto steps =
      absl::MakeSpan(finding.cycle).subspan(0, kCycleStepsDrawn - (drawn_whole ? 0 : 1));
  return {{"id", finding.id},
          {"kind", finding.kind},
          {"severity", std::string(Name(finding.severity))},
          {"status", status},
          {"message", Printable(finding.message)},
          {"pairs", finding.pairs},
          {"details", RowsData(details)},
          {"cycle", JsonArray(steps, step_data)},
          {"cycleLength", finding.cycle.size()}};
}

void AddFindingsData(const CheckReport& report, Json& data) {
  const CheckExtras& extras = report.extras;
  ClearNames names(report.fabric);
  Json list = Json::array();
  size_t bytes = 0;
  size_t omitted = 0;
  const auto add = [&](const Finding& finding, const char* status) {
    for (const auto& [whole, budget] :
         {std::pair(true, kWholeFindingsBudget), {false, kFindingsBudget}}) {
      if (bytes >= budget) continue;
      Json one = FindingData(extras, names, finding, status, {.all = whole});
      const size_t size = ScriptSafeJson(one).size();
      if (bytes + size > budget) continue;
      bytes += size;
      list.push_back(std::move(one));
      return;
    }
    ++omitted;
  };
  const auto& tracking = extras.tracking;
  for (const Finding& finding : report.audit.findings) {
    add(finding, !tracking ? "" : tracking->findings.IsNew(finding) ? "new" : "ongoing");
  }
  if (tracking) {
    for (const Finding& finding : tracking->findings.unconfirmed) add(finding, "unconfirmed");
    for (const Finding& finding : tracking->findings.fixed) add(finding, "fixed");
  }
  for (const Finding& finding : extras.waiving.waived) add(finding, "waived");
  data["findings"] = std::move(list);
  data["omittedFindings"] = omitted;
}

Json LeafGroupData(const Fabric& fabric, const LeafGroup& group, size_t max_characters) {
  std::vector<NodeId> nodes;
  nodes.reserve(group.hosts.size());
  for (PortRef host : group.hosts) nodes.push_back(host.node);
  std::string hosts = HostlistOf(fabric, nodes);
  if (hosts.size() > max_characters) hosts = hosts.substr(0, max_characters) + "...";
  return {{"name", NodeName(fabric, group.leaves[0])},
          {"leaves", group.leaves.size()},
          {"hosts", hosts},
          {"ports", group.hosts.size()},
          {"lids", group.lids}};
}

// Null if the map is too varied to fit.
Json HeatMapData(const SwitchGraph& graph, const Reachability& map, size_t hostlist_bytes) {
  const auto cause_key = [](const RouteEnd& end) {
    return std::tuple(end.reason, end.at, end.port);
  };
  const auto cell_key = [&](const ReachCell& cell) {
    return std::tuple(cell.broken, cell.unknown, cause_key(cell.cause), cell.several_causes);
  };
  Json runs = Json::array();
  Json causes = Json::array();
  std::map<decltype(cause_key({})), size_t> cause_numbers;
  for (size_t to = 0; to < map.cells.size(); ++to) {
    const std::vector<ReachCell>& column = map.cells[to];
    for (size_t from = 0, end = 0; from < column.size(); from = end) {
      const ReachCell& cell = column[from];
      while (end < column.size() && cell_key(column[end]) == cell_key(cell)) ++end;
      if (cell.broken + cell.unknown == 0) continue;
      const auto [cause, fresh] = cause_numbers.try_emplace(cause_key(cell.cause), causes.size());
      if (fresh) {
        causes.push_back(
            Json::array({DescribeEnd(graph, cell.cause),
                         cell.cause.at == kNoSwitch ? "" : NodeName(graph.node(cell.cause.at))}));
      }
      runs.push_back({to, from, end - from, cell.broken, cell.unknown, cause->second,
                      cell.several_causes ? 1 : 0});
      if (runs.size() > kMaxHeatMapRuns) return {};
    }
  }
  Json data = {{"groups", JsonArray(map.groups,
                                    [&](const LeafGroup& group) {
                                      return LeafGroupData(graph.fabric(), group,
                                                           hostlist_bytes / map.groups.size());
                                    })},
               {"causes", std::move(causes)},
               {"runs", std::move(runs)}};
  return ScriptSafeJson(data).size() <= kHeatMapBudget ? data : Json();
}

// As fine as fits. At the coarsest, the longest names do.
Json FittingHeatMapData(const Fabric& fabric) {
  const SwitchGraph graph(fabric);
  Json data;
  for (const auto& [groups, hostlist_bytes] :
       {std::pair<size_t, size_t>(2048, kHeatMapHostlistBytes),
        {160, kHeatMapHostlistBytes / 8},
        {16, 16'000}}) {
    data = HeatMapData(graph, MapReachability(graph, groups), hostlist_bytes);
    if (!data.is_null()) break;
  }
  return data;
}

Json LoadData(const Fabric& fabric, const Balance& balance) {
  if (balance.partial) {
    return {{"tiers", Json::array()},
            {"busiest", Json::array()},
            {"binWidth", 1},
            {"bins", Json::array()},
            {"rows", RowsData(BalanceRows(fabric, balance, {}))}};
  }
  const uint64_t most = balance.links.empty() ? 0 : balance.links[0].load.pairs;
  const uint64_t bin_width = most / kLoadBins + 1;
  std::vector<int> bins(most / bin_width + 1);
  for (const LoadedLink& link : balance.links) ++bins[link.load.pairs / bin_width];
  const auto tier_data = [](const TierLoad& tier) {
    return Json{{"name", tier.name()},       {"links", tier.links},
                {"idle", tier.idle_links},   {"min", tier.fewest_pairs},
                {"mean", tier.mean_pairs()}, {"max", tier.busiest.load.pairs}};
  };
  const auto link_data = [&](const LoadedLink& link) {
    return Json::array({LinkName(fabric, link), link.load.pairs, link.load.lids});
  };
  return {{"tiers", JsonArray(absl::MakeSpan(balance.tiers).subspan(0, kTiersCharted), tier_data)},
          {"busiest",
           JsonArray(absl::MakeSpan(balance.links).subspan(0, kBusiestLinksCharted), link_data)},
          {"binWidth", bin_width},
          {"bins", bins},
          {"rows", RowsData(WasteRows(fabric, balance, {}))}};
}

}  // namespace

std::string PageData(const CheckReport& report) {
  const CheckExtras& extras = report.extras;
  const std::vector<std::string>& not_checked = report.audit.not_checked;
  std::vector<Detail> facts = SummaryRows(report);
  std::erase_if(facts, [&](const Detail& row) {
    return row.label == "Hops" || std::ranges::count(not_checked, row.text) > 0;
  });
  Json data = {{"facts", RowsData(facts)},
               {"notChecked", not_checked},
               {"whatIf",
                RowsData(extras.what_if ? WhatIfRows(*extras.what_if, {}) : std::vector<Detail>())},
               {"changes", RowsData(extras.tracking ? LastRunRows(*extras.tracking, {})
                                                    : std::vector<Detail>())},
               {"hops", report.audit.unicast.hop_histogram},
               {"load", LoadData(report.fabric, extras.balance.value_or(Balance()))},
               {"reach", FittingHeatMapData(report.fabric)}};
  AddFindingsData(report, data);
  return ScriptSafeJson(data);
}

}  // namespace ibaudit
