// A Transport with a simulated subnet behind it, in virtual time. It plays the kernel's umad
// device, with the rules that ibsim does not keep, and spoils replies as the model says.
//
//   ASSIGN_OR_RETURN(std::unique_ptr<Simulator> simulator, OpenSimulator("fat-tree:8,loss=5%"));
//   ... sweep through *simulator ...
//   simulator->stats().breaches;  // 0, or the sweep would go wrong on hardware

#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <queue>
#include <string>
#include <vector>

#include "absl/container/btree_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/status/statusor.h"
#include "fabric/fabric.h"
#include "mad/transport.h"
#include "tools/sim/agent.h"
#include "tools/sim/random.h"
#include "tools/sim/spec.h"

namespace ibaudit::sim {

struct SimMute {
  NodeId node;
  // Without an attribute, the node answers nothing and passes no SMP on.
  std::optional<SimAttribute> attribute;
};

// An edit that takes effect all at once. It must keep the nodes and their GUIDs.
struct SimChange {
  uint64_t after_smps = 0;
  std::function<void(FabricData&)> edit;

  Fabric ApplyTo(const Fabric& fabric) const;
};

// What befalls particular nodes, and when. DrawSimScript() draws one from a spec's counts; a test
// may write its own.
struct SimScript {
  std::vector<SimMute> mutes;
  // The switches that lose the model's `switch_loss`.
  std::vector<NodeId> lossy;
  std::vector<SimChange> changes;  // in order of time
  // M_Keys by port GUID, in place of the model's.
  absl::btree_map<Guid, uint64_t> m_keys;
};

absl::StatusOr<SimScript> DrawSimScript(const Fabric& fabric, const SimSpec& spec);

struct SimStats {
  uint64_t smps = 0;
  uint64_t sa_queries = 0;
  uint64_t counter_queries = 0;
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

// The simulated subnet beyond the local port: it carries a request to its agent or to the SA, and
// says when the reply is back, if ever.
//
// A switch has two queues, each served one SMP at a time and each as long as the VL15 buffer: one
// for requests that it passes on, and one for its agent. Replies take only the time of their hops.
class SimNetwork {
 public:
  SimNetwork(Fabric fabric, const SimSpec& spec, SimScript script);

  // Each carrier turns `mad` into the reply, and gives the time of its arrival.
  std::optional<mad::Nanos> CarrySmp(mad::Nanos now, std::vector<uint8_t>& mad);
  std::optional<mad::Nanos> CarryQuery(mad::Nanos now, Lid sa, std::vector<uint8_t>& mad);
  std::optional<mad::Nanos> CarryCounterQuery(mad::Nanos now, Lid lid, std::vector<uint8_t>& mad);

  // The fabric as it is now, after the changes that are due.
  const Fabric& fabric() const { return fabric_; }
  PortRef local_port() const { return *fabric_.data().origin.local_port; }

  SimStats stats;

 private:
  struct NodeState {
    mad::Nanos relay_free{0};
    mad::Nanos agent_free{0};
    bool mute = false;
    bool lossy = false;
    std::vector<SimAttribute> mute_attributes;
  };

  // Moves `time` to the end of the service, unless the queue is full.
  bool Serve(mad::Nanos& free, mad::Nanos service, mad::Nanos& time);
  // Whether a MAD gets through a switch, there and back.
  bool Survives(NodeId id);
  // Moves `time` past a LID-routed MAD's way to the owner of `lid` and back, unless it is lost.
  bool TravelByLid(Lid lid, mad::Nanos& time);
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

class Simulator : public mad::Transport {
 public:
  // Attaches at `fabric`'s origin.local_port, which must be set. Of `spec` it takes the model and
  // the seed; the counts of mutes and rewrites are DrawSimScript()'s business.
  explicit Simulator(Fabric fabric, const SimSpec& spec = {}, SimScript script = {});

  std::string name() const override { return name_; }
  uint64_t port_guid() const override { return fabric().port(network_.local_port()).guid.value; }
  absl::Status Send(const mad::Envelope& envelope, const mad::Mad& request) override;
  absl::StatusOr<std::optional<mad::Arrival>> Receive(mad::MadClass mad_class,
                                                      mad::Nanos wait) override;
  mad::Nanos Now() override { return now_; }

  // The true fabric, as it is now.
  const Fabric& fabric() const { return network_.fabric(); }
  const SimStats& stats() const { return network_.stats; }

 private:
  struct Event {
    // A stray is a late or second reply, to a request that is no longer pending.
    enum class Kind : uint8_t { kReply, kTimeout, kStray };

    mad::Nanos time;
    uint32_t buffer;
    Kind kind;

    friend auto operator<=>(const Event&, const Event&) = default;
  };

  // The kernel's state for one class of MAD.
  struct ReceiveQueue {
    std::priority_queue<Event, std::vector<Event>, std::greater<>> events;
    absl::flat_hash_set<uint32_t> pending;
    // The kernel hands over a reply before it forgets the request.
    std::optional<uint32_t> lingering;
  };

  // An error for what the kernel refuses, and false for what goes out but gets no answer.
  absl::StatusOr<bool> Admit(const mad::Envelope& envelope, const mad::Mad& request);
  uint32_t NewBuffer(mad::MadBytes content);
  void Spoil(mad::MadClass mad_class, std::vector<uint8_t>& reply);
  void Deliver(const mad::Envelope& envelope, const mad::Mad& request, uint32_t buffer,
               std::optional<mad::Nanos> arrival);

  std::string name_;
  SimModel model_;
  mad::Nanos host_time_;
  SimNetwork network_;
  SimRandom random_;
  mad::Nanos now_{0};
  std::array<ReceiveQueue, 3> queues_;
  std::vector<std::vector<uint8_t>> buffers_;
  std::vector<uint32_t> free_buffers_;
  std::optional<uint32_t> lent_buffer_;
};

absl::StatusOr<std::unique_ptr<Simulator>> OpenSimulator(absl::string_view spec);

}  // namespace ibaudit::sim
