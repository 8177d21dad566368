#include "formats/lines.h"

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "fabric/names.h"

namespace ibaudit::formats {

std::optional<Line> LineReader::Next() {
  if (rest_.empty()) return {};
  const size_t newline = rest_.find('\n');
  absl::string_view text = rest_.substr(0, newline);
  if (text.size() > kMaxLineBytes) {
    status_ = absl::OutOfRangeError(
        AtLine(name_, number_,
               absl::StrCat("the line is longer than the limit of ", kMaxLineBytes >> 10, " KiB")));
    return {};
  }
  const bool has_newline = newline != absl::string_view::npos;
  rest_.remove_prefix(text.size() + (has_newline ? 1 : 0));
  // On any line, since files get joined with cat.
  absl::ConsumePrefix(&text, "\xEF\xBB\xBF");
  return Line{.text = absl::StripAsciiWhitespace(text),
              .number = number_++,
              .ended = has_newline || (!text.empty() && text.back() == '\r')};
}

std::string AtLine(absl::string_view name, int64_t line, absl::string_view message) {
  return absl::StrCat(Printable(name), ":", line, ": ", message);
}

}  // namespace ibaudit::formats
