// Breaks text into lines that fit a terminal, a journal or a mail.

#pragma once

#include <cstddef>
#include <string>

#include "absl/strings/string_view.h"

namespace ibaudit::report {

inline constexpr size_t kTextColumns = 100;

// `text`, which starts in the column `indent`, with further lines indented as far. An `ibaudit`
// command still runs, and a waiver's line still reads, when it is pasted; a word of theirs that is
// too long stays whole.
std::string Wrapped(absl::string_view text, size_t indent, size_t columns = kTextColumns);

// `text`, ending in "..." if it had to be cut to `columns`.
std::string Clipped(absl::string_view text, size_t columns);

}  // namespace ibaudit::report
