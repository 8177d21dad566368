#include "tools/report/match_report.h"

#include <algorithm>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "fabric/names.h"
#include "formats/text/csv_cell.h"

namespace ibaudit::report {
namespace {

using app::Json;

// "3 missing, 1 unknown", without those that are zero.
std::string NonzeroCounts(std::initializer_list<std::pair<int, absl::string_view>> counts) {
  std::vector<std::string> parts;
  for (const auto& [count, words] : counts) {
    if (count > 0) parts.push_back(absl::StrCat(FormatCount(count), " ", words));
  }
  return absl::StrJoin(parts, ", ");
}

std::vector<audit::Detail> MatchSummaryRows(const app::MatchReport& report) {
  const cabling::MatchSummary& summary = report.match.summary;
  const FabricCounts& counts = report.fabric.counts();
  std::vector<audit::Detail> rows = {
      {"Plan", absl::StrCat(CountOf(summary.planned_nodes, "node"), ", ",
                            CountOf(summary.planned_cables, "cable"), " from ",
                            absl::StrJoin(report.plan_files, ", "))},
      {"Fabric", absl::StrCat(CountOf(counts.switches, "switch", "switches"), ", ",
                              CountOf(counts.cas + counts.routers, "adapter"), ", ",
                              CountOf(counts.links, "cable"))}};
  if (summary.paired_nodes() == 0) return rows;
  rows.push_back(
      {"Paired", absl::StrCat(CountOf(summary.paired_nodes(), "node"), ": ",
                              NonzeroCounts({{summary.paired_by_anchor, "by anchor"},
                                             {summary.paired_by_guid, "by GUID"},
                                             {summary.paired_by_name, "by name"},
                                             {summary.paired_by_position, "by position"}}))});
  rows.push_back({"Unpaired", NonzeroCounts({{summary.missing_nodes, "missing"},
                                             {summary.unknown_nodes, "unknown"},
                                             {summary.extra_nodes, "not in the plan"}})});
  rows.push_back(
      {"Not checked",
       NonzeroCounts(
           {{summary.unknown_cables, "of the planned cables"},
            {summary.unplanned_chassis_links, "links inside chassis, which are not planned"},
            {summary.differently_named, "names, which follow another scheme"}})});
  std::erase_if(rows, [](const audit::Detail& row) { return row.text.empty(); });
  return rows;
}

Json CableEndJson(const cabling::CableEnd& end) {
  Json json = {{"device", end.device}, {"port", end.port}};
  if (end.place) {
    json["guid"] = FormatGuid(end.place->guid);
    if (end.place->port) json["port_number"] = end.place->port->value;
  }
  return json;
}

Json NamedCablesJson(const std::vector<cabling::NamedCable>& cables) {
  Json list = Json::array();
  for (const cabling::NamedCable& cable : cables) {
    Json json = {{"from", CableEndJson(cable.from)}, {"to", CableEndJson(cable.to)}};
    if (!cable.source.empty()) json["source"] = cable.source;
    list.push_back(std::move(json));
  }
  return list;
}

void AddFaultFields(const cabling::CablingFault& fault, Json& json) {
  json["planned"] = NamedCablesJson(fault.planned);
  json["found"] = NamedCablesJson(fault.found);
  if (!fault.level.empty()) {
    json["level"] = fault.level;
    json["names"] = fault.names;
    json["boards"] = fault.boards;
    json["behind"] = fault.behind;
  }
  if (!fault.fix.empty()) json["fix"] = fault.fix;
}

// The details that `wanted` picks by their label, in one cell.
std::string DetailsCell(const audit::Finding& finding, auto wanted, bool with_labels) {
  std::vector<std::string> texts;
  for (const audit::Detail& detail : finding.details) {
    if (!wanted(detail.label)) continue;
    texts.push_back(with_labels ? absl::StrCat(detail.label, " ", detail.text) : detail.text);
  }
  return absl::StrJoin(texts, "; ");
}

}  // namespace

std::string CablesMatched(const cabling::MatchSummary& summary) {
  return absl::StrCat(FormatCount(summary.matching_cables), " of ",
                      CountOf(summary.planned_cables, "planned cable"),
                      summary.planned_cables == 1 ? " matches" : " match");
}

Json ToJson(const cabling::MatchSummary& summary) {
  return {{"nodes",
           {{"planned", summary.planned_nodes},
            {"paired", summary.paired_nodes()},
            {"by_anchor", summary.paired_by_anchor},
            {"by_guid", summary.paired_by_guid},
            {"by_name", summary.paired_by_name},
            {"by_position", summary.paired_by_position},
            {"missing", summary.missing_nodes},
            {"unknown", summary.unknown_nodes},
            {"extra", summary.extra_nodes},
            {"differently_named", summary.differently_named}}},
          {"cables",
           {{"planned", summary.planned_cables},
            {"matching", summary.matching_cables},
            {"unknown", summary.unknown_cables},
            {"unplanned_in_chassis", summary.unplanned_chassis_links}}}};
}

void WriteMatchText(std::ostream& out, const app::MatchReport& report, const TextStyle& style) {
  const cabling::MatchSummary& summary = report.match.summary;
  WriteVerdictLine(
      out, report.verdict,
      absl::StrCat(summary.paired_nodes() == 0 ? "no cables were compared" : CablesMatched(summary),
                   report.findings.empty() ? "" : "; ", CountBySeverity(report.findings)),
      style);
  WriteFindings(out, report.findings, style);
  out << "\n";
  WriteSummaryRows(out, MatchSummaryRows(report));
}

Json MatchJson(const app::MatchReport& report) {
  Json json = {{"schema", kJsonSchema},
               {"verdict", std::string(Name(report.verdict))},
               {"plan", report.plan_files},
               {"source", ToJson(report.fabric.data().origin)},
               {"fabric", ToJson(report.fabric.counts())}};
  json.update(ToJson(report.match.summary));
  absl::flat_hash_map<absl::string_view, const cabling::CablingFault*> by_id;
  for (const cabling::CablingFault& fault : report.match.faults) by_id[fault.finding.id] = &fault;
  Json findings = Json::array();
  for (const audit::Finding& finding : report.findings) {
    findings.push_back(ToJson(finding));
    const auto fault = by_id.find(finding.id);
    AddFaultFields(fault == by_id.end() ? cabling::CablingFault() : *fault->second,
                   findings.back());
  }
  json["findings"] = std::move(findings);
  return json;
}

void WritePunchList(std::ostream& out, const app::MatchReport& report) {
  out << "Severity,Kind,Device,Port,Problem,Fix,Planned,Found,Notes,PlanLine,Id\n";
  for (const cabling::CablingFault& fault : report.match.faults) {
    const audit::Finding& finding = fault.finding;
    // Where to go: the plug to move, else the port that should have one.
    cabling::CableEnd where;
    if (!fault.planned.empty()) where = fault.planned[0].to;
    if (!fault.found.empty()) where = fault.found[0].to;
    if (!fault.names.empty()) where = {.device = fault.names[0]};
    const auto cell = [&](absl::string_view label) {
      return DetailsCell(
          finding, [&](const std::string& has) { return has == label; }, false);
    };
    const auto is_note = [](const std::string& label) {
      return label != "planned" && label != "found" && label != "fix";
    };
    out << formats::CsvRow({std::string(Name(finding.severity)), finding.kind, where.device,
                            where.port, finding.message, fault.fix, cell("planned"), cell("found"),
                            DetailsCell(finding, is_note, true),
                            fault.planned.empty() ? "" : fault.planned[0].source, finding.id});
  }
}

void WritePlanNameMap(std::ostream& out, const app::MatchReport& report) {
  out << "# Node names from " << absl::StrJoin(report.plan_files, ", ") << "\n";
  for (size_t i = 0; i < report.fabric.nodes().size(); ++i) {
    const Node& node = report.fabric.nodes()[i];
    const std::string& planned = report.match.labels[i].node;
    const std::string name = planned.empty() ? Printable(node.label) : planned;
    if (name.empty()) continue;
    // The format has no way to write a quote.
    out << FormatGuid(node.guid) << " \"" << absl::StrReplaceAll(name, {{"\"", "'"}}) << "\"\n";
  }
}

}  // namespace ibaudit::report
