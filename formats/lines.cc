#include "formats/lines.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "fabric/names.h"
#include "fabric/status_macros.h"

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
  // A byte-order mark may open any line, since files get joined with cat.
  absl::ConsumePrefix(&text, "\xEF\xBB\xBF");
  return Line{.text = absl::StripAsciiWhitespace(text),
              .number = number_++,
              .ended = has_newline || (!text.empty() && text.back() == '\r')};
}

PieceReader::PieceReader(Input& input) : input_(input) {
  const absl::string_view head = absl::StripTrailingAsciiWhitespace(input.head());
  ends_lines_with_cr_ = !absl::StrContains(head, '\n') && absl::StrContains(head, '\r');
}

absl::StatusOr<absl::string_view> PieceReader::Next(absl::Span<char> buffer) {
  char* const fresh = buffer.data() + rest_.copy(buffer.data(), rest_.size());
  ASSIGN_OR_RETURN(const size_t got, input_.Read(fresh, buffer.size() - rest_.size()));
  if (ends_lines_with_cr_) std::replace(fresh, fresh + got, '\r', '\n');
  const absl::string_view text(buffer.data(), rest_.size() + got);
  // A line that is too long stays in the piece, where LineReader refuses it.
  const size_t whole = text.rfind('\n') + 1;
  const bool more_to_come = text.size() == buffer.size() && text.size() - whole <= kMaxLineBytes;
  rest_ = more_to_come ? std::string(text.substr(whole)) : "";
  return text.substr(0, text.size() - rest_.size());
}

std::string PlainText(absl::string_view bytes) {
  return absl::StrReplaceAll(
      bytes,
      {{"\r\r\n", "\n"}, {"\r\n", "\n"}, {"\r", "\n"}, {"\xEF\xBB\xBF", ""}, {"\xC2\xA0", " "}});
}

std::string AtLine(absl::string_view name, int64_t line, absl::string_view message) {
  return absl::StrCat(Printable(name), ":", line, ": ", message);
}

std::string QuoteLine(absl::string_view name, absl::string_view line) {
  constexpr size_t kMostShown = 100;
  // Keys are called so, or written in hex, or are long numbers, or stand alone or in rows of
  // numbers.
  const std::string lower = absl::AsciiStrToLower(line);
  const std::string file = absl::AsciiStrToLower(name.substr(name.rfind('/') + 1));
  bool may_hold_key = absl::StrContains(lower, "key") || absl::StrContains(file, "key") ||
                      absl::StrContains(lower, "0x") ||
                      lower.find_first_not_of("0123456789abcdef,;: \t") == std::string::npos;
  int digits = 0;
  for (const char byte : lower) {
    digits = absl::ascii_isxdigit(byte) ? digits + 1 : 0;
    may_hold_key |= digits >= 8;
  }
  if (may_hold_key) return "not shown, as it could hold a key";
  return absl::StrCat("\"", Printable(line.substr(0, kMostShown)),
                      line.size() > kMostShown ? "..." : "", "\"");
}

}  // namespace ibaudit::formats
