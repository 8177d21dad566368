#include "tools/ibaudit/live_terminal.h"

#include <unistd.h>

#include <atomic>
#include <chrono>
#include <csignal>
#include <iostream>
#include <mutex>

#include "fabric/names.h"

namespace ibaudit {
namespace {

constexpr char kWipeLine[] = "\r\033[K";

// A signal handler can reach nothing but a global.
std::atomic<bool> sweep_interrupted = false;

class ProgressLine {
 public:
  void operator()(const SweepProgress& progress) {
    const Clock::time_point now = Clock::now();
    if (now < next_) return;
    next_ = now + kInterval;
    std::cerr << kWipeLine + CountOf(progress.nodes, "node") + ", " +
                     CountOf(progress.answered, "reply", "replies") + ", " +
                     FormatCount(progress.waiting) + " queued, " +
                     CountOf(progress.retries, "retry", "retries");
  }

 private:
  using Clock = std::chrono::steady_clock;
  static constexpr std::chrono::milliseconds kInterval{200};

  Clock::time_point next_ = Clock::now() + kInterval;
};

}  // namespace

void AttachTerminal(SweepOptions& options) {
  options.interrupted = [] { return sweep_interrupted.load(); };
  if (isatty(STDERR_FILENO) == 1) options.on_progress = ProgressLine();
}

SweepInProgress::SweepInProgress() {
  static std::once_flag installed;
  std::call_once(installed, [] {
    struct sigaction action {};
    action.sa_handler = [](int) { sweep_interrupted = true; };
    action.sa_flags = SA_RESETHAND | SA_RESTART;
    sigaction(SIGINT, &action, nullptr);
  });
}

SweepInProgress::~SweepInProgress() {
  if (isatty(STDERR_FILENO) == 1) std::cerr << kWipeLine;
}

}  // namespace ibaudit
