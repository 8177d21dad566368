#include "tests/scheduler/sweep_rig.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "absl/hash/hash.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"

namespace ibaudit::scheduler {
namespace {

using mad::Arrival;
using mad::Mad;
using mad::MadClass;

std::string TablesPortrait(const Node& node) {
  std::vector<int> entries;
  if (node.lft) entries.assign(node.lft->entries().begin(), node.lft->entries().end());
  for (const Lid mlid : node.mft ? node.mft->Groups() : std::vector<Lid>()) {
    for (const PortNum port : node.mft->Ports(mlid))
      entries.push_back(mlid.value << 8 | port.value);
  }
  return absl::StrCat(" tables ", absl::Hash<std::vector<int>>()(entries), " ",
                      node.lft ? Explain(node.lft->unread()) : "", " ",
                      node.mft ? Explain(node.mft->unread()) : "");
}

std::string PortPortrait(const Fabric& fabric, const Port& port, int number) {
  std::string text =
      absl::StrCat(" guid ", port.guid.value, " lid ", port.lid.value, "+", port.lmc);
  if (port.peer_unread != Unread::kNo) absl::StrAppend(&text, " ", Explain(port.peer_unread));
  if (number == 0 || !port.peer) return text;
  return absl::StrCat(text, " to ", fabric.node(port.peer->node).description, " ",
                      port.peer->port.value, " state ", static_cast<int>(port.state), " ",
                      Name(port.width), Name(port.speed), " of ", port.widths_enabled, ",",
                      port.speeds_enabled, " VLs ", port.operational_vls);
}

}  // namespace

std::string Portrait(const Fabric& fabric) {
  std::vector<std::string> lines;
  for (const Node& node : fabric.nodes()) {
    lines.push_back(
        absl::StrCat(node.description, " guid ", node.guid.value, TablesPortrait(node)));
    for (int number = node.is_switch() ? 0 : 1; number <= node.port_count(); ++number) {
      if (!node.is_switch() && !node.ports[number].peer) continue;
      lines.push_back(absl::StrCat(node.description, " port ", number,
                                   PortPortrait(fabric, node.ports[number], number)));
    }
  }
  std::sort(lines.begin(), lines.end());
  return absl::StrJoin(lines, "\n");
}

NodeId Named(const Fabric& fabric, const std::string& name) {
  for (NodeId id; id.value < fabric.nodes().size(); ++id.value) {
    if (fabric.node(id).description == name) return id;
  }
  throw std::out_of_range("no node " + name);
}

int CountPorts(const Fabric& fabric, Unread why) {
  int count = 0;
  for (const Node& node : fabric.nodes()) {
    for (const Port& port : node.ports) count += port.peer_unread == why ? 1 : 0;
  }
  return count;
}

bool HasRemark(const Fabric& fabric, Remark::Kind kind, const char* words) {
  for (const Remark& remark : fabric.data().remarks) {
    if (remark.kind == kind && absl::StrContains(remark.text, words)) return true;
  }
  return false;
}

Fabric Servable(TestFabric net, const std::string& local) {
  net.RouteShortestPaths();
  for (Node& node : net.data.nodes) {
    if (!node.is_switch()) continue;
    node.switch_info = {.lft_capacity = 1024, .mft_capacity = 32};
    if (!node.mft) node.mft = std::make_shared<Mft>(node.port_count());
  }
  net.data.origin.local_port = net.Ref(local, net.NodeOf(local).is_switch() ? 0 : 1);
  return net.Build();
}

SweepRig::SweepRig(const std::string& spec, SweepOptions options)
    : simulator(sim::OpenSimulator(spec).value()), sweeper(*this, std::move(options)) {}

SweepRig::SweepRig(const Fabric& fabric, sim::SimScript script, const std::string& model,
                   SweepOptions options)
    : simulator(std::make_unique<sim::Simulator>(
          fabric, sim::ParseSimSpec(model.empty() ? "ring:3" : "ring:3," + model).value(),
          std::move(script))),
      sweeper(*this, std::move(options)) {}

SweepRig::~SweepRig() {
  EXPECT_EQ(simulator->stats().breaches, 0U) << simulator->stats().last_breach;
}

void SweepRig::Overwrite(mad::SmpAttribute attribute, int offset, uint8_t value) {
  tamper = [=](const Mad& request, std::vector<uint8_t>& reply) {
    if (mad::AttributeOfSmp(request) == attribute) reply[offset] = value;
    return true;
  };
}

std::optional<PortRef> SweepRig::Travel(const Mad& request) {
  std::optional<PortRef> at = truth().data().origin.local_port;
  for (int hop = 1; at && hop <= request[7]; ++hop) {
    const PortRef exit{at->node, PortNum(request[128 + hop])};
    ++crossings[exit];
    at = truth().node(exit.node).has_port(exit.port) ? truth().port(exit).peer : std::nullopt;
  }
  return at;
}

absl::Status SweepRig::Send(const mad::Envelope& envelope, const Mad& request) {
  if (envelope.mad_class == MadClass::kSa && !sa_channel.ok()) return sa_channel;
  if (simulator->stats().smps >= unplug_after) return absl::UnavailableError("unplugged");
  std::optional<NodeId> node;
  if (const auto entry = envelope.mad_class == MadClass::kSmp ? Travel(request) : std::nullopt) {
    const bool probe = mad::AttributeOfSmp(request) == mad::SmpAttribute::kNodeInfo;
    ++asked[{probe ? *entry : PortRef{entry->node}, request[17],
             mad::LoadBig<uint32_t>(&request[20])}];
    if (!probe) most_at_one_node = std::max(most_at_one_node, ++at_node_[*(node = entry->node)]);
  }
  in_flight_[mad::TransactionId(request.data())] = {request, node};
  most_in_flight = std::max<int>(most_in_flight, in_flight_.size());
  return simulator->Send(envelope, request);
}

absl::StatusOr<std::optional<Arrival>> SweepRig::Receive(MadClass mad_class, mad::Nanos wait) {
  std::optional<Arrival> arrival = simulator->Receive(mad_class, wait).value();
  const auto flight =
      arrival ? in_flight_.find(mad::TransactionId(arrival->mad.data())) : in_flight_.end();
  if (flight == in_flight_.end()) return arrival;
  const auto [request, node] = flight->second;
  in_flight_.erase(flight);
  if (node) --at_node_[*node];
  if (!tamper || arrival->timed_out) return arrival;
  reply_.assign(arrival->mad.begin(), arrival->mad.end());
  const bool delivered = tamper(request, reply_);
  return Arrival{.timed_out = !delivered, .mad = reply_};
}

}  // namespace ibaudit::scheduler
