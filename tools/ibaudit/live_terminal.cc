#include "tools/ibaudit/live_terminal.h"

#include <unistd.h>

#include <chrono>
#include <iostream>

#include "fabric/names.h"
#include "tools/ibaudit/interrupt.h"

namespace ibaudit {
namespace {

constexpr char kWipeLine[] = "\r\033[K";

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
  options.interrupted = Interrupted;
  if (isatty(STDERR_FILENO) == 1) options.on_progress = ProgressLine();
}

SweepInProgress::SweepInProgress() { ExpectReport(); }

SweepInProgress::~SweepInProgress() {
  if (isatty(STDERR_FILENO) == 1) std::cerr << kWipeLine;
}

}  // namespace ibaudit
