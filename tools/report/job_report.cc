#include "tools/report/job_report.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "fabric/hostlist.h"
#include "fabric/names.h"

namespace ibaudit::report {
namespace {

std::string HostlistOfJob(const Job& job) {
  std::vector<std::string> names;
  names.reserve(job.hosts.size());
  for (const Host& host : job.hosts) names.push_back(host.name);
  return Hostlist(std::move(names));
}

std::string DrainShare(const app::Drain& drain) {
  return absl::StrCat(FormatCount(drain.hosts), " of ", CountOf(drain.hosts_in_fabric, "host"));
}

std::vector<std::string> DrainLines(const app::CheckReport& report, const TextStyle& style) {
  constexpr size_t kNamelessShown = 10;
  const app::Drain& drain = *report.drain;
  std::vector<std::string> lines;
  if (drain.repair_instead()) return {RepairInsteadText(drain)};
  if (drain.hosts == 0) {
    lines.emplace_back("no host: no host pair is known to be broken");
  } else {
    lines.push_back(DrainShare(drain) + (drain.names.empty() ? "" : ": ") +
                    ShortenedList(Hostlist(drain.names), style));
  }
  const size_t shown =
      style.all ? drain.nameless.size() : std::min(drain.nameless.size(), kNamelessShown);
  for (const audit::Place& place : absl::MakeSpan(drain.nameless).first(shown)) {
    lines.push_back(absl::StrCat("not in the file, for want of a usable name: ",
                                 FormatGuid(place.guid), " \"", place.name, "\""));
  }
  if (shown < drain.nameless.size()) lines.push_back(AndMore(drain.nameless.size() - shown));
  if (!drain.without_lid.empty()) {
    lines.push_back("not in the file, as a port without a LID is in no pair: " +
                    ShortenedList(drain.without_lid, style));
  }
  if (const uint64_t unknown = report.audit.unicast.host_pairs[routing::Outcome::kUnknown])
    lines.push_back("it does not cover " + CountOf(unknown, "unknown pair"));
  return lines;
}

}  // namespace

std::string RepairInsteadText(const app::Drain& drain) {
  return "repair the fabric instead: it would take " + DrainShare(drain) +
         ", so the file names none";
}

std::string JobHeadline(const app::CheckReport& report) {
  return report.job ? absl::StrCat(" (job of ", CountOf(report.job->hosts.size(), "host"), ")")
                    : "";
}

void AddShortOfPortsRow(const std::string& hosts, const TextStyle& style,
                        std::vector<audit::Detail>& rows) {
  if (hosts.empty()) return;
  rows.push_back({"Rails", "fewer ports are up than on the job's other hosts: " +
                               ShortenedList(hosts, style)});
}

std::vector<audit::Detail> JobRows(const app::CheckReport& report, const TextStyle& style) {
  std::vector<audit::Detail> rows;
  if (report.job && !report.job->hosts.empty())
    rows.push_back({"Job", ShortenedList(HostlistOfJob(*report.job), style)});
  if (report.job) AddShortOfPortsRow(report.job->HostsShortOfPorts(), style, rows);
  if (report.leaves_history_alone)
    rows.push_back({"History", "this run is not stored, since the others cover other hosts"});
  if (report.drain) AddRows("Drain", DrainLines(report, style), rows);
  return rows;
}

void AddJobJson(const app::CheckReport& report, app::Json& json) {
  if (const auto& job = report.job) {
    json["job"] = {{"hosts", HostlistOfJob(*job)},
                   {"host_count", job->hosts.size()},
                   {"missing", job->missing}};
  }
  if (const auto& drain = report.drain) {
    json["drain"] = {{"hosts", SlurmHostlist(drain->names)},
                     {"host_count", drain->hosts},
                     {"nameless", app::PlacesJson(drain->nameless)},
                     {"repair_instead", drain->repair_instead()}};
  }
}

void WriteDrainList(std::ostream& out, const app::Drain& drain) {
  if (!drain.names.empty()) out << SlurmHostlist(drain.names) << "\n";
}

void WriteSlurmTopology(std::ostream& out, const app::SlurmTree& tree) {
  out << "# topology.conf for TopologyPlugin=topology/tree, written by ibaudit from the cabling.\n"
         "# Switches that serve the same hosts are one entry, under the name of the first.\n";
  for (const app::SlurmSwitch& entry : tree.switches) {
    out << "SwitchName=" << entry.name << (entry.hosts.empty() ? " Switches=" : " Nodes=")
        << SlurmHostlist(entry.hosts.empty() ? entry.switches : entry.hosts);
    if (!entry.twins.empty()) out << " # and " << SlurmHostlist(entry.twins);
    out << "\n";
  }
  // The quote keeps a backslash in a name from joining two lines.
  for (const audit::Place& place : tree.left_out)
    out << "# Left out: " << FormatGuid(place.guid) << " \"" << place.name << "\"\n";
}

}  // namespace ibaudit::report
