#include "mad/local_port.h"

#include <optional>

#include "absl/strings/str_cat.h"
#include "mad/attributes.h"

namespace ibaudit::mad {
namespace {

constexpr char kOfflineAdvice[] = "To work without a fabric, give -i FILE or --sim fat-tree:8.";

bool SendsSmps(const LocalPort& port) {
  return (port.capability_mask & kCapabilitySmDisabled) == 0;
}

bool IsInfiniBand(const LocalPort& port) {
  return port.link_layer == "InfiniBand" || port.link_layer == "IB";
}

bool Fits(const LocalPort& port, const PortFilter& filter) {
  return (filter.device.empty() || port.device == filter.device) &&
         (filter.number == 0 || port.number == filter.number);
}

// The two devices of a multi-plane adapter have one port GUID.
PortChoice WithOtherHalf(absl::Span<const LocalPort> ports, const LocalPort& port) {
  for (const LocalPort& other : ports) {
    if (!IsInfiniBand(other) || other.guid != port.guid || SendsSmps(other) == SendsSmps(port)) {
      continue;
    }
    return SendsSmps(port) ? PortChoice{port, other} : PortChoice{other, port};
  }
  return {port, port};
}

// Why the port cannot be used, or null if it can.
const char* Obstacle(const LocalPort& port, const PortChoice& choice) {
  if (!IsInfiniBand(port)) return "not InfiniBand (an Ethernet port carries no SMPs)";
  if (!SendsSmps(choice.smp)) {
    return "may not send SMPs (on a multi-plane adapter, add its SMI device with `rdma dev add "
           "NAME type SMI parent DEVICE`; a virtual function needs its host's permission)";
  }
  // A switch's port 0 has no link of its own.
  if (port.number != 0 && port.physical_state != kLinkUp) return "no link";
  return nullptr;
}

absl::Status NoUsablePort(absl::Span<const LocalPort> ports, const PortFilter& filter) {
  if (ports.empty()) {
    return absl::NotFoundError(
        absl::StrCat("this machine has no InfiniBand device. If it has an adapter, load its driver "
                     "and `modprobe ib_umad`.\n",
                     kOfflineAdvice));
  }
  const bool any = filter.device.empty() && filter.number == 0;
  std::string text = any ? "no local port can be used:"
                         : "no usable local port fits -C and -P, or CA and Port in ibdiag.conf:";
  for (const LocalPort& port : ports) {
    const char* obstacle = Obstacle(port, WithOtherHalf(ports, port));
    absl::StrAppend(&text, "\n  ", port.name(), ": ", obstacle != nullptr ? obstacle : "usable");
  }
  return absl::NotFoundError(absl::StrCat(text, "\n", kOfflineAdvice));
}

}  // namespace

std::string LocalPort::name() const { return absl::StrCat(device, " port ", number); }

absl::StatusOr<PortChoice> ChoosePort(absl::Span<const LocalPort> ports, const PortFilter& filter) {
  std::optional<PortChoice> linked;
  for (const LocalPort& port : ports) {
    PortChoice choice = WithOtherHalf(ports, port);
    if (!Fits(port, filter) || Obstacle(port, choice) != nullptr) continue;
    if (choice.sa.state == kPortActive) return choice;
    if (!linked) linked = choice;
  }
  if (linked) return *linked;
  return NoUsablePort(ports, filter);
}

}  // namespace ibaudit::mad
