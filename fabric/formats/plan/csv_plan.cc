#include "fabric/formats/plan/csv_plan.h"

#include <algorithm>
#include <array>
#include <optional>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "fabric/formats/csv_cell.h"
#include "fabric/formats/plan/csv_rows.h"
#include "fabric/formats/plan/fields.h"
#include "fabric/names.h"
#include "fabric/plan/node_names.h"
#include "fabric/status_macros.h"

namespace ibaudit {
namespace {

constexpr size_t kHeaderSearchBytes = 64 << 10;
constexpr int kHeaderSearchRows = 100;
constexpr size_t kNoColumn = CsvRows::kMaxColumns;

// The first four are required. A column of the start is followed by that of the end.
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
constexpr int kRequiredColumns = 4;
constexpr std::array<const char*, kColumnCount> kColumnNames = {
    "StartDevice", "EndDevice", "StartPort", "EndPort", "StartGuid", "EndGuid",
    "StartType",   "EndType",   "LinkType",  "Width",   "Speed"};
constexpr std::array<const char*, 4> kNodeTypeNames = {"", "CA", "Switch", "Router"};

bool IsOneOf(absl::string_view word, absl::string_view choices) {
  for (const absl::string_view choice : absl::StrSplit(choices, ' ')) {
    if (absl::EqualsIgnoreCase(word, choice)) return true;
  }
  return false;
}

// The start's column for what a header says besides its side.
std::optional<Column> StartColumnOf(absl::string_view word) {
  if (IsOneOf(word, "device devicename dev node nodename name switch host hostname system")) {
    return kStartDevice;
  }
  if (IsOneOf(word, "port portname portnumber portnum portno")) return kStartPort;
  if (IsOneOf(word, "guid nodeguid")) return kStartGuid;
  if (IsOneOf(word, "type nodetype")) return kStartType;
  return {};
}

std::optional<Column> ColumnOf(absl::string_view header) {
  std::string letters = absl::AsciiStrToLower(header.substr(0, header.find('(')));
  std::erase_if(letters, [](char byte) { return !absl::ascii_isalnum(byte); });
  const absl::string_view word = absl::StripPrefix(letters, "fields");
  if (word.size() < 5) return {};
  if (word == "linktype") return kLinkType;
  if (IsOneOf(word, "width linkwidth")) return kWidth;
  if (IsOneOf(word, "speed linkspeed")) return kSpeed;
  constexpr std::array kSides = {"start source src from local a 1",
                                 "end destination dest dst to remote peer target b z 2"};
  for (int side = 0; side < 2; ++side) {
    for (const absl::string_view name : absl::StrSplit(kSides[side], ' ')) {
      auto column = StartColumnOf(absl::StripPrefix(word, name));
      if (!absl::StartsWith(word, name) || !column) {
        column = absl::EndsWith(word, name) ? StartColumnOf(absl::StripSuffix(word, name))
                                            : std::nullopt;
      }
      if (column) return static_cast<Column>(*column + side);
    }
  }
  return {};
}

struct CsvHeader {
  char separator = ',';
  int64_t line = 0;
  int required = 0;  // how many of the required columns it has
  std::array<size_t, kColumnCount> at{};
};

CsvHeader ReadAsHeader(const CsvRows& row, char separator) {
  CsvHeader header{.separator = separator, .line = row.line()};
  header.at.fill(kNoColumn);
  for (size_t i = 0; i < row.size(); ++i) {
    const std::optional<Column> column = ColumnOf(row.cell(i));
    if (!column || header.at[*column] != kNoColumn) continue;
    header.at[*column] = i;
    header.required += *column < kRequiredColumns ? 1 : 0;
  }
  return header;
}

// The row that comes nearest to being the header.
CsvHeader FindCsvHeader(absl::string_view bytes) {
  CsvHeader best;
  for (const char separator : {',', ';', '\t'}) {
    CsvRows rows(bytes.substr(0, kHeaderSearchBytes), separator);
    for (int row = 0; row < kHeaderSearchRows && rows.Next(); ++row) {
      const CsvHeader header = ReadAsHeader(rows, separator);
      if (header.required == kRequiredColumns) return header;
      if (header.required > best.required && rows.size() > 1) best = header;
    }
  }
  return best;
}

class CableTable {
 public:
  CableTable(const NamedText& text, PlanBuilder& builder)
      : text_(text),
        builder_(builder),
        header_(FindCsvHeader(text.bytes)),
        rows_(text.bytes, header_.separator) {}

  absl::Status Read() {
    builder_.At(text_.name, header_.line);
    for (int column = 0; column < kRequiredColumns; ++column) {
      if (header_.required > 0 && header_.at[column] != kNoColumn) continue;
      return builder_.Error(absl::StrCat("the header has no column ", kColumnNames[column],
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
  absl::string_view Cell(int column) const { return rows_.cell(header_.at[column]); }

  // Whether a line within quotes has separators enough to reach every required column.
  bool QuoteHidesRows() const {
    return rows_.separators_in_quoted_line() >=
           *std::max_element(header_.at.begin(), header_.at.begin() + kRequiredColumns);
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
    if (!ParsePlanPort(Cell(kEndPort)) && ColumnOf(Cell(kEndPort)) && ColumnOf(Cell(kStartPort))) {
      // Sheets that were joined keep their headers.
      const CsvHeader again = ReadAsHeader(rows_, header_.separator);
      if (again.required == kRequiredColumns) header_ = again;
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
    return builder_.Connect(start, end, ReadRate(), IsOneOf(Cell(kLinkType), "internal"));
  }

  // A row with one end is a spare port, but it could also be a cable that lost its other end.
  void NoteSparePort() {
    if (ParsePlanPort(Cell(kStartPort)) || ParsePlanPort(Cell(kEndPort))) {
      RemarkOnce("rows such as this, with one end only, were taken as spare ports");
    }
  }

  absl::StatusOr<PlanEnd> ReadEnd(int side) {
    EndText end{.device = Cell(kStartDevice + side), .port = Cell(kStartPort + side)};
    if (end.device.empty()) {
      return builder_.Error(absl::StrCat(kColumnNames[kStartDevice + side],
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
    for (size_t type = 1; type < kNodeTypeNames.size(); ++type) {
      if (absl::EqualsIgnoreCase(Cell(kStartType + side), kNodeTypeNames[type])) {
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
      if (const auto lanes = ParsePlanPort(text))
        width = ParseWidth(absl::StrCat(lanes->value, "x"));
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

  const NamedText& text_;
  PlanBuilder& builder_;
  CsvHeader header_;
  CsvRows rows_;
  absl::flat_hash_map<PlanNodeId, bool> portless_;
  absl::flat_hash_set<std::string> remarked_;
};

}  // namespace

bool IsCsvPlan(absl::string_view bytes) { return FindCsvHeader(bytes).required > 0; }

absl::Status AddCsvPlan(const NamedText& text, PlanBuilder& builder) {
  return CableTable(text, builder).Read();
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
    out << CsvRow({a.name, absl::StrCat(cable.a.port.value), b.name,
                   absl::StrCat(cable.b.port.value), cable.internal ? "Internal" : "Data",
                   known(Name(cable.rate.width)), known(Name(cable.rate.speed)),
                   kNodeTypeNames[static_cast<int>(*a.type)], guid_of(a),
                   kNodeTypeNames[static_cast<int>(*b.type)], guid_of(b)});
  }
}

}  // namespace ibaudit
