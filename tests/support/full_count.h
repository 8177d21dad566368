// Tests that repeat a seeded or random run do a few by default, and all of them with
// IBAUDIT_TEST_FULL=1 in the environment.

#pragma once

#include <cstdlib>

namespace ibaudit {

inline int RunCount(int quick, int full) {
  return std::getenv("IBAUDIT_TEST_FULL") != nullptr ? full : quick;
}

}  // namespace ibaudit
