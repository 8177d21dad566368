#include "tools/app/drain.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "audit/change/counterparts.h"
#include "audit/routing/drain.h"
#include "fabric/hostlist.h"
#include "fabric/hosts.h"
#include "fabric/names.h"

namespace ibaudit::app {

Drain PlanDrain(const routing::Routing& routing, const audit::checks::AuditResult& audit,
                const Fabric& whole, absl::Span<const audit::Place> cut_off) {
  const Hosts hosts(routing.fabric());
  const std::optional<Hosts> before =
      cut_off.empty() ? std::nullopt : std::make_optional<Hosts>(whole);
  Drain drain{.hosts_in_fabric = (before ? *before : hosts).all().size()};
  absl::flat_hash_set<std::string> drained;
  const auto add = [&](const Fabric& fabric, const Host& host) {
    if (!drained.insert(host.name).second) return;
    if (host.has_usable_name) return drain.names.push_back(host.name);
    for (const Host::RailPort& end : host.ports)
      drain.nameless.push_back(audit::At(fabric, end.port));
  };
  for (const audit::Place& place : cut_off) {
    const std::optional<PortRef> port = audit::change::FindPlace(whole, place);
    const std::string name = HostName({.guid = place.guid, .description = place.name});
    if (port && before->IndexOf(port->node) != Hosts::kNone) {
      add(whole, before->all()[before->IndexOf(port->node)]);
    } else if (const std::vector<int> rest = before->Find(name); rest.size() == 1) {
      add(whole, before->all()[rest[0]]);
    } else {
      const std::string short_name(rest.empty() ? WithoutDomain(name) : name);
      drain.hosts_in_fabric += drained.contains(short_name) ? 0 : 1;
      add(whole, {short_name, IsHostNameForSlurm(short_name)});
      if (!IsHostNameForSlurm(short_name)) drain.nameless.push_back(place);
    }
  }
  for (const int host : routing::ChooseDrain(routing, audit.leaves_at_risk, hosts))
    add(routing.fabric(), hosts.all()[host]);
  drain.hosts = drained.size();
  if (drain.repair_instead()) return {drain.hosts, drain.hosts_in_fabric};
  std::ranges::sort(drain.names, NameBefore);

  std::vector<std::string> without_lid;
  for (const Host& host : hosts.all()) {
    for (const Host::RailPort& end : host.ports) {
      const Port& port = routing.fabric().port(end.port);
      if (!port.has_lid() && port.info_unread == Unread::kNo && !drained.contains(host.name))
        without_lid.push_back(host.name);
    }
  }
  drain.without_lid = Hostlist(std::move(without_lid));
  return drain;
}

}  // namespace ibaudit::app
