// Where commands write. A failed write is an error, never a silent loss.

#pragma once

#include <functional>
#include <ostream>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"

namespace ibaudit::cli {

// Calls `write` with standard output if `path` is "-". Otherwise the file appears whole or not at
// all, and an earlier one survives any failure.
absl::Status WriteOutput(const std::string& path, absl::FunctionRef<void(std::ostream&)> write);

// One of the files that a command can write. An empty path means that it was not asked for.
struct OutputFile {
  std::string path;
  std::function<void(std::ostream&)> write;
  // Only a snapshot may take the place of one.
  bool is_snapshot = false;
};

// Writes each file, then the text, unless a file took standard output. One that fails does not
// hold back the others; the first failure is returned.
absl::Status WriteOutputs(const std::vector<OutputFile>& files,
                          absl::FunctionRef<void(std::ostream&)> write_text);

// Whether standard output is a terminal and NO_COLOR is unset.
bool UseColour();

}  // namespace ibaudit::cli
