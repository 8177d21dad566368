// Unicast tables in the forms of .fdbs, ibroute, dump_fts and opensm-lfts.dump: first their rows,
// and then the lines around them.

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "formats/lines.h"
#include "formats/read/cursor.h"
#include "formats/read/diags_lines.h"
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
  bool in_fdbs_form = false;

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
  return {FourHexDigits(at + 2), ThreeDecimalDigits(at + 9), true};
}

absl::string_view WithoutLeadingBlanks(absl::string_view text) {
  while (!text.empty() && (text.front() == ' ' || text.front() == '\t')) text.remove_prefix(1);
  return text;
}

// `line` includes its newline, if it has one.
LftRow ParseLftRow(absl::string_view line) {
  line = WithoutLeadingBlanks(line);
  if (line.size() < kShortestLftRow || line.size() > kMaxLineBytes || line[0] != '0' ||
      line[1] != 'x' || (line[6] != ' ' && line[6] != '\t')) {
    return {};
  }
  LftRow row{.lid = FourHexDigits(&line[2]), .port = 0};
  absl::string_view rest = WithoutLeadingBlanks(line.substr(7));
  if (!rest.empty() && rest.front() == ':') {
    row.in_fdbs_form = true;
    rest = WithoutLeadingBlanks(rest.substr(1));
    if (absl::StartsWith(rest, "UNREACHABLE")) return {row.lid, kNoRoute.value, true};
  }
  size_t digits = 0;
  for (; digits < 3 && digits < rest.size() && absl::ascii_isdigit(rest[digits]); ++digits) {
    row.port = row.port * 10 + (rest[digits] - '0');
  }
  if (digits == 0 || (digits < rest.size() && !absl::ascii_isspace(rest[digits]))) return {};
  if (digits == 3) return row;
  // Programs write three digits. Fewer were typed, or else are what a cut left.
  const bool more_follows = !absl::StripAsciiWhitespace(rest.substr(digits)).empty();
  return more_follows || (rest.back() == '\n' && rest.front() != '0') ? row : LftRow{};
}

class UnicastReader : public LftReader {
 public:
  explicit UnicastReader(FileContents& file) : file_(file) {}

  bool Read(const Line& line) override {
    return ReadFdbsHeader(line) || ReadIbrouteHeader(line) ||
           (open_ && (ReadTrailer(line) || ReadPrivateTableNumber(line)));
  }

  void AddRows(const LftRows& rows, int64_t line) override {
    if (!open_) return;
    if (rows.in_fdbs_form != (table().form == LftListing::Form::kFdbs)) {
      table().Damaged(line);
      return;
    }
    table().runs.push_back({line, rows.first.value, static_cast<uint16_t>(rows.ports.size())});
    table().ports.insert(table().ports.end(), rows.ports.begin(), rows.ports.end());
    table().last_line = line + std::ssize(rows.ports) - 1;
    if (file_.lfts.size() == 1 && !rows.in_fdbs_form) ReadLidClaims(rows, line);
  }

  void Stray(const Line& line) override {
    // A message from standard error can land in the middle of a row.
    if (open_ && absl::StrContains(line.text, "0x")) table().Damaged(line.number);
  }

  void Interrupt() override { open_ = false; }

 private:
  LftListing& table() { return file_.lfts.back(); }

  void Open(LftListing listing) {
    // The tables of one file are all about as long.
    if (!file_.lfts.empty()) listing.ports.reserve(table().ports.size());
    file_.lfts.push_back(std::move(listing));
    open_ = true;
  }

  bool ReadFdbsHeader(const Line& line) {
    Cursor at(line.text);
    absl::string_view before;
    LftListing listing;
    if (!at.Until("dump_ucast_routes:", before) || !at.Take("Switch") ||
        !at.TakeLastGuid(listing.guid.value, line.ended)) {
      return false;
    }
    listing.line = listing.last_line = line.number;
    // ibdiagnet, which reads the switches, keeps the header of early OpenSM releases.
    listing.is_intent = !absl::EndsWith(before, "osm_ucast_mgr_");
    Open(std::move(listing));
    return true;
  }

  bool ReadIbrouteHeader(const Line& line) {
    LftListing listing;
    if (!ParseIbrouteHeader(line, "Unicast lids", listing)) return false;
    listing.last = std::min(listing.last, Lid(kMaxUnicastLid));
    listing.is_intent = !absl::StrContains(line.text, "lids [0x");
    listing.form = listing.is_intent ? LftListing::Form::kOpenSmLfts : LftListing::Form::kIbroute;
    Open(std::move(listing));
    return true;
  }

  bool ReadTrailer(const Line& line) {
    const std::optional<uint32_t> count = ParseIbrouteTrailer(line, "lids");
    if (!count) return false;
    table().has_trailer = true;
    table().last_line = line.number;
    // OpenSM's number is the top LID, and not a count.
    if (table().form == LftListing::Form::kIbroute) {
      table().damaged_line.reset();
      if (*count > table().ports.size()) table().Damaged(line.number);
    }
    open_ = false;
    return true;
  }

  // ibdiagnet lists a switch's private tables after its ordinary one, which is number 0.
  bool ReadPrivateTableNumber(const Line& line) {
    Cursor at(line.text);
    uint32_t number = 0;
    if (!at.Take("PLFT_NUM:") || !at.Decimal(number)) return false;
    if (number == 0) return true;
    file_.has_private_lfts = true;
    if (table().runs.empty()) file_.lfts.pop_back();
    open_ = false;
    return true;
  }

  void ReadLidClaims(const LftRows& rows, int64_t first_line) {
    LineReader lines(file_.name, rows.text, first_line);
    while (const std::optional<Line> line = lines.Next()) {
      Cursor at(line->text);
      LidClaim claim{line->number, Lid(rows.first.value + line->number - first_line)};
      if (at.SkipPast("portguid") && at.PrefixedHex(claim.port_guid.value) &&
          (at.Take(":") || at.Take(")"))) {
        file_.lid_claims.push_back(claim);
      }
    }
  }

  FileContents& file_;
  bool open_ = false;
};

}  // namespace

absl::Span<const LftRows> LftRowFinder::Find(absl::string_view text) {
  found_.clear();
  ports_.resize(std::max(ports_.size(), text.size() / kShortestLftRow + 1));
  uint8_t* next_port = ports_.data();
  const char* const end = text.data() + text.size();

  for (const char* at = text.data(); at < end;) {
    const char* const start = at;
    const uint8_t* const first_port = next_port;
    LftRow first;
    // One run of rows, or one other line.
    for (uint32_t count = 0; at < end; ++count) {
      size_t size = kUsualFdbsRow.size();
      LftRow row = end - at >= std::ssize(kUsualFdbsRow) ? ParseUsualFdbsRow(at) : LftRow{};
      if (!row.valid()) {
        const void* newline = std::memchr(at, '\n', end - at);
        size = newline != nullptr ? static_cast<const char*>(newline) + 1 - at : end - at;
        row = ParseLftRow({at, size});
      }
      if (count == 0) {
        first = row;
      } else if (!row.valid() || row.lid != first.lid + count ||
                 row.in_fdbs_form != first.in_fdbs_form) {
        break;
      }
      at += size;
      if (!row.valid()) break;
      *next_port++ = row.port;
    }
    if (next_port == first_port) continue;
    found_.push_back({.text = absl::string_view(start, at - start),
                      .first = Lid(first.lid),
                      .in_fdbs_form = first.in_fdbs_form,
                      .ports = absl::MakeConstSpan(first_port, next_port - first_port)});
  }
  return found_;
}

std::unique_ptr<LftReader> NewUnicastReader(FileContents& file) {
  return std::make_unique<UnicastReader>(file);
}

}  // namespace ibaudit::formats
