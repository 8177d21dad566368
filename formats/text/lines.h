// The lines of a text as people save it: LF, CRLF or CR, no final newline, and the marks that
// terminals and editors leave. No other code knows how lines end.
//
//   LineReader lines(name, text);  // a PlainText()
//   while (const std::optional<Line> line = lines.Next()) {
//     if (!Parse(line->text)) return absl::InvalidArgumentError(AtLine(name, line->number, "..."));
//   }
//   RETURN_IF_ERROR(lines.status());

#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "absl/time/time.h"
#include "absl/types/span.h"
#include "fabric/fabric_data.h"
#include "fabric/names.h"
#include "formats/text/input.h"

namespace ibaudit::formats {

inline constexpr size_t kMaxLineBytes = 64 << 10;

struct Line {
  // The text has no white space at either end.
  absl::string_view text;
  int64_t number = 0;
  // False for a last line without a newline, which may have been cut short.
  bool ended = true;
};

class LineReader {
 public:
  // `name` is for messages. Both strings must outlive the reader.
  LineReader(absl::string_view name, absl::string_view bytes, int64_t first_number = 1)
      : name_(name), rest_(bytes), number_(first_number) {}

  // The next line, even if blank. Nullopt at the end, and at a line longer than kMaxLineBytes.
  std::optional<Line> Next();
  // An error if a line was too long.
  const absl::Status& status() const { return status_; }
  int64_t next_number() const { return number_; }

 private:
  absl::string_view name_;
  absl::string_view rest_;
  int64_t number_;
  absl::Status status_;
};

// Cuts a stream into pieces of whole lines, for LineReaders on several threads.
class PieceReader {
 public:
  explicit PieceReader(Input& input);

  // The next piece, within `buffer`, which is over twice kMaxLineBytes. Empty at the end.
  absl::StatusOr<absl::Span<char>> Next(absl::Span<char> buffer);

 private:
  Input& input_;
  bool ends_lines_with_cr_;
  std::string rest_;
};

// Takes a terminal's colour codes and other control sequences out of `bytes`, and byte-order marks
// and zero-width spaces too. No-break spaces, en dashes and curly apostrophes become plain. Returns
// what is left of the bytes.
absl::string_view WithoutPasteMarks(absl::Span<char> bytes);

// What an editor or a spreadsheet saved, with LF line ends and WithoutPasteMarks().
std::string PlainText(absl::string_view bytes);

// "opensm.fdbs:12: message", with `name` made printable.
std::string AtLine(absl::string_view name, int64_t line, absl::string_view message);

// A line of a file, for messages.
struct FileLine {
  std::string file;
  int64_t line = 0;
  // When the file was last written, if that is known.
  std::optional<absl::Time> written;

  std::string Say(absl::string_view message) const { return AtLine(file, line, message); }
};

// Collects what is wrong with files, as Remarks. A badly damaged file gives a few and a count.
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

// A line that made no sense, in quotes and cut short, for a message. If it could hold a key, by its
// text or by the name of its file, this is a phrase that says so.
std::string QuoteLine(absl::string_view name, absl::string_view line);

}  // namespace ibaudit::formats
