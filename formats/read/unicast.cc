// The lines around the rows of unicast tables: .fdbs, ibroute, dump_fts and opensm-lfts.dump.

#include <algorithm>
#include <utility>

#include "absl/strings/match.h"
#include "formats/read/cursor.h"
#include "formats/read/diags_lines.h"
#include "formats/read/format_reader.h"
#include "formats/text/lines.h"

namespace ibaudit::formats {
namespace {

class UnicastReader : public LftReader {
 public:
  explicit UnicastReader(FileContents& file) : file_(file) {}

  bool Read(const Line& line) override {
    return ReadFdbsHeader(line) || ReadIbrouteHeader(line) ||
           (open_ && (ReadTrailer(line) || ReadPrivateTableNumber(line)));
  }

  void AddRows(const LftRows& rows, int64_t line) override {
    if (!open_) return;
    if (rows.form != (table().form == LftForm::kFdbs ? LftForm::kFdbs : LftForm::kIbroute)) {
      table().Damaged(line);
      return;
    }
    table().Append(rows, line);
    if (file_.lfts.size() == 1 && rows.form == LftForm::kIbroute) ReadLidClaims(rows, line);
  }

  void Stray(const Line& line) override {
    // A message from standard error can land in the middle of a row.
    if (open_ && absl::StrContains(line.text, "0x")) table().Damaged(line.number);
  }

  void Interrupt() override { open_ = false; }

 private:
  LftListing& table() { return file_.lfts.back(); }

  void Open(LftListing listing) {
    file_.AddLft(std::move(listing));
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
    listing.form = listing.is_intent ? LftForm::kOpenSmLfts : LftForm::kIbroute;
    Open(std::move(listing));
    return true;
  }

  bool ReadTrailer(const Line& line) {
    const std::optional<uint32_t> count = ParseIbrouteTrailer(line, "lids");
    if (!count) return false;
    table().has_trailer = true;
    table().last_line = line.number;
    // OpenSM's number is the top LID, and not a count.
    if (table().form == LftForm::kIbroute) {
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
    table().second_table_line = line.number;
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

std::unique_ptr<LftReader> NewUnicastReader(FileContents& file) {
  return std::make_unique<UnicastReader>(file);
}

}  // namespace ibaudit::formats
