// Which column of a table of cables holds what. Sites name the columns in many ways:
//
//   StartDevice   #Fields:StartDevice   Source Switch   Device A   from_host (FQDN)

#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "absl/strings/string_view.h"
#include "cabling/read/csv_rows.h"

namespace ibaudit::cabling {

struct CsvHeader {
  // A column of the start is followed by that of the end.
  enum Column : uint8_t {
    kStartDevice,
    kEndDevice,
    kStartPort,
    kEndPort,
    kStartGuid,
    kEndGuid,
    kStartType,
    kEndType,
    kLinkType,
    kWidth,
    kSpeed,
    kColumnCount
  };
  // A plan needs the first four.
  static constexpr int kRequired = 4;
  static constexpr std::array<const char*, kRequired> kNames = {"StartDevice", "EndDevice",
                                                                "StartPort", "EndPort"};
  // A position that no row has, so that its cells are empty.
  static constexpr size_t kAbsent = CsvRows::kMaxColumns;

  char separator = ',';
  int64_t line = 0;
  int required = 0;  // how many of the required columns it has
  std::array<size_t, kColumnCount> at{};
};

// What the type columns hold, by NodeType.
inline constexpr std::array<const char*, 4> kCsvNodeTypes = {"", "CA", "Switch", "Router"};

std::optional<CsvHeader::Column> CsvColumnOf(absl::string_view title);

CsvHeader ReadAsCsvHeader(const CsvRows& row, char separator);

// The row near the top that comes nearest to being the header, with any separator.
CsvHeader FindCsvHeader(absl::string_view text);

}  // namespace ibaudit::cabling
