// Plain values as a snapshot stores them. Integers and enums are little-endian, in their own width;
// a string or a list has a 32-bit count first, and an optional a byte that is 0 or 1; a struct is
// its FieldsOf(), in order. One list of fields serves for writing and for reading.

#pragma once

#include <algorithm>
#include <concepts>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <tuple>
#include <type_traits>
#include <vector>

#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "fabric/fabric_data.h"
#include "formats/snapshot/records.h"

namespace ibaudit::formats::snapshot {

template <typename T, typename Plain>
concept MaybeConst = std::same_as<std::remove_const_t<T>, Plain>;

// These orders are format 1, and never change.
auto FieldsOf(MaybeConst<Guid> auto& id) { return std::tie(id.value); }
auto FieldsOf(MaybeConst<Lid> auto& id) { return std::tie(id.value); }
auto FieldsOf(MaybeConst<PortNum> auto& id) { return std::tie(id.value); }
auto FieldsOf(MaybeConst<PortRef> auto& ref) { return std::tie(ref.node.value, ref.port); }
auto FieldsOf(MaybeConst<Port> auto& p) {
  return std::tie(p.peer, p.peer_unread, p.info_unread, p.state, p.width, p.widths_enabled, p.speed,
                  p.speeds_enabled, p.operational_vls, p.lmc, p.lid, p.sm_lid, p.sm_sl,
                  p.guid_capacity, p.capability_mask2, p.capability_mask, p.guid);
}
auto FieldsOf(MaybeConst<SwitchInfo> auto& s) {
  return std::tie(s.lft_capacity, s.mft_capacity, s.mft_top, s.enhanced_port0, s.port_state_change);
}
auto FieldsOf(MaybeConst<Node> auto& n) {
  return std::tie(n.type, n.guid, n.system_guid, n.vendor_id, n.device_id, n.revision,
                  n.description, n.description_unread, n.ports, n.switch_info,
                  n.switch_info_unread);
}
auto FieldsOf(MaybeConst<Origin> auto& o) {
  return std::tie(o.kind, o.sources, o.time, o.local_port, o.tables_are_intent);
}
auto FieldsOf(MaybeConst<Remark> auto& r) { return std::tie(r.kind, r.text); }
auto FieldsOf(MaybeConst<SubnetManager> auto& m) {
  return std::tie(m.port_guid, m.state, m.priority, m.unread);
}
auto FieldsOf(MaybeConst<MulticastGroup::Member> auto& m) {
  return std::tie(m.port_guid, m.join_state);
}
auto FieldsOf(MaybeConst<MulticastGroup> auto& g) {
  return std::tie(g.sl, g.members, g.members_unread);
}
auto FieldsOf(MaybeConst<GuidTable> auto& t) { return std::tie(t.entries, t.unread); }
auto FieldsOf(MaybeConst<Pkey> auto& key) { return std::tie(key.value); }
auto FieldsOf(MaybeConst<PkeyTable> auto& t) { return std::tie(t.keys, t.capacity, t.unread); }
auto FieldsOf(MaybeConst<CounterSample> auto& s) {
  return std::tuple_cat(std::tie(s.time, s.unread),
                        std::apply([](auto&... values) { return std::tie(values...); }, s.values));
}
auto FieldsOf(MaybeConst<PortCounters> auto& c) { return std::tie(c.last, c.earlier); }
auto FieldsOf(MaybeConst<SmpLoss> auto& loss) { return std::tie(loss.asked, loss.lost); }
auto FieldsOf(MaybeConst<AdaptiveTable::Group> auto& g) {
  auto& [a, b, c, d] = g.ports.words;
  return std::tie(g.number, a, b, c, d);
}

// Whether code that switches on a value, or indexes by it, can take it.
inline bool IsValid(Unread why) { return why <= Unread::kNoLid; }
inline bool IsValid(NodeType type) { return type >= NodeType::kCa && type <= NodeType::kRouter; }
inline bool IsValid(PortState state) { return state <= PortState::kActive; }
inline bool IsValid(Origin::Kind kind) { return kind <= Origin::Kind::kSimulated; }
inline bool IsValid(Remark::Kind kind) { return kind <= Remark::Kind::kChanged; }
inline bool IsValid(SubnetManager::State state) { return state <= SubnetManager::State::kMaster; }
inline bool IsValid(const Port& port) {
  return port.lmc <= 7 && port.operational_vls <= kDropVl && port.sm_sl < kServiceLevels;
}
inline bool IsValid(const Node& node) {
  return !node.ports.empty() && node.port_count() <= kMaxPorts;
}
inline bool IsValid(const PkeyTable& table) {
  return std::ranges::adjacent_find(table.keys, std::greater_equal()) == table.keys.end() &&
         (table.keys.empty() || (table.keys[0].partition() != 0 && table.unread == Unread::kNo));
}
inline bool IsValid(const MulticastGroup& group) { return group.sl.value_or(0) < kServiceLevels; }

class FieldWriter {
 public:
  void Put(const auto& first, const auto& second, const auto&... more) {
    Put(first);
    Put(second, more...);
  }
  template <typename T>
  void Put(const T& value) {
    if constexpr (std::is_enum_v<T>) {
      Put(static_cast<std::underlying_type_t<T>>(value));
    } else if constexpr (std::is_integral_v<T>) {
      for (size_t i = 0; i < sizeof(T); ++i) bytes_ += static_cast<char>(value >> (8 * i));
    } else {
      std::apply([&](const auto&... fields) { Put(fields...); }, FieldsOf(value));
    }
  }
  template <typename T>
  void Put(const std::optional<T>& value) {
    Put(value.has_value());
    if (value) Put(*value);
  }
  template <typename T>
  void Put(const std::vector<T>& list) {
    PutCount(list.size());
    for (const T& item : list) Put(item);
  }
  void Put(const std::string& text) {
    PutCount(text.size());
    bytes_ += text;
  }
  void Put(absl::Time time) { Put(absl::ToUnixNanos(time)); }
  void PutCount(size_t count) { Put(static_cast<uint32_t>(count)); }
  void PutBytes(absl::Span<const uint8_t> bytes) {
    bytes_.append(reinterpret_cast<const char*>(bytes.data()), bytes.size());
  }

  std::string Take() && { return std::move(bytes_); }

 private:
  std::string bytes_;
};

// After the first problem every read gives zeros, so callers need check only before they index.
class FieldReader {
 public:
  FieldReader(absl::string_view bytes, MemoryBudget& budget) : rest_(bytes), budget_(budget) {}

  void Get(auto& first, auto& second, auto&... more) {
    Get(first);
    Get(second, more...);
  }
  template <typename T>
  void Get(T& value) {
    if constexpr (std::is_enum_v<T>) {
      value = static_cast<T>(Next<std::underlying_type_t<T>>());
    } else if constexpr (std::is_integral_v<T>) {
      uint64_t number = 0;
      const absl::Span<const uint8_t> bytes = GetBytes(sizeof(T));
      for (size_t i = 0; i < bytes.size(); ++i) number |= uint64_t{bytes[i]} << (8 * i);
      value = static_cast<T>(number);
    } else {
      std::apply([&](auto&... fields) { Get(fields...); }, FieldsOf(value));
    }
    if constexpr (requires { IsValid(value); }) Require(IsValid(value));
  }
  template <typename T>
  void Get(std::optional<T>& value) {
    if (Next<bool>()) value = Next<T>();
  }
  template <typename T>
  void Get(std::vector<T>& list) {
    list.resize(GetCount(sizeof(T)));
    for (T& item : list) Get(item);
  }
  void Get(std::string& text) {
    const absl::Span<const uint8_t> bytes = GetBytes(Next<uint32_t>());
    text.assign(bytes.begin(), bytes.end());
  }
  void Get(absl::Time& time) { time = absl::FromUnixNanos(Next<int64_t>()); }
  template <typename T>
  T Next() {
    T value{};
    Get(value);
    return value;
  }
  // The length of a list whose items take `item_memory` bytes each once decoded.
  size_t GetCount(size_t item_memory) {
    const size_t count = Next<uint32_t>();
    return Require(count <= rest_.size(), kEndsEarly) && Spend(count * item_memory) ? count : 0;
  }
  // Empty if fewer than `count` are left.
  absl::Span<const uint8_t> GetBytes(size_t count) {
    if (!Require(count <= rest_.size(), kEndsEarly)) return {};
    const auto* first = reinterpret_cast<const uint8_t*>(rest_.data());
    rest_.remove_prefix(count);
    return {first, count};
  }

  // Both return whether all is still well.
  bool Require(bool holds, const char* otherwise = "a value is out of range") {
    if (!holds && problem_ == nullptr) problem_ = otherwise;
    return problem_ == nullptr;
  }
  bool Spend(size_t memory) {
    return Require((budget_ -= static_cast<int64_t>(memory)) >= 0, kClaimsTooMuch);
  }

  bool at_end() const { return rest_.empty(); }
  const char* problem() const { return problem_; }

 private:
  static constexpr const char* kEndsEarly = "a record ends early";

  absl::string_view rest_;
  MemoryBudget& budget_;
  const char* problem_ = nullptr;
};

}  // namespace ibaudit::formats::snapshot
