// A finding's id is made from its remark's text, and must be the same from night to night. What
// differs on every run, such as a file's age, follows kRemarkAside and is left out of the id.

#pragma once

#include "absl/strings/string_view.h"

namespace ibaudit {

inline constexpr absl::string_view kRemarkAside = "; when read, ";

inline absl::string_view WithoutAside(absl::string_view remark) {
  return remark.substr(0, remark.rfind(kRemarkAside));
}

}  // namespace ibaudit
