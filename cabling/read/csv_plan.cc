// Reads and writes a plan as a table of cables, one a row. UFM's NDT files are of this kind.
//
//   StartDevice,StartPort,EndDevice,EndPort,Speed
//   node7,mlx5_0,leaf1,Port 5,HDR

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <tuple>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/string_view.h"
#include "absl/strings/strip.h"
#include "cabling/node_identity.h"
#include "cabling/plan_builder.h"
#include "cabling/read/load_plan.h"
#include "cabling/read/plan_readers.h"
#include "fabric/names.h"
#include "fabric/status_macros.h"
#include "formats/text/csv_cell.h"

namespace ibaudit::cabling {
namespace {

using formats::CsvRows;

// Which column of a table of cables holds what. Sites name the columns in many ways:
//
//   StartDevice   #Fields:StartDevice   Source Switch   Device A   from_host (FQDN)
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
  // The same titles stand twice, first end first, as on NVIDIA's point-to-point sheet.
  bool is_point_to_point = false;
  int required = 0;  // how many of the required columns it has
  std::array<size_t, kColumnCount> at{};
};

// What the type columns hold, by NodeType.
constexpr std::array<const char*, 4> kCsvNodeTypes = {"", "CA", "Switch", "Router"};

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

std::string LettersOf(absl::string_view title) {
  std::string letters = absl::AsciiStrToLower(title.substr(0, title.find('(')));
  std::erase_if(letters, [](char byte) { return !absl::ascii_isalnum(byte); });
  return letters;
}

// The start's column for a title that names no side.
std::optional<CsvHeader::Column> SidelessColumnOf(absl::string_view title) {
  return StartColumnOf(absl::StripPrefix(LettersOf(title), "hca"));
}

std::optional<CsvHeader::Column> CsvColumnOf(absl::string_view title) {
  const std::string letters = LettersOf(title);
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
  if (header.required > 0) return header;

  CsvHeader twice = header;
  for (size_t i = 0; i < row.size(); ++i) {
    const std::optional<CsvHeader::Column> start = SidelessColumnOf(row.cell(i));
    if (!start || *start >= CsvHeader::kRequired) continue;
    twice.at[*start + (twice.at[*start] == CsvHeader::kAbsent ? 0 : 1)] = i;
    ++twice.required;
  }
  twice.is_point_to_point = twice.required == CsvHeader::kRequired &&
                            twice.at[CsvHeader::kEndDevice] != CsvHeader::kAbsent &&
                            twice.at[CsvHeader::kEndPort] != CsvHeader::kAbsent;
  return twice.is_point_to_point ? twice : header;
}

// The row near the top that comes nearest to being the header, with any separator.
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

class CsvPlanReader {
 public:
  CsvPlanReader(const formats::NamedText& text, PlanBuilder& builder)
      : text_(text),
        builder_(builder),
        header_(FindCsvHeader(text.bytes)),
        rows_(text.bytes, header_.separator) {}

  absl::Status Read() {
    builder_.At(text_.name, header_.line);
    for (int column = 0; column < CsvHeader::kRequired; ++column) {
      if (header_.at[column] != CsvHeader::kAbsent) continue;
      return builder_.Error(absl::StrCat("the header has no column ", CsvHeader::kNames[column],
                                         ": a plan needs StartDevice, StartPort, EndDevice and "
                                         "EndPort"));
    }
    while (rows_.Next()) {
      if (rows_.line() < header_.line) continue;
      builder_.At(text_.name, rows_.line());
      if (QuoteHidesRows()) {
        return builder_.Error(
            "a quote opens here and takes in the rows below: remove it if it is a stray or a ditto "
            "mark, or put the cell on one line");
      }
      if (rows_.line() > header_.line) RETURN_IF_ERROR(ReadRow());
    }
    builder_.At(text_.name, rows_.line());
    if (rows_.unclosed_quote()) return builder_.Error("a quote opens here and is never closed");
    return absl::OkStatus();
  }

 private:
  using enum CsvHeader::Column;

  absl::string_view Cell(int column) const { return rows_.cell(header_.at[column]); }

  // Whether a line within quotes has separators enough to reach every required column.
  bool QuoteHidesRows() const {
    return rows_.separators_in_quoted_line() >=
           *std::max_element(header_.at.begin(), header_.at.begin() + CsvHeader::kRequired);
  }

  // Sheets list spare ports with a blank or a dash where the far end would be.
  bool IsVacant(int side) const {
    const auto vacant = [](absl::string_view cell) { return cell.empty() || cell == "-"; };
    return vacant(Cell(kStartDevice + side)) && vacant(Cell(kStartPort + side));
  }

  absl::Status ReadRow() {
    if (IsVacant(0) || IsVacant(1)) {
      NoteSparePort();
      return absl::OkStatus();
    }
    const auto is_title = [&](int column) {
      return CsvColumnOf(Cell(column)) || SidelessColumnOf(Cell(column));
    };
    if (!ParsePlanPort(Cell(kEndPort)) && is_title(kEndPort) && is_title(kStartPort)) {
      // Sheets that were joined keep their headers.
      const CsvHeader again = ReadAsCsvHeader(rows_, header_.separator);
      if (again.required == CsvHeader::kRequired) header_ = again;
      return absl::OkStatus();
    }
    const bool commented_out = (header_.at[kStartDevice] == 0 || header_.at[kEndDevice] == 0) &&
                               absl::StartsWith(rows_.cell(0), "#");
    if (commented_out) return absl::OkStatus();
    if (Cell(kStartPort).empty() && Cell(kEndPort).empty()) {
      return builder_.Error("the row names no port");
    }
    ASSIGN_OR_RETURN(const PlanEnd start, ReadEnd(0));
    ASSIGN_OR_RETURN(const PlanEnd end, ReadEnd(1));
    return builder_.Connect(start, end, ReadRate(),
                            absl::EqualsIgnoreCase(Cell(kLinkType), "internal"));
  }

  // A row with one end is a spare port, but it could also be a cable that lost its other end.
  void NoteSparePort() {
    if (ParsePlanPort(Cell(kStartPort)) || ParsePlanPort(Cell(kEndPort))) {
      RemarkOnce("rows such as this, with one end only, were taken as spare ports");
    }
  }

  absl::StatusOr<PlanEnd> ReadEnd(int side) {
    EndText end{.device = Cell(kStartDevice + side),
                .port = Cell(kStartPort + side),
                .ports_are_adapters = header_.is_point_to_point};
    if (end.device.empty()) {
      return builder_.Error(absl::StrCat(CsvHeader::kNames[kStartDevice + side],
                                         " is empty: fill in every row, with no merged cells"));
    }
    if (const absl::string_view text = Cell(kStartGuid + side); !text.empty()) {
      const std::optional<Guid> guid = ParseGuidText(text);
      if (!guid) {
        return builder_.Error(
            absl::StrCat("\"", text.substr(0, 60), "\" is not a GUID: write 0x and 16 hex digits"));
      }
      end.guid = *guid;
    }
    for (size_t type = 1; type < kCsvNodeTypes.size(); ++type) {
      if (absl::EqualsIgnoreCase(Cell(kStartType + side), kCsvNodeTypes[type])) {
        end.type = static_cast<NodeType>(type);
      }
    }
    ASSIGN_OR_RETURN(const PlanEnd added, AddPlanEnd(builder_, end));
    const bool portless = end.port.empty();
    if (portless_.try_emplace(added.node, portless).first->second == portless) return added;
    return builder_.Error(
        absl::StrCat(end.device, " has a port in some rows and none in others: fill them all in"));
  }

  PlannedRate ReadRate() {
    PlannedRate rate;
    if (const absl::string_view text = Cell(kSpeed); !text.empty()) {
      const std::optional<PlannedRate> parsed = ParseCableRate(text);
      if (!parsed) NotUnderstood("speed", text);
      rate = parsed.value_or(rate);
    }
    if (const absl::string_view text = Cell(kWidth); !text.empty()) {
      std::optional<Width> width = ParseWidth(text);
      if (const auto lanes = ParsePlanPort(text)) {
        width = ParseWidth(absl::StrCat(lanes->value, "x"));
      }
      if (!width) NotUnderstood("width", text);
      rate.width = width.value_or(rate.width);
    }
    return rate;
  }

  void NotUnderstood(absl::string_view what, absl::string_view text) {
    RemarkOnce(absl::StrCat("the ", what, " \"", text.substr(0, 60), "\" is not known"));
  }

  void RemarkOnce(const std::string& remark) {
    if (remarked_.insert(remark).second) builder_.Remark(remark);
  }

  const formats::NamedText& text_;
  PlanBuilder& builder_;
  CsvHeader header_;
  CsvRows rows_;
  absl::flat_hash_map<PlanNodeId, bool> portless_;
  absl::flat_hash_set<std::string> remarked_;
};

}  // namespace

bool IsCsvPlan(absl::string_view bytes) { return FindCsvHeader(bytes).required > 0; }

absl::Status AddCsvPlan(const formats::NamedText& text, PlanBuilder& builder) {
  return CsvPlanReader(text, builder).Read();
}

void WriteCsvPlan(const Fabric& fabric, std::ostream& out) {
  PlanBuilder builder;
  builder.At("the fabric", 0);
  if (!builder.AddFabric(fabric).ok()) return out.setstate(std::ios::failbit);
  Plan plan = std::move(builder).Finish();
  const auto order = [&](PlanEnd end) {
    const PlanNode& node = plan.node(end.node);
    return std::tuple<bool, const std::string&, PortNum>(node.type != NodeType::kSwitch, node.name,
                                                         end.port);
  };
  for (PlanCable& cable : plan.cables) {
    if (order(cable.b) < order(cable.a)) std::swap(cable.a, cable.b);
  }
  std::ranges::sort(plan.cables, {}, [&](const PlanCable& cable) { return order(cable.a); });

  out << "StartDevice,StartPort,EndDevice,EndPort,LinkType,Width,Speed,"
         "StartType,StartGuid,EndType,EndGuid\n";
  const auto known = [](const std::string& name) {
    return ParseWidth(name) || ParseSpeed(name) ? name : "";
  };
  const auto guid_of = [](const PlanNode& node) {
    return node.guid == Guid() ? "" : FormatGuid(node.guid);
  };
  for (const PlanCable& cable : plan.cables) {
    const PlanNode& a = plan.node(cable.a.node);
    const PlanNode& b = plan.node(cable.b.node);
    out << formats::CsvRow({a.name, absl::StrCat(cable.a.port.value), b.name,
                            absl::StrCat(cable.b.port.value), cable.internal ? "Internal" : "Data",
                            known(Name(cable.rate.width)), known(Name(cable.rate.speed)),
                            kCsvNodeTypes[static_cast<int>(*a.type)], guid_of(a),
                            kCsvNodeTypes[static_cast<int>(*b.type)], guid_of(b)});
  }
}

}  // namespace ibaudit::cabling
