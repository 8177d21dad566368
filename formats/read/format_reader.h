// One reader for each text format. Every line of a file is offered to them in turn, which is how a
// file is recognised, and how banners, prompts and error messages get passed over.

#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "fabric/ids.h"
#include "formats/read/contents.h"
#include "formats/read/topology.h"
#include "formats/text/lines.h"

namespace ibaudit::formats {

// Picks the rows of unicast tables out of a piece of a file. A row means the same wherever it
// stands, so threads can each take a piece, and leave the few other lines to be read in order.
//
//   0x0002 : 001  : 01   : yes              .fdbs
//   0x0003 : UNREACHABLE
//   0x0002 001 : (Channel Adapter ...)      ibroute and dump_fts
//   0x0002 001 # Channel Adapter ...        opensm-lfts.dump
//   0x0008    3      Bounded    1           .far
//
// An LftRowFinder allocates nothing when it is used again.
class LftRowFinder {
 public:
  // `text` is whole lines, but for the last of a file. The result is in order, and is good while
  // `text` is and until the next call.
  absl::Span<const LftRows> Find(absl::string_view text);

 private:
  std::vector<LftRows> found_;
  std::vector<uint8_t> ports_;
  std::vector<uint16_t> groups_;
};

class FormatReader {
 public:
  virtual ~FormatReader() = default;

  // Whether the line, which is not blank, belongs to this format.
  virtual bool Read(const Line& line) = 0;
  // Tells the reader that took the last line of a line that no reader took.
  virtual void Stray(const Line&) {}
  // Tells the reader that another took a line, so that its open table takes no more rows.
  virtual void Interrupt() {}
  virtual void Finish() {}
};

// The rows of unicast tables are nearly all of the bytes, so they come apart from the other lines,
// parsed already.
class LftReader : public FormatReader {
 public:
  virtual void AddRows(const LftRows& rows, int64_t line) = 0;
};

// Each reader adds to `file`, which must outlive it.
std::unique_ptr<FormatReader> NewIbnetdiscoverReader(FileContents& file);
std::unique_ptr<FormatReader> NewPortListReader(FileContents& file);
std::unique_ptr<FormatReader> NewLinkInfoReader(FileContents& file);
std::unique_ptr<FormatReader> NewDbCsvReader(FileContents& file);
std::unique_ptr<FormatReader> NewSubnetLstReader(FileContents& file);
std::unique_ptr<LftReader> NewUnicastReader(FileContents& file);
std::unique_ptr<LftReader> NewFarReader(FileContents& file);
std::unique_ptr<FormatReader> NewMcfdbsReader(FileContents& file);
std::unique_ptr<FormatReader> NewIbrouteMulticastReader(FileContents& file);
std::unique_ptr<FormatReader> NewSlToVlReader(FileContents& file);
std::unique_ptr<FormatReader> NewPathSlReader(FileContents& file);
std::unique_ptr<FormatReader> NewNameMapReader(FileContents& file);

}  // namespace ibaudit::formats
