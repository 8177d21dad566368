// Writes a file so that it appears whole or not at all, and an earlier one survives any failure.
#pragma once

#include <filesystem>
#include <ostream>
#include <string>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"

namespace ibaudit::app {

// `path` is a regular file, a link to one, or not there yet.
absl::Status ReplaceFile(const std::string& path, absl::FunctionRef<void(std::ostream&)> write);

// Unlike canonical(), this also follows a link to a file that is yet to be made.
std::filesystem::path FollowLinks(std::filesystem::path path);

// The error for a write that has just failed, from errno.
absl::Status CannotWrite(const std::string& path);

}  // namespace ibaudit::app
