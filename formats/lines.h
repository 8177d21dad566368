// The lines of a text as people save it: LF or CRLF, a byte-order mark, no final newline.
//
//   LineReader lines(name, bytes);
//   while (const std::optional<Line> line = lines.Next()) {
//     if (!Parse(line->text)) return absl::InvalidArgumentError(AtLine(name, line->number, "..."));
//   }
//   RETURN_IF_ERROR(lines.status());

#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"

namespace ibaudit::formats {

inline constexpr size_t kMaxLineBytes = 64 << 10;

struct Line {
  // Without white space at either end.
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

  // Blank lines too. Nullopt at the end, and at a line longer than kMaxLineBytes.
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

// "opensm.fdbs:12: message", with `name` made printable.
std::string AtLine(absl::string_view name, int64_t line, absl::string_view message);

}  // namespace ibaudit::formats
