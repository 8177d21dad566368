#include "cabling/read/csv_header.h"

#include <string>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"

namespace ibaudit::cabling {
namespace {

constexpr size_t kHeaderSearchBytes = 64 << 10;
constexpr int kHeaderSearchRows = 100;

bool IsOneOf(absl::string_view word, absl::string_view choices) {
  for (const absl::string_view choice : absl::StrSplit(choices, ' ')) {
    if (absl::EqualsIgnoreCase(word, choice)) return true;
  }
  return false;
}

// The start's column for what a header says besides its side.
std::optional<CsvHeader::Column> StartColumnOf(absl::string_view word) {
  if (IsOneOf(word, "device devicename dev node nodename name switch host hostname system")) {
    return CsvHeader::kStartDevice;
  }
  if (IsOneOf(word, "port portname portnumber portnum portno")) return CsvHeader::kStartPort;
  if (IsOneOf(word, "guid nodeguid")) return CsvHeader::kStartGuid;
  if (IsOneOf(word, "type nodetype")) return CsvHeader::kStartType;
  return {};
}

}  // namespace

std::optional<CsvHeader::Column> CsvColumnOf(absl::string_view title) {
  std::string letters = absl::AsciiStrToLower(title.substr(0, title.find('(')));
  std::erase_if(letters, [](char byte) { return !absl::ascii_isalnum(byte); });
  const absl::string_view word = absl::StripPrefix(letters, "fields");
  if (word.size() < 5) return {};
  if (word == "linktype") return CsvHeader::kLinkType;
  if (IsOneOf(word, "width linkwidth")) return CsvHeader::kWidth;
  if (IsOneOf(word, "speed linkspeed")) return CsvHeader::kSpeed;
  constexpr std::array kSides = {"start source src from local a 1",
                                 "end destination dest dst to remote peer target b z 2"};
  for (int side = 0; side < 2; ++side) {
    for (const absl::string_view name : absl::StrSplit(kSides[side], ' ')) {
      auto column = StartColumnOf(absl::StripPrefix(word, name));
      if (!absl::StartsWith(word, name) || !column) {
        column = absl::EndsWith(word, name) ? StartColumnOf(absl::StripSuffix(word, name))
                                            : std::nullopt;
      }
      if (column) return static_cast<CsvHeader::Column>(*column + side);
    }
  }
  return {};
}

CsvHeader ReadAsCsvHeader(const CsvRows& row, char separator) {
  CsvHeader header{.separator = separator, .line = row.line()};
  header.at.fill(CsvHeader::kAbsent);
  for (size_t i = 0; i < row.size(); ++i) {
    const std::optional<CsvHeader::Column> column = CsvColumnOf(row.cell(i));
    if (!column || header.at[*column] != CsvHeader::kAbsent) continue;
    header.at[*column] = i;
    header.required += *column < CsvHeader::kRequired ? 1 : 0;
  }
  return header;
}

CsvHeader FindCsvHeader(absl::string_view text) {
  CsvHeader best;
  for (const char separator : {',', ';', '\t'}) {
    CsvRows rows(text.substr(0, kHeaderSearchBytes), separator);
    for (int row = 0; row < kHeaderSearchRows && rows.Next(); ++row) {
      const CsvHeader header = ReadAsCsvHeader(rows, separator);
      if (header.required == CsvHeader::kRequired) return header;
      if (header.required > best.required && rows.size() > 1) best = header;
    }
  }
  return best;
}

}  // namespace ibaudit::cabling
