#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "audit/core/kinds.h"
#include "fabric/hostlist.h"
#include "fabric/names.h"
#include "tools/report/changes_report.h"
#include "tools/report/job_report.h"

namespace ibaudit::report {
namespace {

using audit::Detail;
using audit::Finding;
using audit::checks::Balance;

// Without --all.
constexpr size_t kItemsInARow = 3;
constexpr size_t kCauseRowsShown = 5;

// Starts a row, or continues the last if it has the same label.
class LabelledRows {
 public:
  explicit LabelledRows(const TextStyle& style) : style_(style) {}

  void Add(const std::string& label, std::string text) {
    rows.push_back({label == last_label_ ? "" : label, std::move(text)});
    last_label_ = label;
  }

  // "<lead>: a, b, c and 4 more", or with --all a line for each.
  template <typename Items, typename Describe>
  void AddList(const std::string& label, const std::string& lead, const Items& items,
               Describe describe) {
    if (items.empty()) return;
    if (style_.all) {
      Add(label, lead + ":");
      for (const auto& item : items) Add(label, "  " + describe(item));
      return;
    }
    std::string text = lead + ": " + describe(items[0]);
    size_t shown = 1;
    for (; shown < std::min(items.size(), kItemsInARow); ++shown) {
      const std::string next = describe(items[shown]);
      if (text.size() + next.size() > kRowColumns) break;
      absl::StrAppend(&text, ", ", next);
    }
    Add(label, shown < items.size() ? text + ", ..." : text);
  }

  std::vector<Detail> rows;

 private:
  static constexpr size_t kRowColumns = 60;

  TextStyle style_;
  std::string last_label_;
};

void AddNodeRows(const audit::change::Surplus& surplus, absl::string_view verb,
                 const TextStyle& style, LabelledRows& rows) {
  const auto add = [&](const std::vector<audit::Place>& nodes, const std::string& count) {
    if (nodes.empty()) return;
    std::vector<std::string> names;
    names.reserve(nodes.size());
    for (const audit::Place& node : nodes) names.push_back(node.name);
    rows.Add("Nodes", absl::StrCat(count, " ", verb, ": ", ShortenedList(Hostlist(names), style)));
  };
  add(surplus.switches, CountOf(surplus.switches.size(), "switch", "switches"));
  add(surplus.hosts, CountOf(surplus.hosts.size(), "host"));
  add(surplus.sharp_switches, CountOf(surplus.sharp_switches.size(), "SHARP node"));
}

std::string PairChangesText(const audit::change::PairChanges& pairs) {
  std::string text = absl::StrCat(FormatCount(pairs.moved), " moved, ", FormatCount(pairs.broken),
                                  " broken, ", FormatCount(pairs.fixed), " fixed");
  if (pairs.unknown > 0) absl::StrAppend(&text, ", ", FormatCount(pairs.unknown), " unknown");
  absl::StrAppend(&text, ", of ", FormatCount(pairs.compared), " in both");
  if (pairs.gone > 0) absl::StrAppend(&text, "; ", FormatCount(pairs.gone), " only before");
  return text;
}

std::string HopsCell(const routing::UnicastSummary& unicast) {
  if (unicast.hop_histogram.empty()) return "-";
  double sum = 0;
  for (const auto& [hops, pairs] : unicast.hop_histogram) sum += static_cast<double>(hops * pairs);
  return absl::StrFormat("mean %.2f, most %d",
                         sum / unicast.host_pairs[routing::Outcome::kDelivered],
                         unicast.hop_histogram.rbegin()->first);
}

std::string CreditLoopsCell(const audit::checks::AuditResult& audit) {
  std::vector<Finding> loops = audit.findings;
  std::erase_if(loops,
                [](const Finding& finding) { return finding.kind != audit::kinds::kCreditLoop; });
  if (!loops.empty()) return CountBySeverity(loops);
  return audit.unicast.host_pairs[routing::Outcome::kUnknown] > 0 ? "none in the known routes"
                                                                  : "none";
}

std::string LoadText(const routing::LinkLoad& load) {
  return absl::StrCat(CountOf(load.pairs, "pair"), ", ", CountOf(load.lids, "LID"));
}

// The busiest link, unless there is none or no load is known.
const audit::checks::LoadedLink* BusiestLink(const Balance& balance) {
  if (balance.links.empty() || (balance.partial && balance.links[0].load.pairs == 0))
    return nullptr;
  return balance.links.data();
}

std::string BusiestLoadText(const Balance& balance) {
  const audit::checks::LoadedLink* busiest = BusiestLink(balance);
  if (busiest == nullptr) return balance.links.empty() ? "-" : "unknown";
  return (balance.partial ? "at least " : "") + LoadText(busiest->load);
}

std::string LongRoutesText(const Balance& balance) {
  if (balance.long_route_pairs == 0) return balance.partial ? "unknown" : "none";
  return (balance.partial ? "at least " : "") + CountOf(balance.long_route_pairs, "pair");
}

// One column of the table.
std::vector<Detail> DiffColumn(const app::CheckReport& side) {
  const Balance& balance = *side.audit.balance;
  const FabricCounts& counts = side.fabric.counts();
  const routing::PairCounts& pairs = side.audit.unicast.host_pairs;
  std::vector<Finding> summaries;
  summaries.reserve(side.causes.size());
  for (const app::ListedCause& cause : side.causes)
    summaries.push_back({.severity = cause.summary.severity});
  const std::string findings = CountBySeverity(summaries);
  std::string delivered = absl::StrCat(FormatCount(pairs[routing::Outcome::kDelivered]), " of ",
                                       FormatCount(pairs.total()));
  if (pairs[routing::Outcome::kUnknown] > 0) {
    absl::StrAppend(&delivered, ", ", FormatCount(pairs[routing::Outcome::kUnknown]), " unknown");
  }
  const audit::checks::LoadedLink* busiest = BusiestLink(balance);
  return {{"Verdict", absl::StrCat(Name(side.verdict), findings.empty() ? "" : ": ", findings)},
          {"Switches, hosts",
           absl::StrCat(FormatCount(counts.switches), ", ", FormatCount(counts.host_ports))},
          {"Cables",
           FormatCount(counts.links) +
               (balance.partial ? "" : ", " + FormatCount(balance.idle_cables.size()) + " idle")},
          {"Pairs delivered", std::move(delivered)},
          {"Pairs blocked",
           side.audit.partitions ? FormatCount(side.audit.partitions->blocked) : "not read"},
          {"Hops", HopsCell(side.audit.unicast)},
          {"Long routes", LongRoutesText(balance)},
          {"Busiest link", BusiestLoadText(balance)},
          {"", busiest == nullptr ? "" : audit::checks::LinkName(side.fabric, *busiest)},
          {"Multicast",
           side.fabric.has_mfts() ? CountOf(side.audit.multicast.groups, "group") : "not read"},
          {"Credit loops", side.fabric.has_lfts() ? CreditLoopsCell(side.audit) : "not checked"}};
}

std::vector<Detail> BeforeBesideAfter(const app::Diff& diff) {
  std::vector<Detail> rows = DiffColumn(diff.before);
  std::vector<Detail> after = DiffColumn(diff.after);
  rows.insert(rows.begin(), {"", "before"});
  after.insert(after.begin(), {"", "after"});
  size_t width = 0;
  for (const Detail& row : rows) width = std::max(width, row.text.size());
  for (size_t i = 0; i < rows.size(); ++i) {
    rows[i].text = absl::StrFormat("%-*s   %s", width, rows[i].text, after[i].text);
  }
  return rows;
}

}  // namespace

std::vector<Detail> ChangeRows(const audit::change::FabricChanges& changes,
                               const TextStyle& style) {
  LabelledRows rows(style);
  AddNodeRows(changes.removed, "went", style, rows);
  AddNodeRows(changes.added, "came", style, rows);
  for (const auto& [surplus, when] :
       {std::pair(&changes.removed, "now"), {&changes.added, "before"}}) {
    if (surplus->hidden_nodes == 0) continue;
    rows.Add("Nodes",
             absl::StrCat(FormatCount(surplus->hidden_nodes), " behind something unread ", when));
  }
  for (const auto& [surplus, verb] :
       {std::pair(&changes.removed, " went"), {&changes.added, " came"}}) {
    rows.AddList("Cables", FormatCount(surplus->cables.size()) + verb, surplus->cables,
                 [](const auto& cable) {
                   return absl::StrCat(PlaceText(cable.first), " - ", PlaceText(cable.second));
                 });
  }
  rows.AddList("LIDs", FormatCount(changes.lids.size()) + " reassigned", changes.lids,
               [](const audit::change::LidChange& lid) {
                 return absl::StrCat(lid.port.name, " ", lid.before.value, " -> ", lid.after.value);
               });
  rows.AddList("Entries",
               absl::StrCat(FormatCount(changes.entries), " changed in ",
                            CountOf(changes.entries_by_switch.size(), "switch", "switches")),
               changes.entries_by_switch, [](const audit::change::SwitchEntries& changed) {
                 return absl::StrCat(changed.at.name, " (", FormatCount(changed.entries), ")");
               });
  if (changes.group_entries > 0)
    rows.Add("Groups", "other ports in " + CountOf(changes.group_entries, "entry", "entries"));
  const audit::change::PairChanges& pairs = changes.pairs;
  if (pairs.moved + pairs.broken + pairs.fixed + pairs.unknown + pairs.gone > 0) {
    rows.Add("Host pairs", PairChangesText(pairs));
  }
  for (const auto& [mlids, verb] : {std::pair(&changes.trees.changed, " changed"),
                                    {&changes.trees.removed, " went"},
                                    {&changes.trees.added, " came"}}) {
    rows.AddList("Multicast", CountOf(mlids->size(), "tree") + verb, *mlids,
                 [](Lid mlid) { return absl::StrFormat("0x%04X", mlid.value); });
  }
  return rows.rows;
}

std::string LostPairsText(const audit::change::FabricChanges& changes) {
  const uint64_t unseen = changes.hosts_unseen ? changes.pairs.gone : 0;
  const uint64_t lost = changes.pairs.broken + changes.pairs.gone - unseen;
  std::string text;
  if (lost > 0) absl::StrAppend(&text, "; ", CountOf(lost, "host pair"), " no longer delivered");
  if (unseen > 0)
    absl::StrAppend(&text, "; ", CountOf(unseen, "host pair"), " gone or out of sight");
  return text;
}

std::vector<Detail> CauseRows(absl::string_view label,
                              absl::Span<const audit::causes::Cause> causes,
                              const TextStyle& style) {
  LabelledRows rows(style);
  const size_t shown = style.all ? causes.size() : std::min(causes.size(), kCauseRowsShown);
  for (const audit::causes::Cause& cause : causes.first(shown)) {
    rows.Add(std::string(label),
             absl::StrCat(Name(cause.summary.severity), ": ", cause.summary.message));
  }
  if (shown < causes.size()) rows.Add(std::string(label), AndMore(causes.size() - shown));
  return rows.rows;
}

std::vector<Detail> BalanceRows(const Fabric& fabric, const Balance& balance,
                                const TextStyle& style) {
  if (balance.partial) {
    std::vector<Detail> known = {
        {"Link loads", "unknown, since not every route could be followed"}};
    if (const audit::checks::LoadedLink* busiest = BusiestLink(balance)) {
      known.push_back({"Busiest known", audit::checks::LinkName(fabric, *busiest) + ": " +
                                            BusiestLoadText(balance)});
    }
    if (balance.long_route_pairs > 0) known.push_back({"Long routes", LongRoutesText(balance)});
    return known;
  }
  if (balance.links.empty()) return {{"Balance", "no links between switches"}};
  const auto range = [](uint64_t low, uint64_t high, absl::string_view noun) {
    return absl::StrCat(low == high ? "" : FormatCount(low) + " to ", CountOf(high, noun));
  };
  LabelledRows rows(style);
  for (const audit::checks::TierLoad& tier : balance.tiers) {
    const uint64_t most = tier.busiest.load.pairs;
    rows.Add("Link loads", absl::StrCat(tier.name(), ": ", range(tier.fewest_pairs, most, "pair"),
                                        most == tier.fewest_pairs
                                            ? ""
                                            : absl::StrFormat(" (mean %.1f)", tier.mean_pairs()),
                                        ", ", range(tier.fewest_lids, tier.most_lids, "LID"),
                                        " on ", CountOf(tier.links, "link")));
  }
  rows.Add("Busiest link", absl::StrCat(audit::checks::LinkName(fabric, balance.links[0]), ": ",
                                        LoadText(balance.links[0].load)));
  for (Detail& row : WasteRows(fabric, balance, style)) rows.rows.push_back(std::move(row));
  return rows.rows;
}

std::vector<Detail> WasteRows(const Fabric& fabric, const Balance& balance,
                              const TextStyle& style) {
  LabelledRows rows(style);
  if (balance.idle_cables.empty()) rows.Add("Idle cables", "none");
  rows.AddList("Idle cables", FormatCount(balance.idle_cables.size()), balance.idle_cables,
               [&](const audit::checks::LoadedLink& cable) {
                 return audit::checks::LinkName(fabric, cable);
               });
  rows.Add("Long routes",
           balance.long_route_pairs == 0
               ? "none"
               : absl::StrCat(CountOf(balance.long_route_pairs, "pair"), ", by up to ",
                              CountOf(balance.most_extra_hops, "hop")));
  return rows.rows;
}

std::string DiffHeadline(const app::Diff& diff) {
  const size_t warnings =
      std::ranges::count(diff.new_causes, audit::Severity::kWarning,
                         [](const auto& cause) { return cause.summary.severity; });
  const audit::change::PairChanges& pairs = diff.changes.pairs;
  std::string text = diff.new_errors == 0 ? "no new error" : CountOf(diff.new_errors, "new error");
  if (diff.verdict == audit::Verdict::kIncomplete) text += " in what could be decided";
  if (diff.grown_errors > 0)
    text += "; " + CountOf(diff.grown_errors, "error has", "errors have") + " grown";
  if (diff.old_errors > 0)
    text += "; " + CountOf(diff.old_errors, "error remains", "errors remain") + " from before";
  if (warnings > 0) absl::StrAppend(&text, "; ", CountOf(warnings, "new warning"));
  text += LostPairsText(diff.changes);
  return absl::StrCat(
      text, "; ", FormatCount(pairs.moved), " of ", CountOf(pairs.compared, "host pair"), " moved",
      diff.after.audit.static_only ? "; static routes only" : "", JobHeadline(diff.after));
}

void WriteDiffText(std::ostream& out, const app::Diff& diff, const TextStyle& style) {
  const bool errors_remain = diff.verdict == audit::Verdict::kPass && diff.old_errors > 0;
  WriteVerdictLine(out, diff.verdict, DiffHeadline(diff), style, errors_remain ? "no worse" : "");
  // Notes get a row each, so that a change without a fault fits one screen.
  const absl::Span<const audit::causes::Cause> fresh = diff.new_causes;
  const size_t serious = std::ranges::count_if(fresh, [](const audit::causes::Cause& cause) {
    return cause.summary.severity != audit::Severity::kNote;
  });
  WriteCauses(out, fresh.first(serious), diff.new_findings, style);

  std::vector<Detail> changes = ChangeRows(diff.changes, style);
  if (changes.empty()) changes = {{"Changes", "none to nodes, cables, LIDs, entries or trees"}};
  for (const std::vector<Detail>& more :
       {CauseRows("New", fresh.subspan(serious), style),
        CauseRows("Fixed", diff.fixed_causes, style),
        CauseRows("Unconfirmed", diff.unconfirmed_causes, style)}) {
    changes.insert(changes.end(), more.begin(), more.end());
  }
  AddRows("Not checked", diff.after.audit.coverage.not_checked, changes);
  for (const std::vector<Detail>& table : {BeforeBesideAfter(diff), changes}) {
    out << "\n";
    WriteSummaryRows(out, table);
  }
}

}  // namespace ibaudit::report
