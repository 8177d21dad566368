// The user's side of a running sweep: a line of progress, and Ctrl-C.

#pragma once

#include <csignal>

#include "scheduler/sweeper.h"

namespace ibaudit {

// Has the sweep show its progress if standard error is a terminal, and stop at Ctrl-C.
void AttachTerminal(SweepOptions& options);

// Lives for the length of a read. Meanwhile a first Ctrl-C stops the sweep, and only a second the
// process. At its end it wipes the line of progress.
class SweepInProgress {
 public:
  SweepInProgress();
  ~SweepInProgress();
  SweepInProgress(const SweepInProgress&) = delete;
  SweepInProgress& operator=(const SweepInProgress&) = delete;

 private:
  struct sigaction previous_ {};
};

}  // namespace ibaudit
