// The user's side of a running sweep: a line of progress, and Ctrl-C.

#pragma once

#include "scheduler/sweeper.h"

namespace ibaudit {

// Has the sweep show its progress if standard error is a terminal, and stop at an interrupt.
void AttachTerminal(SweepOptions& options);

// Lives for the length of a read, and at its end wipes the line of progress.
class SweepInProgress {
 public:
  SweepInProgress();
  ~SweepInProgress();
  SweepInProgress(const SweepInProgress&) = delete;
  SweepInProgress& operator=(const SweepInProgress&) = delete;
};

}  // namespace ibaudit
