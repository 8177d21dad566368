#include "tools/app/interrupt.h"

#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <chrono>
#include <csignal>
#include <string_view>
#include <tuple>

namespace ibaudit::app {
namespace {

// The exit code of a run that could not finish.
constexpr int kCannotRun = 2;

using InterruptTime = std::chrono::steady_clock::time_point;

constexpr unsigned kSecondsForInput = 5;
// timeout(1) signals its child and then the whole group, so one request can arrive twice.
constexpr std::chrono::milliseconds kSameInterrupt(500);

// A signal handler can reach nothing but globals.
std::atomic<InterruptTime> first_interrupt;
std::atomic<bool> report_expected = false;
std::atomic<int> awaited_inputs = 0;
std::atomic<const char*> temporary_file = nullptr;

void TellFromHandler(std::string_view text) {
  std::ignore = write(STDERR_FILENO, text.data(), text.size());
}

void SetSignalHandler(int number, void (*handler)(int)) {
  struct sigaction action {};
  action.sa_handler = handler;
  action.sa_flags = SA_RESTART;
  sigaction(number, &action, nullptr);
}

void OnEndOfGrace(int /*number*/) {
  if (!report_expected || awaited_inputs > 0) {
    TellFromHandler("ibaudit: interrupted while waiting for input, so there is no report\n");
    _exit(kCannotRun);
  }
  alarm(kSecondsForInput);
}

void OnInterrupt(int number) {
  const int saved_errno = errno;
  const InterruptTime now = std::chrono::steady_clock::now();
  InterruptTime first;
  if (first_interrupt.compare_exchange_strong(first, now)) {
    if (isatty(STDERR_FILENO) == 1) {
      TellFromHandler("\nibaudit: finishing the output; interrupt again to quit\n");
    }
    SetSignalHandler(SIGALRM, OnEndOfGrace);
    alarm(kSecondsForInput);
  } else if (now - first > kSameInterrupt) {
    if (const char* path = temporary_file) unlink(path);
    SetSignalHandler(number, SIG_DFL);
    raise(number);
  }
  errno = saved_errno;
}

}  // namespace

void HandleInterrupts() {
  SetSignalHandler(SIGINT, OnInterrupt);
  SetSignalHandler(SIGTERM, OnInterrupt);
}

bool Interrupted() { return first_interrupt.load() != InterruptTime(); }

void ExpectReport() { report_expected = true; }

AwaitingInput::AwaitingInput() { ++awaited_inputs; }

AwaitingInput::~AwaitingInput() { --awaited_inputs; }

TemporaryFileGuard::TemporaryFileGuard(const std::string& path) : path_(path.c_str()) {
  temporary_file = path_;
}

TemporaryFileGuard::~TemporaryFileGuard() {
  unlink(path_);
  temporary_file = nullptr;
}

}  // namespace ibaudit::app
