// Which local port to use. libibumad's own choice can be an Ethernet port, or the half of a
// multi-plane adapter that cannot send SMPs.

#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"

namespace ibaudit::mad {

// What sysfs says of one port.
struct LocalPort {
  std::string device;
  int number = 0;  // 0 on a switch
  std::string link_layer;
  int state = 0;
  int physical_state = 0;
  uint32_t capability_mask = 0;
  uint64_t guid = 0;
  std::vector<uint16_t> pkeys;

  // "mlx5_0 port 1".
  std::string name() const;
};

// The ports that -C and -P allow. Empty and zero mean any.
struct PortFilter {
  std::string device;
  int number = 0;
};

// The ports for SMPs and for LID-routed MADs. They are one port, except on a multi-plane adapter.
struct PortChoice {
  LocalPort smp;
  LocalPort sa;
};

// The first Active InfiniBand port that fits `filter`, else the first with a link. The error says
// what is wrong with each port, and what to do.
absl::StatusOr<PortChoice> ChoosePort(absl::Span<const LocalPort> ports, const PortFilter& filter);

}  // namespace ibaudit::mad
