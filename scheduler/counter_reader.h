// Reads PortCounters. Unlike SMPs, these queries go by LID, and so depend on the tables.

#pragma once

#include <vector>

#include "absl/status/status.h"
#include "absl/types/span.h"
#include "fabric/fabric.h"
#include "mad/performance.h"
#include "scheduler/node_reader.h"
#include "scheduler/window.h"

namespace ibaudit::scheduler {

class CounterReader final : public Workload {
 public:
  // `fabric` and `ports` must outlive this. Each port's end port has a LID.
  CounterReader(const Fabric& fabric, absl::Span<const PortRef> ports)
      : fabric_(fabric), ports_(ports), samples_(ports.size(), {.unread = Unread::kNoReply}) {}

  // An error is the transport's, and leaves the samples sound.
  absl::Status Read(Window& window) {
    for (uint32_t i = 0; i < ports_.size(); ++i) {
      window.Submit({.agent = ports_[i].node.value, .index = i});
    }
    return window.Run(*this);
  }
  // A sample for each of the ports, without its time.
  const std::vector<CounterSample>& samples() const { return samples_; }

 private:
  bool Encode(const Request& request, mad::Envelope& envelope, mad::Mad& mad) override {
    const PortRef ref = ports_[request.index];
    envelope.lid = fabric_.port(fabric_.EndPort(ref)).lid.value;
    mad::EncodePortCountersGet(ref.port.value, mad);
    return true;
  }
  bool OnReply(const Request& request, const mad::Mad& /*sent*/, mad::MadBytes reply) override {
    samples_[request.index] = {.values = mad::DecodePortCounters(reply)};
    return true;
  }
  void OnFailure(const Request& request, Failure failure) override {
    samples_[request.index].unread = UnreadFor(failure);
  }

  const Fabric& fabric_;
  const absl::Span<const PortRef> ports_;
  std::vector<CounterSample> samples_;
};

}  // namespace ibaudit::scheduler
