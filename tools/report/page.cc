// The HTML page: its data as JSON, which the scripts in page/ draw.
#include <algorithm>
#include <map>
#include <sstream>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/strings/str_replace.h"
#include "audit/routing/pairs.h"
#include "audit/routing/reachability.h"
#include "fabric/hostlist.h"
#include "fabric/names.h"
#include "page_files.h"
#include "tools/report/changes_report.h"
#include "tools/report/clear_names.h"
#include "tools/report/exports.h"

namespace ibaudit::report {
namespace {

using app::Json;
using audit::Detail;
using audit::Finding;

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
  return absl::StrReplaceAll(app::JsonText(json), {{"<", "\\u003c"}});
}

Json RowsData(const std::vector<Detail>& rows) {
  return app::JsonArray(rows, [](const Detail& row) {
    return Json::array({row.label, Printable(row.text)});
  });
}

Json FindingData(const app::CheckReport& report, ClearNames& names, const Finding& finding,
                 const char* status, const TextStyle& style) {
  std::vector<Detail> details = DetailsOf(finding, style);
  const bool drawn_whole = finding.cycle.size() <= kCycleStepsDrawn;
  // A remembered finding has no flows.
  if (!finding.cycle.empty() && finding.cycle[0].dest_lid != Lid() && (drawn_whole || style.all)) {
    for (Detail& flow : FlowLines(finding, names)) details.push_back(std::move(flow));
  }
  if (absl::string_view(status) != "fixed") {
    for (const Detail& detail : StatusDetails(report, finding)) {
      if (detail.text != status) details.push_back(detail);
    }
    details.push_back(WaiveDetail(report, finding, {}));
  }
  const auto step_data = [&](const audit::CycleStep& step) {
    return Json{
        {"name", step.at.name},
        {"port", step.at.port.value_or(PortNum()).value},
        {"vl", step.vl},
        {"suspect", std::ranges::count(finding.suspects, step.at, &audit::Suspect::at) > 0}};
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
          {"cycle", app::JsonArray(steps, step_data)},
          {"cycleLength", finding.cycle.size()}};
}

void AddFindingsData(const app::CheckReport& report, Json& data) {
  ClearNames names(report.fabric);
  Json list = Json::array();
  size_t bytes = 0;
  size_t omitted = 0;
  const auto add = [&](const Finding& finding, const char* status) {
    for (const auto& [whole, budget] :
         {std::pair(true, kWholeFindingsBudget), {false, kFindingsBudget}}) {
      if (bytes >= budget) continue;
      Json one = FindingData(report, names, finding, status, {.all = whole});
      const size_t size = ScriptSafeJson(one).size();
      if (bytes + size > budget) continue;
      bytes += size;
      list.push_back(std::move(one));
      return;
    }
    ++omitted;
  };
  const auto& tracking = report.tracking;
  for (const Finding& finding : report.audit.findings) {
    add(finding, !tracking ? "" : tracking->findings.IsNew(finding) ? "new" : "ongoing");
  }
  if (tracking) {
    for (const Finding& finding : tracking->findings.unconfirmed) add(finding, "unconfirmed");
    for (const Finding& finding : tracking->findings.fixed) add(finding, "fixed");
  }
  for (const Finding& finding : report.waiving.waived) add(finding, "waived");
  data["findings"] = std::move(list);
  data["omittedFindings"] = omitted;
}

Json LeafGroupData(const Fabric& fabric, const routing::LeafGroup& group, size_t max_characters) {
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
Json HeatMapData(const routing::SwitchGraph& graph, const routing::Reachability& map,
                 size_t hostlist_bytes) {
  const auto cause_key = [](const routing::RouteEnd& end) {
    return std::tuple(end.reason, end.at, end.port);
  };
  const auto cell_key = [&](const routing::ReachCell& cell) {
    return std::tuple(cell.broken, cell.unknown, cause_key(cell.cause), cell.several_causes);
  };
  Json runs = Json::array();
  Json causes = Json::array();
  std::map<decltype(cause_key({})), size_t> cause_numbers;
  for (size_t to = 0; to < map.cells.size(); ++to) {
    const std::vector<routing::ReachCell>& column = map.cells[to];
    for (size_t from = 0, end = 0; from < column.size(); from = end) {
      const routing::ReachCell& cell = column[from];
      while (end < column.size() && cell_key(column[end]) == cell_key(cell)) ++end;
      if (cell.broken + cell.unknown == 0) continue;
      const auto [cause, fresh] = cause_numbers.try_emplace(cause_key(cell.cause), causes.size());
      if (fresh) {
        causes.push_back(Json::array(
            {routing::DescribeEnd(graph, cell.cause),
             cell.cause.at == routing::kNoSwitch ? "" : NodeName(graph.node(cell.cause.at))}));
      }
      runs.push_back({to, from, end - from, cell.broken, cell.unknown, cause->second,
                      cell.several_causes ? 1 : 0});
      if (runs.size() > kMaxHeatMapRuns) return {};
    }
  }
  Json data = {{"groups", app::JsonArray(map.groups,
                                         [&](const routing::LeafGroup& group) {
                                           return LeafGroupData(graph.fabric(), group,
                                                                hostlist_bytes / map.groups.size());
                                         })},
               {"causes", std::move(causes)},
               {"runs", std::move(runs)}};
  return ScriptSafeJson(data).size() <= kHeatMapBudget ? data : Json();
}

// As fine as fits. At the coarsest, the longest names do.
Json FittingHeatMapData(const routing::SwitchGraph& graph, const routing::Reachability& finest) {
  Json data = HeatMapData(graph, finest, kHeatMapHostlistBytes);
  if (data.is_null()) data = HeatMapData(graph, finest.Coarsened(160), kHeatMapHostlistBytes / 8);
  if (data.is_null()) data = HeatMapData(graph, finest.Coarsened(16), 16'000);
  return data;
}

Json LoadData(const Fabric& fabric, const audit::checks::Balance& balance) {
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
  for (const audit::checks::LoadedLink& link : balance.links) ++bins[link.load.pairs / bin_width];
  const auto tier_data = [](const audit::checks::TierLoad& tier) {
    return Json{{"name", tier.name()},       {"links", tier.links},
                {"idle", tier.idle_links},   {"min", tier.fewest_pairs},
                {"mean", tier.mean_pairs()}, {"max", tier.busiest.load.pairs}};
  };
  const auto link_data = [&](const audit::checks::LoadedLink& link) {
    return Json::array({audit::checks::LinkName(fabric, link), link.load.pairs, link.load.lids});
  };
  return {
      {"tiers", app::JsonArray(absl::MakeSpan(balance.tiers).subspan(0, kTiersCharted), tier_data)},
      {"busiest",
       app::JsonArray(absl::MakeSpan(balance.links).subspan(0, kBusiestLinksCharted), link_data)},
      {"binWidth", bin_width},
      {"bins", bins},
      {"rows", RowsData(WasteRows(fabric, balance, {}))}};
}

std::string PageData(const app::CheckReport& report) {
  const std::vector<std::string>& not_checked = report.audit.coverage.not_checked;
  std::vector<Detail> facts = SummaryRows(report, {});
  std::erase_if(facts, [](const Detail& row) { return row.label == "Hops"; });
  Json data = {{"facts", RowsData(facts)},
               {"notChecked", not_checked},
               {"whatIf", RowsData(WhatIfRows(report, {}))},
               {"changes", RowsData(report.tracking ? LastRunRows(*report.tracking, {})
                                                    : std::vector<Detail>())},
               {"hops", report.audit.unicast.hop_histogram},
               {"load", LoadData(report.fabric, *report.audit.balance)},
               {"reach", FittingHeatMapData(report.routing->graph(), *report.reachability)}};
  AddFindingsData(report, data);
  return ScriptSafeJson(data);
}

constexpr size_t kMaxPlainTextBytes = 60'000;

std::string HtmlText(absl::string_view text) {
  return absl::StrReplaceAll(text,
                             {{"&", "&amp;"}, {"<", "&lt;"}, {">", "&gt;"}, {"\"", "&quot;"}});
}

}  // namespace

void WriteHtml(std::ostream& out, const app::CheckReport& report, const TextStyle& style) {
  // For mail readers, which run no script.
  std::ostringstream text;
  WriteCheckText(text, report, style);
  // One pass, so that a name which looks like a slot is not filled in turn.
  out << absl::StrReplaceAll(kPageHtml,
                             {{"{{VERDICT}}", Name(report.verdict)},
                              {"{{HEADLINE}}", HtmlText(Printable(Headline(report)))},
                              {"{{TEXT}}", HtmlText(text.str().substr(0, kMaxPlainTextBytes))},
                              {"{{STYLE}}", kPageStyle},
                              {"{{SCRIPT}}", kPageScript},
                              {"{{DATA}}", PageData(report)}});
}

}  // namespace ibaudit::report
