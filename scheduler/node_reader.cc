#include "scheduler/node_reader.h"

#include <algorithm>
#include <array>
#include <optional>
#include <utility>

namespace ibaudit::scheduler {

Unread UnreadFor(Failure failure) {
  switch (failure) {
    case Failure::kRefused:
    case Failure::kBusy:
      return Unread::kRefused;
    case Failure::kMalformed:
      return Unread::kMalformed;
    case Failure::kNoAddress:
      return Unread::kHopLimit;
    case Failure::kStopped:
      return Unread::kStopped;
    case Failure::kNoReply:
      break;
  }
  return Unread::kNoReply;
}

void AddRemark(FabricData& data, Remark::Kind kind, std::string text) {
  Remark remark{kind, std::move(text)};
  if (std::find(data.remarks.begin(), data.remarks.end(), remark) != data.remarks.end()) return;
  data.remarks.push_back(std::move(remark));
}

NodeReader::NodeReader(Window& window, const ManagementKeys& keys, FabricData& data,
                       Listener& listener)
    : window_(window), keys_(keys), data_(data), listener_(listener) {
  window_.ForgetAgents();
}

Request NodeReader::RequestFor(const Smp& smp) {
  const bool to_unknown = GoesBeyond(smp.kind) || smp.kind == SmpKind::kLocalNodeInfo;
  return {.agent = to_unknown ? kUnknownAgent : smp.target.node.value,
          .subject = smp.target.node.value,
          .index = smp.index,
          .kind = static_cast<uint8_t>(smp.kind),
          .port = smp.target.port.value,
          // It is the SM's process that answers, if it runs.
          .may_be_silent = smp.kind == SmpKind::kSmInfo};
}

Smp NodeReader::SmpOf(const Request& request) {
  return {SmpKind{request.kind}, {NodeId(request.subject), PortNum(request.port)}, request.index};
}

void NodeReader::Submit(const Smp& first, uint32_t count) {
  window_.Submit(RequestFor(first), count);
}

void NodeReader::SubmitPortInfo(PortRef first, uint32_t count) {
  const Node& node = data_.node(first.node);
  const bool extended =
      node.is_switch() && (node.ports[0].capability_mask & mad::kCapabilityExtendedSpeeds) != 0;
  Submit({extended ? SmpKind::kExtendedPortInfo : SmpKind::kPortInfo, EndPortOf(first),
          first.port.value},
         count);
}

void NodeReader::SubmitMftBlocks(NodeId id, int first, int count) {
  const uint32_t positions = data_.node(id).mft->positions();
  Submit({SmpKind::kMft, {id}, first * positions}, count * positions);
}

void NodeReader::RereadMftBlock(Mft& mft, NodeId id, int block) {
  mft.ResetBlock(block);
  if (block < MftBlockCount(id)) SubmitMftBlocks(id, block, 1);
}

void NodeReader::ReadPkeys(PortRef ref, uint16_t capacity) {
  if (capacity == 0) return;
  EditPkeys(ref) = {.capacity = capacity};
  Submit({SmpKind::kPkeyTable, EndPortOf(ref), mad::PkeyModifier(ref.port.value, 0)},
         (capacity + 31) / 32);
}

PkeyTable& NodeReader::EditPkeys(PortRef ref) {
  PkeyTables*& own = TablesOf(ref.node).pkeys;
  if (own == nullptr) {
    std::shared_ptr<const PkeyTables>& shared = data_.node(ref.node).pkeys;
    auto copy = std::make_shared<PkeyTables>(shared ? *shared : PkeyTables());
    own = copy.get();
    shared = std::move(copy);
  }
  return (*own)[ref.port];
}

PortRef NodeReader::EndPortOf(PortRef ref) const {
  return data_.node(ref.node).is_switch() ? PortRef{ref.node} : ref;
}

uint64_t NodeReader::KeyBeyond(PortRef from) const {
  if (const std::optional<Guid> guid = listener_.GuidBeyond(from)) return keys_.Of(*guid);
  if (const std::optional<PortRef>& peer = data_.port(from).peer) return KeyOf(*peer);
  return keys_.Beyond(data_.port(EndPortOf(from)).guid, from.port);
}

bool NodeReader::IsSameNode(const mad::NodeInfoAttribute& info, NodeId id) const {
  const Node& node = data_.node(id);
  return Guid(info.node_guid) == node.guid && NodeType{info.type} == node.type &&
         info.port_count == node.port_count();
}

mad::SmpQuery NodeReader::QueryFor(const Smp& smp) const {
  const uint32_t index = smp.index;
  switch (smp.kind) {
    case SmpKind::kDescription:
      return {mad::SmpAttribute::kNodeDescription};
    case SmpKind::kSwitchInfo:
      return {mad::SmpAttribute::kSwitchInfo};
    case SmpKind::kPortInfo:
    case SmpKind::kPortInfoBeyond:
      return {mad::SmpAttribute::kPortInfo, index};
    case SmpKind::kExtendedPortInfo:
      return {mad::SmpAttribute::kPortInfo, index | mad::kExtendedSpeedsModifier};
    case SmpKind::kLft:
      return {mad::SmpAttribute::kLft, index};
    case SmpKind::kMft: {
      const int positions = data_.node(smp.target.node).mft->positions();
      return {mad::SmpAttribute::kMft, mad::MftModifier(index / positions, index % positions)};
    }
    case SmpKind::kSlToVl:
      return {mad::SmpAttribute::kSlToVl, index};
    case SmpKind::kSmInfo:
      return {mad::SmpAttribute::kSmInfo};
    case SmpKind::kGuidInfo:
      return {mad::SmpAttribute::kGuidInfo, index};
    case SmpKind::kPkeyTable:
      return {mad::SmpAttribute::kPkeyTable,
              smp.target.port == PortNum(0) ? index : index & 0xFFFF};
    case SmpKind::kLocalNodeInfo:
    case SmpKind::kIdentity:
    case SmpKind::kProbe:
    case SmpKind::kProbeBeyond:
      break;
  }
  return {mad::SmpAttribute::kNodeInfo};
}

bool NodeReader::Encode(const Request& request, mad::Envelope& /*envelope*/, mad::Mad& mad) {
  const Smp smp = SmpOf(request);
  const PortRef target = smp.target;
  std::optional<mad::DirectedRoute> route;
  uint64_t key = local_key_;
  if (smp.kind == SmpKind::kLocalNodeInfo) {
    route = mad::DirectedRoute();
  } else if (!GoesBeyond(smp.kind)) {
    route = routes_.To(target, request.attempt);
    key = KeyOf(target);
  } else {
    route = routes_.Beyond(target, request.attempt);
    key = KeyBeyond(target);
  }
  if (route && smp.kind == SmpKind::kProbeBeyond) {
    if (route->full()) return false;
    route = route->Then(smp.index);
    key = KeyBeyond({target.node, PortNum(smp.index)});
  }
  if (route) mad::EncodeSmpGet(QueryFor(smp), *route, key, mad);
  return route.has_value();
}

bool NodeReader::OnReply(const Request& request, const mad::Mad& sent, mad::MadBytes reply) {
  Smp smp = SmpOf(request);
  if (smp.kind == SmpKind::kExtendedPortInfo) smp.kind = SmpKind::kPortInfo;
  if (request.agent != kUnknownAgent && !request.may_be_silent && !GoesBeyond(smp.kind) &&
      data_.node(smp.target.node).is_switch()) {
    // A first attempt takes the usual route.
    if (const auto route = routes_.To(smp.target))
      losses_.Count(smp.target.node, *route, request.lost > 0);
  }
  if (DirectedRoutes::IsDetour(request.attempt)) {
    if (smp.kind == SmpKind::kProbe) routes_.AdoptBeyond(smp.target, mad::RouteOfSmp(sent));
    if (!GoesBeyond(smp.kind)) routes_.AdoptTo(smp.target, mad::RouteOfSmp(sent));
  }
  return Record(smp, mad::DataOfSmp(reply)) && listener_.OnRead(smp, mad::DataOfSmp(reply));
}

void NodeReader::OnFailure(const Request& request, Failure failure) {
  Smp smp = SmpOf(request);
  if (smp.kind == SmpKind::kExtendedPortInfo) {
    smp.kind = SmpKind::kPortInfo;
    if (failure == Failure::kRefused) return window_.SubmitFirst(RequestFor(smp));
  }
  RecordUnread(smp, UnreadFor(failure));
  listener_.OnUnread(smp, UnreadFor(failure));
}

bool NodeReader::Record(const Smp& smp, mad::MadBytes attribute) {
  const NodeId id = smp.target.node;
  switch (smp.kind) {
    case SmpKind::kDescription:
      data_.node(id).description = mad::DecodeNodeDescription(attribute);
      data_.node(id).description_unread = Unread::kNo;
      return true;
    case SmpKind::kSwitchInfo: {
      const mad::SwitchInfoAttribute info = mad::DecodeSwitchInfo(attribute);
      Node& node = data_.node(id);
      node.switch_info = {info.lft_capacity, info.mft_capacity, info.mft_top, info.enhanced_port0,
                          info.port_state_change || node.switch_info.port_state_change};
      node.switch_info_unread = Unread::kNo;
      return true;
    }
    case SmpKind::kPortInfo:
      return RecordPortInfo({id, PortNum(smp.index)}, mad::DecodePortInfo(attribute));
    case SmpKind::kLft:
      tables_[id.value].lft->SetBlock(smp.index, attribute);
      return true;
    case SmpKind::kMft:
      RecordMft(id, smp.index, attribute);
      return true;
    case SmpKind::kPkeyTable:
      RecordPkeys(smp, attribute);
      return true;
    default:
      return true;
  }
}

void NodeReader::RecordUnread(const Smp& smp, Unread why) {
  const NodeId id = smp.target.node;
  if (smp.kind == SmpKind::kDescription) {
    data_.node(id).description_unread = why;
  } else if (smp.kind == SmpKind::kSwitchInfo) {
    data_.node(id).switch_info_unread = why;
  } else if (smp.kind == SmpKind::kPortInfo) {
    data_.port({id, PortNum(smp.index)}).info_unread = why;
  } else if (smp.kind == SmpKind::kLft) {
    // The top has just been read, and stands.
    tables_[id.value].lft->MarkUnread(Lft::FirstOf(smp.index), Lft::LastOf(smp.index), why);
  } else if (smp.kind == SmpKind::kMft) {
    Mft& mft = *tables_[id.value].mft;
    mft.ForgetBlock(smp.index / mft.positions(), why);
  } else if (smp.kind == SmpKind::kPkeyTable) {
    EditPkeys({id, PortNum(smp.index >> 16)}).Forget(why);
  }
}

bool NodeReader::RecordPortInfo(PortRef ref, const mad::PortInfoAttribute& info) {
  // A base port 0 has no link, and may say anything of one.
  if (!info.has_valid_state() && ref.port != PortNum(0)) return false;
  Port& port = data_.port(ref);
  port.info_unread = Unread::kNo;
  port.state = info.has_valid_state() ? PortState{info.state} : PortState::kDown;
  if (ref == EndPortOf(ref)) {
    port.lid = Lid(info.lid);
    port.lmc = info.lmc;
    port.sm_lid = Lid(info.sm_lid);
    port.sm_sl = info.sm_sl;
    port.guid_capacity = info.guid_capacity;
    port.capability_mask = info.capability_mask;
    port.capability_mask2 = info.capability_mask2;
  }

  const Port& end = data_.port(EndPortOf(ref));
  const bool has_link = port.state != PortState::kDown && ref.port != PortNum(0);
  // Without the masks, an extended speed would pass for the slow one that stands in for it.
  const uint16_t usable = has_link && end.info_unread == Unread::kNo
                              ? mad::UsableSpeeds(end.capability_mask, end.capability_mask2)
                              : 0;
  port.width = has_link ? Width{info.width} : Width::kUnknown;
  port.widths_enabled = has_link ? info.widths_enabled : 0;
  port.speed = Speed{mad::ActiveSpeed(info.speeds_active, usable)};
  port.speeds_enabled = info.speeds_enabled & usable;
  port.operational_vls = has_link ? info.operational_vls : 0;
  return true;
}

void NodeReader::RecordPkeys(const Smp& smp, mad::MadBytes attribute) {
  PkeyTable& table = EditPkeys({smp.target.node, PortNum(smp.index >> 16)});
  // Another block of this table has failed.
  if (table.unread != Unread::kNo) return;
  size_t position = 32 * (smp.index & 0xFFFF);
  for (const uint16_t key : mad::DecodePkeyBlock(attribute)) {
    if (position++ < table.capacity && key != 0) table.Add({key});
  }
}

void NodeReader::RecordMft(NodeId id, uint32_t index, mad::MadBytes attribute) {
  Mft& mft = *tables_[id.value].mft;
  const int block = index / mft.positions();
  const int position = index % mft.positions();
  const int first = Mft::FirstOf(block).value;
  // Another position of this block has failed.
  if (!mft.IsRead(Lid(first))) return;
  const int count = std::min(Mft::kBlockSize, MlidCount(id) - block * Mft::kBlockSize);
  const std::array<uint16_t, Mft::kBlockSize> masks = mad::DecodeMftBlock(attribute);
  for (int i = 0; i < count; ++i) {
    if (masks[i] != 0) mft.SetMask(Lid(first + i), position, masks[i]);
  }
}

int NodeReader::MlidCount(NodeId id) const {
  const Node& node = data_.node(id);
  const mad::SwitchInfoAttribute info{.mft_capacity = node.switch_info.mft_capacity,
                                      .mft_top = node.switch_info.mft_top};
  return info.MlidCount(node.ports[0].capability_mask);
}

int NodeReader::MftBlockCount(NodeId id) const {
  return (MlidCount(id) + Mft::kBlockSize - 1) / Mft::kBlockSize;
}

NodeReader::Tables& NodeReader::TablesOf(NodeId id) {
  if (id.value >= tables_.size()) tables_.resize(data_.nodes.size());
  return tables_[id.value];
}

Lft& NodeReader::ReplaceLft(NodeId id, Lft lft) {
  auto table = std::make_shared<Lft>(std::move(lft));
  data_.node(id).lft = table;
  return *(TablesOf(id).lft = table.get());
}

Mft& NodeReader::ReplaceMft(NodeId id, Mft mft) {
  auto table = std::make_shared<Mft>(std::move(mft));
  data_.node(id).mft = table;
  return *(TablesOf(id).mft = table.get());
}

}  // namespace ibaudit::scheduler
