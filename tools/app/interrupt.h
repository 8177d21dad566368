// What SIGINT and SIGTERM do. The first one only stops a sweep, so that the run goes on to write
// its reports. A second one ends the process, and leaves no temporary file.

#pragma once

#include <string>

namespace ibaudit::app {

// For main() to call first.
void HandleInterrupts();

bool Interrupted();

// Says that there will be a fabric to report on. Until then a run may be stuck on a lock or a pipe,
// so an interrupt ends it after a short grace, with exit code 2.
void ExpectReport();

// Brings that grace back for as long as it lives, since one more input may be a pipe.
class AwaitingInput {
 public:
  AwaitingInput();
  ~AwaitingInput();
  AwaitingInput(const AwaitingInput&) = delete;
  AwaitingInput& operator=(const AwaitingInput&) = delete;
};

// Removes the file at the end of its life, or if a second interrupt comes first. There is one at a
// time. `path` must outlive it, and may be filled in where it is, as by mkstemp().
class TemporaryFileGuard {
 public:
  explicit TemporaryFileGuard(const std::string& path);
  ~TemporaryFileGuard();
  TemporaryFileGuard(const TemporaryFileGuard&) = delete;
  TemporaryFileGuard& operator=(const TemporaryFileGuard&) = delete;

 private:
  const char* path_;
};

}  // namespace ibaudit::app
