// The numbers that name things in a fabric, as distinct types, so that passing a port where a LID
// is meant does not compile.
//
//   Lid lid(26);
//   table[lid.value];

#pragma once

#include <compare>
#include <concepts>
#include <cstdint>
#include <utility>

namespace ibaudit {

template <typename Tag, typename Rep>
struct Id {
  Rep value = 0;

  constexpr Id() = default;
  constexpr explicit Id(std::integral auto number) : value(static_cast<Rep>(number)) {}

  friend constexpr auto operator<=>(Id, Id) = default;
  template <typename H>
  friend H AbslHashValue(H hash, Id id) {
    return H::combine(std::move(hash), id.value);
  }
};

using Guid = Id<struct GuidTag, uint64_t>;
using Lid = Id<struct LidTag, uint16_t>;
using PortNum = Id<struct PortNumTag, uint8_t>;
// A position in Fabric::nodes(). It means nothing in a fabric with other nodes.
using NodeId = Id<struct NodeIdTag, uint32_t>;

inline constexpr int kMaxPorts = 254;
inline constexpr int kMaxUnicastLid = 0xBFFF;
inline constexpr int kFirstMulticastLid = 0xC000;
inline constexpr int kMaxMulticastLid = 0xFFFE;
inline constexpr int kServiceLevels = 16;
// The LFT entry that drops.
inline constexpr PortNum kNoRoute(255);

constexpr bool IsUnicast(Lid lid) { return lid.value >= 1 && lid.value <= kMaxUnicastLid; }
constexpr bool IsMulticast(Lid lid) {
  return lid.value >= kFirstMulticastLid && lid.value <= kMaxMulticastLid;
}

struct PortRef {
  NodeId node;
  PortNum port;

  friend constexpr auto operator<=>(PortRef, PortRef) = default;
  template <typename H>
  friend H AbslHashValue(H hash, PortRef ref) {
    return H::combine(std::move(hash), ref.node, ref.port);
  }
};

}  // namespace ibaudit
