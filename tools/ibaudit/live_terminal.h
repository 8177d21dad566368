// The user's side of a running sweep: a line of progress, and Ctrl-C.

#pragma once

#include "scheduler/sweeper.h"

namespace ibaudit {

// Has the sweep show its progress if standard error is a terminal, and stop at Ctrl-C.
void AttachTerminal(SweepOptions& options);

// Lives for the length of a read, and at its end wipes the line of progress. From the first read to
// the end of the process, one Ctrl-C only stops the reading, so that the outputs are still written.
// A second ends the process.
class SweepInProgress {
 public:
  SweepInProgress();
  ~SweepInProgress();
  SweepInProgress(const SweepInProgress&) = delete;
  SweepInProgress& operator=(const SweepInProgress&) = delete;
};

}  // namespace ibaudit
