#include <algorithm>
#include <functional>
#include <map>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "fabric/names.h"
#include "tools/report/exports.h"

namespace ibaudit::report {
namespace {

// Each is a time series, so a ruined fabric must not make thousands.
constexpr size_t kFindingsAsSeries = 100;
constexpr size_t kCountersAsSeries = 200;

class Gauges {
 public:
  using Label = std::pair<absl::string_view, absl::string_view>;

  // Each sample gets the label `subnet`, unless that is empty.
  Gauges(std::ostream& out, absl::string_view subnet) : out_(out), subnet_(subnet) {}

  Gauges& Declare(absl::string_view name, absl::string_view help) {
    name_ = absl::StrCat("ibaudit_", name);
    out_ << "# HELP " << name_ << " " << help << "\n# TYPE " << name_ << " gauge\n";
    return *this;
  }

  // Of the gauge last declared.
  template <typename Number>
  void Sample(Number value, std::vector<Label> labels = {}) {
    if (!subnet_.empty()) labels.emplace_back("subnet", subnet_);
    const std::string text =
        absl::StrJoin(labels, ",", [](std::string* joined, const Label& label) {
          absl::StrAppend(
              joined, label.first, "=\"",
              absl::StrReplaceAll(Printable(label.second), {{"\\", "\\\\"}, {"\"", "\\\""}}), "\"");
        });
    out_ << name_ << (text.empty() ? "" : "{" + text + "}")
         << absl::StreamFormat(" %.15g\n", static_cast<double>(value));
  }

 private:
  std::ostream& out_;
  absl::string_view subnet_;
  std::string name_;
};

void SamplePairs(const audit::Finding& finding, Gauges& gauges) {
  gauges.Sample(finding.pairs, {{"id", finding.id},
                                {"kind", finding.kind},
                                {"severity", Name(finding.severity)},
                                {"node", finding.places.empty() ? "" : finding.places[0].name}});
}

void WriteCauseGauges(const app::CheckReport& report, Gauges& gauges) {
  using enum app::Standing;
  gauges.Declare("causes", "Causes that are not waived.");
  for (audit::Severity severity :
       {audit::Severity::kError, audit::Severity::kWarning, audit::Severity::kNote}) {
    gauges.Sample(report.CountCauses(severity), {{"severity", Name(severity)}});
  }
  gauges.Declare("cause_host_pairs", "Host pairs of each of the first 100 causes.");
  for (const app::ListedCause& cause :
       absl::MakeSpan(report.causes).subspan(0, kFindingsAsSeries)) {
    if (!cause.is_open()) break;
    SamplePairs(cause.summary, gauges);
  }
  gauges.Declare("waived_causes", "Causes that a waiver mutes.")
      .Sample(report.CountCauses(kWaived));
  if (!report.tracking) return;
  gauges.Declare("causes_by_status", "Causes against the last run.");
  for (const app::Standing standing : {kNew, kOngoing, kUnconfirmed, kFixed}) {
    gauges.Sample(report.CountCauses(standing), {{"status", Name(standing)}});
  }
}

void WriteFindingGauges(const app::CheckReport& report, Gauges& gauges) {
  const absl::Span<const audit::Finding> findings = report.audit.findings;
  gauges.Declare("findings", "Findings that are not waived.");
  for (audit::Severity severity :
       {audit::Severity::kError, audit::Severity::kWarning, audit::Severity::kNote}) {
    gauges.Sample(std::ranges::count(findings, severity, &audit::Finding::severity),
                  {{"severity", Name(severity)}});
  }
  std::map<std::pair<std::string, audit::Severity>, int> by_kind;
  for (const audit::Finding& finding : findings) ++by_kind[{finding.kind, finding.severity}];
  gauges.Declare("findings_by_kind", "The same, for each kind that has any.");
  for (const auto& [key, count] : by_kind)
    gauges.Sample(count, {{"kind", key.first}, {"severity", Name(key.second)}});
  gauges.Declare("finding_host_pairs", "Host pairs of each of the first 100 findings.");
  for (const audit::Finding& finding : findings.subspan(0, kFindingsAsSeries)) {
    SamplePairs(finding, gauges);
  }
  gauges.Declare("waived_findings", "Findings that a waiver mutes.")
      .Sample(report.waiving.waived.size());

  if (!report.tracking) return;
  const app::StatusCounts counts = report.tracking->CountByStatus(findings);
  gauges.Declare("findings_by_status", "Findings against the last run.");
  gauges.Sample(counts.fresh, {{"status", "new"}});
  gauges.Sample(counts.ongoing, {{"status", "ongoing"}});
  gauges.Sample(counts.fixed, {{"status", "fixed"}});
}

void WritePortGauges(const app::CheckReport& report, Gauges& gauges) {
  if (const auto& partitions = report.audit.partitions) {
    gauges.Declare("partition_host_pairs", "Host pairs by what their P_Key tables say.");
    gauges.Sample(partitions->allowed, {{"outcome", "allowed"}});
    gauges.Sample(partitions->blocked, {{"outcome", "blocked"}});
    gauges.Sample(partitions->unknown, {{"outcome", "unknown"}});
  }
  if (!report.audit.counters) return;
  gauges.Declare("counter_ports", "Ports by whether their counters could be read.");
  gauges.Sample(report.audit.counters->ports_read, {{"state", "read"}});
  gauges.Sample(report.audit.counters->ports_unread, {{"state", "unread"}});

  // Growth past its allowance comes first, and then the largest.
  std::vector<std::tuple<bool, uint16_t, PortRef, absl::string_view>> series;
  for (const auto& [port, counts, growth] : report.audit.counters->ports) {
    for (const CounterType& type : kCounterTypes) {
      if (!growth || growth->counts[type.counter] == 0) continue;
      series.emplace_back(std::ranges::count(growth->excessive, type.counter) > 0,
                          growth->counts[type.counter], port, type.name);
    }
  }
  std::ranges::sort(series, std::greater());
  series.resize(std::min(series.size(), kCountersAsSeries));
  gauges.Declare("link_counter_growth",
                 "Growth since the earlier reading, of the 200 worst counters.");
  const Fabric& fabric = report.fabric;
  for (const auto& [excessive, count, port, name] : series) {
    const std::optional<PortRef>& peer = fabric.port(port).peer;
    gauges.Sample(count, {{"guid", FormatGuid(fabric.node(port.node).guid)},
                          {"node", NodeName(fabric, port.node)},
                          {"port", absl::StrCat(port.port.value)},
                          {"peer", peer ? PortName(fabric, *peer) : ""},
                          {"counter", name}});
  }
}

}  // namespace

void WritePrometheus(std::ostream& out, const app::CheckReport& report, absl::Time now,
                     absl::string_view subnet) {
  Gauges gauges(out, subnet);
  gauges.Declare("verdict", "1 for the verdict of the last check, 0 for the others.");
  for (audit::Verdict verdict :
       {audit::Verdict::kPass, audit::Verdict::kFail, audit::Verdict::kIncomplete}) {
    gauges.Sample(verdict == report.verdict, {{"verdict", Name(verdict)}});
  }
  gauges.Declare("last_run_timestamp_seconds", "When the check ran.")
      .Sample(absl::ToUnixSeconds(now));

  const FabricCounts& counts = report.fabric.counts();
  gauges.Declare("switches", "Switches found.").Sample(counts.switches);
  gauges.Declare("host_ports", "Cabled host ports with a LID.").Sample(counts.host_ports);
  gauges.Declare("cables", "Cables found.").Sample(counts.links);
  gauges.Declare("multicast_groups", "MLIDs with an entry in any switch.")
      .Sample(report.audit.multicast.groups);
  gauges.Declare("host_pairs", "Host pairs by what becomes of their packets.");
  for (routing::Outcome outcome : routing::kOutcomes) {
    gauges.Sample(report.audit.unicast.host_pairs[outcome], {{"outcome", Name(outcome)}});
  }
  if (const auto& pairs = report.audit.adaptive) {
    gauges.Declare("adaptive_host_pairs", "Host pairs by what every adaptive route does.");
    gauges.Sample(pairs->sound, {{"outcome", "sound"}});
    gauges.Sample(pairs->at_risk, {{"outcome", "at_risk"}});
    gauges.Sample(pairs->unknown, {{"outcome", "unknown"}});
  }
  gauges.Declare("host_pairs_by_hops", "Delivered host pairs by cables crossed.");
  for (const auto& [hops, pairs] : report.audit.unicast.hop_histogram) {
    gauges.Sample(pairs, {{"hops", absl::StrCat(hops)}});
  }
  WriteCauseGauges(report, gauges);
  WriteFindingGauges(report, gauges);
  WritePortGauges(report, gauges);

  if (const auto& balance = report.audit.balance; balance && !balance->partial) {
    gauges.Declare("busiest_link_host_pairs", "Host pairs on the busiest link between switches.")
        .Sample(balance->links.empty() ? 0 : balance->links[0].load.pairs);
    gauges.Declare("idle_cables", "Cables between switches that no host pair uses.")
        .Sample(balance->idle_cables.size());
    gauges.Declare("long_route_host_pairs", "Host pairs routed past the shortest path.")
        .Sample(balance->long_route_pairs);
  }
  gauges.Declare("smps", "SMPs that the sweep sent.").Sample(report.stats.smps);
  gauges.Declare("smp_retries", "SMPs that were sent again.").Sample(report.stats.retries);
  gauges.Declare("collect_seconds", "Time to read the fabric.")
      .Sample(report.stats.collect_seconds);
  gauges.Declare("audit_seconds", "Time to audit it.").Sample(report.audit_seconds);
}

}  // namespace ibaudit::report
