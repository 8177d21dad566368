// What is wrong with the files, as Remarks. A badly damaged file gives a few and a count.

#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/time/time.h"
#include "fabric/fabric_data.h"
#include "fabric/names.h"
#include "formats/lines.h"

namespace ibaudit::formats {

struct FileLine {
  std::string file;
  int64_t line = 0;
  // When the file was last written, if that is known.
  std::optional<absl::Time> written;

  std::string Say(absl::string_view message) const { return AtLine(file, line, message); }
};

class Complaints {
 public:
  void Add(const FileLine& place, absl::string_view cause) {
    if (++count_ <= kShown) shown_.push_back(place.Say(cause));
  }
  bool empty() const { return count_ == 0; }

  void AppendTo(std::vector<Remark>& remarks) const {
    for (const std::string& text : shown_) remarks.push_back({Remark::Kind::kUnread, text});
    if (count_ <= kShown) return;
    absl::StrAppend(&remarks.back().text, " (and ", FormatCount(count_ - kShown), " more)");
  }

 private:
  static constexpr uint64_t kShown = 5;

  std::vector<std::string> shown_;
  uint64_t count_ = 0;
};

}  // namespace ibaudit::formats
