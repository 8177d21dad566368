// The rows of unicast tables, which are nearly all the bytes of any input.

#include <algorithm>
#include <array>
#include <cstring>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "formats/read/cursor.h"
#include "formats/read/format_reader.h"

namespace ibaudit::formats {
namespace {

// So large that one bad digit puts a whole number out of range.
constexpr uint32_t kNotADigit = 1 << 16;

constexpr std::array<uint32_t, 256> DigitValues(int base) {
  std::array<uint32_t, 256> values{};
  values.fill(kNotADigit);
  for (int digit = 0; digit < base; ++digit) {
    values["0123456789abcdef"[digit]] = values["0123456789ABCDEF"[digit]] = digit;
  }
  return values;
}

constexpr std::array kHexValues = DigitValues(16);
constexpr std::array kDecimalValues = DigitValues(10);

uint32_t FourHexDigits(const char* at) {
  const auto digit = [&](int i) { return kHexValues[static_cast<uint8_t>(at[i])]; };
  return digit(0) << 12 | digit(1) << 8 | digit(2) << 4 | digit(3);
}

uint32_t ThreeDecimalDigits(const char* at) {
  const auto digit = [&](int i) { return kDecimalValues[static_cast<uint8_t>(at[i])]; };
  return digit(0) * 100 + digit(1) * 10 + digit(2);
}

struct LftRow {
  uint32_t lid = kNotADigit;
  uint32_t port = kNotADigit;
  LftForm form = LftForm::kIbroute;
  uint16_t group = kNoGroup;

  bool valid() const { return lid <= kMaxUnicastLid && port <= kNoRoute.value; }
};

constexpr absl::string_view kUsualFdbsRow = "0x0002 : 001  : 01   : yes\n";
constexpr size_t kShortestLftRow = sizeof("0x0002 1");

// Nearly every line of an .fdbs. Its length is known without a search for the newline, which lets
// the processor work on several rows at once.
LftRow ParseUsualFdbsRow(const char* at) {
  const auto same = [&](size_t offset, size_t size) {
    return std::memcmp(at + offset, kUsualFdbsRow.data() + offset, size) == 0;
  };
  if (!same(19, 8) || !same(0, 2) || !same(6, 3) || !same(12, 4)) return {};
  return {FourHexDigits(at + 2), ThreeDecimalDigits(at + 9), LftForm::kFdbs};
}

absl::string_view WithoutLeadingBlanks(absl::string_view text) {
  while (!text.empty() && (text.front() == ' ' || text.front() == '\t')) text.remove_prefix(1);
  return text;
}

// The rows of a .far are nearly always laid out like the one before, so they are checked against
// its columns and need no search for their fields or their end.
class FarColumns {
 public:
  // A row takes no more than this.
  static constexpr int kRoom = 64;

  // Each argument is where a field starts in a row.
  void Learn(size_t port, size_t state, size_t group) {
    if (port == port_ && state == state_ && group == group_) return;
    const bool fits = port + kPortBytes < state && state + kStateBytes <= group && group <= 48;
    port_ = port;
    state_ = state;
    group_ = fits ? group : 0;
    if (!fits) return;
    std::array<uint8_t, sizeof(blanks_)> is_blank{};
    std::fill(is_blank.begin() + 6, is_blank.begin() + group, 0xFF);
    std::fill_n(&is_blank[port], kPortBytes, 0);
    std::fill_n(&is_blank[state], kStateBytes, 0);
    std::memcpy(blanks_.data(), is_blank.data(), sizeof(blanks_));
  }

  bool known() const { return group_ != 0; }

  // Sets `size` only for a valid row.
  LftRow Parse(const char* at, size_t& size) const {
    uint64_t misfit = 0;
    for (size_t i = 0; i < blanks_.size(); ++i) {
      misfit |= (Word(at + 8 * i) ^ Word("        ")) & blanks_[i];
    }
    const uint64_t state = Word(at + state_);
    const bool is_static = state == Word("Static  ");
    if (misfit != 0 || std::memcmp(at, "0x", 2) != 0 ||
        (!is_static && state != Word("Free    ") && state != Word("Bounded ") &&
         state != Word("HBF     "))) {
      return {};
    }
    const char* end = at + port_;
    const uint32_t port = TakeDigits(end, kPortBytes);
    // Only a port of one digit leaves a byte of its field that the blank after it does not cover.
    if (end[0] != ' ' || end[1] != ' ') return {};
    end = at + group_;
    const uint32_t group = TakeDigits(end, 4);
    if (*end == '\r') ++end;
    const LftRow row{FourHexDigits(at + 2), port, LftForm::kFar,
                     is_static ? kNoGroup : static_cast<uint16_t>(group)};
    if (*end != '\n' || group >= kNotADigit || !row.valid()) return {};
    size = end + 1 - at;
    return row;
  }

 private:
  static constexpr size_t kPortBytes = 3;
  static constexpr size_t kStateBytes = 8;

  static uint64_t Word(const char* at) {
    uint64_t word = 0;
    std::memcpy(&word, at, sizeof(word));
    return word;
  }

  // One digit and up to `most`. At least kNotADigit if there is none.
  static uint32_t TakeDigits(const char*& at, size_t most) {
    uint32_t value = kDecimalValues[static_cast<uint8_t>(*at++)];
    while (--most > 0 && *at >= '0' && *at <= '9') value = value * 10 + (*at++ - '0');
    return value;
  }

  size_t port_ = 0;
  size_t state_ = 0;
  size_t group_ = 0;
  std::array<uint64_t, 6> blanks_{};  // all ones in each byte that must be a space
};

// Makes `row` one of a .far if a state and a group's number follow its port.
void ParseFarState(absl::string_view line, const char* port, absl::string_view rest, LftRow& row,
                   FarColumns& columns) {
  rest = WithoutLeadingBlanks(rest);
  if (rest.empty() || !absl::ascii_isalpha(rest.front())) return;
  Cursor at(absl::StripTrailingAsciiWhitespace(rest));
  const absl::string_view state = at.Word();
  const absl::string_view word = at.Word();
  if (word.empty() || !std::ranges::all_of(state, absl::ascii_isalpha)) return;
  const auto is = [&](absl::string_view name) { return absl::EqualsIgnoreCase(state, name); };
  Cursor digits(word);
  const bool numbered = digits.Decimal(row.group) && digits.done() && row.group <= kMaxGroupNumber;
  if (is("Static")) {
    row.group = kNoGroup;
  } else if (!numbered || !(is("Free") || is("Bounded") || is("HBF"))) {
    row.group = kGroupNotUnderstood;
    // Without a number, the words may be a message that landed behind a row of ibroute's.
    if (!numbered) return;
  }
  row.form = LftForm::kFar;
  columns.Learn(port - line.data(), state.data() - line.data(), word.data() - line.data());
}

// `line` includes its newline, if it has one.
LftRow ParseLftRow(absl::string_view line, FarColumns& columns) {
  line = WithoutLeadingBlanks(line);
  if (line.size() < kShortestLftRow || line.size() > kMaxLineBytes || line[0] != '0' ||
      line[1] != 'x' || (line[6] != ' ' && line[6] != '\t')) {
    return {};
  }
  LftRow row{.lid = FourHexDigits(&line[2]), .port = 0};
  absl::string_view rest = WithoutLeadingBlanks(line.substr(7));
  if (!rest.empty() && rest.front() == ':') {
    row.form = LftForm::kFdbs;
    rest = WithoutLeadingBlanks(rest.substr(1));
    if (absl::StartsWith(rest, "UNREACHABLE")) return {row.lid, kNoRoute.value, LftForm::kFdbs};
  }
  size_t digits = 0;
  for (; digits < 3 && digits < rest.size() && absl::ascii_isdigit(rest[digits]); ++digits) {
    row.port = row.port * 10 + (rest[digits] - '0');
  }
  if (digits == 0 || (digits < rest.size() && !absl::ascii_isspace(rest[digits]))) return {};
  if (row.form != LftForm::kFdbs)
    ParseFarState(line, rest.data(), rest.substr(digits), row, columns);
  if (digits == 3) return row;
  // Programs write three digits. Fewer were typed, or else are what a cut left.
  const bool more_follows = !absl::StripAsciiWhitespace(rest.substr(digits)).empty();
  return more_follows || (rest.back() == '\n' && rest.front() != '0') ? row : LftRow{};
}

}  // namespace

absl::Span<const LftRows> LftRowFinder::Find(absl::string_view text) {
  found_.clear();
  ports_.resize(std::max(ports_.size(), text.size() / kShortestLftRow + 1));
  groups_.resize(ports_.size());
  FarColumns columns;
  uint8_t* next_port = ports_.data();
  const char* const end = text.data() + text.size();

  for (const char* at = text.data(); at < end;) {
    const char* const start = at;
    const uint8_t* const first_port = next_port;
    uint16_t* const groups = &groups_[first_port - ports_.data()];
    LftRow first;
    // One run of rows, or one other line.
    for (uint32_t count = 0; at < end; ++count) {
      size_t size = kUsualFdbsRow.size();
      LftRow row;
      if (end - at >= FarColumns::kRoom) {
        row = columns.known() ? columns.Parse(at, size) : ParseUsualFdbsRow(at);
      }
      if (!row.valid()) {
        const void* newline = std::memchr(at, '\n', end - at);
        size = newline != nullptr ? static_cast<const char*>(newline) + 1 - at : end - at;
        row = ParseLftRow({at, size}, columns);
      }
      if (count == 0) {
        first = row;
      } else if (!row.valid() || row.lid != first.lid + count || row.form != first.form) {
        break;
      }
      at += size;
      if (!row.valid()) break;
      *next_port++ = row.port;
      if (row.form == LftForm::kFar) groups[count] = row.group;
    }
    if (next_port == first_port) continue;
    const size_t rows = next_port - first_port;
    found_.push_back({.text = absl::string_view(start, at - start),
                      .first = Lid(first.lid),
                      .form = first.form,
                      .ports = {first_port, rows},
                      .groups = {groups, first.form == LftForm::kFar ? rows : 0}});
  }
  return found_;
}

}  // namespace ibaudit::formats
