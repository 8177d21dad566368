#include "mad/umad_transport.h"

#include <infiniband/umad.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <cstddef>
#include <cstring>
#include <optional>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "mad/performance.h"
#include "mad/sa.h"
#include "mad/smp.h"

namespace ibaudit::mad {
namespace {

LocalPort DescribePort(const umad_port_t& port) {
  return {.device = port.ca_name,
          .number = port.portnum,
          .link_layer = port.link_layer,
          .state = static_cast<int>(port.state),
          .physical_state = static_cast<int>(port.phys_state),
          .capability_mask = be32toh(port.capmask),
          .guid = be64toh(port.port_guid),
          .pkeys = {port.pkeys, port.pkeys + port.pkeys_size}};
}

absl::Status UmadFailure(const char* action, const LocalPort& port, int error) {
  return absl::UnavailableError(
      absl::StrCat("cannot ", action, " ", port.name(), ": ", std::strerror(error)));
}

absl::Status CannotOpen(const LocalPort& port, int error) {
  if (error == EACCES || error == EPERM) {
    return absl::PermissionDeniedError(
        absl::StrCat("no permission to open ", port.name(),
                     ". Run as root, or get read and write access to its /dev/infiniband/umad*."));
  }
  return absl::UnavailableError(absl::StrCat(
      UmadFailure("open", port, error).message(),
      ". Check that `modprobe ib_umad` has run and that /dev/infiniband/umad* is there."));
}

// The agents are in the default partition, of which a port is a full or a limited member.
uint16_t DefaultPkeyIndex(const std::vector<uint16_t>& pkeys) {
  for (const uint16_t wanted : {0xFFFF, 0x7FFF}) {
    const auto found = std::find(pkeys.begin(), pkeys.end(), wanted);
    if (found != pkeys.end()) return found - pkeys.begin();
  }
  return 0;
}

// A descriptor with one agent. Each class has its own: ibsim mixes up those that share one.
class UmadChannel {
 public:
  UmadChannel(UmadLibrary& library, LocalPort port, MadClass mad_class)
      : library_(library), port_(std::move(port)), class_(mad_class) {}
  UmadChannel(const UmadChannel&) = delete;
  UmadChannel& operator=(const UmadChannel&) = delete;

  ~UmadChannel() {
    if (descriptor_ < 0) return;
    // Under ibsim, closing with replies on their way hangs the process.
    while (pending_ > 0) {
      const auto arrival = Receive(std::chrono::milliseconds(100));
      if (!arrival.ok() || !arrival->has_value()) break;
    }
    library_.ClosePort(descriptor_);
  }

  const LocalPort& port() const { return port_; }

  absl::Status EnsureOpen() {
    if (agent_ >= 0) return absl::OkStatus();
    // The return codes hide the cause.
    errno = 0;
    if (descriptor_ < 0) descriptor_ = library_.OpenPort(port_.device, port_.number);
    if (descriptor_ < 0) return CannotOpen(port_, errno != 0 ? errno : -descriptor_);
    agent_ = class_ == MadClass::kSa
                 ? library_.Register(descriptor_, kSaClass, kSaClassVersion, /*rmpp_version=*/1)
                 : library_.Register(descriptor_,
                                     class_ == MadClass::kSmp ? kSmpClass : kPerformanceClass, 1,
                                     /*rmpp_version=*/0);

    if (agent_ < 0) return UmadFailure("register for management datagrams on", port_, errno);
    header_size_ = library_.HeaderSize();
    outgoing_.resize(header_size_ + kMadSize);
    incoming_.resize(header_size_ + kMadSize);
    return absl::OkStatus();
  }

  absl::Status Send(const Envelope& envelope, const Mad& request) {
    if (absl::Status opened = EnsureOpen(); !opened.ok()) return opened;
    const ib_user_mad_t header = HeaderFor(envelope);
    std::memcpy(outgoing_.data(), &header, std::min(header_size_, sizeof header));
    std::memcpy(&outgoing_[header_size_], request.data(), kMadSize);
    const int timeout_ms = std::max<int>(1, envelope.timeout.count());
    while (library_.Send(descriptor_, agent_, outgoing_.data(), kMadSize, timeout_ms) < 0) {
      if (errno != EINTR) return UmadFailure("send on", port_, errno);
    }
    ++pending_;
    return absl::OkStatus();
  }

  absl::StatusOr<std::optional<Arrival>> Receive(Nanos wait) {
    if (absl::Status opened = EnsureOpen(); !opened.ok()) return opened;
    // While replies queue up, each costs one system call.
    auto arrival = Take();
    if (!arrival.ok() || arrival->has_value() || wait <= Nanos(0)) return arrival;
    const int polled =
        library_.Poll(descriptor_, std::chrono::ceil<std::chrono::milliseconds>(wait).count());
    if (polled == 0) return Take();
    if (polled == -ETIMEDOUT || errno == EINTR) return std::nullopt;
    return UmadFailure("wait for replies on", port_, errno);
  }

 private:
  ib_user_mad_t HeaderFor(const Envelope& envelope) const {
    ib_user_mad_t header{};
    if (class_ == MadClass::kSmp) {
      header.addr.lid = htobe16(0xFFFF);
      return header;
    }
    header.addr.qpn = htobe32(1);
    header.addr.qkey = htobe32(0x80010000);
    header.addr.lid = htobe16(envelope.lid);
    header.addr.sl = envelope.sl;
    header.addr.pkey_index = DefaultPkeyIndex(port_.pkeys);
    return header;
  }

  absl::StatusOr<std::optional<Arrival>> Take() {
    while (true) {
      // Every call overwrites the length, even one that fails.
      const int capacity = static_cast<int>(incoming_.size() - header_size_);
      int length = capacity;
      const int result = library_.Receive(descriptor_, incoming_.data(), &length);
      if (result >= 0) return Unwrap(std::clamp(length, 0, capacity));
      if (result == -EAGAIN || result == -EINTR) return std::nullopt;
      if (result != -ENOSPC || length <= capacity) return UmadFailure("receive on", port_, -result);
      // A joined RMPP reply stays queued until there is room for it.
      incoming_.resize(header_size_ + length);
    }
  }

  Arrival Unwrap(size_t length) {
    pending_ = std::max(0, pending_ - 1);
    uint32_t status = 0;
    std::memcpy(&status, &incoming_[offsetof(ib_user_mad_t, status)], sizeof status);
    // What ibsim returns with a loss can look like a whole reply.
    if (status != 0) length = std::min(length, kMadHeaderSize);
    return {.timed_out = status != 0, .mad = {&incoming_[header_size_], length}};
  }

  UmadLibrary& library_;
  const LocalPort port_;
  const MadClass class_;
  int descriptor_ = -1;
  int agent_ = -1;
  int pending_ = 0;
  size_t header_size_ = 0;
  std::vector<uint8_t> outgoing_;
  std::vector<uint8_t> incoming_;
};

class UmadTransport final : public Transport {
 public:
  UmadTransport(std::shared_ptr<UmadLibrary> library, const PortChoice& choice)
      : library_(std::move(library)),
        smp_(*library_, choice.smp, MadClass::kSmp),
        sa_(*library_, choice.sa, MadClass::kSa),
        performance_(*library_, choice.sa, MadClass::kPerformance) {}

  // The other channels open on first use, since most runs need none.
  absl::Status Open() { return smp_.EnsureOpen(); }

  std::string name() const override {
    if (smp_.port().device == sa_.port().device) return smp_.port().name();
    return absl::StrCat(sa_.port().name(), " (SMPs through ", smp_.port().name(), ")");
  }
  uint64_t port_guid() const override { return smp_.port().guid; }

  absl::Status Send(const Envelope& envelope, const Mad& request) override {
    return ChannelFor(envelope.mad_class).Send(envelope, request);
  }
  absl::StatusOr<std::optional<Arrival>> Receive(MadClass mad_class, Nanos wait) override {
    return ChannelFor(mad_class).Receive(wait);
  }
  Nanos Now() override { return std::chrono::steady_clock::now().time_since_epoch(); }

 private:
  UmadChannel& ChannelFor(MadClass mad_class) {
    if (mad_class == MadClass::kPerformance) return performance_;
    return mad_class == MadClass::kSmp ? smp_ : sa_;
  }

  std::shared_ptr<UmadLibrary> library_;
  UmadChannel smp_;
  UmadChannel sa_;
  UmadChannel performance_;
};

}  // namespace

std::vector<LocalPort> UmadLibrary::ListPorts() {
  std::vector<LocalPort> ports;
  umad_device_node* devices = umad_get_ca_device_list();
  for (const umad_device_node* device = devices; device != nullptr; device = device->next) {
    umad_ca_t adapter{};
    if (umad_get_ca(device->ca_name, &adapter) < 0) continue;
    for (const umad_port_t* port : adapter.ports) {
      if (port != nullptr) ports.push_back(DescribePort(*port));
    }
    umad_release_ca(&adapter);
  }
  umad_free_ca_device_list(devices);
  std::sort(ports.begin(), ports.end(), [](const LocalPort& a, const LocalPort& b) {
    return std::tie(a.device, a.number) < std::tie(b.device, b.number);
  });
  return ports;
}

int UmadLibrary::OpenPort(const std::string& device, int number) {
  return umad_open_port(device.c_str(), number);
}

void UmadLibrary::ClosePort(int port) { umad_close_port(port); }

int UmadLibrary::Register(int port, int mad_class, int class_version, int rmpp_version) {
  return umad_register(port, mad_class, class_version, rmpp_version, nullptr);
}

size_t UmadLibrary::HeaderSize() { return umad_size(); }

int UmadLibrary::Send(int port, int agent, void* buffer, int length, int timeout_ms) {
  return umad_send(port, agent, buffer, length, timeout_ms, /*retries=*/0);
}

int UmadLibrary::Receive(int port, void* buffer, int* length) {
  return umad_recv(port, buffer, length, /*timeout_ms=*/0);
}

int UmadLibrary::Poll(int port, int timeout_ms) { return umad_poll(port, timeout_ms); }

absl::StatusOr<std::unique_ptr<Transport>> OpenUmadTransport(const PortFilter& filter,
                                                             std::shared_ptr<UmadLibrary> library) {
  const absl::StatusOr<PortChoice> choice = ChoosePort(library->ListPorts(), filter);
  if (!choice.ok()) return choice.status();
  auto transport = std::make_unique<UmadTransport>(std::move(library), *choice);
  if (absl::Status opened = transport->Open(); !opened.ok()) return opened;
  return transport;
}

}  // namespace ibaudit::mad
