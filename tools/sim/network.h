// The simulated subnet beyond the local port: it carries a request to its agent or to the SA, and
// says when the reply is back, if ever.
//
// A switch has two queues, each served one SMP at a time and each as long as the VL15 buffer: one
// for requests that it passes on, and one for its agent. Replies take only the time of their hops.

#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "fabric/fabric.h"
#include "mad/transport.h"
#include "tools/sim/random.h"
#include "tools/sim/script.h"
#include "tools/sim/spec.h"

namespace ibaudit::sim {

struct SimStats {
  uint64_t smps = 0;
  uint64_t sa_queries = 0;
  uint64_t vl15_drops = 0;
  uint64_t losses = 0;
  uint64_t m_key_violations = 0;
  // Requests that a kernel or a real agent would refuse or mishandle, though ibsim takes them.
  uint64_t breaches = 0;
  std::string last_breach;

  void Breach(absl::string_view what) {
    ++breaches;
    last_breach = std::string(what);
  }
};

class SimNetwork {
 public:
  SimNetwork(Fabric fabric, const SimSpec& spec, SimScript script);

  // Each turns `mad` into the reply, and gives the time of its arrival.
  std::optional<mad::Nanos> CarrySmp(mad::Nanos now, std::vector<uint8_t>& mad);
  std::optional<mad::Nanos> CarryQuery(mad::Nanos now, Lid sa, std::vector<uint8_t>& mad);

  // As it is now, after the changes that are due.
  const Fabric& fabric() const { return fabric_; }
  PortRef local_port() const { return *fabric_.data().origin.local_port; }

  SimStats stats;

 private:
  struct NodeState {
    mad::Nanos relay_free{0};
    mad::Nanos agent_free{0};
    bool mute = false;
    std::vector<SimAttribute> mute_attributes;
  };

  // Moves `time` to the end of the service, unless the queue is full.
  bool Serve(mad::Nanos& free, mad::Nanos service, mad::Nanos& time);
  // Whether a MAD gets through a switch, there and back.
  bool Survives();
  // The port by which the SMP enters the last node of its route.
  std::optional<PortRef> Travel(const std::vector<uint8_t>& mad, mad::Nanos& time);
  bool Respond(PortRef entry, std::vector<uint8_t>& mad);

  Fabric fabric_;
  SimModel model_;
  bool default_lanes_;
  SimScript script_;
  size_t next_change_ = 0;
  mad::Nanos hop_time_;
  mad::Nanos relay_time_;
  mad::Nanos agent_time_;
  mad::Nanos sa_free_{0};
  std::vector<NodeState> nodes_;
  SimRandom random_;
};

}  // namespace ibaudit::sim
