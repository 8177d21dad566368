// Directed-route SMPs. Only a Get can be written.
//
//   Mad request;
//   EncodeSmpGet({SmpAttribute::kPortInfo, /*modifier=*/5}, DirectedRoute().Then(1), 0, request);
//   ...
//   if (JudgeReply(request, reply) == ReplyStatus::kOk) Use(DecodePortInfo(DataOfSmp(reply)));

#pragma once

#include <array>
#include <cstdint>
#include <utility>

#include "mad/mad.h"

namespace ibaudit::mad {

inline constexpr uint8_t kSmpClass = 0x81;
inline constexpr size_t kSmpDataOffset = 64;
inline constexpr size_t kSmpDataSize = 64;
inline constexpr int kMaxHops = 63;

// The exit port of each hop from the local node, which the empty route addresses.
class DirectedRoute {
 public:
  int hops() const { return hops_; }
  bool full() const { return hops_ == kMaxHops; }
  MadBytes exits() const { return {exits_.data(), hops_}; }

  // The route one hop longer. It must not be full.
  DirectedRoute Then(uint8_t exit_port) const {
    DirectedRoute longer = *this;
    longer.exits_[longer.hops_++] = exit_port;
    return longer;
  }
  // The route one hop shorter. It must not be empty.
  DirectedRoute Back() const {
    DirectedRoute shorter = *this;
    shorter.exits_[--shorter.hops_] = 0;
    return shorter;
  }

  friend bool operator==(const DirectedRoute&, const DirectedRoute&) = default;
  template <typename H>
  friend H AbslHashValue(H hash, const DirectedRoute& route) {
    return H::combine_contiguous(std::move(hash), route.exits_.data(), route.hops_);
  }

 private:
  uint8_t hops_ = 0;
  std::array<uint8_t, kMaxHops> exits_{};
};

enum class SmpAttribute : uint16_t {
  kNodeDescription = 0x10,
  kNodeInfo = 0x11,
  kSwitchInfo = 0x12,
  kGuidInfo = 0x14,
  kPortInfo = 0x15,
  kPkeyTable = 0x16,
  kSlToVl = 0x17,
  kLft = 0x19,
  kMft = 0x1B,
  kSmInfo = 0x20,
};

// The attribute's name in the specification: "NodeInfo".
const char* Name(SmpAttribute attribute);

struct SmpQuery {
  SmpAttribute attribute = SmpAttribute::kNodeInfo;
  uint32_t modifier = 0;
};

// In PortInfo's modifier: the asker understands extended speeds. Old agents refuse it.
inline constexpr uint32_t kExtendedSpeedsModifier = 1U << 31;
constexpr uint32_t MftModifier(uint32_t block, uint32_t position) { return position << 28 | block; }
// The port counts only on a switch.
constexpr uint32_t PkeyModifier(uint32_t port, uint32_t block) { return port << 16 | block; }
constexpr uint32_t SlToVlModifier(uint32_t in, uint32_t out) { return in << 8 | out; }

// Writes all of `mad`, with a transaction ID of zero.
void EncodeSmpGet(SmpQuery query, const DirectedRoute& route, uint64_t m_key, Mad& mad);

// The route and the attribute that EncodeSmpGet() was given.
DirectedRoute RouteOfSmp(const Mad& request);
inline SmpAttribute AttributeOfSmp(const Mad& request) {
  return SmpAttribute{LoadBig<uint16_t>(&request[16])};
}

// The 64 attribute bytes of a reply that was judged kOk.
inline MadBytes DataOfSmp(MadBytes reply) { return {&reply[kSmpDataOffset], kSmpDataSize}; }

}  // namespace ibaudit::mad
