#include "tools/report/wrap.h"

#include <algorithm>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"

namespace ibaudit::report {
namespace {

// The positions at which a line may end, ascending.
using Breaks = std::vector<size_t>;

// A shell's words end at the spaces outside quotes.
Breaks BreaksOfCommand(absl::string_view text) {
  Breaks breaks;
  bool quoted = false;
  for (size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '\\' && !quoted) {
      ++i;
    } else if (text[i] == '\'') {
      quoted = !quoted;
    } else if (text[i] == ' ' && !quoted) {
      breaks.push_back(i);
    }
  }
  return breaks;
}

// At the spaces from `first` up to `last`, and after the commas of a word that is longer than
// `room`, such as a hostlist.
Breaks BreaksOfWords(absl::string_view text, size_t first, size_t last, size_t room) {
  Breaks breaks;
  for (size_t end = first; first < last; first = ++end) {
    end = std::min(text.find(' ', first), text.size());
    for (size_t i = first; end - first + 10 > room && i + 1 < std::min(end, last); ++i) {
      if (text[i] == ',' && (!absl::ascii_isdigit(text[i + 1]) || end - first >= 16))
        breaks.push_back(i + 1);
    }
    if (end < last) breaks.push_back(end);
  }
  return breaks;
}

}  // namespace

std::string Wrapped(absl::string_view text, size_t indent, size_t columns) {
  constexpr size_t kNarrowest = 40;
  const size_t room = std::max(columns, indent + kNarrowest) - indent;
  if (text.size() <= room) return std::string(text);
  const bool is_command = absl::StartsWith(text, "ibaudit ");
  const size_t extent = text.find(" {severity=");
  const bool is_waiver = extent != absl::string_view::npos;
  const Breaks breaks =
      is_command ? BreaksOfCommand(text)
      : is_waiver
          ? BreaksOfWords(text, extent + 1, std::min(text.find('}', extent), text.size()), room)
          : BreaksOfWords(text, 0, text.size(), room);
  const absl::string_view continuation = is_command ? " \\" : "";
  std::string lines;
  size_t start = 0;
  while (text.size() - start > room) {
    const auto first = std::ranges::upper_bound(breaks, start);
    const auto beyond = std::ranges::upper_bound(breaks, start + room - continuation.size());
    size_t end = start + room;
    if (beyond != first) {
      end = *(beyond - 1);
    } else if (is_command || is_waiver) {
      if (first == breaks.end()) break;
      end = *first;
    }
    absl::StrAppend(&lines, absl::StripTrailingAsciiWhitespace(text.substr(start, end - start)),
                    continuation, "\n", std::string(indent, ' '));
    start = std::min(text.find_first_not_of(' ', end), text.size());
  }
  return absl::StrCat(lines, text.substr(start));
}

std::string Clipped(absl::string_view text, size_t columns) {
  if (text.size() <= columns) return std::string(text);
  const size_t space = text.rfind(' ', columns - 4);
  const bool at_a_word = space != absl::string_view::npos && space > columns / 2;
  return absl::StrCat(text.substr(0, at_a_word ? space : columns - 4), " ...");
}

}  // namespace ibaudit::report
