// Keeps a slip of the hand from destroying an input, before any work is done.

#pragma once

#include <string>
#include <vector>

#include "absl/status/status.h"
#include "tools/app/source.h"
#include "tools/cli/output.h"

namespace ibaudit::cli {

// Refuses files that would overwrite each other or an input: any file of `source`, or one of
// `others`. A folder stands for the files that would be read from it. Refuses as well a report
// that would overwrite any snapshot.
absl::Status CheckOutputPaths(const std::vector<OutputFile>& files,
                              const app::SourceOptions& source,
                              std::vector<std::string> others = {});

}  // namespace ibaudit::cli
