// Tests that repeat a seeded or random run do a few by default, and all of them with
// IBAUDIT_TEST_FULL=1 in the environment.

#pragma once

#include <cstdlib>

namespace ibaudit {

// The sanitized build is some ten times slower, and looks for faults that the first runs show.
inline constexpr int kThinning = IBAUDIT_SANITIZED ? 5 : 1;

inline int RunCount(int quick, int full) {
  return std::getenv("IBAUDIT_TEST_FULL") != nullptr ? full : (quick + kThinning - 1) / kThinning;
}

}  // namespace ibaudit
