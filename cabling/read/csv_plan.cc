#include "cabling/read/csv_plan.h"

#include <algorithm>
#include <optional>
#include <string>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "cabling/node_names.h"
#include "cabling/read/csv_header.h"
#include "cabling/read/csv_rows.h"
#include "cabling/read/fields.h"
#include "fabric/status_macros.h"

namespace ibaudit::cabling {
namespace {

class CableTable {
 public:
  CableTable(const formats::NamedText& text, PlanBuilder& builder)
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
    if (!ParsePlanPort(Cell(kEndPort)) && CsvColumnOf(Cell(kEndPort)) &&
        CsvColumnOf(Cell(kStartPort))) {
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
    EndText end{.device = Cell(kStartDevice + side), .port = Cell(kStartPort + side)};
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
  return CableTable(text, builder).Read();
}

}  // namespace ibaudit::cabling
