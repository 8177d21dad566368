#include "formats/text/lines.h"

#include <algorithm>
#include <array>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "fabric/names.h"
#include "fabric/status_macros.h"

namespace ibaudit::formats {
namespace {

// The first bytes of all that WithoutPasteMarks() changes.
constexpr absl::string_view kMarkOpenings = "\x1B\xC2\xE2\xEF";

// What a web page, a chat or a word processor puts in place of a plain character, or of nothing.
// Curly double quotes stay, since made straight they would end the quoted name that holds them.
constexpr auto kPasteMarks = std::to_array<std::pair<absl::string_view, absl::string_view>>({
    {"\xC2\xA0", " "},      // no-break space
    {"\xE2\x80\x87", " "},  // figure space
    {"\xE2\x80\x89", " "},  // thin space
    {"\xE2\x80\xAF", " "},  // narrow no-break space
    {"\xE2\x80\x91", "-"},  // no-break hyphen
    {"\xE2\x80\x93", "-"},  // en dash
    {"\xE2\x80\x98", "'"},  // opening quote
    {"\xE2\x80\x99", "'"},  // closing quote
    {"\xE2\x80\x8B", ""},   // zero-width space
    {"\xEF\xBB\xBF", ""},   // byte-order mark, anywhere, since files get joined with cat
});

// The length of the terminal's control sequence (ECMA-48) that opens `text`, or 0. One that is not
// closed on its line is none.
size_t ControlSequenceLength(absl::string_view text) {
  if (text.size() < 2 || text[0] != '\x1B') return 0;
  // A shell's prompt sets the window's title, up to a bell or another sequence.
  if (text[1] == ']') {
    const size_t end = text.find_first_of("\a\x1B\r\n", 2);
    if (end == text.npos || absl::ascii_isspace(text[end])) return 0;
    return text[end] == '\a' ? end + 1 : end;
  }
  const bool has_parameters = text[1] == '[';
  const char last_inner = has_parameters ? '?' : '/';
  size_t end = has_parameters ? 2 : 1;
  while (end < text.size() && text[end] >= ' ' && text[end] <= last_inner) ++end;
  return end < text.size() && absl::ascii_isgraph(text[end]) ? end + 1 : 0;
}

}  // namespace

absl::string_view WithoutPasteMarks(absl::Span<char> bytes) {
  absl::string_view rest(bytes.data(), bytes.size());
  // Nearly all text has none, and a search for one byte is many times faster than the loop below.
  if (std::ranges::none_of(kMarkOpenings, [&](char byte) { return absl::StrContains(rest, byte); }))
    return rest;
  char* out = bytes.data();
  while (!rest.empty()) {
    absl::string_view kept = rest.substr(0, 1);
    size_t taken = 1;
    if (const size_t length = ControlSequenceLength(rest); length > 0) {
      kept = "";
      taken = length;
    } else if (!absl::ascii_isascii(rest[0])) {
      for (const auto& [mark, plain] : kPasteMarks) {
        if (!absl::StartsWith(rest, mark)) continue;
        kept = plain;
        taken = mark.size();
      }
    }
    if (!kept.empty()) *out++ = kept[0];
    rest.remove_prefix(taken);
  }
  return {bytes.data(), static_cast<size_t>(out - bytes.data())};
}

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
  return Line{.text = absl::StripAsciiWhitespace(text),
              .number = number_++,
              .ended = has_newline || (!text.empty() && text.back() == '\r')};
}

PieceReader::PieceReader(Input& input) : input_(input) {
  const absl::string_view head = absl::StripTrailingAsciiWhitespace(input.head());
  ends_lines_with_cr_ = !absl::StrContains(head, '\n') && absl::StrContains(head, '\r');
}

absl::StatusOr<absl::Span<char>> PieceReader::Next(absl::Span<char> buffer) {
  char* const fresh = buffer.data() + rest_.copy(buffer.data(), rest_.size());
  ASSIGN_OR_RETURN(const size_t got, input_.Read(fresh, buffer.size() - rest_.size()));
  if (ends_lines_with_cr_) std::replace(fresh, fresh + got, '\r', '\n');
  const absl::string_view text(buffer.data(), rest_.size() + got);
  // A line that is too long stays in the piece, where LineReader refuses it.
  const size_t whole = text.rfind('\n') + 1;
  const bool more_to_come = text.size() == buffer.size() && text.size() - whole <= kMaxLineBytes;
  rest_ = more_to_come ? std::string(text.substr(whole)) : "";
  return buffer.first(text.size() - rest_.size());
}

std::string PlainText(absl::string_view bytes) {
  std::string text = absl::StrReplaceAll(bytes, {{"\r\r\n", "\n"}, {"\r\n", "\n"}, {"\r", "\n"}});
  text.resize(WithoutPasteMarks(absl::MakeSpan(text)).size());
  return text;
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
