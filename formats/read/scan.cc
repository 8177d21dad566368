#include "formats/read/scan.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdint>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "fabric/names.h"
#include "fabric/status_macros.h"
#include "formats/read/cursor.h"
#include "formats/read/diags_lines.h"
#include "formats/read/format_reader.h"
#include "formats/snapshot/snapshot.h"
#include "formats/text/lines.h"
#include "tbb/parallel_pipeline.h"
#include "tbb/task_arena.h"

namespace ibaudit::formats {
namespace {

// Small enough to stay in a core's cache from the read to the parse.
constexpr size_t kPieceBytes = 256 << 10;
constexpr int kMostPiecesInFlight = 16;
// Room for the largest of OpenSM's other dumps, which `cat` may bring along.
constexpr int64_t kMostUnknownLines = 4'000'000;
constexpr uint64_t kMostUnknownBytes = 512 << 20;
static_assert(kPieceBytes > 2 * kMaxLineBytes);

// Hands each line to the reader whose format it is.
class LineDispatcher {
 public:
  explicit LineDispatcher(FileContents& file) : file_(file) {
    std::unique_ptr<LftReader> unicast = NewUnicastReader(file);
    unicast_ = unicast.get();
    readers_.push_back(std::move(unicast));
    std::unique_ptr<LftReader> far = NewFarReader(file);
    far_ = far.get();
    readers_.push_back(std::move(far));
    for (const auto make :
         {NewSubnetLstReader, NewIbnetdiscoverReader, NewPortListReader, NewLinkInfoReader,
          NewDbCsvReader, NewMcfdbsReader, NewIbrouteMulticastReader, NewSlToVlReader,
          NewPathSlReader, NewNameMapReader}) {
      readers_.push_back(make(file));
    }
    latest_ = unicast_;
  }

  // `rows` are those within `text`.
  absl::Status Read(absl::string_view text, absl::Span<const LftRows> rows) {
    for (const LftRows& run : rows) {
      const size_t before = run.text.data() - text.data();
      if (before > 0) RETURN_IF_ERROR(ReadLines(text.substr(0, before)));
      (latest_ == far_ ? far_ : unicast_)->AddRows(run, next_line_);
      next_line_ += std::ssize(run.ports);
      text.remove_prefix(before + run.text.size());
    }
    return ReadLines(text);
  }

  int64_t next_line() const { return next_line_; }

  // Refuses a stream that has long shown nothing that a reader knows, as it may never end. No table
  // has so many rows, so they need not count as known. Call it after each piece, with its size.
  absl::Status RequireProgress(size_t bytes) {
    unknown_bytes_ = known_line_ == known_line_before_ ? unknown_bytes_ + bytes : 0;
    known_line_before_ = known_line_;
    if (next_line_ - known_line_ <= kMostUnknownLines && unknown_bytes_ <= kMostUnknownBytes)
      return absl::OkStatus();
    return absl::OutOfRangeError(AtLine(
        file_.name, known_line_ + 1,
        absl::StrCat("from here on, more than the limit of ", CountOf(kMostUnknownLines, "line"),
                     " or ", kMostUnknownBytes >> 20, " MiB is in no known format")));
  }

  void Finish() {
    for (const auto& reader : readers_) reader->Finish();
  }

 private:
  absl::Status ReadLines(absl::string_view text) {
    LineReader lines(file_.name, text, next_line_);
    while (const std::optional<Line> line = lines.Next()) {
      if (!line->text.empty() && (latest_->Read(*line) || OfferToOthers(*line)))
        known_line_ = line->number;
    }
    next_line_ = lines.next_number();
    return lines.status();
  }

  bool OfferToOthers(const Line& line) {
    for (const auto& reader : readers_) {
      if (reader.get() == latest_ || !reader->Read(line)) continue;
      std::exchange(latest_, reader.get())->Interrupt();
      return true;
    }
    latest_->Stray(line);
    if (file_.first_unknown_line.empty() && line.text.front() != '#') {
      file_.first_unknown_line =
          absl::StrCat("line ", line.number, " is ", QuoteLine(file_.name, line.text));
    }
    return false;
  }

  FileContents& file_;
  std::vector<std::unique_ptr<FormatReader>> readers_;
  LftReader* unicast_;
  LftReader* far_;
  FormatReader* latest_;
  int64_t next_line_ = 1;
  int64_t known_line_ = 0;
  int64_t known_line_before_ = 0;
  uint64_t unknown_bytes_ = 0;
};

struct Piece {
  std::unique_ptr<char[]> buffer = std::make_unique_for_overwrite<char[]>(kPieceBytes);
  absl::Span<char> bytes;
  absl::string_view text;
  LftRowFinder finder;
  absl::Span<const LftRows> rows;
  bool may_hold_errors = false;
};

absl::Status ScanText(Input& input, FileContents& file) {
  PieceReader reader(input);
  absl::StatusOr<absl::Span<char>> next;
  LineDispatcher dispatcher(file);
  // The last stage is in order, so pieces fall free in the order in which they were taken.
  std::vector<std::optional<Piece>> pieces(
      std::min(2 * tbb::this_task_arena::max_concurrency(), kMostPiecesInFlight));
  size_t taken = 0;
  absl::Status status;
  std::atomic<bool> failed = false;

  const auto read = [&](tbb::flow_control& flow) {
    std::optional<Piece>& piece = pieces[taken++ % pieces.size()];
    if (!piece) piece.emplace();
    next = failed ? absl::Span<char>() : reader.Next({piece->buffer.get(), kPieceBytes});
    piece->bytes = next.value_or(absl::Span<char>());
    if (piece->bytes.empty()) flow.stop();
    return &*piece;
  };
  const auto find_rows = [](Piece* piece) {
    piece->text = WithoutPasteMarks(piece->bytes);
    piece->rows = piece->finder.Find(piece->text);
    piece->may_hold_errors = MayHoldErrorLines(piece->text);
    return piece;
  };
  const auto dispatch = [&](const Piece* piece) {
    if (piece->may_hold_errors) ReadErrorLines(piece->text, dispatcher.next_line(), file);
    if (status.ok()) status = dispatcher.Read(piece->text, piece->rows);
    if (status.ok() && input.is_stream()) status = dispatcher.RequireProgress(piece->bytes.size());
    failed = !status.ok();
  };
  using Mode = tbb::filter_mode;
  tbb::parallel_pipeline(pieces.size(),
                         tbb::make_filter<void, Piece*>(Mode::serial_in_order, read) &
                             tbb::make_filter<Piece*, Piece*>(Mode::parallel, find_rows) &
                             tbb::make_filter<Piece*, void>(Mode::serial_in_order, dispatch));
  RETURN_IF_ERROR(status);
  RETURN_IF_ERROR(next.status());
  dispatcher.Finish();
  return absl::OkStatus();
}

// "Dec 29 14:13:01 357401 [549AC740] 0x43 -> OpenSM 3.3.23".
bool IsLogLine(absl::string_view line) {
  Cursor at(line);
  uint64_t number = 0;
  return at.SkipPast("[") && at.Hex(number) && at.Take("]") && at.PrefixedHex(number) &&
         at.Take("->");
}

// Whether the input is one of OpenSM's other files, by its name or its first line.
bool IsOpenSmExtra(const Input& input) {
  if (HasNameOfOpenSmExtra(input.name())) return true;
  const absl::string_view head = absl::StripLeadingAsciiWhitespace(input.head());
  // With no multicast group, OpenSM leaves this one empty.
  if (head.empty()) return absl::StrContains(input.name(), ".mcfdbs");
  constexpr std::array kOpenings = {"Switch: guid 0x", "MC Group 0x",
                                    "Service Record:", "InformInfo Record:", "GUIDInfo Record:"};
  return IsLogLine(head.substr(0, head.find('\n'))) ||
         std::ranges::any_of(kOpenings,
                             [&](const char* opening) { return absl::StartsWith(head, opening); });
}

}  // namespace

absl::StatusOr<FileContents> Scan(Input& input) {
  FileContents file{
      .name = input.name(), .written = input.written(), .is_opensm_extra = IsOpenSmExtra(input)};
  if (IsSnapshot(input.head())) {
    RETURN_IF_ERROR(input.LimitTo(kMaxSnapshotBytes));
    ASSIGN_OR_RETURN(const std::string bytes, input.ReadAll());
    absl::StatusOr<FabricData> data = ParseSnapshot(bytes);
    if (!data.ok()) {
      return absl::InvalidArgumentError(absl::StrCat(file.name, ": ", data.status().message()));
    }
    file.snapshot = *std::move(data);
    return file;
  }
  // A rotated log need not be unpacked.
  if (file.is_opensm_extra &&
      (!IsText(input.head()) || (input.is_stream() && HasNameOfOpenSmExtra(file.name))))
    return file;
  RETURN_IF_ERROR(RequireText(input));
  RETURN_IF_ERROR(ScanText(input, file));
  return file;
}

bool HasNameOfOpenSmExtra(absl::string_view path) {
  const absl::string_view name = path.substr(path.rfind('/') + 1);
  if (name == "guid2lid" || name == "guid2mkey" || name == "neighbors") return true;
  if (!absl::StartsWith(name, "opensm")) return false;
  return absl::StrContains(name, ".log") ||
         (absl::EndsWith(name, ".dump") && !absl::StrContains(name, "lfts") &&
          !absl::StrContains(name, "sl2vl"));
}

}  // namespace ibaudit::formats
