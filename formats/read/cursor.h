// Takes a line apart from the left. Each method skips blanks first, and consumes only on success.
//
//   Cursor at(line.text);
//   if (at.Take("Switch") && at.Take("0x") && at.Hex(guid.value) && at.done()) ...

#pragma once

#include <charconv>
#include <concepts>
#include <cstdint>

#include "absl/strings/string_view.h"
#include "absl/strings/strip.h"

namespace ibaudit::formats {

class Cursor {
 public:
  explicit Cursor(absl::string_view text) : rest_(text) {}

  absl::string_view rest() {
    while (!rest_.empty() && (rest_.front() == ' ' || rest_.front() == '\t')) {
      rest_.remove_prefix(1);
    }
    return rest_;
  }
  bool done() { return rest().empty(); }

  bool Take(absl::string_view literal) {
    rest();
    return absl::ConsumePrefix(&rest_, literal);
  }
  // Each fails on a number that `value` cannot hold.
  bool Decimal(std::unsigned_integral auto& value) { return Number(value, 10); }
  bool Hex(std::unsigned_integral auto& value) { return Number(value, 16); }
  bool PrefixedHex(std::unsigned_integral auto& value) {
    return (Take("0x") || Take("0X")) && Hex(value);
  }
  // A GUID that ends the line. If the line may be cut, only all 16 digits will do.
  bool TakeLastGuid(uint64_t& value, bool line_ended) {
    return (line_ended || rest().size() == 18) && PrefixedHex(value) && done();
  }

  // Up to the next blank.
  absl::string_view Word() {
    const absl::string_view word = rest().substr(0, rest().find_first_of(" \t"));
    rest_.remove_prefix(word.size());
    return word;
  }
  // Each moves past `mark`, and sets `text` to what came before it, blanks included.
  bool Until(absl::string_view mark, absl::string_view& text) {
    return Split(rest_.find(mark), mark.size(), text);
  }
  bool UntilLast(absl::string_view mark, absl::string_view& text) {
    return Split(rest_.rfind(mark), mark.size(), text);
  }
  bool SkipPast(absl::string_view mark) {
    absl::string_view skipped;
    return Until(mark, skipped);
  }

 private:
  bool Number(auto& value, int base) {
    rest();
    const auto [end, error] =
        std::from_chars(rest_.data(), rest_.data() + rest_.size(), value, base);
    if (error != std::errc()) return false;
    rest_.remove_prefix(end - rest_.data());
    return true;
  }
  bool Split(size_t at, size_t mark_size, absl::string_view& text) {
    if (at == absl::string_view::npos) return false;
    text = rest_.substr(0, at);
    rest_.remove_prefix(at + mark_size);
    return true;
  }

  absl::string_view rest_;
};

}  // namespace ibaudit::formats
