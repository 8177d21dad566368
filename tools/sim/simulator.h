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

#include "absl/container/flat_hash_set.h"
#include "absl/status/statusor.h"
#include "mad/transport.h"
#include "tools/sim/network.h"

namespace ibaudit::sim {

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

  // The truth, as it is now.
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

  // One for each class of MAD.
  struct Inbox {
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
  std::array<Inbox, 2> inboxes_;
  std::vector<std::vector<uint8_t>> buffers_;
  std::vector<uint32_t> free_buffers_;
  std::optional<uint32_t> lent_buffer_;
};

absl::StatusOr<std::unique_ptr<Simulator>> OpenSimulator(absl::string_view spec);

}  // namespace ibaudit::sim
