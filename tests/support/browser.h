// Drives the HTML report in Chromium, which can reach no network.

#pragma once

#include <nlohmann/json.hpp>
#include <string>

#include "tests/support/run.h"

namespace ibaudit {

// Opens page.html of `dir` and runs `steps`, which fill the object `seen`. They may call
// all(selector), texts(selector), and find(query), which gives the count of causes and the note.
// Any error or request of the page fails the test.
nlohmann::json SeenInChromium(const TempDir& dir, const std::string& steps, int width = 1200);

}  // namespace ibaudit
