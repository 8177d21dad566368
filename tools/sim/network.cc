// SimNetwork: the way of a MAD through the simulated subnet.

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "tools/sim/agent.h"
#include "tools/sim/paths.h"
#include "tools/sim/simulator.h"

namespace ibaudit::sim {

SimNetwork::SimNetwork(Fabric fabric, const SimSpec& spec, SimScript script)
    : fabric_(std::move(fabric)),
      model_(spec.model),
      default_lanes_(spec.shape != SimSpec::Shape::kFile),
      script_(std::move(script)),
      hop_time_(absl::ToChronoNanoseconds(model_.hop_time)),
      relay_time_(absl::ToChronoNanoseconds(model_.relay_time)),
      agent_time_(absl::ToChronoNanoseconds(model_.agent_time)),
      nodes_(fabric_.nodes().size()),
      random_(spec.seed, SimRandom::Stream::kLoss) {
  for (const NodeId id : script_.lossy) nodes_[id.value].lossy = true;
  for (const SimMute& mute : script_.mutes) {
    NodeState& node = nodes_[mute.node.value];
    node.mute |= !mute.attribute;
    if (mute.attribute) node.mute_attributes.push_back(*mute.attribute);
  }
}

bool SimNetwork::Serve(mad::Nanos& free, mad::Nanos service, mad::Nanos& time) {
  if (free - time > (model_.vl15_buffer - 1) * service && service > mad::Nanos(0)) {
    ++stats.vl15_drops;
    return false;
  }
  time = free = std::max(free, time) + service;
  return true;
}

bool SimNetwork::Survives(NodeId id) {
  const double loss = nodes_[id.value].lossy ? model_.switch_loss : model_.loss;
  const bool lost = random_.Chance(loss * (2 - loss));
  stats.losses += lost;
  return !lost;
}

std::optional<PortRef> SimNetwork::Travel(const std::vector<uint8_t>& mad, mad::Nanos& time) {
  PortRef at = local_port();
  for (int hop = 1; hop <= mad[7]; ++hop) {
    const Node& node = fabric_.node(at.node);
    const PortNum exit(mad[128 + hop]);
    if (hop > 1) {
      NodeState& state = nodes_[at.node.value];
      if (!node.is_switch() || state.mute || !Survives(at.node)) return {};
      if (!Serve(state.relay_free, relay_time_, time)) return {};
    }
    if (exit.value == 0 || !node.has_port(exit)) {
      stats.Breach("a route through a port that does not exist");
      return {};
    }
    if (!node.port(exit).peer) return {};
    at = *node.port(exit).peer;
    time += hop_time_;
  }
  return at;
}

bool SimNetwork::Respond(PortRef entry, std::vector<uint8_t>& mad) {
  AgentRequest request{.entry = entry,
                       .attribute = static_cast<SimAttribute>(GetField(mad.data(), 16, 2)),
                       .modifier = static_cast<uint32_t>(GetField(mad.data(), 20, 4)),
                       .default_lanes = default_lanes_};
  if (std::ranges::count(nodes_[entry.node.value].mute_attributes, request.attribute) > 0) {
    return false;
  }
  const auto own_key = script_.m_keys.find(fabric_.port(fabric_.EndPort(entry)).guid);
  const uint64_t key = own_key == script_.m_keys.end() ? model_.m_key : own_key->second;
  if (key != 0) {
    const bool known = GetField(mad.data(), 24, 8) == key;
    if (!known && model_.m_key_level >= 2) {
      ++stats.m_key_violations;
      return false;
    }
    request.key_level = model_.m_key_level;
    request.shown_key = known || model_.m_key_level == 0 ? key : 0;
  }

  std::fill_n(&mad[64], 64, 0);
  const AgentAnswer answer = AskAgent(fabric_, request, &mad[64]);
  if (answer == AgentAnswer::kSilence) return false;
  int status = 0x8000;  // the direction bit
  if (answer != AgentAnswer::kData) {
    status |= answer == AgentAnswer::kUnsupported ? 0x0C : 0x1C;
    stats.Breach(absl::StrCat("attribute 0x", absl::Hex(request.attribute), " with modifier 0x",
                              absl::Hex(request.modifier), ", which the node does not have"));
  }
  mad[3] = 0x81;
  PutField(mad.data(), 4, 2, status);
  return true;
}

std::optional<mad::Nanos> SimNetwork::CarrySmp(mad::Nanos now, std::vector<uint8_t>& mad) {
  while (next_change_ < script_.changes.size() &&
         script_.changes[next_change_].after_smps <= stats.smps) {
    fabric_ = script_.changes[next_change_++].ApplyTo(fabric_);
  }
  ++stats.smps;
  const int hops = mad[7];
  const std::optional<PortRef> entry = Travel(mad, now);
  if (!entry) return {};
  NodeState& state = nodes_[entry->node.value];
  if (state.mute || (hops > 0 && fabric_.node(entry->node).is_switch() && !Survives(entry->node)))
    return {};
  // The local node's SMPs never reach the wire, so they wait rather than drop.
  if (hops > 0 && !Serve(state.agent_free, agent_time_, now)) return {};
  if (!Respond(*entry, mad)) return {};
  return now + hops * hop_time_;
}

bool SimNetwork::TravelByLid(Lid lid, mad::Nanos& time) {
  const FabricData& data = fabric_.data();
  const PortRef owner = fabric_.Owners(lid)[0];
  if (owner == local_port()) return true;
  const auto route = FollowRoute(data, local_port(), lid);
  if (!route || !FollowRoute(data, owner, data.port(local_port()).lid)) return false;
  time += 2 * (std::ssize(*route) + 1) * hop_time_;
  return std::ranges::all_of(*route, [&](PortRef exit) { return Survives(exit.node); });
}

std::optional<mad::Nanos> SimNetwork::CarryCounterQuery(mad::Nanos now, Lid lid,
                                                        std::vector<uint8_t>& mad) {
  ++stats.counter_queries;
  if (fabric_.Owners(lid).empty() || !TravelByLid(lid, now)) return {};
  const PortRef end = fabric_.Owners(lid)[0];
  NodeState& state = nodes_[end.node.value];
  // A file that has no counters tells nothing of them.
  if (state.mute || (!default_lanes_ && fabric_.data().counters.empty())) return {};
  state.agent_free = std::max(state.agent_free, now) + agent_time_;
  const AgentAnswer answer =
      AskPerformanceAgent(fabric_, end, absl::FromChrono(state.agent_free), mad);
  if (answer == AgentAnswer::kSilence) return {};
  if (answer != AgentAnswer::kData) {
    stats.Breach("counters that the node does not have");
    mad[5] = 0x1C;
  }
  mad[3] = 0x81;
  return state.agent_free;
}

std::optional<mad::Nanos> SimNetwork::CarryQuery(mad::Nanos now, Lid sa,
                                                 std::vector<uint8_t>& mad) {
  ++stats.sa_queries;
  const FabricData& data = fabric_.data();
  if (fabric_.Owners(sa).empty() || !data.managers) return {};
  const PortRef server = fabric_.Owners(sa)[0];
  const bool serves = std::ranges::any_of(*data.managers, [&](const SubnetManager& manager) {
    return manager.port_guid == data.port(server).guid && manager.unread == Unread::kNo &&
           manager.state == SubnetManager::State::kMaster;
  });
  if (!serves || nodes_[server.node.value].mute) return {};

  if (!TravelByLid(sa, now)) return {};

  sa_free_ = std::max(sa_free_, now) + absl::ToChronoNanoseconds(model_.sa_time);
  if (!AskAdministrator(fabric_, {model_.sa_key, model_.rmpp, default_lanes_}, mad)) return {};
  return sa_free_;
}

}  // namespace ibaudit::sim
