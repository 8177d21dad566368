// Other programs' formats cannot say that something is unread. Our writers say it in a comment,
// which our readers heed, so that a dump of a partly read fabric does not read back as a broken
// one.

#pragma once

#include "absl/strings/string_view.h"

namespace ibaudit::formats {

// Followed by a range of LIDs in hex, or by a port.
inline constexpr absl::string_view kNotReadMark = "# not read : ";

}  // namespace ibaudit::formats
