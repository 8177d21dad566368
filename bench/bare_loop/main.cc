// The most SMPs a second that libibumad can carry at a given window: a loop that does nothing with
// the replies. It is the yardstick for the sweep's rate.
//
//   bare_loop WINDOW COUNT [PORT...]
//
// It asks for PortInfo over the directed route PORT..., by default that of the first hop, 1.

#include <infiniband/umad.h>

#include <chrono>
#include <cstdio>
#include <cstring>
#include <vector>

#include "absl/strings/numbers.h"
#include "mad/smp.h"
#include "scheduler/window.h"

namespace ibaudit {
namespace {

constexpr int kTimeoutMs = 1000;

int Fail(const char* message) {
  std::fprintf(stderr, "bare_loop: %s\n", message);
  return 2;
}

int Loop(int window, int count, const mad::DirectedRoute& route) {
  const int port = umad_open_port(nullptr, 0);
  const int agent = port < 0 ? port : umad_register(port, mad::kSmpClass, 1, 0, nullptr);
  if (agent < 0) return Fail("cannot open a port");
  std::vector<uint8_t> request(umad_size() + mad::kMadSize);
  std::vector<uint8_t> reply(request.size());
  umad_set_addr(request.data(), 0xFFFF, 0, 0, 0);
  mad::Mad mad;
  mad::EncodeSmpGet({mad::SmpAttribute::kPortInfo}, route, 0, mad);

  const auto start = std::chrono::steady_clock::now();
  int lost = 0;
  for (int sent = 0, received = 0; received < count; ++received) {
    for (; sent < count && sent - received < window; ++sent) {
      mad::SetTransactionId(mad, sent + 1);
      std::memcpy(umad_get_mad(request.data()), mad.data(), mad::kMadSize);
      if (umad_send(port, agent, request.data(), mad::kMadSize, kTimeoutMs, 0) < 0) {
        return Fail("cannot send");
      }
    }
    int length = mad::kMadSize;
    if (umad_recv(port, reply.data(), &length, 5 * kTimeoutMs) < 0) return Fail("no reply");
    lost += umad_status(reply.data()) != 0 ? 1 : 0;
  }
  const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
  umad_close_port(port);
  if (lost > 0) return Fail("SMPs were lost, or the route leads nowhere");
  std::printf("%.0f SMPs/s\n", count / time.count());
  return 0;
}

int Run(int argc, char** argv) {
  constexpr char kUsage[] = "usage: bare_loop WINDOW COUNT [PORT...], with a window of 1 to 128";
  std::vector<int> numbers(argc - 1);
  for (int i = 1; i < argc; ++i) {
    if (!absl::SimpleAtoi(argv[i], &numbers[i - 1]) || numbers[i - 1] < 1) return Fail(kUsage);
  }
  if (numbers.size() == 2) numbers.push_back(1);
  if (numbers.size() < 3 || numbers.size() > 2 + mad::kMaxHops ||
      numbers[0] > scheduler::WindowOptions::kLargestFixedSize) {
    return Fail(kUsage);
  }
  mad::DirectedRoute route;
  for (size_t i = 2; i < numbers.size(); ++i) route = route.Then(numbers[i]);
  return Loop(numbers[0], numbers[1], route);
}

}  // namespace
}  // namespace ibaudit

int main(int argc, char** argv) { return ibaudit::Run(argc, argv); }
