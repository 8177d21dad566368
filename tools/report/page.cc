// The HTML page: its data as JSON, which the scripts in page/ draw.
#include <algorithm>
#include <iterator>
#include <map>
#include <set>
#include <sstream>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "audit/core/places.h"
#include "audit/routing/reachability.h"
#include "fabric/gaps.h"
#include "fabric/names.h"
#include "page_files.h"
#include "tools/report/changes_report.h"
#include "tools/report/clear_names.h"
#include "tools/report/exports.h"
#include "tools/report/page_topology.h"

namespace ibaudit::report {
namespace {

using app::Json;
using audit::Detail;
using audit::Finding;

// Bytes. With the rest of the page they come to less than 5 MB.
constexpr size_t kCausesBudget = 1'900'000;
constexpr size_t kHeatMapBudget = 1'700'000;
// The first causes have their hostlists whole, so that a search finds every host.
constexpr size_t kWholeCausesBudget = 1'300'000;

constexpr size_t kMaxPlainTextBytes = 60'000;
constexpr size_t kHeatMapHostlistBytes = 800'000;
constexpr size_t kMaxHeatMapRuns = 40'000;
constexpr size_t kFindingsListedOfACause = 100;
constexpr size_t kCycleStepsDrawn = 10;
constexpr size_t kUnusedWaiversListed = 200;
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

// What a search looks at besides the text: the hostlists of all the cause's findings, and the
// kinds, ids, names and GUIDs that they hold.
void AddSearchData(const app::CheckReport& report, const app::ListedCause& cause,
                   const TextStyle& style, Json& data) {
  const Finding& summary = cause.summary;
  std::set<std::string> lists;
  std::set<std::string> words;
  const auto add = [&](const Finding& finding, bool with_hosts) {
    if (with_hosts)
      lists.insert(
          {ShortenedList(finding.sources, style), ShortenedList(finding.destinations, style)});
    for (const Detail& detail : finding.details) {
      if (detail.label == "cuts off" || detail.label == "hosts" || detail.label == "on") {
        lists.insert(ShortenedList(detail.text, style));
      }
    }
    words.insert({finding.id, finding.kind});
    for (const audit::Place& place :
         absl::MakeSpan(finding.places).subspan(0, style.all ? finding.places.size() : 2)) {
      words.insert({place.name, FormatGuid(place.guid)});
      if (!place.is_switch)
        lists.insert(HostName(Node{.guid = place.guid, .description = place.name}));
    }
  };
  add(summary, true);
  for (const size_t i :
       absl::MakeSpan(cause.findings).subspan(0, style.all ? cause.findings.size() : 1)) {
    const Finding& finding = report.FindingsOf(cause)[i];
    // The summary has the hosts of the findings that break pairs, unless it names others instead.
    const bool summed_up = finding.pairs > 0 && !summary.sources.empty() &&
                           !audit::HostLister::IsCount(summary.sources);
    add(finding, !summed_up);
  }
  lists.erase("");
  data["hosts"] = lists;
  data["words"] = absl::StrJoin(words, "\n");
}

std::vector<Detail> CauseDetails(const app::CheckReport& report, ClearNames& names,
                                 const app::ListedCause& cause, const TextStyle& style) {
  Finding summary = cause.summary;
  names.Clarify(summary);
  std::vector<Detail> details = DetailsOf(summary, style);
  const bool is_remembered =
      cause.standing == app::Standing::kUnconfirmed || cause.standing == app::Standing::kFixed;
  // A remembered finding has no flows.
  if (!summary.cycle.empty() && summary.cycle[0].dest_lid != Lid() &&
      (summary.cycle.size() <= kCycleStepsDrawn || style.all)) {
    for (Detail& flow : FlowLines(summary, names)) details.push_back(std::move(flow));
  }
  if (!summary.places.empty() && std::ranges::count(details, "GUID", &Detail::label) == 0) {
    const audit::Place& first = summary.places[0];
    details.push_back({"GUID", absl::StrCat(FormatGuid(first.guid), " (", first.name, ")")});
  }
  if (summary.example && !report.what_if)
    details.push_back({"see", TraceCommand(style, *summary.example, names)});
  std::ranges::move(StatusDetails(report, cause, /*tell_new=*/false), std::back_inserter(details));
  if (cause.is_open() || (!is_remembered && style.all))
    details.push_back(WaiveDetail(report, summary, style));
  return details;
}

Json CauseData(const app::CheckReport& report, ClearNames& names, const app::ListedCause& cause,
               const TextStyle& style) {
  const Finding& summary = cause.summary;
  const auto step_data = [&](const audit::CycleStep& step) {
    return Json{
        {"name", names.Of(step.at)},
        {"title", absl::StrCat(step.at.name, " (", FormatGuid(step.at.guid), ")")},
        {"port", step.at.port.value_or(PortNum()).value},
        {"vl", step.vl},
        {"suspect", std::ranges::count(summary.suspects, step.at, &audit::Suspect::at) > 0}};
  };
  const bool drawn_whole = summary.cycle.size() <= kCycleStepsDrawn;
  const auto steps =
      absl::MakeSpan(summary.cycle).subspan(0, kCycleStepsDrawn - (drawn_whole ? 0 : 1));
  std::vector<Detail> findings;
  for (const size_t i :
       absl::MakeSpan(cause.findings).subspan(0, style.all ? kFindingsListedOfACause : 3)) {
    const Finding& finding = report.FindingsOf(cause)[i];
    if (finding.id != summary.id) findings.push_back({finding.kind, finding.message});
  }
  Json data = {{"id", summary.id},
               {"kind", summary.kind},
               {"severity", std::string(Name(summary.severity))},
               {"status", std::string(Name(cause.standing))},
               {"undecided", summary.undecided || summary.kind == audit::kinds::kDuplicateLid},
               {"message", Printable(summary.message)},
               {"fix", Printable(cause.fix)},
               {"pairs", summary.pairs},
               {"details", RowsData(CauseDetails(report, names, cause, style))},
               {"findings", RowsData(findings)},
               {"findingCount", cause.findings.size()},
               {"cycle", app::JsonArray(steps, step_data)},
               {"cycleLength", summary.cycle.size()},
               {"canDeadlock", summary.scope.has_value()}};
  AddSearchData(report, cause, style, data);
  return data;
}

void AddCausesData(const app::CheckReport& report, ClearNames& names, TextStyle style, Json& data) {
  Json list = Json::array();
  std::vector<const app::ListedCause*> shown;
  size_t bytes = 0;
  for (const app::ListedCause& cause : report.causes) {
    for (const auto& [whole, budget] :
         {std::pair(true, kWholeCausesBudget), {false, kCausesBudget}}) {
      if (bytes >= budget) continue;
      style.all = whole;
      Json one = CauseData(report, names, cause, style);
      const size_t size = ScriptSafeJson(one).size();
      if (bytes + size > budget) continue;
      bytes += size;
      list.push_back(std::move(one));
      shown.push_back(&cause);
      break;
    }
  }
  data["causes"] = std::move(list);
  data["omittedCauses"] = report.causes.size() - shown.size();
  data["topology"] = TopologyData(report, shown, names);
}

// Where there may be hosts that the map cannot show, or "".
std::string UnseenHostsText(const Fabric& fabric, ClearNames& names) {
  constexpr size_t kPortsNamed = 3;
  std::vector<std::string> ports;
  size_t count = 0;
  for (const NodeId id : fabric.switches()) {
    for (int number = 1; number <= fabric.node(id).port_count(); ++number) {
      const Port& port = fabric.node(id).ports[number];
      const bool hides_a_lid = port.peer && fabric.IsHost(port.peer->node) &&
                               fabric.port(*port.peer).info_unread != Unread::kNo;
      if ((IsCablingUnread(port) || hides_a_lid) && ++count <= kPortsNamed) {
        ports.push_back(absl::StrCat(names.Of(audit::At(fabric, id)), " port ", number));
      }
    }
  }
  if (count > kPortsNamed) ports.push_back("and " + CountOf(count - kPortsNamed, "more port"));
  return absl::StrJoin(ports, ", ");
}

Json LeafGroupData(const Fabric& fabric, const routing::LeafGroup& group, size_t max_characters,
                   ClearNames& names) {
  std::string hosts = audit::NodeList(fabric, group.hosts);
  if (hosts.size() > max_characters) hosts = hosts.substr(0, max_characters) + "...";
  return {{"name", names.Of(audit::At(fabric, group.leaves[0]))},
          {"guid", FormatGuid(fabric.node(group.leaves[0]).guid)},
          {"leaves", group.leaves.size()},
          {"hosts", hosts},
          {"ports", group.hosts.size()},
          {"lids", group.lids}};
}

// Why routes end, and the switch where they do, by a name that means no other.
Json RouteEndData(const routing::SwitchGraph& graph, const routing::RouteEnd& end,
                  ClearNames& names) {
  std::string text = routing::DescribeEnd(graph, end);
  if (end.at == routing::kNoSwitch) return Json::array({text, ""});
  const audit::Place place = audit::At(graph.fabric(), graph.id(end.at));
  const std::string name = names.Of(place);
  if (name != place.name) absl::StrAppend(&text, " (", name, ")");
  return Json::array({text, name});
}

// Null if the map is too varied to fit.
Json HeatMapData(const routing::SwitchGraph& graph, const routing::Reachability& map,
                 size_t hostlist_bytes, ClearNames& names) {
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
      if (fresh) causes.push_back(RouteEndData(graph, cell.cause, names));
      runs.push_back({to, from, end - from, cell.broken, cell.unknown, cause->second,
                      cell.several_causes ? 1 : 0});
      if (runs.size() > kMaxHeatMapRuns) return {};
    }
  }
  Json data = {{"groups", app::JsonArray(map.groups,
                                         [&](const routing::LeafGroup& group) {
                                           return LeafGroupData(graph.fabric(), group,
                                                                hostlist_bytes / map.groups.size(),
                                                                names);
                                         })},
               {"causes", std::move(causes)},
               {"runs", std::move(runs)}};
  return ScriptSafeJson(data).size() <= kHeatMapBudget ? data : Json();
}

// As fine as fits. At the coarsest, the longest names do.
Json FittingHeatMapData(const routing::SwitchGraph& graph, const routing::Reachability& finest,
                        ClearNames& names) {
  Json data = HeatMapData(graph, finest, kHeatMapHostlistBytes, names);
  if (data.is_null())
    data = HeatMapData(graph, finest.Coarsened(160), kHeatMapHostlistBytes / 8, names);
  if (data.is_null()) data = HeatMapData(graph, finest.Coarsened(16), 16'000, names);
  data["unseen"] = UnseenHostsText(graph.fabric(), names);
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

std::string PageData(const app::CheckReport& report, const TextStyle& style) {
  ClearNames names(report.fabric);
  const std::vector<std::string>& not_checked = report.audit.coverage.not_checked;
  std::vector<Detail> facts = SummaryRows(report, {});
  std::erase_if(facts, [](const Detail& row) { return row.label == "Hops"; });
  Json data = {
      {"facts", RowsData(facts)},
      {"notChecked", not_checked},
      {"whatIf", RowsData(WhatIfRows(report, {}))},
      {"changes",
       RowsData(report.tracking ? LastRunRows(*report.tracking, {}) : std::vector<Detail>())},
      {"hops", report.audit.unicast.hop_histogram},
      {"load", LoadData(report.fabric, *report.audit.balance)},
      {"reach", FittingHeatMapData(report.routing->graph(), *report.reachability, names)},
      {"unusedWaivers",
       app::JsonArray(absl::MakeSpan(report.waiving.unused).subspan(0, kUnusedWaiversListed),
                      [](const std::string& key) { return ShortenedList(key, {}); })}};
  AddCausesData(report, names, style, data);
  return ScriptSafeJson(data);
}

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
                              {"{{DATA}}", PageData(report, style)}});
}

}  // namespace ibaudit::report
