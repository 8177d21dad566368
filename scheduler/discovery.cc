#include "scheduler/discovery.h"

#include <algorithm>
#include <memory>
#include <tuple>
#include <utility>

#include "absl/strings/str_cat.h"
#include "fabric/status_macros.h"
#include "scheduler/host_ports.h"

namespace ibaudit::scheduler {
namespace {

using mad::NodeInfoAttribute;

constexpr char kMKeyAdvice[] =
    "A port that is protected by an M_Key refuses requests without it: give the key with -y, or "
    "OpenSM's cache files with --guid2mkey and --neighbors";

// UnreadLft() and UnreadMft() stand in for tables of which not even the size is known.
Lft UnreadLft(Unread why) {
  Lft lft{Lid(0)};
  lft.ForgetBlock(0, why);
  return lft;
}

Mft UnreadMft(int port_count, Unread why) {
  Mft mft(port_count);
  mft.MarkUnread(Lid(kFirstMulticastLid), Lid(kMaxMulticastLid), why);
  return mft;
}

bool HasSilentNeighbour(const Node& node) {
  return std::any_of(node.ports.begin(), node.ports.end(), [](const Port& port) {
    return port.info_unread == Unread::kNo && port.peer_unread == Unread::kNoReply;
  });
}

}  // namespace

Discovery::Discovery(Window& window, const ManagementKeys& keys, const SweepScope& scope)
    : window_(window),
      reader_(window, keys, data_, *this),
      scope_(scope),
      exploring_(!scope.route) {
  if (exploring_) data_.managers.emplace();
}

absl::Status Discovery::Start(Guid local_port_guid) {
  reader_.SetLocalPortGuid(local_port_guid);
  reader_.Submit({SmpKind::kLocalNodeInfo});
  const absl::Status settled = Settle();
  // The local node answers within the send, which is then what a wrong key makes fail.
  if (!settled.ok() && window_.stats().sent == 0) {
    return absl::Status(settled.code(), absl::StrCat(settled.message(), ". ", kMKeyAdvice));
  }
  RETURN_IF_ERROR(settled);
  if (local_unread_ == Unread::kNo) return absl::OkStatus();
  return absl::UnavailableError(
      absl::StrCat("the local node could not be read: ", Explain(local_unread_),
                   local_unread_ == Unread::kNoReply ? absl::StrCat(". ", kMKeyAdvice) : ""));
}

FabricData Discovery::Finish() && {
  if (data_.nodes.size() == 1 && HasSilentNeighbour(data_.nodes[0])) {
    AddRemark(data_, Remark::Kind::kUnread,
              absl::StrCat("the first hop does not answer, so the sweep stopped. ", kMKeyAdvice));
  }
  if (changes_ > 0) {
    AddRemark(data_, Remark::Kind::kChanged,
              "cables changed during the sweep, and were read again");
  }
  if (data_.managers) {
    std::sort(data_.managers->begin(), data_.managers->end(), [](const auto& a, const auto& b) {
      return std::tie(a.port_guid, a.state, a.priority) <
             std::tie(b.port_guid, b.state, b.priority);
    });
  }
  data_.lossy_switches = reader_.losses().Blame(data_);
  return JoinHostPorts(std::move(data_));
}

bool Discovery::OnRead(const Smp& smp, mad::MadBytes attribute) {
  const NodeId id = smp.target.node;
  switch (smp.kind) {
    case SmpKind::kLocalNodeInfo:
    case SmpKind::kIdentity:
    case SmpKind::kProbe: {
      const NodeInfoAttribute info = mad::DecodeNodeInfo(attribute);
      if (!info.plausible() || (smp.kind == SmpKind::kProbe && info.local_port == 0)) return false;
      if (smp.kind == SmpKind::kLocalNodeInfo) AddNode(info, std::nullopt);
      if (smp.kind == SmpKind::kIdentity) OnIdentity(id, info);
      if (smp.kind == SmpKind::kProbe) OnSighting(smp.target, info);
      break;
    }
    case SmpKind::kSwitchInfo: {
      const mad::SwitchInfoAttribute info = mad::DecodeSwitchInfo(attribute);
      if (info.lft_capacity > 0) progress_[id.value].last_lid = info.LastLid();
      progress_[id.value].enforcement_capacity = info.pkey_capacity;
      OnBasicsStep(id);
      break;
    }
    case SmpKind::kPortInfo:
      OnPortInfo({id, PortNum(smp.index)}, mad::DecodePortInfo(attribute));
      break;

    case SmpKind::kSmInfo: {
      const mad::SmInfoAttribute info = mad::DecodeSmInfo(attribute);
      if (!info.plausible()) return false;
      RecordSmInfo(smp.target, info, Unread::kNo);
      break;
    }
    case SmpKind::kGuidInfo:
      RecordGuidInfo(smp, attribute);
      break;
    case SmpKind::kPortInfoBeyond:
    case SmpKind::kProbeBeyond:
      OnSelfLinkReply(smp, attribute);
      break;
    default:
      break;
  }
  return true;
}

void Discovery::OnUnread(const Smp& smp, Unread why) {
  PortRef ref = smp.target;
  switch (smp.kind) {
    case SmpKind::kLocalNodeInfo:
      local_unread_ = why;
      break;
    case SmpKind::kSwitchInfo:
      OnBasicsStep(ref.node);
      break;
    case SmpKind::kPortInfo:
      ref.port = PortNum(smp.index);
      if (ref.port == PortNum(0)) return OnBasicsStep(ref.node);
      [[fallthrough]];
    case SmpKind::kProbe:
      if (!data_.port(ref).peer) data_.port(ref).peer_unread = why;
      break;
    case SmpKind::kSmInfo:
      RecordSmInfo(ref, {}, why);
      break;
    case SmpKind::kGuidInfo:
      data_.guid_tables[data_.port(ref).guid].unread = why;
      break;
    default:
      break;
  }
}

NodeId Discovery::AddNode(const NodeInfoAttribute& info, std::optional<PortRef> from) {
  const NodeId id = data_.AddNode(NodeType{info.type}, Guid(info.node_guid), info.port_count);
  const PortRef entry{id, PortNum(info.local_port)};
  Node& node = data_.node(id);
  node.system_guid = Guid(info.system_guid);
  node.vendor_id = info.vendor_id;
  node.device_id = info.device_id;
  node.revision = info.revision;
  node.description_unread = Unread::kNotAsked;
  data_.port(reader_.EndPortOf(entry)).guid = Guid(info.port_guid);
  for (int number = 1; node.is_switch() && number <= node.port_count(); ++number) {
    node.ports[number].info_unread = node.ports[number].peer_unread = Unread::kNotAsked;
  }
  progress_.push_back({.entry = entry.port, .ends = std::vector<CableEnd>(node.ports.size())});
  by_guid_[node.guid].push_back(id);

  if (from) {
    Link(*from, entry);
  } else {
    data_.origin.local_port = reader_.EndPortOf(entry);
    reader_.routes().Recompute();
  }
  if (node.is_switch()) {
    progress_.back().basics_pending = 2;
    reader_.Submit({SmpKind::kPortInfo, {id}});
    reader_.Submit({SmpKind::kSwitchInfo, {id}});
    reader_.Submit({SmpKind::kDescription, {id}});
  } else {
    // Only the local host is ever left by its port.
    EndAt(entry).probed = !from;
    reader_.SubmitPortInfo(entry);
    // Through every port: only their descriptions tell two adapters with one GUID from one adapter.
    node.description_unread = Unread::kNoReply;
    reader_.Submit({SmpKind::kDescription, entry});
  }
  if (scope_.pkeys && !(scope_.route && node.is_switch()))
    reader_.ReadPkeys(reader_.EndPortOf(entry), info.pkey_capacity);
  return id;
}

void Discovery::OnPortInfo(PortRef ref, const mad::PortInfoAttribute& info) {
  if (EndAt(ref).probed) OnLinkState(ref, info.has_link());
  if (ref == reader_.EndPortOf(ref)) {
    if (!EndAt(ref).probing_again) OnEndPortRead(ref);
  } else if (scope_.pkeys && !scope_.route && info.has_link() && info.enforces_partitions &&
             data_.node(ref.node).FindPkeys(ref.port) == nullptr) {
    reader_.ReadPkeys(ref, progress_[ref.node.value].enforcement_capacity);
  }
}

void Discovery::OnEndPortRead(PortRef ref) {
  const Port& port = data_.port(ref);
  if (data_.managers && (port.capability_mask & mad::kCapabilityIsSm) != 0)
    reader_.Submit({SmpKind::kSmInfo, ref});
  if (scope_.guid_tables && port.guid_capacity > 0) {
    std::vector<Guid>& entries = data_.guid_tables[port.guid].entries;
    entries.resize(std::max<size_t>(entries.size(), port.guid_capacity));
    reader_.Submit({SmpKind::kGuidInfo, ref}, (port.guid_capacity + 7) / 8);
  }
  if (data_.node(ref.node).is_switch()) OnBasicsStep(ref.node);
}

// Port 0's masks say how to ask for the other ports, and with SwitchInfo, how long the tables are.
void Discovery::OnBasicsStep(NodeId id) {
  if (--progress_[id.value].basics_pending > 0) return;
  if (exploring_) ProbeAllPorts(id);
  if (scope_.lfts || scope_.route) ReadLft(id);
  if (scope_.route ? scope_.route->mlid.has_value() : scope_.mfts) ReadMft(id);
}

void Discovery::ProbeAllPorts(NodeId id) {
  const int count = data_.node(id).port_count();
  for (int number = 1; number <= count; ++number) EndAt({id, PortNum(number)}).probed = true;
  // Switches that are cabled alike would, from the same port on, all probe one neighbour at once.
  const int skipped = id.value * 7 % count;
  reader_.SubmitPortInfo({id, PortNum(skipped + 1)}, count - skipped);
  reader_.SubmitPortInfo({id, PortNum(1)}, skipped);
}

void Discovery::ReadLft(NodeId id) {
  const std::optional<int> last_lid = progress_[id.value].last_lid;
  if (!last_lid) {
    // A switch with no linear table has a random one, which is not read.
    const Unread why = data_.node(id).switch_info_unread;
    reader_.ReplaceLft(id, UnreadLft(why != Unread::kNo ? why : Unread::kRefused));
    return;
  }
  Lft& lft = reader_.ReplaceLft(id, Lft(Lid(*last_lid)));
  if (scope_.route) {
    lft.MarkUnread(Lid(0), lft.top(), Unread::kNotAsked);
  } else {
    reader_.Submit({SmpKind::kLft, {id}}, lft.blocks());
  }
}

void Discovery::ReadMft(NodeId id) {
  const Node& node = data_.node(id);
  const Unread why = node.switch_info_unread;
  if (why != Unread::kNo || scope_.route) {
    reader_.ReplaceMft(id,
                       UnreadMft(node.port_count(), why != Unread::kNo ? why : Unread::kNotAsked));
  } else {
    reader_.ReplaceMft(id, Mft(node.port_count()));
    reader_.SubmitMftBlocks(id, 0, reader_.MftBlockCount(id));
  }
}

std::vector<PortRef> Discovery::PortsWhere(absl::FunctionRef<bool(PortRef)> wanted) const {
  std::vector<PortRef> ports;
  for (NodeId id; id.value < data_.nodes.size(); ++id.value) {
    for (int number = 1; number <= data_.node(id).port_count(); ++number) {
      if (wanted({id, PortNum(number)})) ports.push_back({id, PortNum(number)});
    }
  }
  return ports;
}

void Discovery::Probe(PortRef ref) {
  if (!std::exchange(EndAt(ref).probed, true)) reader_.SubmitPortInfo(ref);
}

void Discovery::ExploreAll() {
  exploring_ = true;
  for (const PortRef ref : PortsWhere([&](PortRef r) { return data_.node(r.node).is_switch(); })) {
    Probe(ref);
  }
}

void Discovery::OnLinkState(PortRef ref, bool up) {
  CableEnd& end = EndAt(ref);
  Port& port = data_.port(ref);
  if (!up) {
    if (port.peer || end.sighting) ForgetCable(ref);
    port.peer_unread = Unread::kNo;
    end.confirmed = true;
    return;
  }
  // The probe from the far end will do if it was the local host's, or if only a route is wanted.
  if (port.peer && !end.probing_again &&
      (!exploring_ || !data_.node(port.peer->node).is_switch())) {
    return;
  }

  Request probe = NodeReader::RequestFor({SmpKind::kProbe, ref});
  if (const std::optional<NodeId> far = port.peer ? port.peer->node : end.expected) {
    probe.agent = far->value;
    window_.SubmitFirst(probe);
  } else {
    window_.Submit(probe);
  }
}

std::optional<Guid> Discovery::GuidBeyond(PortRef from) const {
  const CableEnd& end = progress_[from.node.value].ends[from.port.value];
  if (end.sighting) return Guid(end.sighting->port_guid);
  if (end.expected) return data_.port(reader_.EndPortOf({*end.expected})).guid;
  return {};
}

bool Discovery::Describes(const NodeInfoAttribute& seen, PortRef ref) const {
  return reader_.IsSameNode(seen, ref.node) && PortNum(seen.local_port) == ref.port;
}

void Discovery::OnSighting(PortRef from, const NodeInfoAttribute& seen) {
  CableEnd& end = EndAt(from);
  const std::optional<PortRef> peer = data_.port(from).peer;
  const bool as_before = peer ? Describes(seen, *peer)
                              : end.sighting && end.sighting->node_guid == seen.node_guid &&
                                    end.sighting->local_port == seen.local_port;
  if (!as_before && (peer || end.sighting)) ForgetCable(from);
  end.sighting = seen;
  end.confirmed = as_before;
  if (!data_.port(from).peer) Place(from);
}

absl::InlinedVector<PortRef, 2> Discovery::Candidates(PortRef from) {
  const NodeInfoAttribute& seen = *EndAt(from).sighting;
  absl::InlinedVector<PortRef, 2> candidates;
  const auto same_guid = by_guid_.find(Guid(seen.node_guid));
  if (same_guid == by_guid_.end()) return candidates;
  for (const NodeId id : same_guid->second) {
    const PortRef ref{id, PortNum(seen.local_port)};
    if (!reader_.IsSameNode(seen, id)) continue;
    if (seen.is_switch() || data_.port(ref).peer || ref == data_.origin.local_port) {
      candidates.push_back(ref);
    }
  }
  return candidates;
}

void Discovery::Place(PortRef from) {
  const NodeInfoAttribute seen = *EndAt(from).sighting;
  const auto candidates = Candidates(from);
  if (candidates.empty()) {
    AddNode(seen, from);
    return;
  }
  for (const PortRef far : candidates) {
    if (data_.port(far).peer) continue;
    // A switch that sights itself may have a duplicate; of a host that cannot be found out.
    if (far == from && seen.is_switch()) continue;
    CableEnd& far_end = EndAt(far);
    if (far_end.sighting ? Describes(*far_end.sighting, from) : !far_end.probed && !exploring_) {
      return Link(from, far);
    }
    if (candidates.size() == 1) far_end.expected = from.node;
  }
}

void Discovery::Link(PortRef a, PortRef b) {
  for (const auto& [near, far] : {std::pair(a, b), std::pair(b, a)}) {
    data_.port(near).peer = far;
    data_.port(near).peer_unread = Unread::kNo;
    reader_.routes().Offer(near);
  }
}

void Discovery::RecordSmInfo(PortRef ref, const mad::SmInfoAttribute& info, Unread why) {
  data_.managers->push_back(
      {data_.port(ref).guid, SubnetManager::State{info.state}, info.priority, why});
}

void Discovery::RecordGuidInfo(const Smp& smp, mad::MadBytes attribute) {
  std::vector<Guid>& entries = data_.guid_tables[data_.port(smp.target).guid].entries;
  size_t next = smp.index * 8;
  for (const uint64_t guid : mad::DecodeGuidInfo(attribute)) {
    if (next < entries.size()) entries[next++] = Guid(guid);
  }
}

}  // namespace ibaudit::scheduler
