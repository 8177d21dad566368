// P_Key tables, and the rule by which two ports may talk.
//
//   PkeyTable storage{.keys = {Pkey::Full(0x10)}};
//   PkeyTable client{.keys = {Pkey::Limited(0x10)}};
//   MayTalk(client, storage);  // true, but two clients may not

#pragma once

#include <algorithm>
#include <compare>
#include <cstdint>
#include <utility>
#include <vector>

#include "absl/container/btree_map.h"
#include "fabric/ids.h"
#include "fabric/unread.h"

namespace ibaudit {

inline constexpr uint16_t kDefaultPartition = 0x7FFF;

// A membership of one partition. Keys sort by partition, and a limited one before a full one.
struct Pkey {
  static constexpr uint16_t kFullBit = 0x8000;

  uint16_t value = 0;  // as on the wire

  static constexpr Pkey Limited(int partition) { return {static_cast<uint16_t>(partition)}; }
  static constexpr Pkey Full(int partition) { return Limited(partition | kFullBit); }
  // Zero marks an unused entry.
  constexpr uint16_t partition() const { return value & kDefaultPartition; }
  constexpr bool full() const { return (value & kFullBit) != 0; }

  friend constexpr bool operator==(Pkey, Pkey) = default;
  friend constexpr auto operator<=>(Pkey a, Pkey b) {
    return std::pair(a.partition(), a.full()) <=> std::pair(b.partition(), b.full());
  }
  template <typename H>
  friend H AbslHashValue(H hash, Pkey key) {
    return H::combine(std::move(hash), key.value);
  }
};

struct PkeyTable {
  // The keys in use: ascending, distinct, and none if the table is unread.
  std::vector<Pkey> keys;
  uint16_t capacity = 0;  // in entries
  Unread unread = Unread::kNo;

  // Adds a key in its place, unless it is there already or marks an unused entry.
  void Add(Pkey key) {
    const auto at = std::ranges::lower_bound(keys, key);
    if (key.partition() != 0 && (at == keys.end() || *at != key)) keys.insert(at, key);
  }
  bool Has(Pkey key) const { return std::ranges::binary_search(keys, key); }
  void Forget(Unread why) {
    keys.clear();
    unread = why;
  }

  friend bool operator==(const PkeyTable&, const PkeyTable&) = default;
};

// One node's tables: those of its end ports, and of the switch ports that enforce partitions.
using PkeyTables = absl::btree_map<PortNum, PkeyTable>;

// Whether the tables share a partition of which at least one is a full member.
inline bool MayTalk(const PkeyTable& a, const PkeyTable& b) {
  if (a.keys.size() > b.keys.size()) return MayTalk(b, a);
  return std::ranges::any_of(a.keys, [&](Pkey key) {
    return b.Has(Pkey::Full(key.partition())) ||
           (key.full() && b.Has(Pkey::Limited(key.partition())));
  });
}

}  // namespace ibaudit
