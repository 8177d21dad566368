// The first line and the closing rows of a report, which the text and the page share.

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/time/time.h"
#include "audit/core/kinds.h"
#include "fabric/names.h"
#include "tools/report/check_report.h"
#include "tools/report/job_report.h"
#include "tools/report/match_report.h"
#include "tools/report/ports_report.h"

namespace ibaudit::report {
namespace {

using app::CheckReport;
using audit::Finding;
using audit::Scope;

std::string PairsHeadline(const CheckReport& report) {
  const routing::PairCounts& pairs = report.audit.unicast.host_pairs;
  const std::string all = CountOf(pairs.total(), "host pair");
  const uint64_t unknown = pairs[routing::Outcome::kUnknown];
  if (pairs.total() == 0) return "no host pairs to check";
  if (pairs.broken() > 0) {
    size_t causes = 0;
    size_t waived = 0;
    for (const app::ListedCause& cause : report.causes) {
      if (cause.summary.severity != audit::Severity::kError || cause.summary.pairs == 0) continue;
      waived += cause.standing == app::Standing::kWaived;
      causes += cause.standing == app::Standing::kWaived || cause.is_open();
    }
    const size_t others = report.CountCauses(audit::Severity::kError) - (causes - waived);
    std::string waived_note;
    if (waived > 0) {
      waived_note =
          absl::StrCat(" (", waived == causes ? "all" : CountOf(waived, "cause"), " waived)");
    }
    return absl::StrCat(FormatCount(pairs.broken()), " of ", all, " broken by ",
                        causes > size_t{audit::kMaxFindingsOfAKind}
                            ? absl::StrCat("over ", CountOf(audit::kMaxFindingsOfAKind, "cause"))
                            : CountOf(causes, "cause"),
                        waived_note,
                        unknown > 0 ? absl::StrCat(", ", FormatCount(unknown), " unknown") : "",
                        others > 0 ? "; " + CountOf(others, "other error") : "");
  }
  if (unknown == 0) return absl::StrCat("all ", all, " delivered");
  if (unknown == pairs.total()) return absl::StrCat("all ", all, " unknown");
  return absl::StrCat(FormatCount(unknown), " of ", all, " unknown, the rest delivered");
}

std::string FabricRow(const Fabric& fabric) {
  const FabricCounts& counts = fabric.counts();
  std::string row =
      absl::StrCat(CountOf(counts.switches, "switch", "switches"), ", ",
                   CountOf(counts.host_ports, "host port"), ", ", CountOf(counts.links, "cable"));
  if (counts.aggregation_nodes > 0) {
    absl::StrAppend(&row, ", ", CountOf(counts.aggregation_nodes, "SHARP node"));
  }
  if (counts.switches == 0) return row;
  const auto whole = std::ranges::count_if(fabric.switches(), [&](NodeId id) {
    return fabric.node(id).lft && fabric.node(id).lft->unread() == Unread::kNo;
  });
  return absl::StrCat(row, "; ", FormatCount(whole), " of ", CountOf(counts.switches, "table"),
                      " read");
}

std::string HopsRow(const routing::UnicastSummary& unicast) {
  const auto& histogram = unicast.hop_histogram;
  if (histogram.size() > 6) {
    return absl::StrCat(histogram.begin()->first, " to ", histogram.rbegin()->first);
  }
  return absl::StrJoin(histogram, ", ", [](std::string* out, const auto& bar) {
    absl::StrAppend(out, bar.first, " for ", CountOf(bar.second, "pair"));
  });
}

std::string MulticastRow(const audit::checks::MulticastSummary& multicast) {
  if (multicast.groups == 0 && multicast.unknown == 0) return "no groups";
  std::vector<std::string> parts = {CountOf(multicast.groups, "group")};
  for (const auto& [count, what] : {std::pair(multicast.with_loop, " with a loop"),
                                    {multicast.with_unreached_members, " with members cut off"},
                                    {multicast.with_duplicates, " with duplicates"},
                                    {multicast.with_dead_ends, " with dead ends"},
                                    {multicast.unknown, " unknown"}}) {
    if (count > 0) parts.push_back(FormatCount(count) + what);
  }
  if (parts.size() == 1) parts.emplace_back("all members reached");
  return absl::StrJoin(parts, ", ");
}

std::string CreditLoopRow(const CheckReport& report) {
  const audit::checks::AuditResult& audit = report.audit;
  std::vector<std::string> parts;
  const auto add = [&](Scope scope, bool undecided, absl::string_view what) {
    const auto is_such = [&](const Finding& finding) {
      return finding.kind == audit::kinds::kCreditLoop && finding.scope == scope &&
             (scope != Scope::kHosts || finding.undecided == undecided);
    };
    const auto waived = std::ranges::count_if(report.waiving.waived, is_such);
    const auto count = std::ranges::count_if(audit.findings, is_such) + waived;
    if (count == 0) return;
    parts.push_back(absl::StrCat(FormatCount(count), " ", what,
                                 waived == 0 ? "" : " (" + FormatCount(waived) + " waived)"));
  };
  add(Scope::kHosts, false, "in host traffic");
  add(Scope::kHosts, true, "possible in host traffic");
  add(Scope::kMulticast, false, "with multicast");
  add(Scope::kSwitches, false, "with traffic of switches");
  if (!parts.empty()) return absl::StrJoin(parts, ", ");
  if (audit.unicast.host_pairs[routing::Outcome::kUnknown] > 0)
    return "none in the routes that are known";
  if (audit.lanes_break_cycle && audit.partitions && audit.partitions->blocked > 0)
    return "none; the lanes and partitions in use break every cycle";
  return audit.lanes_break_cycle ? "none; the lanes in use break every cycle" : "none";
}

// A waiver takes a finding out of the verdict, but the fault is still there.
const Finding* FindWaivedOrNot(const CheckReport& report, absl::string_view kind) {
  for (const auto* findings : {&report.audit.findings, &report.waiving.waived}) {
    const auto found = std::ranges::find(*findings, kind, &Finding::kind);
    if (found != findings->end()) return &*found;
  }
  return nullptr;
}

std::string SourceRow(const Origin& origin) {
  const auto shown = absl::MakeSpan(origin.sources).subspan(0, origin.sources.size() > 4 ? 1 : 4);
  std::string row = absl::StrJoin(shown, ", ");
  if (shown.size() < origin.sources.size()) {
    absl::StrAppend(&row, " and ", FormatCount(origin.sources.size() - shown.size()), " more");
  }
  if (origin.kind == Origin::Kind::kSimulated) absl::StrAppend(&row, " (simulated)");
  if (origin.time != absl::UnixEpoch()) {
    absl::StrAppend(
        &row, absl::FormatTime(", at %Y-%m-%d %H:%M:%S UTC", origin.time, absl::UTCTimeZone()));
  }
  return Printable(row);
}

std::string EffortRow(const CheckReport& report) {
  const app::SourceStats& stats = report.stats;
  std::vector<std::string> parts = {CountOf(stats.smps, "SMP")};
  if (stats.retries > 0) parts.push_back(CountOf(stats.retries, "retry", "retries"));
  if (stats.sa_queries > 0) parts.push_back(CountOf(stats.sa_queries, "SA query", "SA queries"));
  if (stats.counter_queries > 0)
    parts.push_back(CountOf(stats.counter_queries, "counter query", "counter queries"));
  return absl::StrFormat("%s in %.3f s; audit in %.3f s", absl::StrJoin(parts, ", "),
                         stats.collect_seconds, report.audit_seconds);
}

std::string AuditHeadline(const CheckReport& report) {
  std::string pairs = PairsHeadline(report);
  if (const Finding* unconfigured = FindWaivedOrNot(report, audit::kinds::kUnconfiguredSubnet)) {
    return unconfigured->message;
  }
  if (report.audit.unicast.host_pairs.broken() > 0) return pairs;

  // No pair explains the verdict, so name what does.
  if (report.verdict == audit::Verdict::kFail && !report.causes.empty()) {
    const Finding& worst = report.causes[0].summary;
    const size_t peers = report.CountCauses(worst.severity);
    return absl::StrCat(CountOf(peers, "cause"), " (", worst.kind, peers > 1 ? ", ...); " : "); ",
                        pairs);
  }
  if (report.verdict == audit::Verdict::kIncomplete) {
    const routing::PairCounts& counts = report.audit.unicast.host_pairs;
    if (counts.total() == 0 || counts[routing::Outcome::kUnknown] > 0) return pairs;
    const bool unread = FindWaivedOrNot(report, audit::kinds::kUnread) != nullptr;
    return absl::StrCat(unread ? "not everything could be read" : "not everything could be decided",
                        "; ", CountOf(counts.total(), "host pair"), " delivered");
  }
  const size_t warnings = report.CountCauses(audit::Severity::kWarning);
  return warnings == 0 ? pairs : absl::StrCat(pairs, "; ", CountOf(warnings, "warning"));
}

// The pairs before it are counted on static routes, which most packets need not take.
std::string AdaptiveHeadline(const CheckReport& report) {
  const std::optional<routing::AdaptivePairs>& pairs = report.audit.adaptive;
  if (report.audit.unicast.host_pairs.total() == 0) return "";
  if (!pairs) return report.audit.static_only ? "; static routes only" : "";
  if (pairs->at_risk > 0)
    return absl::StrCat("; ", FormatCount(pairs->at_risk), " at risk on adaptive routes");
  if (pairs->unknown > 0)
    return absl::StrCat("; ", FormatCount(pairs->unknown), " unknown on adaptive routes");
  return "; adaptive routes too";
}

}  // namespace

std::string Headline(const CheckReport& report) {
  return AuditHeadline(report) + AdaptiveHeadline(report) + PartitionsHeadline(report.audit) +
         JobHeadline(report) + StatusHeadline(report);
}

std::vector<audit::Detail> SummaryRows(const CheckReport& report,
                                       absl::Span<const std::string> not_checked,
                                       const TextStyle& style) {
  const audit::checks::AuditResult& audit = report.audit;
  std::vector<audit::Detail> rows = {{"Fabric", FabricRow(report.fabric)}};
  if (!audit.unicast.hop_histogram.empty()) rows.push_back({"Hops", HopsRow(audit.unicast)});
  if (const auto& pairs = audit.adaptive) {
    rows.push_back({"Adaptive", absl::StrCat("every walk delivers for ", FormatCount(pairs->sound),
                                             " of ", CountOf(pairs->total(), "host pair"))});
  }
  if (report.fabric.has_mfts()) rows.push_back({"Multicast", MulticastRow(audit.multicast)});
  if (report.fabric.has_lfts()) rows.push_back({"Credit loops", CreditLoopRow(report)});
  AddPortRows(report, style, rows);
  if (report.cabling) rows.push_back({"Cabling", CablesMatched(*report.cabling)});
  AddRows("Not checked", not_checked, rows);
  const Origin& origin = report.fabric.data().origin;
  if (!origin.sources.empty()) rows.push_back({"Read from", SourceRow(origin)});
  if (report.stats.smps > 0) rows.push_back({"Sweep", EffortRow(report)});
  return rows;
}

}  // namespace ibaudit::report
