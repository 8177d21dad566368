// Port counters: the cables whose errors grow, with whom they hurt, and the switches that drop
// SMPs.

#include "audit/checks/counters.h"

#include <algorithm>
#include <array>
#include <map>
#include <utility>

#include "absl/container/btree_set.h"
#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "audit/checks/checks.h"
#include "audit/core/places.h"
#include "audit/routing/cable_use.h"
#include "fabric/names.h"

namespace ibaudit::audit::checks {
namespace {

const CounterType& TypeOf(Counter counter) { return kCounterTypes[static_cast<int>(counter)]; }

std::string IntervalText(absl::Duration over) {
  const absl::Duration unit = over < absl::Seconds(1)    ? absl::Milliseconds(1)
                              : over < absl::Minutes(10) ? absl::Seconds(1)
                                                         : absl::Minutes(1);
  return absl::FormatDuration(absl::Trunc(over + unit / 2, unit));
}

// "SymbolErrorCounter 12, LinkDownedCounter 3", for the counters above zero that are `wanted`.
std::string CountsText(const CounterSample& counts, absl::string_view sign, auto wanted) {
  std::vector<std::string> parts;
  for (const CounterType& type : kCounterTypes) {
    if (counts[type.counter] == 0 || !wanted(type)) continue;
    parts.push_back(absl::StrCat(type.name, " ", sign, FormatCount(counts[type.counter])));
  }
  return absl::StrJoin(parts, ", ");
}

// The end that a cable goes by: a switch's before a host's, and then the lower.
PortRef FirstEnd(const Fabric& fabric, PortRef end) {
  const auto rank = [&](PortRef ref) { return std::pair(!fabric.node(ref.node).is_switch(), ref); };
  return std::ranges::min(end, *fabric.port(end).peer, {}, rank);
}

class CounterCheck {
 public:
  CounterCheck(const routing::Routing& routing, AuditResult& result)
      : routing_(routing), fabric_(routing.fabric()), result_(result) {
    for (const auto& [fault, damage] : routing.whole().faults()) dropping_.insert(fault.exit.node);
  }

  void Run() {
    for (const auto& [key, counters] : fabric_.data().counters) {
      const std::optional<NodeId> node = fabric_.FindNode(key.first);
      if (node && fabric_.node(*node).has_port(key.second)) Survey({*node, key.second}, counters);
    }
    if (!failing_.empty()) {
      routing::CableUse use(routing_);
      for (const PortRef end : failing_) ReportCable(end, use);
    }
    ReportOldCounts(/*stuck=*/true);
    ReportOldCounts(/*stuck=*/false);
    for (const auto& [why, ports] : unread_) ReportUnread(why, ports);

    result_.coverage.Seek({kinds::kLinkErrors, kinds::kStuckCounters});
    // An old count that has begun to grow is not fixed.
    if (failing_.empty()) result_.coverage.Seek({kinds::kOldLinkErrors});
    if (const uint64_t once = summary_.ports_read - summary_.ports_compared; once > 0) {
      result_.coverage.not_checked.push_back(
          absl::StrCat("growth of the counters of ", CountOf(once, "port"),
                       ", with no earlier reading (--history or --counters-over)"));
    }
    result_.counters = std::move(summary_);
  }

 private:
  void Survey(PortRef port, const PortCounters& counters) {
    if (counters.last.unread == Unread::kNotAsked) return;
    if (counters.last.unread != Unread::kNo) {
      ++summary_.ports_unread;
      unread_[counters.last.unread].push_back(port);
      return;
    }
    ++summary_.ports_read;
    summary_.ports_compared += counters.earlier && counters.earlier->unread == Unread::kNo;
    if (counters.last.values == CounterSample().values) return;
    summary_.ports.push_back({port, counters.last, GrowthAt(fabric_, port)});
    if (fabric_.port(port).peer && !FaultsAt(port).empty()) {
      failing_.insert(FirstEnd(fabric_, port));
    }
  }

  // The counters that grew too fast. A link that was down, or a broken route, explains discards.
  std::vector<Counter> FaultsAt(PortRef port) const {
    std::optional<CounterGrowth> growth = GrowthAt(fabric_, port);
    if (!growth) return {};
    if (growth->counts[Counter::kLinkDowned] > 0 || dropping_.contains(port.node)) {
      std::erase(growth->excessive, Counter::kTransmitDiscards);
    }
    return growth->excessive;
  }

  std::string EndText(PortRef end) const {
    const std::string name = PortName(fabric_, end);
    const std::optional<CounterGrowth> growth = GrowthAt(fabric_, end);
    if (!growth) return absl::StrCat(name, ": not read twice");
    const std::string counts = CountsText(growth->counts, "+", [](const auto&) { return true; });
    return absl::StrCat(name, ": ", counts.empty() ? "no growth" : counts, " in ",
                        IntervalText(growth->over),
                        growth->reset.empty() ? "" : ", counted since a reset");
  }

  void ReportCable(PortRef near, routing::CableUse& use) {
    const std::array ends = {near, *fabric_.port(near).peer};
    Finding& finding = result_.findings.emplace_back(
        FindingFor(kinds::kLinkErrors, Severity::kWarning, fabric_, ends));
    uint64_t errors = 0;
    bool only_discards = true;
    for (const PortRef end : ends) {
      finding.details.push_back({"counters", EndText(end)});
      for (const Counter counter : FaultsAt(end)) {
        errors += GrowthAt(fabric_, end)->counts[counter];
        only_discards &= counter == Counter::kTransmitDiscards;
      }
    }
    finding.message = absl::StrCat(only_discards ? "discards" : "errors",
                                   " are growing on the cable from ", CableName(fabric_, near));
    // A count wavers from night to night, and only its order of magnitude is news.
    for (finding.magnitude = 1; finding.magnitude < errors;) finding.magnitude *= 10;
    finding.pairs_crossing = use.PairsCrossing(near);
    finding.details.push_back({"carries", CountOf(*finding.pairs_crossing, "host pair")});
    const uint64_t cut_off = use.HostsCutOffWithout(near);
    finding.details.push_back(
        {"if pulled", cut_off == 0 ? "no host is cut off: the SM can route around it"
                                   : absl::StrCat("it cuts off ", CountOf(cut_off, "host port"))});
    finding.details.push_back(
        {"fix", only_discards ? "look for a stalled or overloaded receiver beyond it"
                              : "reseat and clean the cable, and replace it if errors go on"});
  }

  // One finding for the counters that are stuck at their top, and one for other counts of the past.
  void ReportOldCounts(bool stuck) {
    constexpr size_t kMostLines = 10;
    std::vector<PortRef> ports;
    std::vector<Detail> details;
    // The worst cables are those whose counts have run up to the top, so they must not pass unseen.
    Severity severity = Severity::kNote;
    for (const CounterSummary::Entry& entry : summary_.ports) {
      if (!fabric_.port(entry.port).peer) continue;
      if (!stuck && failing_.contains(FirstEnd(fabric_, entry.port))) continue;
      const std::string counts = CountsText(entry.counts, "", [&](const CounterType& type) {
        const bool is_judged =
            IsCableCounter(type.counter) || type.counter == Counter::kTransmitDiscards;
        const bool is_listed = is_judged && (entry.counts[type.counter] == type.top) == stuck;
        if (is_listed && stuck && IsCableCounter(type.counter)) severity = Severity::kWarning;
        return is_listed;
      });
      if (counts.empty()) continue;
      ports.push_back(entry.port);
      if (details.size() == kMostLines) continue;
      details.push_back({"counters", absl::StrCat(PortName(fabric_, entry.port), ": ", counts)});
    }
    if (ports.empty()) return;
    const absl::string_view kind = stuck ? kinds::kStuckCounters : kinds::kOldLinkErrors;
    Finding& finding = result_.findings.emplace_back(NewFinding(kind, severity, {}));
    const std::string count = CountOf(ports.size(), "port");
    finding.message =
        stuck ? absl::StrCat("a counter is stuck at its top on ", count, ", and can show no growth")
              : absl::StrCat("old error counts on ", count,
                             summary_.ports_compared > 0 ? ", which do not grow fast" : "");
    finding.details = std::move(details);
    // Each reboot adds an old count, so that note has no places to grow by and be news.
    if (!stuck) {
      finding.details.push_back({"fix", "none while they do not grow; --counters-over 30s tells"});
      return;
    }
    finding.places = FindingFor(kind, Severity::kNote, fabric_, ports).places;
    finding.details.push_back({"fix", "reset them with perfquery -R, and check again"});
    result_.coverage.not_checked.push_back(
        absl::StrCat("growth of the counters that are stuck at their top on ", count));
  }

  // Sound fabrics have switches that no route leads to, and a broken route has its own finding. So
  // a port that cannot be addressed leaves the verdict open only if none can.
  void ReportUnread(Unread why, absl::Span<const PortRef> ports) {
    const bool undecided = why != Unread::kNoLid || summary_.ports_read == 0;
    const std::string what =
        absl::StrCat("the counters of ", ports.size() == 1 ? PortName(fabric_, ports[0])
                                                           : CountOf(ports.size(), "port"));
    Finding& finding = result_.findings.emplace_back(
        FindingFor(kinds::kUnread, undecided ? Severity::kWarning : Severity::kNote, fabric_, ports,
                   absl::StrCat("counters", static_cast<int>(why))));
    finding.undecided = undecided;
    finding.message = absl::StrCat("could not read ", what, ": ", Explain(why));
    if (ports.size() > 1) finding.details = {{"on", NodeList(fabric_, ports)}};
    if (why == Unread::kNoLid) {
      finding.details.push_back({"fix",
                                 "run on a full member of the default partition that has routes to "
                                 "them and back, such as the SM's host"});
    }
    result_.coverage.not_checked.push_back(absl::StrCat(what, ": ", Explain(why)));
  }

  const routing::Routing& routing_;
  const Fabric& fabric_;
  AuditResult& result_;
  CounterSummary summary_;
  absl::flat_hash_set<NodeId> dropping_;  // the switches where broken routes end
  absl::btree_set<PortRef> failing_;      // cables, by their FirstEnd()
  std::map<Unread, std::vector<PortRef>> unread_;
};

}  // namespace

void CheckCounters(const CheckInput& input, AuditResult& result) {
  if (HasCounters(input.fabric)) return CounterCheck(input.routing, result).Run();
  const bool is_live = input.fabric.data().origin.kind != Origin::Kind::kFiles;
  result.coverage.not_checked.emplace_back(is_live ? "port counters (--counters)"
                                                   : "port counters: the input has none");
  if (!input.options.check_counters) return;
  Finding& finding =
      result.findings.emplace_back(NewFinding(kinds::kUnread, Severity::kWarning, {}, "counters"));
  finding.undecided = true;
  finding.message = "--counters was given, but the input holds no port counters";
  finding.details = {{"fix", "read the live fabric, or a snapshot that was saved with --counters"}};
}

void CheckSmpLoss(const CheckInput& input, AuditResult& result) {
  const Fabric& fabric = input.fabric;
  if (fabric.data().origin.kind != Origin::Kind::kFiles) result.coverage.Seek({kinds::kSmpLoss});
  for (const auto& [guid, loss] : fabric.data().lossy_switches) {
    const std::optional<NodeId> node = fabric.FindNode(guid);
    if (!node) continue;
    Finding& finding = result.findings.emplace_back(
        NewFinding(kinds::kSmpLoss, Severity::kWarning, {At(fabric, *node)}));
    finding.message =
        absl::StrCat(NodeName(fabric, *node), " drops many SMPs: ", FormatCount(loss.lost), " of ",
                     CountOf(loss.asked, "request"), " to it had to be sent again");
    finding.details = {{"fix",
                        "the SM's own SMPs are dropped too: check the switch's management load and "
                        "the cable that leads to it, and try --window 2"}};
  }
}

void AttachDropCounters(const Fabric& fabric, std::vector<Finding>& findings) {
  if (fabric.data().counters.empty()) return;
  for (Finding& finding : findings) {
    if (finding.kind != kinds::kBlackHole || finding.places.empty()) continue;
    const std::optional<NodeId> id = fabric.FindNode(finding.places[0].guid);
    if (!id) continue;
    // A packet with no route counts where it came in, and one for a dead port at that port.
    for (const Counter counter : {Counter::kRelayErrors, Counter::kTransmitDiscards}) {
      uint64_t total = 0;
      uint64_t grown = 0;
      std::optional<absl::Duration> over;
      for (PortNum number(1); fabric.node(*id).has_port(number); ++number.value) {
        const PortCounters* counters = CountersOf(fabric, {*id, number});
        if (counters == nullptr || counters->last.unread != Unread::kNo) continue;
        total += counters->last[counter];
        const std::optional<CounterGrowth> growth = GrowthAt(fabric, {*id, number});
        if (!growth) continue;
        grown += growth->counts[counter];
        over = growth->over;
      }
      if (total == 0) continue;
      std::string text = absl::StrCat(TypeOf(counter).name, " ", FormatCount(total),
                                      " on the ports of ", finding.places[0].name);
      if (over) absl::StrAppend(&text, ", +", FormatCount(grown), " in ", IntervalText(*over));
      finding.details.push_back({"counters", std::move(text)});
    }
  }
}

}  // namespace ibaudit::audit::checks
