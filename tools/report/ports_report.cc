#include "tools/report/ports_report.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "audit/core/host_classes.h"
#include "audit/core/places.h"
#include "fabric/names.h"

namespace ibaudit::report {
namespace {

using audit::checks::CounterSummary;
using audit::checks::Partition;
using audit::checks::PartitionSummary;

std::string PartitionText(const Fabric& fabric, const Partition& partition,
                          const TextStyle& style) {
  std::vector<std::string> parts;
  const auto add = [&](absl::string_view membership, const std::vector<PortRef>& members) {
    if (members.empty()) return;
    parts.push_back(absl::StrCat(membership, " ",
                                 members.size() == fabric.host_ports().size()
                                     ? "for every host"
                                     : ShortenedList(audit::NodeList(fabric, members), style)));
  };
  add("full", partition.full);
  add("limited", partition.limited);
  return absl::StrCat(audit::FormatPartition(partition.key), partition.name.empty() ? "" : " ",
                      partition.name, ": ", absl::StrJoin(parts, "; "));
}

std::vector<std::string> PartitionLines(const Fabric& fabric, const PartitionSummary& summary,
                                        const TextStyle& style) {
  constexpr size_t kMostListed = 10;
  std::vector<std::string> lines;
  if (summary.allowed < summary.total() || summary.partitions.size() != 1) {
    lines = {absl::StrCat(
        CountOf(summary.allowed, "host pair"), " allowed, ", FormatCount(summary.blocked),
        " blocked", summary.unknown > 0 ? ", " + FormatCount(summary.unknown) + " unknown" : "")};
  }
  const size_t all = summary.partitions.size();
  const size_t listed = style.all ? all : std::min(all, kMostListed);
  for (size_t i = 0; i < listed; ++i) {
    lines.push_back(PartitionText(fabric, summary.partitions[i], style));
  }
  if (listed < all) lines.push_back(AndMore(all - listed));
  return lines;
}

std::string CountersLine(const CounterSummary& summary) {
  std::string line = absl::StrCat(CountOf(summary.ports_read, "port"), " read");
  if (summary.ports_unread > 0) {
    absl::StrAppend(&line, ", ", FormatCount(summary.ports_unread), " unread");
  }
  absl::StrAppend(&line, "; ", FormatCount(summary.ports.size()), " with errors counted");
  if (summary.ports_compared == 0) return line;
  const auto grew = std::ranges::count_if(summary.ports, [](const CounterSummary::Entry& entry) {
    return entry.growth && entry.growth->counts.values != CounterSample().values;
  });
  return absl::StrCat(line, ", ", FormatCount(grew), " with growth");
}

app::Json PartitionsJson(const Fabric& fabric, const PartitionSummary& summary) {
  return {{"host_pairs",
           {{"total", summary.total()},
            {"allowed", summary.allowed},
            {"blocked", summary.blocked},
            {"unknown", summary.unknown}}},
          {"list", app::JsonArray(summary.partitions, [&](const Partition& partition) {
             return app::Json{{"pkey", audit::FormatPartition(partition.key)},
                              {"name", partition.name},
                              {"full", audit::NodeList(fabric, partition.full)},
                              {"limited", audit::NodeList(fabric, partition.limited)}};
           })}};
}

app::Json CountsJson(const CounterSample& counts) {
  app::Json json = app::Json::object();
  for (const CounterType& type : kCounterTypes) {
    if (counts[type.counter] > 0) json[std::string(type.name)] = counts[type.counter];
  }
  return json;
}

app::Json CountersJson(const Fabric& fabric, const CounterSummary& summary) {
  return {{"ports_read", summary.ports_read},
          {"ports_unread", summary.ports_unread},
          {"ports_compared", summary.ports_compared},
          {"ports", app::JsonArray(summary.ports, [&](const CounterSummary::Entry& entry) {
             app::Json json = app::PlaceJson(audit::At(fabric, entry.port));
             json["counts"] = CountsJson(entry.counts);
             if (entry.growth) {
               json["growth"] = CountsJson(entry.growth->counts);
               json["growth_s"] = absl::ToDoubleSeconds(entry.growth->over);
               json["was_reset"] = !entry.growth->reset.empty();
             }
             return json;
           })}};
}

}  // namespace

std::string PartitionsHeadline(const audit::checks::AuditResult& audit) {
  if (!audit.partitions || audit.partitions->blocked == 0) return "";
  return absl::StrCat("; ", CountOf(audit.partitions->blocked, "host pair"),
                      " blocked by partitions");
}

void AddPortRows(const app::CheckReport& report, const TextStyle& style,
                 std::vector<audit::Detail>& rows) {
  if (const auto& partitions = report.audit.partitions) {
    AddRows("Partitions", PartitionLines(report.fabric, *partitions, style), rows);
  }
  if (report.audit.counters) rows.push_back({"Counters", CountersLine(*report.audit.counters)});
}

void AddPortsJson(const app::CheckReport& report, app::Json& json) {
  const audit::checks::AuditResult& audit = report.audit;
  if (audit.partitions) json["partitions"] = PartitionsJson(report.fabric, *audit.partitions);
  if (audit.counters) json["counters"] = CountersJson(report.fabric, *audit.counters);
}

}  // namespace ibaudit::report
