#include "cabling/match/comparison.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "fabric/hostlist.h"
#include "fabric/names.h"

namespace ibaudit::cabling {
namespace {

// More cables than this are summed up by where they lead.
constexpr size_t kMaxCablesSpelledOut = 4;

void AddCableLines(absl::string_view label, const std::vector<NamedCable>& cables,
                   std::vector<audit::Detail>& lines) {
  if (cables.size() <= kMaxCablesSpelledOut) {
    for (const NamedCable& cable : cables) lines.push_back({std::string(label), CableText(cable)});
    return;
  }
  std::vector<std::string> ends;
  std::vector<std::string> devices;
  for (const NamedCable& cable : cables) {
    ends.push_back(cable.to.Name());
    devices.push_back(cable.to.device);
  }
  // Ports are worth naming only while they fold into a line.
  std::string list = Hostlist(std::move(ends));
  if (list.size() > 80) list = Hostlist(std::move(devices));
  lines.push_back(
      {std::string(label), absl::StrCat(CountOf(cables.size(), "cable"), " to ", list)});
}

}  // namespace

Comparison::Comparison(const Plan& plan, const Fabric& fabric, CableGraphs graphs, Pairing pairing)
    : plan_(plan),
      fabric_(fabric),
      graphs_(std::move(graphs)),
      pairing_(std::move(pairing)),
      presences_(PresencesOf(graphs_, pairing_)) {
  for (int node = 0; node < size(kPlanned); ++node) {
    if (graphs_[kPlanned][node].any_port && pairing_.paired(kPlanned, node)) {
      NumberAdapterPorts(node);
    }
  }
}

// Each planned cable gets the adapter's port that is most like it.
void Comparison::NumberAdapterPorts(int planned) {
  const GraphNode& adapter = graphs_[kPlanned][planned];
  const GraphNode& found = graphs_[kFound][partner(kPlanned, planned)];
  enum Likeness { kEmpty, kUnread, kToAnotherNode, kToAnotherPort, kAsPlanned };
  const auto likeness = [&](FarEnd wanted, FarEnd there) {
    if (!there.cabled()) return there.unread ? kUnread : kEmpty;
    if (!wanted.cabled() || partner(kPlanned, wanted.node) != there.node) return kToAnotherNode;
    return wanted.port == there.port ? kAsPlanned : kToAnotherPort;
  };
  const size_t port_end = std::max(adapter.ports.size(), found.ports.size());
  std::vector<int>& numbers = found_ports_[planned];
  numbers.resize(adapter.ports.size());
  std::vector<bool> taken(port_end);
  for (int least = kAsPlanned; least >= kEmpty; --least) {
    for (size_t port = 1; port < numbers.size(); ++port) {
      for (size_t number = 1; number < port_end && numbers[port] == 0; ++number) {
        if (taken[number] || likeness(adapter.ports[port], found.At(number)) < least) continue;
        taken[number] = true;
        numbers[port] = static_cast<int>(number);
      }
    }
  }
}

int Comparison::FoundPort(int planned, int port) const {
  if (!graphs_[kPlanned][planned].any_port) return port;
  const auto numbers = found_ports_.find(planned);
  return numbers == found_ports_.end() ? port : numbers->second[port];
}

bool Comparison::IsSwitch(Side side, int node) const {
  const GraphNode& self = graphs_[side][node];
  if (self.role != GraphNode::Role::kUnknown) return self.is_switch();
  if (pairing_.paired(side, node)) return graphs_[kFound][partner(side, node)].is_switch();
  return self.ports.size() > 3;
}

std::string Comparison::OwnName(int found) const {
  const Node& node = fabric_.node(NodeId(found));
  const GraphNode& vertex = graphs_[kFound][found];
  std::string name = NodeName(node);
  std::string guid = FormatGuid(node.guid);
  if (vertex.name.empty()) return guid;
  if (!vertex.repeated_name) return name;
  return absl::StrCat(name, " (", guid, ")");
}

std::string Comparison::NameOf(Side side, int node) const {
  const int planned = side == kPlanned ? node : partner(kFound, node);
  const int found = side == kFound ? node : partner(kPlanned, node);
  if (planned == kNoNode) return OwnName(found);
  const bool has_better_name = found != kNoNode && graphs_[kPlanned][planned].name.empty() &&
                               !graphs_[kFound][found].name.empty();
  return has_better_name ? OwnName(found) : plan_.nodes[planned].name;
}

std::string Comparison::HostlistOf(Side side, absl::Span<const int> nodes) const {
  std::vector<std::string> names;
  for (const int node : nodes) names.push_back(NameOf(side, node));
  return Hostlist(std::move(names));
}

audit::Place Comparison::PlaceOf(int found) const {
  audit::Place place = audit::At(fabric_, NodeId(found));
  if (pairing_.paired(kFound, found)) place.name = NameOf(kFound, found);
  return place;
}

CableEnd Comparison::EndAt(Side side, int node, int port) const {
  const int planned = side == kPlanned ? node : partner(kFound, node);
  const int found = side == kFound ? node : partner(kPlanned, node);
  CableEnd end{.device = NameOf(side, node), .port = absl::StrCat(port)};
  if (found != kNoNode) {
    end.place = PlaceOf(found);
    const PortNum number(side == kFound ? port : FoundPort(node, port));
    if (side == kFound || !plan_.nodes[node].ports[port].number_unknown) end.place->port = number;
    const std::string shown = PortNumberAndLabel(fabric_.node(NodeId(found)), number);
    if (shown != absl::StrCat(number.value)) end.labelled_port = shown;
  }
  if (planned == kNoNode) return end;
  // The plan has no name for a second port of an adapter that it names alone.
  if (side == kFound && plan_.nodes[planned].any_port && graphs_[kFound][node].ports.size() > 2) {
    return end;
  }
  const PlanEnd named{PlanNodeId(planned), PortNum(port)};
  if (!graphs_[kPlanned][planned].name.empty()) end.device = plan_.DeviceOf(named);
  end.port = plan_.PanelPortOf(named);
  return end;
}

NamedCable Comparison::CableAt(Side side, int node, int port) const {
  const FarEnd far = graphs_[side][node].ports[port];
  NamedCable cable{.from = EndAt(side, node, port), .to = EndAt(side, far.node, far.port)};
  if (side == kPlanned) {
    cable.source = plan_.SourceOf(plan_.cables[*plan_.nodes[node].ports[port].cable]);
  }
  return cable;
}

std::string ShortHostlist(const std::vector<std::string>& names) {
  std::string list = Hostlist(names);
  if (list.size() <= 100 || names.size() == 1) return list;
  return absl::StrCat(std::ranges::min(names), " and ", CountOf(names.size() - 1, "other"));
}

std::string CableText(const NamedCable& cable) {
  return absl::StrCat(cable.from.Name(), " -- ", cable.to.Name());
}

CablingFault WithFinding(absl::string_view kind, audit::Severity severity, std::string message,
                         CablingFault fault, std::vector<audit::Detail> details) {
  std::vector<std::string> subject = fault.names;
  std::vector<audit::Place> places = std::move(fault.finding.places);
  for (const auto* cables : {&fault.found, &fault.planned}) {
    for (const NamedCable& cable : *cables) {
      for (const CableEnd* end : {&cable.from, &cable.to}) {
        if (fault.names.empty()) subject.push_back(DevicePort(end->device, end->port));
        if (end->place && places.size() < 2 * kMaxCablesSpelledOut &&
            std::ranges::find(places, *end->place) == places.end()) {
          places.push_back(*end->place);
        }
      }
    }
  }
  std::ranges::sort(subject);
  audit::Finding finding = audit::NewFinding(
      kind, severity, {}, subject.empty() ? message : absl::StrJoin(subject, "\n"));
  finding.undecided = fault.finding.undecided;
  finding.message = std::move(message);
  finding.places = std::move(places);
  AddCableLines("planned", fault.planned, finding.details);
  AddCableLines("found", fault.found, finding.details);
  finding.details.insert(finding.details.end(), details.begin(), details.end());
  if (!fault.fix.empty()) finding.details.push_back({"fix", fault.fix});
  fault.finding = std::move(finding);
  return fault;
}

}  // namespace ibaudit::cabling
