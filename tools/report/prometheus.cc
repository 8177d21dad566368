#include <algorithm>
#include <initializer_list>
#include <map>
#include <string>
#include <utility>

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

class Gauges {
 public:
  using Label = std::pair<absl::string_view, absl::string_view>;

  explicit Gauges(std::ostream& out) : out_(out) {}

  Gauges& Declare(absl::string_view name, absl::string_view help) {
    name_ = absl::StrCat("ibaudit_", name);
    out_ << "# HELP " << name_ << " " << help << "\n# TYPE " << name_ << " gauge\n";
    return *this;
  }

  // Of the gauge last declared.
  template <typename Number>
  void Sample(Number value, std::initializer_list<Label> labels = {}) {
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
  std::string name_;
};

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
    gauges.Sample(finding.pairs, {{"id", finding.id},
                                  {"kind", finding.kind},
                                  {"severity", Name(finding.severity)},
                                  {"node", finding.places.empty() ? "" : finding.places[0].name}});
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

}  // namespace

void WritePrometheus(std::ostream& out, const app::CheckReport& report, absl::Time now) {
  Gauges gauges(out);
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
  gauges.Declare("host_pairs_by_hops", "Delivered host pairs by cables crossed.");
  for (const auto& [hops, pairs] : report.audit.unicast.hop_histogram) {
    gauges.Sample(pairs, {{"hops", absl::StrCat(hops)}});
  }
  WriteFindingGauges(report, gauges);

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
