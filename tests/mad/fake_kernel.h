// libibumad and the kernel's umad device, with the habits that ibsim lacks, in front of the
// simulator. A call that the real ones would not forgive fails the test.

#pragma once

#include <gtest/gtest.h>
#include <infiniband/umad.h>

#include <cerrno>
#include <cstring>
#include <deque>
#include <memory>
#include <string>
#include <vector>

#include "mad/sa.h"
#include "mad/umad_transport.h"
#include "tools/sim/simulator.h"

namespace ibaudit::mad {

class FakeKernel final : public UmadLibrary {
 public:
  struct Descriptor {
    std::string device;
    MadClass mad_class = MadClass::kSmp;
    bool open = true;
    int unanswered = 0;
    std::deque<std::vector<uint8_t>> queue;  // each with its header
    ib_mad_addr_t last_address{};
  };

  explicit FakeKernel(const std::string& spec) : simulator(sim::OpenSimulator(spec).value()) {}

  std::vector<LocalPort> ListPorts() override { return ports; }

  int OpenPort(const std::string& device, int /*number*/) override {
    if (open_error != 0) return FailWith(open_error, -EIO);
    descriptors.push_back({.device = device});
    return static_cast<int>(descriptors.size()) - 1;
  }

  void ClosePort(int port) override {
    EXPECT_EQ(descriptors[port].unanswered, 0) << "closed with replies in flight";
    descriptors[port].open = false;
  }

  int Register(int port, int mad_class, int class_version, int rmpp_version) override {
    if (register_error != 0) return FailWith(register_error, -EPERM);
    const bool sa = mad_class == kSaClass;
    EXPECT_EQ(class_version, sa ? 2 : 1);
    EXPECT_EQ(rmpp_version, sa ? 1 : 0);
    descriptors[port].mad_class = sa ? MadClass::kSa : MadClass::kSmp;
    if (mad_class == 0x04) descriptors[port].mad_class = MadClass::kPerformance;
    return 0;  // a valid agent
  }

  size_t HeaderSize() override { return descriptors.empty() ? 56 : kHeader; }

  int Send(int port, int /*agent*/, void* buffer, int length, int timeout_ms) override {
    if (Interrupts()) return FailWith(EINTR, -EIO);
    EXPECT_EQ(length, 256);
    Descriptor& descriptor = descriptors[port];
    descriptor.last_address = static_cast<ib_user_mad_t*>(buffer)->addr;
    Mad mad;
    std::memcpy(mad.data(), static_cast<uint8_t*>(buffer) + kHeader, mad.size());
    const Envelope envelope{descriptor.mad_class, std::chrono::milliseconds(timeout_ms),
                            be16toh(descriptor.last_address.lid), descriptor.last_address.sl};
    if (!simulator->Send(envelope, mad).ok()) return FailWith(EINVAL, -EIO);
    ++descriptor.unanswered;
    return 0;
  }

  int Receive(int port, void* buffer, int* length) override {
    Descriptor& descriptor = descriptors[port];
    const int capacity = *length;
    *length = 7;  // what an empty read leaves behind
    if (receive_error != 0) return FailWith(receive_error, -receive_error);
    if (descriptor.queue.empty()) return FailWith(EAGAIN, -EAGAIN);
    if (capacity < 256) return FailWith(EINVAL, -EINVAL);
    const std::vector<uint8_t>& entry = descriptor.queue.front();
    *length = static_cast<int>(entry.size() - kHeader);
    if (*length > capacity) {
      ++too_small_reads;
      return FailWith(ENOSPC, -ENOSPC);
    }
    std::memcpy(buffer, entry.data(), entry.size());
    descriptor.queue.pop_front();
    --descriptor.unanswered;
    return 0;
  }

  int Poll(int port, int /*timeout_ms*/) override {
    if (poll_error != 0) return FailWith(poll_error, -EIO);
    if (Interrupts()) return FailWith(EINTR, -EIO);
    Descriptor& descriptor = descriptors[port];
    // Virtual time skips ahead, so that a lost request costs the test nothing.
    const std::optional<Arrival> arrival =
        simulator->Receive(descriptor.mad_class, std::chrono::hours(1)).value();
    if (!arrival) return -ETIMEDOUT;
    std::vector<uint8_t>& entry = descriptor.queue.emplace_back(kHeader);
    const uint32_t status = arrival->timed_out ? ETIMEDOUT : 0;
    std::memcpy(&entry[offsetof(ib_user_mad_t, status)], &status, sizeof status);
    entry.insert(entry.end(), arrival->mad.begin(), arrival->mad.end());
    return 0;
  }

  std::unique_ptr<sim::Simulator> simulator;
  std::vector<LocalPort> ports = {{"mlx5_0", 1, "InfiniBand", 4, 5, 0, 1, {0x8001, 0x7FFF}}};
  std::vector<Descriptor> descriptors;
  int open_error = 0;
  int register_error = 0;
  int receive_error = 0;
  int poll_error = 0;
  int interrupt_every = 0;
  int too_small_reads = 0;

 private:
  static constexpr size_t kHeader = 64;

  static int FailWith(int error, int code) {
    errno = error;
    return code;
  }
  bool Interrupts() { return interrupt_every != 0 && ++calls_ % interrupt_every == 0; }

  int calls_ = 0;
};

}  // namespace ibaudit::mad
