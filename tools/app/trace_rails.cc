#include "tools/app/trace_rails.h"

#include <algorithm>
#include <string>
#include <variant>

namespace ibaudit::app {
namespace {

// The machine that an address names, unless that is one node anyway. Adapters with one and the same
// name may be of several machines.
const Host* MachineAt(const Fabric& fabric, const Hosts& hosts, const TraceAddress& address) {
  const std::string* name = std::get_if<std::string>(&address);
  const std::vector<int> found = name != nullptr ? hosts.Find(*name) : std::vector<int>();
  if (found.size() != 1) return nullptr;
  const Host& host = hosts.all()[found[0]];
  const auto are_namesakes = [](const Host::RailPort& a, const Host::RailPort& b) {
    return a.rail == b.rail && a.port.node != b.port.node;
  };
  if (std::ranges::adjacent_find(host.ports, are_namesakes) != host.ports.end()) return nullptr;
  const bool one_adapter = host.ports.front().port.node == host.ports.back().port.node;
  return one_adapter && Locate(fabric, address).ok() ? nullptr : &host;
}

TraceAddress AddressOfPort(const Fabric& fabric, PortRef ref) {
  const Port& port = fabric.port(ref);
  if (port.has_lid() && fabric.Owners(port.lid).size() == 1) return port.lid;
  return port.guid != Guid() ? port.guid : fabric.node(ref.node).guid;
}

}  // namespace

std::vector<std::pair<TraceAddress, TraceAddress>> TracesByRail(const Fabric& fabric,
                                                                const Hosts& hosts,
                                                                const TraceAddress& from,
                                                                const TraceAddress& to) {
  const Host* source = MachineAt(fabric, hosts, from);
  const Host* destination = MachineAt(fabric, hosts, to);
  if (source == nullptr && destination == nullptr) return {{from, to}};
  std::vector<std::pair<TraceAddress, TraceAddress>> traces;
  const auto address = [&](PortRef port) { return AddressOfPort(fabric, port); };
  if (source == nullptr || destination == nullptr) {
    if (!Locate(fabric, source == nullptr ? from : to).ok()) {
      // It is refused once, or it is a LID without an owner.
      const TraceAddress first = address((source != nullptr ? source : destination)->ports[0].port);
      return {source != nullptr ? std::pair(first, to) : std::pair(from, first)};
    }
    for (const Host::RailPort& end : (source != nullptr ? source : destination)->ports) {
      traces.push_back(source != nullptr ? std::pair(address(end.port), to)
                                         : std::pair(from, address(end.port)));
    }
    return traces;
  }
  const std::vector<std::pair<PortRef, PortRef>> rails = PairRails(*source, *destination);
  for (const auto& [a, b] : rails) traces.emplace_back(address(a), address(b));
  // A rail that the other machine lacks is traced with its first port.
  for (const Host::RailPort& end : source->ports) {
    if (std::ranges::count(rails, end.port, &std::pair<PortRef, PortRef>::first) == 0)
      traces.emplace_back(address(end.port), address(destination->ports[0].port));
  }
  for (const Host::RailPort& end : destination->ports) {
    if (std::ranges::count(rails, end.port, &std::pair<PortRef, PortRef>::second) == 0)
      traces.emplace_back(address(source->ports[0].port), address(end.port));
  }
  return traces;
}

}  // namespace ibaudit::app
