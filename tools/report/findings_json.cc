#include "tools/report/findings_json.h"

#include <array>
#include <string>

#include "audit/core/extent.h"
#include "fabric/names.h"

namespace ibaudit::report {
namespace {

using app::Json;

// A switch's port in the contract's form, which cycles and suspects share.
Json SwitchPortJson(const audit::Place& at) {
  Json json = {{"switch", FormatGuid(at.guid)}, {"name", at.name}};
  if (at.port) json["port"] = at.port->value;
  return json;
}

Json SuspectJson(const audit::Suspect& suspect) {
  Json json = SwitchPortJson(suspect.at);
  json["lid"] = suspect.lid.value;
  if (suspect.shortest_path_port) json["shortest_path_port"] = suspect.shortest_path_port->value;
  return json;
}

Json CycleStepJson(const audit::CycleStep& step, bool is_credit_loop) {
  Json json = SwitchPortJson(step.at);
  if (is_credit_loop) {
    json["vl"] = step.vl;
    json["source_lid"] = step.source_lid.value;
    json["dest_lid"] = step.dest_lid.value;
  }
  return json;
}

}  // namespace

Json ToJson(const audit::Finding& finding) {
  Json json = {{"id", finding.id},
               {"kind", finding.kind},
               {"severity", std::string(Name(finding.severity))},
               {"undecided", finding.undecided},
               {"message", finding.message},
               {"cause", audit::causes::CauseId(finding)}};
  if (!finding.places.empty()) {
    const audit::Place& blamed = finding.places[0];
    json[blamed.is_switch ? "switch" : "node"] = FormatGuid(blamed.guid);
    if (blamed.port) json["port"] = blamed.port->value;
  }
  json["lids"] = app::JsonArray(finding.lids, [](Lid lid) { return lid.value; });
  json["pairs"] = finding.pairs;
  json["host_switch_pairs"] = finding.host_switch_pairs;
  if (finding.pairs_at_risk > 0) json["pairs_at_risk"] = finding.pairs_at_risk;
  if (finding.pairs_crossing) json["pairs_crossing"] = *finding.pairs_crossing;
  if (finding.kind == audit::kinds::kPartitionClosed ||
      finding.kind == audit::kinds::kPartitionOpened) {
    if (finding.magnitude > 0) json["pairs_changed"] = finding.magnitude;
  }
  json["places"] = app::PlacesJson(finding.places);
  if (finding.extent != audit::Extent()) json["extent"] = audit::FormatExtent(finding.extent);
  for (const audit::Suspect& suspect : finding.suspects)
    json["suspects"].push_back(SuspectJson(suspect));
  if (finding.scope) json["scope"] = std::string(Name(*finding.scope));
  for (const audit::CycleStep& step : finding.cycle) {
    json["cycle"].push_back(CycleStepJson(step, finding.scope.has_value()));
  }
  if (!finding.sources.empty()) json["sources"] = finding.sources;
  if (!finding.destinations.empty()) json["destinations"] = finding.destinations;
  if (finding.example) {
    json["example"] = {{"source_lid", finding.example->source.value},
                       {"dest_lid", finding.example->destination.value}};
  }
  for (const audit::Detail& detail : finding.details) {
    json["details"].push_back({{"label", detail.label}, {"text", detail.text}});
  }
  return json;
}

Json ToJson(absl::Span<const audit::Finding> findings) {
  return app::JsonArray(findings, [](const audit::Finding& finding) { return ToJson(finding); });
}

Json ToJson(const audit::causes::Cause& cause, absl::Span<const audit::Finding> findings) {
  const audit::Finding& summary = cause.summary;
  Json json = {
      {"id", summary.id},
      {"kind", summary.kind},
      {"severity", std::string(Name(summary.severity))},
      {"message", summary.message},
      {"fix", cause.fix},
      {"pairs", summary.pairs},
      {"places", app::PlacesJson(summary.places)},
      {"findings", app::JsonArray(cause.findings, [&](size_t i) { return findings[i].id; })}};
  if (!summary.sources.empty()) json["sources"] = summary.sources;
  if (!summary.destinations.empty()) json["destinations"] = summary.destinations;
  for (const audit::Detail& detail : summary.details) {
    json["details"].push_back({{"label", detail.label}, {"text", detail.text}});
  }
  return json;
}

Json ToJson(const FabricCounts& counts) {
  return {{"switches", counts.switches},     {"cas", counts.cas},
          {"routers", counts.routers},       {"aggregation_nodes", counts.aggregation_nodes},
          {"host_ports", counts.host_ports}, {"links", counts.links}};
}

Json ToJson(const Origin& origin) {
  Json json = {{"kind", std::array{"files", "live", "simulated"}[static_cast<int>(origin.kind)]},
               {"from", Json::array()},
               {"tables_are_intent", origin.tables_are_intent}};
  for (const std::string& source : origin.sources) json["from"].push_back(Printable(source));
  if (origin.time != absl::UnixEpoch()) json["time"] = app::FormatUtc(origin.time);
  return json;
}

void WriteJson(std::ostream& out, const Json& json) { out << app::JsonText(json, 2) << "\n"; }

}  // namespace ibaudit::report
