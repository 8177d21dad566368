#include "formats/read/scan.h"

#include <algorithm>
#include <atomic>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "fabric/status_macros.h"
#include "formats/lines.h"
#include "formats/read/error_lines.h"
#include "formats/read/format_reader.h"
#include "formats/read/opensm_extras.h"
#include "formats/snapshot.h"
#include "tbb/parallel_pipeline.h"
#include "tbb/task_arena.h"

namespace ibaudit::formats {
namespace {

// Small enough to stay in a core's cache from the read to the parse.
constexpr size_t kPieceBytes = 256 << 10;
constexpr int kMostPiecesInFlight = 16;
static_assert(kPieceBytes > 2 * kMaxLineBytes);

// Hands each line to the reader whose format it is.
class LineDispatcher {
 public:
  explicit LineDispatcher(FileContents& file) : name_(file.name) {
    std::unique_ptr<LftReader> unicast = NewUnicastReader(file);
    unicast_ = unicast.get();
    readers_.push_back(std::move(unicast));
    for (const auto make :
         {NewSubnetLstReader, NewIbnetdiscoverReader, NewPortListReader, NewMcfdbsReader,
          NewIbrouteMulticastReader, NewSlToVlReader, NewPathSlReader, NewNameMapReader}) {
      readers_.push_back(make(file));
    }
    latest_ = unicast_;
  }

  // `rows` are those within `text`.
  absl::Status Read(absl::string_view text, absl::Span<const LftRows> rows) {
    for (const LftRows& run : rows) {
      const size_t before = run.text.data() - text.data();
      if (before > 0) RETURN_IF_ERROR(ReadLines(text.substr(0, before)));
      unicast_->AddRows(run, next_line_);
      next_line_ += std::ssize(run.ports);
      text.remove_prefix(before + run.text.size());
    }
    return ReadLines(text);
  }

  int64_t next_line() const { return next_line_; }

  void Finish() {
    for (const auto& reader : readers_) reader->Finish();
  }

 private:
  absl::Status ReadLines(absl::string_view text) {
    LineReader lines(name_, text, next_line_);
    while (const std::optional<Line> line = lines.Next()) {
      if (!line->text.empty() && !latest_->Read(*line)) OfferToOthers(*line);
    }
    next_line_ = lines.next_number();
    return lines.status();
  }

  void OfferToOthers(const Line& line) {
    for (const auto& reader : readers_) {
      if (reader.get() == latest_ || !reader->Read(line)) continue;
      std::exchange(latest_, reader.get())->Interrupt();
      return;
    }
    latest_->Stray(line);
  }

  const std::string& name_;
  std::vector<std::unique_ptr<FormatReader>> readers_;
  LftReader* unicast_;
  FormatReader* latest_;
  int64_t next_line_ = 1;
};

struct Piece {
  std::unique_ptr<char[]> buffer = std::make_unique_for_overwrite<char[]>(kPieceBytes);
  absl::string_view text;
  LftRowFinder finder;
  absl::Span<const LftRows> rows;
  bool may_hold_errors = false;
};

bool EndsLinesWithCr(absl::string_view head) {
  head = absl::StripTrailingAsciiWhitespace(head);
  return !absl::StrContains(head, '\n') && absl::StrContains(head, '\r');
}

// Cuts an input into pieces at newlines.
class PieceCutter {
 public:
  explicit PieceCutter(Input& input)
      : input_(input), ends_lines_with_cr_(EndsLinesWithCr(input.head())) {}

  // False at the end and after an error.
  bool Fill(Piece& piece) {
    const size_t kept = rest_.copy(piece.buffer.get(), rest_.size());
    const absl::StatusOr<size_t> got = input_.Read(piece.buffer.get() + kept, kPieceBytes - kept);
    status_ = got.status();
    if (!got.ok()) return false;
    char* const start = piece.buffer.get();
    if (ends_lines_with_cr_) std::replace(start + kept, start + kept + *got, '\r', '\n');
    const absl::string_view text(start, kept + *got);
    // A line that is too long stays in the piece, where the line reader refuses it.
    const size_t whole = text.rfind('\n') + 1;
    const bool more_to_come = text.size() == kPieceBytes && text.size() - whole <= kMaxLineBytes;
    piece.text = more_to_come ? text.substr(0, whole) : text;
    rest_ = std::string(text.substr(piece.text.size()));
    return !text.empty();
  }
  const absl::Status& status() const { return status_; }

 private:
  Input& input_;
  bool ends_lines_with_cr_;
  std::string rest_;
  absl::Status status_;
};

absl::Status ScanText(Input& input, FileContents& file) {
  PieceCutter cutter(input);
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
    if (failed || !cutter.Fill(*piece)) flow.stop();
    return &*piece;
  };
  const auto find_rows = [](Piece* piece) {
    piece->rows = piece->finder.Find(piece->text);
    piece->may_hold_errors = MayHoldErrorLines(piece->text);
    return piece;
  };
  const auto dispatch = [&](const Piece* piece) {
    if (piece->may_hold_errors) ReadErrorLines(piece->text, dispatcher.next_line(), file);
    if (status.ok()) status = dispatcher.Read(piece->text, piece->rows);
    failed = !status.ok();
  };
  using Mode = tbb::filter_mode;
  tbb::parallel_pipeline(pieces.size(),
                         tbb::make_filter<void, Piece*>(Mode::serial_in_order, read) &
                             tbb::make_filter<Piece*, Piece*>(Mode::parallel, find_rows) &
                             tbb::make_filter<Piece*, void>(Mode::serial_in_order, dispatch));
  RETURN_IF_ERROR(status);
  RETURN_IF_ERROR(cutter.status());
  dispatcher.Finish();
  return absl::OkStatus();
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
  // Logs are compressed when they are rotated.
  if (file.is_opensm_extra && !IsText(input.head())) return file;
  RETURN_IF_ERROR(RequireText(input));
  RETURN_IF_ERROR(ScanText(input, file));
  return file;
}

}  // namespace ibaudit::formats
