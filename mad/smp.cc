#include "mad/smp.h"

#include <algorithm>

namespace ibaudit::mad {

const char* Name(SmpAttribute attribute) {
  switch (attribute) {
    case SmpAttribute::kNodeDescription:
      return "NodeDescription";
    case SmpAttribute::kNodeInfo:
      return "NodeInfo";
    case SmpAttribute::kSwitchInfo:
      return "SwitchInfo";
    case SmpAttribute::kGuidInfo:
      return "GUIDInfo";
    case SmpAttribute::kPortInfo:
      return "PortInfo";
    case SmpAttribute::kPkeyTable:
      return "P_KeyTable";
    case SmpAttribute::kSlToVl:
      return "SL2VL";
    case SmpAttribute::kLft:
      return "LFT";
    case SmpAttribute::kMft:
      return "MFT";
    case SmpAttribute::kSmInfo:
      return "SMInfo";
  }
  return "unknown";
}

void EncodeSmpGet(SmpQuery query, const DirectedRoute& route, uint64_t m_key, Mad& mad) {
  constexpr uint8_t kGet = 0x01;
  constexpr uint16_t kPermissiveLid = 0xFFFF;
  mad = {/*base version*/ 1, kSmpClass, /*class version*/ 1, kGet};
  mad[7] = route.hops();
  StoreBig(&mad[16], static_cast<uint16_t>(query.attribute));
  StoreBig(&mad[20], query.modifier);
  StoreBig(&mad[24], m_key);
  StoreBig(&mad[32], kPermissiveLid);
  StoreBig(&mad[34], kPermissiveLid);
  std::copy_n(route.exits().data(), route.hops(), &mad[129]);
}

DirectedRoute RouteOfSmp(const Mad& request) {
  DirectedRoute route;
  for (int hop = 1; hop <= request[7]; ++hop) route = route.Then(request[128 + hop]);
  return route;
}

}  // namespace ibaudit::mad
