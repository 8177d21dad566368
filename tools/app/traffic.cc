#include "tools/app/traffic.h"

#include <algorithm>
#include <array>
#include <memory>
#include <numeric>
#include <tuple>
#include <utility>

#include "absl/container/btree_map.h"
#include "absl/container/flat_hash_map.h"
#include "audit/core/host_classes.h"
#include "audit/core/places.h"
#include "audit/routing/flows.h"
#include "audit/routing/ring_order.h"
#include "fabric/hostlist.h"
#include "fabric/names.h"
#include "fabric/status_macros.h"
#include "tbb/parallel_invoke.h"
#include "tools/app/job.h"

namespace ibaudit::app {
namespace {

using routing::SwitchGraph;
using routing::SwitchIndex;

constexpr size_t kWorstLinksShown = 5;

// 0 if neither end tells.
double GigabitsAt(const Fabric& fabric, PortRef end) {
  for (const PortRef ref : {end, *fabric.port(end).peer}) {
    const Port& port = fabric.port(ref);
    const double rate = port.info_unread == Unread::kNo ? Gigabits(port.width, port.speed) : 0;
    if (rate > 0) return rate;
  }
  return 0;
}

bool LeavesAFlowLess(const LinkFlows& a, const LinkFlows& b) {
  return std::tuple(a.share_of_a_flow(), b.flows, a.from) <
         std::tuple(b.share_of_a_flow(), a.flows, b.from);
}

// The flows that each of the job's ports sends, and that it receives.
using PortLoads = absl::btree_map<PortRef, std::pair<uint64_t, uint64_t>>;

PortLoads LoadPorts(const routing::FlowSet& flows) {
  PortLoads loads;
  for (const auto& [source, destination] : flows.listed) {
    ++loads[source].first;
    ++loads[destination].second;
  }
  uint64_t ports = 0;
  for (const Host& host : flows.all_to_all) ports += host.ports.size();
  for (const Host& host : flows.all_to_all) {
    for (const Host::RailPort& end : host.ports)
      loads[end.port] = {ports - host.ports.size(), ports - host.ports.size()};
  }
  return loads;
}

double MedianRate(const Fabric& fabric, const PortLoads& ports) {
  std::vector<double> rates;
  for (const auto& [port, load] : ports) {
    if (const double rate = GigabitsAt(fabric, port); rate > 0) rates.push_back(rate);
  }
  std::ranges::sort(rates);
  return rates.empty() ? 0 : rates[rates.size() / 2];
}

// The flows that leave or enter a part of the tree must cross its uplinks, whatever the routing.
// A part is a set of switches that links up to some tier join. Links within a tier count by switch.
uint64_t EvenSpread(const SwitchGraph& graph, const routing::FlowLoads& loads) {
  struct Cut {
    uint64_t links = 0;
    uint64_t out = 0;
    uint64_t in = 0;

    uint64_t most() const { return links == 0 ? 0 : (std::max(out, in) + links - 1) / links; }
  };
  std::vector<SwitchIndex> parent(graph.size());
  std::iota(parent.begin(), parent.end(), 0);
  const auto part = [&](SwitchIndex at) {
    while (parent[at] != at) at = parent[at] = parent[parent[at]];
    return at;
  };
  std::vector<int> tiers(graph.size());
  for (SwitchIndex at = 0; at < graph.size(); ++at) tiers[at] = graph.tiers().of(graph.id(at));

  uint64_t most = 0;
  const absl::Span<const SwitchIndex> switches = graph.lowest_first();
  for (size_t first = 0, end = 0; first < switches.size(); first = end) {
    absl::flat_hash_map<SwitchIndex, Cut> uplinks;
    while (end < switches.size() && tiers[switches[end]] == tiers[switches[first]]) ++end;
    for (const SwitchIndex at : switches.subspan(first, end - first)) {
      for (const SwitchGraph::Link& link : graph.links(at)) {
        if (tiers[link.to] < tiers[at]) parent[part(link.to)] = part(at);
      }
    }
    for (const SwitchIndex at : switches.subspan(first, end - first)) {
      Cut& up = uplinks[part(at)];
      Cut sideways;
      for (const SwitchGraph::Link& link : graph.links(at)) {
        if (tiers[link.to] < tiers[at]) continue;
        Cut& cut = tiers[link.to] == tiers[at] ? sideways : up;
        ++cut.links;
        cut.out += loads.by_channel[graph.channel(at, link.port)];
        cut.in += loads.by_channel[graph.channel(link.to, link.far_port)];
      }
      most = std::max(most, sideways.most());
    }
    for (const auto& [root, cut] : uplinks) most = std::max(most, cut.most());
  }
  return most;
}

uint64_t CountBlocked(const Fabric& fabric, const routing::FlowSet& flows) {
  const auto is_blocked = [&](routing::PortFlow flow) {
    return audit::IsBlocked(fabric, flow.first, flow.second);
  };
  audit::HostClasses classes(fabric, /*base_lids_only=*/true);
  uint64_t within_hosts = 0;
  for (const Host& host : flows.all_to_all) {
    for (const Host::RailPort& end : host.ports) {
      if (const PkeyTable* table = audit::PkeysOf(fabric, end.port))
        classes.Add(end.port, table->keys);
      for (const Host::RailPort& own : host.ports) within_hosts += is_blocked({end.port, own.port});
    }
  }
  return std::ranges::count_if(flows.listed, is_blocked) + classes.pairs() - classes.Count().pairs -
         within_hosts;
}

// Fills in all but the worst links, the offer and the verdict.
JobTraffic Weigh(const SwitchGraph& graph, const routing::FlowSet& flows) {
  const Fabric& fabric = graph.fabric();
  const routing::FlowLoads loads = routing::LoadLinks(graph, flows);
  const PortLoads ports = LoadPorts(flows);
  JobTraffic traffic{.fabric = fabric,
                     .flows = loads.flows,
                     .blocked = CountBlocked(fabric, flows),
                     .unreached = audit::NodeList(fabric, loads.unreached),
                     .even_flows = EvenSpread(graph, loads),
                     .line_rate = MedianRate(fabric, ports)};
  const auto link_from = [&](PortRef from, uint64_t count) {
    const double rate = GigabitsAt(fabric, from);
    return LinkFlows{from, *fabric.port(from).peer, count,
                     rate > 0 && traffic.line_rate > 0 ? rate / traffic.line_rate : 1};
  };
  for (routing::Channel channel = 0; channel < graph.channel_count(); ++channel) {
    if (loads.by_channel[channel] == 0) continue;
    traffic.links.push_back(link_from(graph.port_of(channel), loads.by_channel[channel]));
    traffic.max_flows = std::max(traffic.max_flows, loads.by_channel[channel]);
  }
  // A flow that may not arrive has no rate to expect.
  if (loads.flows[routing::Outcome::kDelivered] < loads.flows.total() || traffic.blocked > 0)
    return traffic;

  std::optional<LinkFlows>& slowest = traffic.slowest;
  for (const auto& [port, load] : ports) {
    for (const LinkFlows& link :
         {link_from(port, load.first), link_from(*fabric.port(port).peer, load.second)}) {
      if (link.flows > 0 && (!slowest || LeavesAFlowLess(link, *slowest))) slowest = link;
    }
  }
  traffic.slowest_of_hosts = slowest;
  if (traffic.links.empty()) return traffic;
  const LinkFlows worst = std::ranges::min(traffic.links, LeavesAFlowLess);
  if (worst.share_of_a_flow() < slowest->share_of_a_flow()) slowest = worst;
  return traffic;
}

std::vector<SharedLink> FindWorstLinks(const SwitchGraph& graph, const routing::FlowSet& flows,
                                       absl::Span<const LinkFlows> links) {
  std::vector<LinkFlows> worst(std::min(links.size(), kWorstLinksShown));
  std::ranges::partial_sort_copy(links, worst, LeavesAFlowLess);
  std::erase_if(worst, [](const LinkFlows& link) { return link.share_of_a_flow() >= 1; });
  if (worst.empty()) return {};
  std::vector<routing::Channel> channels;
  channels.reserve(worst.size());
  for (const LinkFlows& link : worst)
    channels.push_back(graph.channel(graph.index(link.from.node), link.from.port));
  std::vector<SharedLink> shared;
  for (const routing::LinkSharers& sharers : routing::FindSharers(graph, flows, channels)) {
    shared.push_back({worst[shared.size()], audit::NodeList(graph.fabric(), sharers.sources),
                      audit::NodeList(graph.fabric(), sharers.destinations)});
  }
  return shared;
}

std::optional<RingOffer> OfferRing(const SwitchGraph& graph, absl::Span<const Host> hosts,
                                   const JobTraffic& now) {
  if (now.max_flows < 2 || !now.slowest) return {};
  const std::optional<std::vector<Host>> order = routing::FindBetterRing(graph, hosts);
  if (!order) return {};
  const JobTraffic then = Weigh(graph, {.listed = routing::RingFlows(*order)});
  if (!then.slowest) return {};
  const double share = then.slowest->share_of_a_flow();
  // Fewer flows on a slower link are no gain.
  if (share < now.slowest->share_of_a_flow()) return {};
  std::vector<std::string> names;
  for (const Host& host : *order) {
    names.push_back(host.has_usable_name
                        ? host.name
                        : FormatGuid(graph.fabric().node(host.ports[0].port.node).guid));
  }
  return RingOffer{SlurmHostlist(names), then.max_flows, share};
}

}  // namespace

absl::string_view Name(Pattern pattern) {
  return std::array{"ring", "all-to-all", "flows"}[static_cast<int>(pattern)];
}

absl::StatusOr<Workload> LoadWorkload(const std::string& hosts, Pattern pattern,
                                      const std::string& flow_file) {
  Workload workload{.pattern = flow_file.empty() ? pattern : Pattern::kFlows};
  if (flow_file.empty()) {
    ASSIGN_OR_RETURN(workload.hosts, LoadHostlist(hosts));
  } else {
    ASSIGN_OR_RETURN(workload.flows, LoadFlowFile(flow_file));
  }
  return workload;
}

absl::StatusOr<JobTraffic> ModelTraffic(const SourceOptions& source, const Workload& workload) {
  ASSIGN_OR_RETURN(const std::unique_ptr<Source> opened, OpenSource(source));
  ASSIGN_OR_RETURN(const Fabric fabric, opened->Read({.mfts = false, .pkeys = true}));
  std::optional<SwitchGraph> graph;
  Job job;
  routing::FlowSet flows;
  tbb::parallel_invoke([&] { graph.emplace(fabric); },
                       [&] {
                         if (workload.pattern == Pattern::kFlows) {
                           flows.listed = FindFlows(fabric, workload.flows, job);
                         } else {
                           job = FindJob(fabric, workload.hosts);
                         }
                       });
  RETURN_IF_ERROR(job.ambiguity);
  if (workload.pattern == Pattern::kRing) flows.listed = routing::RingFlows(job.hosts);
  if (workload.pattern == Pattern::kAllToAll) flows.all_to_all = job.hosts;

  JobTraffic traffic = Weigh(*graph, flows);
  if (traffic.flows.total() == 0 && job.missing.empty())
    return absl::InvalidArgumentError("there is no flow: traffic takes two hosts or more");
  traffic.pattern = workload.pattern;
  traffic.hosts = job.hosts.size();
  traffic.short_of_ports = job.HostsShortOfPorts();
  tbb::parallel_invoke([&] { traffic.worst = FindWorstLinks(*graph, flows, traffic.links); },
                       [&] {
                         if (workload.pattern == Pattern::kRing)
                           traffic.better_order = OfferRing(*graph, job.hosts, traffic);
                       });

  audit::Coverage coverage{.undecided = traffic.flows[routing::Outcome::kUnknown] > 0};
  AddMissingHosts(fabric, job.missing, traffic.findings, coverage);
  if (coverage.undecided) {
    traffic.gaps = TopologyGaps(fabric);
    std::ranges::move(LftGaps(fabric), std::back_inserter(traffic.gaps));
  }
  traffic.verdict = traffic.flows.broken() + traffic.blocked > 0
                        ? audit::Verdict::kFail
                        : audit::Judge(traffic.findings, coverage);
  return traffic;
}

}  // namespace ibaudit::app
