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

NodeReader::NodeReader(Window& window, const ManagementKeys& keys, FabricData data)
    : window_(window), keys_(keys), data_(std::move(data)) {
  window_.ForgetAgents();
}

Request NodeReader::RequestFor(const Question& question) {
  const bool to_stranger = GoesBeyond(question.ask) || question.ask == Ask::kLocalNodeInfo;
  return {.agent = to_stranger ? kUnknownAgent : question.target.node.value,
          .subject = question.target.node.value,
          .index = question.index,
          .kind = static_cast<uint8_t>(question.ask),
          .port = question.target.port.value,
          // It is the SM's process that answers, if it runs.
          .may_be_silent = question.ask == Ask::kSmInfo};
}

NodeReader::Question NodeReader::QuestionOf(const Request& request) {
  return {Ask{request.kind}, {NodeId(request.subject), PortNum(request.port)}, request.index};
}

void NodeReader::Submit(const Question& first, uint32_t count) {
  window_.Submit(RequestFor(first), count);
}

void NodeReader::SubmitPortInfo(PortRef first, uint32_t count) {
  const Node& node = data_.node(first.node);
  const bool extended =
      node.is_switch() && (node.ports[0].capability_mask & mad::kCapabilityExtendedSpeeds) != 0;
  Submit({extended ? Ask::kExtendedPortInfo : Ask::kPortInfo, EndPortOf(first), first.port.value},
         count);
}

void NodeReader::SubmitMftBlocks(NodeId id, int first, int count) {
  const uint32_t positions = data_.node(id).mft->positions();
  Submit({Ask::kMft, {id}, first * positions}, count * positions);
}

void NodeReader::RereadMftBlock(Mft& mft, NodeId id, int block) {
  mft.ResetBlock(block);
  if (block < MftBlockCount(id)) SubmitMftBlocks(id, block, 1);
}

PortRef NodeReader::EndPortOf(PortRef ref) const {
  return data_.node(ref.node).is_switch() ? PortRef{ref.node} : ref;
}

uint64_t NodeReader::KeyBeyond(PortRef from) const {
  if (const std::optional<PortRef>& peer = data_.port(from).peer) return KeyOf(*peer);
  return keys_.Beyond(data_.port(EndPortOf(from)).guid, from.port);
}

bool NodeReader::IsSameNode(const mad::NodeInfoAttribute& info, NodeId id) const {
  const Node& node = data_.node(id);
  return Guid(info.node_guid) == node.guid && NodeType{info.type} == node.type &&
         info.port_count == node.port_count();
}

mad::SmpQuery NodeReader::QueryFor(const Question& question) const {
  const uint32_t index = question.index;
  switch (question.ask) {
    case Ask::kDescription:
      return {mad::SmpAttribute::kNodeDescription};
    case Ask::kSwitchInfo:
      return {mad::SmpAttribute::kSwitchInfo};
    case Ask::kPortInfo:
    case Ask::kPortInfoBeyond:
      return {mad::SmpAttribute::kPortInfo, index};
    case Ask::kExtendedPortInfo:
      return {mad::SmpAttribute::kPortInfo, index | mad::kExtendedSpeedsModifier};
    case Ask::kLft:
      return {mad::SmpAttribute::kLft, index};
    case Ask::kMft: {
      const int positions = data_.node(question.target.node).mft->positions();
      return {mad::SmpAttribute::kMft, mad::MftModifier(index / positions, index % positions)};
    }
    case Ask::kSlToVl:
      return {mad::SmpAttribute::kSlToVl, index};
    case Ask::kSmInfo:
      return {mad::SmpAttribute::kSmInfo};
    case Ask::kGuidInfo:
      return {mad::SmpAttribute::kGuidInfo, index};
    case Ask::kLocalNodeInfo:
    case Ask::kIdentity:
    case Ask::kProbe:
    case Ask::kProbeBeyond:
      break;
  }
  return {mad::SmpAttribute::kNodeInfo};
}

bool NodeReader::Encode(const Request& request, mad::Envelope& /*envelope*/, mad::Mad& mad) {
  const Question question = QuestionOf(request);
  const PortRef target = question.target;
  std::optional<mad::DirectedRoute> route;
  uint64_t key = local_key_;
  if (question.ask == Ask::kLocalNodeInfo) {
    route = mad::DirectedRoute();
  } else if (!GoesBeyond(question.ask)) {
    route = routes_.To(target, request.attempt);
    key = KeyOf(target);
  } else {
    route = routes_.Beyond(target, request.attempt);
    key = KeyBeyond(target);
  }
  if (route && question.ask == Ask::kProbeBeyond) {
    if (route->full()) return false;
    route = route->Then(question.index);
    key = KeyBeyond({target.node, PortNum(question.index)});
  }
  if (route) mad::EncodeSmpGet(QueryFor(question), *route, key, mad);
  return route.has_value();
}

bool NodeReader::OnReply(const Request& request, const mad::Mad& sent, mad::MadBytes reply) {
  Question question = QuestionOf(request);
  if (question.ask == Ask::kExtendedPortInfo) question.ask = Ask::kPortInfo;
  if (Routes::IsDetour(request.attempt)) {
    if (question.ask == Ask::kProbe) routes_.AdoptBeyond(question.target, mad::RouteOfSmp(sent));
    if (!GoesBeyond(question.ask)) routes_.AdoptTo(question.target, mad::RouteOfSmp(sent));
  }
  return Record(question, mad::DataOfSmp(reply)) && OnRead(question, mad::DataOfSmp(reply));
}

void NodeReader::OnFailure(const Request& request, Failure failure) {
  Question question = QuestionOf(request);
  if (question.ask == Ask::kExtendedPortInfo) {
    question.ask = Ask::kPortInfo;
    if (failure == Failure::kRefused) return window_.SubmitFirst(RequestFor(question));
  }
  RecordUnread(question, UnreadFor(failure));
  OnUnread(question, UnreadFor(failure));
}

bool NodeReader::Record(const Question& question, mad::MadBytes attribute) {
  const NodeId id = question.target.node;
  switch (question.ask) {
    case Ask::kDescription:
      data_.node(id).description = mad::DecodeNodeDescription(attribute);
      data_.node(id).description_unread = Unread::kNo;
      return true;
    case Ask::kSwitchInfo: {
      const mad::SwitchInfoAttribute info = mad::DecodeSwitchInfo(attribute);
      Node& node = data_.node(id);
      node.switch_info = {info.lft_capacity, info.mft_capacity, info.mft_top, info.enhanced_port0,
                          info.port_state_change || node.switch_info.port_state_change};
      node.switch_info_unread = Unread::kNo;
      return true;
    }
    case Ask::kPortInfo:
      return RecordPortInfo({id, PortNum(question.index)}, mad::DecodePortInfo(attribute));
    case Ask::kLft:
      tables_[id.value].lft->SetBlock(question.index, attribute);
      return true;
    case Ask::kMft:
      RecordMft(id, question.index, attribute);
      return true;
    default:
      return true;
  }
}

void NodeReader::RecordUnread(const Question& question, Unread why) {
  const NodeId id = question.target.node;
  if (question.ask == Ask::kDescription) {
    data_.node(id).description_unread = why;
  } else if (question.ask == Ask::kSwitchInfo) {
    data_.node(id).switch_info_unread = why;
  } else if (question.ask == Ask::kPortInfo) {
    data_.port({id, PortNum(question.index)}).info_unread = why;
  } else if (question.ask == Ask::kLft) {
    // The top has just been read, and stands.
    tables_[id.value].lft->MarkUnread(Lft::FirstOf(question.index), Lft::LastOf(question.index),
                                      why);
  } else if (question.ask == Ask::kMft) {
    Mft& mft = *tables_[id.value].mft;
    mft.ForgetBlock(question.index / mft.positions(), why);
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
