#include "tools/sim/agent.h"

#include <algorithm>
#include <array>
#include <bit>

namespace ibaudit::sim {
namespace {

class NodeAgent {
 public:
  NodeAgent(const Fabric& fabric, const AgentRequest& request, uint8_t* data)
      : fabric_(fabric),
        request_(request),
        node_(fabric.node(request.entry.node)),
        end_(fabric.port(fabric.EndPort(request.entry))),
        data_(data) {}

  AgentAnswer Answer() {
    const bool plain = request_.modifier == 0;
    switch (request_.attribute) {
      case SimAttribute::kNodeDescription:
        return plain ? Description() : kBadModifier;
      case SimAttribute::kNodeInfo:
        return plain ? Identity() : kBadModifier;
      case SimAttribute::kSwitchInfo:
        if (!node_.is_switch()) return kUnsupported;
        return plain ? TableSizes() : kBadModifier;
      case SimAttribute::kGuidInfo:
        return GuidBlock();
      case SimAttribute::kPortInfo:
        return PortDetails();
      case SimAttribute::kPkeyTable:
        return PkeyBlock();
      case SimAttribute::kSlToVl:
        return LaneMap();
      case SimAttribute::kLft:
        return node_.is_switch() ? UnicastBlock() : kUnsupported;
      case SimAttribute::kMft:
        return node_.is_switch() ? MulticastBlock() : kUnsupported;
      case SimAttribute::kSmInfo:
        return plain ? Manager() : kBadModifier;
    }
    return kUnsupported;
  }

 private:
  using enum AgentAnswer;

  void Put(int offset, int size, uint64_t value) { PutField(data_, offset, size, value); }
  bool Capable(uint32_t bit) const { return (end_.capability_mask & bit) != 0; }

  AgentAnswer Description() {
    if (node_.description_unread != Unread::kNo) return kSilence;
    std::copy_n(node_.description.begin(), std::min<size_t>(node_.description.size(), 64), data_);
    return kData;
  }

  AgentAnswer Identity() {
    data_[0] = data_[1] = 1;
    data_[2] = static_cast<uint8_t>(node_.type);
    data_[3] = node_.port_count();
    Put(4, 8, node_.system_guid.value);
    Put(12, 8, node_.guid.value);
    Put(20, 8, end_.guid.value);
    const PkeyTable* pkeys = node_.FindPkeys(fabric_.EndPort(request_.entry).port);
    Put(28, 2, pkeys == nullptr ? 0 : pkeys->capacity);
    Put(30, 2, node_.device_id);
    Put(32, 4, node_.revision);
    data_[36] = request_.entry.port.value;
    Put(37, 3, node_.vendor_id);
    return kData;
  }

  // Where the model does not know the top, the blocks up to the last LID are there, and silent.
  int UnicastTop() const {
    if (!node_.lft) return fabric_.top_lid().value;
    return std::max(node_.lft->top(), node_.lft->top_unread() ? fabric_.top_lid() : Lid()).value;
  }

  AgentAnswer TableSizes() {
    if (node_.switch_info_unread != Unread::kNo) return kSilence;
    const SwitchInfo& info = node_.switch_info;
    Put(0, 2, info.lft_capacity);
    Put(4, 2, info.mft_capacity);
    Put(6, 2, UnicastTop());
    data_[11] = info.port_state_change ? 1 << 2 : 0;
    if (node_.pkeys && node_.pkeys->rbegin()->first != PortNum(0))
      Put(14, 2, node_.pkeys->rbegin()->second.capacity);
    data_[16] = info.enhanced_port0 ? 1 << 3 : 0;
    Put(18, 2, info.mft_top);
    return kData;
  }

  AgentAnswer UnicastBlock() {
    if (request_.modifier * uint64_t{64} >= node_.switch_info.lft_capacity) return kBadModifier;
    const int block = static_cast<int>(request_.modifier);
    if (!node_.lft || node_.lft->UnreadMask(block) != 0) return kSilence;
    // Above the top a switch holds anything: here port 1, which looks like a route.
    const int valid = std::clamp(node_.lft->top().value + 1 - 64 * block, 0, 64);
    if (valid > 0) std::copy_n(&node_.lft->entries()[64 * block], valid, data_);
    std::fill(data_ + valid, data_ + 64, 1);
    return kData;
  }

  AgentAnswer MulticastBlock() {
    const int position = static_cast<int>(request_.modifier >> 28);
    const int block = static_cast<int>(request_.modifier & 0x0FFFFFFF);
    if (block >= (node_.switch_info.mft_capacity + 31) / 32 || block >= 512) return kBadModifier;
    if (position > node_.port_count() / 16) return kBadModifier;
    if (!node_.mft) return kSilence;
    for (int i = 0; i < 32; ++i) {
      const Lid mlid(0xC000 + 32 * block + i);
      if (!node_.mft->IsRead(mlid)) return kSilence;
      Put(2 * i, 2, node_.mft->Mask(mlid, position));
    }
    return kData;
  }

  // Null if the node has no such port.
  const Port* AskedPort(uint32_t number) const {
    if (number == 0 && !node_.is_switch()) return &end_;
    return number < node_.ports.size() ? &node_.ports[number] : nullptr;
  }

  AgentAnswer PortDetails() {
    // Only an agent that has extended speeds knows that bit 31 is no part of the number.
    const Port* port =
        AskedPort(request_.modifier & (Capable(kSimExtendedSpeeds) ? 0x7FFFFFFF : 0xFFFFFFFF));
    if (port == nullptr) return kBadModifier;
    if (port->info_unread != Unread::kNo) return kSilence;
    data_[28] = request_.entry.port.value;
    if (!node_.is_switch() || port == &end_) {
      PutAddresses(*port);
    } else {
      // These mean nothing on a switch's external port, so they mislead whoever trusts them.
      Put(16, 2, 0x0BAD);
      Put(20, 4, kSimIsSm);
      data_[34] = 3;
    }
    if (node_.is_switch() && port == &end_ && !node_.switch_info.enhanced_port0) {
      data_[32] = static_cast<uint8_t>(PortState::kDown);
    } else {
      PutLink(*port);
    }
    return kData;
  }

  void PutAddresses(const Port& port) {
    Put(0, 8, request_.shown_key);
    Put(8, 8, kSimGidPrefix);
    Put(16, 2, port.lid.value);
    Put(18, 2, port.sm_lid.value);
    Put(20, 4, port.capability_mask);
    data_[34] = request_.key_level << 6 | port.lmc;
    data_[36] = port.sm_sl;
    data_[50] = port.guid_capacity;
    Put(60, 2, port.capability_mask2);
  }

  void PutLink(const Port& port) {
    constexpr int kPolling = 2;
    constexpr int kLinkUp = 5;
    constexpr int kMtu4096 = 5;
    constexpr int kQdr = 4;
    constexpr int kNoExtendedSpeeds = 30;
    const int active = static_cast<int>(port.speed);
    const int enabled = port.speeds_enabled;
    // FDR10 and every extended speed read as QDR in the first field.
    data_[35] = std::min(active, kQdr) << 4 | (enabled & 7);
    const int extended = enabled >> 4 & 0xF;
    // A port without extended speeds enabled may well support them all.
    data_[62] = (active >> 4 & 0xF) << 4 | 0xF;
    data_[63] = extended != 0 ? extended : kNoExtendedSpeeds;
    data_[56] = (active >> 8 & 3) << 5 | (enabled >> 8 & 3) << 3 | (enabled >> 8 & 3);
    data_[29] = data_[30] = port.widths_enabled;
    data_[31] = static_cast<uint8_t>(port.width);
    data_[32] = (enabled & 7) << 4 | static_cast<int>(port.state);
    data_[33] = (port.state == PortState::kDown ? kPolling : kLinkUp) << 4;
    data_[36] |= kMtu4096 << 4;
    data_[41] = kMtu4096;
    const int lanes = port.operational_vls == 15 ? 5 : std::bit_width(port.operational_vls);
    data_[37] = data_[43] = lanes << 4;
    const PortNum number(&port - node_.ports.data());
    if (node_.is_switch() && node_.FindPkeys(number) != nullptr) data_[43] |= 0x0C;
  }

  AgentAnswer LaneMap() {
    const uint32_t modifier = request_.modifier;
    const PortNum in(modifier >> 8);
    const PortNum out = node_.is_switch() ? PortNum(modifier) : request_.entry.port;
    if (modifier > (node_.is_switch() ? 0xFFFF : 0)) return kBadModifier;
    if (!node_.has_port(in) || !node_.has_port(out)) return kBadModifier;
    SlToVl lanes;
    if (node_.sl_to_vl && node_.sl_to_vl->contains({in, out})) {
      lanes = node_.sl_to_vl->at({in, out});
    } else if (request_.default_lanes) {
      const int operational = std::max<int>(node_.port(out).operational_vls, 1);
      for (int sl = 0; sl < kServiceLevels; ++sl) lanes[sl] = sl % operational;
    } else {
      return kSilence;
    }
    for (int i = 0; i < 8; ++i) data_[i] = lanes[2 * i] << 4 | lanes[2 * i + 1];
    return kData;
  }

  // The keys are spread from the first entry to the last, as an SM that has removed others leaves
  // them.
  AgentAnswer PkeyBlock() {
    const uint32_t number = request_.modifier >> 16;
    if (number > (node_.is_switch() ? kMaxPorts : 0)) return kBadModifier;
    const PkeyTable* table =
        node_.FindPkeys(node_.is_switch() ? PortNum(number) : request_.entry.port);
    const size_t block = request_.modifier & 0xFFFF;
    if (table == nullptr || 32 * block >= table->capacity) return kBadModifier;
    if (table->unread != Unread::kNo) return kSilence;
    const size_t count = table->keys.size();
    for (size_t i = 0; i < count; ++i) {
      const size_t position = i == 0 ? 0 : i * (table->capacity - 1) / (count - 1);
      if (position / 32 == block) Put(2 * (position % 32), 2, table->keys[i].value);
    }
    return kData;
  }

  AgentAnswer GuidBlock() {
    const size_t first = size_t{8} * request_.modifier;
    if (first >= end_.guid_capacity) return kBadModifier;
    const auto table = fabric_.data().guid_tables.find(end_.guid);
    if (table == fabric_.data().guid_tables.end()) {
      if (first == 0) Put(0, 8, end_.guid.value);
      return kData;
    }
    if (table->second.unread != Unread::kNo) return kSilence;
    const std::vector<Guid>& entries = table->second.entries;
    for (int i = 0; i < 8 && first + i < entries.size(); ++i) {
      Put(8 * i, 8, entries[first + i].value);
    }
    return kData;
  }

  AgentAnswer Manager() {
    const auto& managers = fabric_.data().managers;
    if (!Capable(kSimIsSm) || !managers) return kUnsupported;
    const auto manager = std::ranges::find(*managers, end_.guid, &SubnetManager::port_guid);
    if (manager == managers->end() || manager->unread != Unread::kNo) return kSilence;
    Put(0, 8, end_.guid.value);
    Put(8, 8, request_.shown_key);
    data_[20] = manager->priority << 4 | static_cast<int>(manager->state);
    return kData;
  }

  const Fabric& fabric_;
  const AgentRequest& request_;
  const Node& node_;
  const Port& end_;
  uint8_t* data_;
};

}  // namespace

AgentAnswer AskAgent(const Fabric& fabric, const AgentRequest& request, uint8_t* data) {
  return NodeAgent(fabric, request, data).Answer();
}

AgentAnswer AskPerformanceAgent(const Fabric& fabric, PortRef end, absl::Duration elapsed,
                                std::vector<uint8_t>& mad) {
  // Where each counter lies in the attribute, in bits.
  constexpr std::array kFirstBits = {32, 48, 56, 64, 80, 96, 112, 128, 136, 152, 156, 176};
  const Node& node = fabric.node(end.node);
  const PortNum port(mad[65]);
  if (GetField(mad.data(), 16, 2) != 0x12) return AgentAnswer::kUnsupported;
  if (node.is_switch() ? !node.has_port(port) : port != end.port) return AgentAnswer::kBadModifier;
  const auto found = fabric.data().counters.find(std::pair(node.guid, port));
  if (found == fabric.data().counters.end()) return AgentAnswer::kData;
  const auto& [last, earlier] = found->second;
  if (last.unread != Unread::kNo) return AgentAnswer::kSilence;
  for (const CounterType& type : kCounterTypes) {
    double value = last[type.counter];
    if (earlier && earlier->unread == Unread::kNo && earlier->time < last.time) {
      value += std::max(0.0, value - (*earlier)[type.counter]) *
               absl::FDivDuration(elapsed, last.time - earlier->time);
    }
    const int first = kFirstBits[static_cast<int>(type.counter)];
    const int shift = 16 - first % 8 - std::bit_width(type.top);
    const auto count = static_cast<uint64_t>(std::min<double>(value, type.top));
    PutField(mad.data(), 64 + first / 8, 2,
             GetField(mad.data(), 64 + first / 8, 2) | count << shift);
  }
  return AgentAnswer::kData;
}

}  // namespace ibaudit::sim
