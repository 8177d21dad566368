#include <string>

#include "absl/strings/str_cat.h"
#include "tools/report/changes_report.h"
#include "tools/report/check_report.h"
#include "tools/report/job_report.h"
#include "tools/report/match_report.h"
#include "tools/report/ports_report.h"

namespace ibaudit::report {
namespace {

using app::Json;

Json PairCountsJson(const routing::PairCounts& pairs) {
  Json json = {{"total", pairs.total()}};
  for (routing::Outcome outcome : routing::kOutcomes)
    json[std::string(Name(outcome))] = pairs[outcome];
  return json;
}

Json UnicastJson(const routing::UnicastSummary& unicast) {
  Json histogram = Json::object();
  for (const auto& [hops, pairs] : unicast.hop_histogram) histogram[absl::StrCat(hops)] = pairs;
  return {{"host_pairs", PairCountsJson(unicast.host_pairs)},
          {"host_switch_pairs", PairCountsJson(unicast.host_switch_pairs)},
          {"switch_pairs", PairCountsJson(unicast.switch_pairs)},
          {"hop_histogram", histogram}};
}

Json MulticastJson(const audit::checks::MulticastSummary& multicast) {
  return {{"groups", multicast.groups},
          {"with_loop", multicast.with_loop},
          {"with_unreached_members", multicast.with_unreached_members},
          {"with_duplicates", multicast.with_duplicates},
          {"with_dead_ends", multicast.with_dead_ends},
          {"unknown", multicast.unknown},
          {"with_named_members", multicast.with_named_members}};
}

}  // namespace

Json CheckJson(const app::CheckReport& report, bool every_link) {
  Json json = {{"schema", kJsonSchema},
               {"verdict", std::string(Name(report.verdict))},
               {"summary", Headline(report)}};
  json["source"] = ToJson(report.fabric.data().origin);
  json["fabric"] = ToJson(report.fabric.counts());
  json["unicast"] = UnicastJson(report.audit.unicast);
  if (const auto& pairs = report.audit.adaptive) {
    json["adaptive"]["host_pairs"] = {{"total", pairs->total()},
                                      {"sound", pairs->sound},
                                      {"at_risk", pairs->at_risk},
                                      {"unknown", pairs->unknown}};
  }
  json["multicast"] = MulticastJson(report.audit.multicast);
  AddPortsJson(report, json);
  if (report.cabling) json["cabling"] = ToJson(*report.cabling);
  json["causes"] = Json::array();  // filled with their standings, below
  json["findings"] = ToJson(report.audit.findings);
  json["not_checked"] = report.audit.coverage.not_checked;
  json["stats"] = {{"smps", report.stats.smps},
                   {"retries", report.stats.retries},
                   {"sa_queries", report.stats.sa_queries},
                   {"counter_queries", report.stats.counter_queries},
                   {"collect_s", report.stats.collect_seconds},
                   {"audit_s", report.audit_seconds}};
  AddStatusJson(report, json);
  AddJobJson(report, json);
  if (report.audit.balance)
    json["balance"] = BalanceJson(report.fabric, *report.audit.balance, every_link);
  return json;
}

}  // namespace ibaudit::report
