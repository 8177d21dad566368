#include "tools/report/traffic_report.h"

#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "fabric/names.h"
#include "tools/report/findings_json.h"
#include "tools/report/job_report.h"

namespace ibaudit::report {
namespace {

using app::JobTraffic;
using app::Json;
using app::LinkFlows;

constexpr char kTrafficModel[] = "static routes and a model, not a measurement";

std::string PercentText(double share) { return absl::StrFormat("%.3g%%", 100 * share); }

std::string FlowLinkText(const Fabric& fabric, const LinkFlows& link) {
  return absl::StrCat(PortName(fabric, link.from), " -> ", NodeName(fabric, link.to.node));
}

std::string LinkLoadText(const JobTraffic& traffic, const LinkFlows& link) {
  std::string flows = CountOf(link.flows, "flow");
  if (link.capacity == 1) return flows;
  return absl::StrFormat("%s on %g Gb/s", flows, link.capacity * traffic.line_rate);
}

// "the slowest flow can expect 25% of line rate", or why none can be given.
std::string ExpectationText(const JobTraffic& traffic) {
  const std::string flows = CountOf(traffic.flows.total(), "flow");
  if (traffic.flows.broken() > 0)
    return absl::StrCat(FormatCount(traffic.flows.broken()), " of ", flows, " broken");
  if (traffic.blocked > 0)
    return absl::StrCat(FormatCount(traffic.blocked), " of ", flows, " blocked by partitions");
  if (const uint64_t unknown = traffic.flows[routing::Outcome::kUnknown])
    return absl::StrCat(FormatCount(unknown), " of ", flows, " unknown");
  if (!traffic.slowest) return "no flows";
  return absl::StrCat("the slowest flow can expect ",
                      PercentText(traffic.slowest->share_of_a_flow()), " of line rate");
}

std::string TrafficHeadline(const JobTraffic& traffic, const JobTraffic* before) {
  std::string text =
      traffic.pattern == app::Pattern::kFlows
          ? CountOf(traffic.flows.total(), "listed flow")
          : absl::StrCat(Name(traffic.pattern), " of ", CountOf(traffic.hosts, "host"));
  absl::StrAppend(&text, ": ", ExpectationText(traffic));
  if (before != nullptr && before->slowest && traffic.slowest)
    absl::StrAppend(&text, " (", PercentText(before->slowest->share_of_a_flow()), " before)");
  return text;
}

std::string BusiestText(const JobTraffic& traffic) {
  if (traffic.links.empty()) return "no flow crosses a link between switches";
  return absl::StrCat(CountOf(traffic.max_flows, "flow"), " on a link; an even spread would give ",
                      FormatCount(traffic.even_flows));
}

std::vector<std::string> SlowestLines(const JobTraffic& traffic) {
  if (!traffic.slowest) return {};
  const double share = traffic.slowest->share_of_a_flow();
  std::vector<std::string> lines = {
      traffic.line_rate > 0
          ? absl::StrFormat("%.3g of %g Gb/s", share * traffic.line_rate, traffic.line_rate)
          : PercentText(share) + " if all links are equally fast; the input has no rates"};
  if (share < 1) {
    absl::StrAppend(&lines[0], ", at ", FlowLinkText(traffic.fabric, *traffic.slowest), " (",
                    LinkLoadText(traffic, *traffic.slowest), ")");
  }
  if (const double of_hosts = traffic.slowest_of_hosts->share_of_a_flow(); of_hosts < 1) {
    lines.push_back(share < of_hosts
                        ? absl::StrCat("that is ", PercentText(share / of_hosts),
                                       " of what the hosts' own links allow")
                        : "the hosts' own links set that limit, and no link between switches does");
  }
  return lines;
}

std::vector<audit::Detail> TrafficRows(const JobTraffic& traffic, const JobTraffic* before,
                                       const TextStyle& style) {
  std::vector<audit::Detail> rows = {
      {"Flows", absl::StrCat(FormatCount(traffic.flows.total()), ", over ",
                             CountOf(traffic.links.size(), "link"), " between switches")}};
  if (!traffic.unreached.empty()) {
    rows.push_back({"Broken", absl::StrCat("flows to ", ShortenedList(traffic.unreached, style),
                                           "; ibaudit check tells why")});
  }
  AddShortOfPortsRow(traffic.short_of_ports, style, rows);
  AddRows("Unread", traffic.gaps, rows);
  rows.push_back({"Busiest", BusiestText(traffic)});
  AddRows("Slowest", SlowestLines(traffic), rows);
  if (before != nullptr) {
    rows.push_back({"Before", BusiestText(*before)});
    rows.push_back({"", ExpectationText(*before)});
    for (const audit::Finding& finding : before->findings) rows.push_back({"", finding.message});
  }
  if (const auto& offer = traffic.better_order) {
    rows.push_back({"Better order", ShortenedList(offer->hosts, style)});
    rows.push_back({"", absl::StrCat("gives ", CountOf(offer->max_flows, "flow"),
                                     " on the busiest link, and the slowest flow ",
                                     PercentText(offer->slowest_share), " of line rate")});
  }
  rows.push_back({"Basis", kTrafficModel});
  rows.push_back({"", "all flows send at once; no adaptive routing, and no other job"});
  return rows;
}

Json LinkFlowsJson(const Fabric& fabric, const LinkFlows& link) {
  return {{"from", app::PlaceJson(audit::At(fabric, link.from))},
          {"to", app::PlaceJson(audit::At(fabric, link.to))},
          {"flows", link.flows}};
}

Json JobTrafficJson(const JobTraffic& traffic) {
  const Fabric& fabric = traffic.fabric;
  const auto share = [](const std::optional<LinkFlows>& link) {
    return link ? Json(link->share_of_a_flow()) : Json();
  };
  const auto& offer = traffic.better_order;
  return {{"pattern", std::string(Name(traffic.pattern))},
          {"host_count", traffic.hosts},
          {"flows", traffic.flows.total()},
          {"flows_broken", traffic.flows.broken()},
          {"flows_blocked", traffic.blocked},
          {"flows_unknown", traffic.flows[routing::Outcome::kUnknown]},
          {"max_flows", traffic.max_flows},
          {"even_flows", traffic.even_flows},
          {"line_rate_gbps", traffic.line_rate > 0 ? Json(traffic.line_rate) : Json()},
          {"slowest_share", share(traffic.slowest)},
          {"host_link_share", share(traffic.slowest_of_hosts)},
          {"slowest_link", traffic.slowest ? LinkFlowsJson(fabric, *traffic.slowest) : Json()},
          {"better_order", offer ? Json{{"hosts", offer->hosts},
                                        {"max_flows", offer->max_flows},
                                        {"slowest_share", offer->slowest_share}}
                                 : Json()},
          {"worst", app::JsonArray(traffic.worst,
                                   [&](const app::SharedLink& shared) {
                                     Json json = LinkFlowsJson(fabric, shared.link);
                                     json["sources"] = shared.sources;
                                     json["destinations"] = shared.destinations;
                                     return json;
                                   })},
          {"links", app::JsonArray(traffic.links, [&](const LinkFlows& link) {
             return LinkFlowsJson(fabric, link);
           })}};
}

}  // namespace

void WriteTrafficText(std::ostream& out, const JobTraffic& traffic, const JobTraffic* before,
                      const TextStyle& style) {
  // That every flow arrives is no verdict on how fast.
  if (traffic.verdict == audit::Verdict::kPass) {
    out << TrafficHeadline(traffic, before) << "\n";
  } else {
    WriteVerdictLine(out, traffic.verdict, TrafficHeadline(traffic, before), style);
  }
  WriteFindings(out, traffic.findings, style);
  if (!traffic.worst.empty()) out << "\n";
  for (const app::SharedLink& shared : traffic.worst) {
    out << FlowLinkText(traffic.fabric, shared.link) << ": " << LinkLoadText(traffic, shared.link)
        << "\n    from  " << ShortenedList(shared.sources, style) << "\n    to    "
        << ShortenedList(shared.destinations, style) << "\n";
  }
  out << "\n";
  WriteSummaryRows(out, TrafficRows(traffic, before, style));
}

Json TrafficJson(const JobTraffic& traffic, const JobTraffic* before) {
  Json json = {{"schema", kJsonSchema},
               {"verdict", std::string(Name(traffic.verdict))},
               {"summary", TrafficHeadline(traffic, before)},
               {"basis", kTrafficModel},
               {"source", ToJson(traffic.fabric.data().origin)},
               {"findings", ToJson(traffic.findings)}};
  json["traffic"] = JobTrafficJson(traffic);
  if (before != nullptr) json["before"] = JobTrafficJson(*before);
  return json;
}

}  // namespace ibaudit::report
