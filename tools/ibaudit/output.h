// Where commands write. A failed write is an error, never a silent loss.

#pragma once

#include <ostream>
#include <string>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"

namespace ibaudit {

// Calls `write` with standard output if `path` is "-". Otherwise the file appears whole or not at
// all, and an earlier one survives any failure.
absl::Status WriteOutput(const std::string& path, absl::FunctionRef<void(std::ostream&)> write);

// Whether standard output is a terminal and NO_COLOR is unset.
bool UseColour();

}  // namespace ibaudit
