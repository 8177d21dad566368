// One reader for each text format. Every line of a file is offered to them in turn, which is how a
// file is recognised, and how banners, prompts and error messages get passed over.

#pragma once

#include <memory>
#include <optional>
#include <utility>

#include "formats/lines.h"
#include "formats/read/contents.h"
#include "formats/read/lft_rows.h"
#include "formats/read/topology.h"

namespace ibaudit::formats {

class FormatReader {
 public:
  virtual ~FormatReader() = default;

  // Whether the line, which is not blank, belongs to this format.
  virtual bool Read(const Line& line) = 0;
  // No reader took the line.
  virtual void Stray(const Line&) {}
  // Another reader took a line, or the file ended: what is open takes no more rows.
  virtual void Interrupt() {}
  virtual void Finish() {}
};

// The rows of unicast tables are nearly all of the bytes, so they come apart from the other lines,
// parsed already.
class LftReader : public FormatReader {
 public:
  virtual void AddRows(const LftRows& rows, int64_t line) = 0;
};

// Each adds to `file`, which must outlive it.
std::unique_ptr<FormatReader> NewIbnetdiscoverReader(FileContents& file);
std::unique_ptr<FormatReader> NewPortListReader(FileContents& file);
std::unique_ptr<FormatReader> NewSubnetLstReader(FileContents& file);
std::unique_ptr<LftReader> NewUnicastReader(FileContents& file);
std::unique_ptr<FormatReader> NewMcfdbsReader(FileContents& file);
std::unique_ptr<FormatReader> NewIbrouteMulticastReader(FileContents& file);
std::unique_ptr<FormatReader> NewSlToVlReader(FileContents& file);
std::unique_ptr<FormatReader> NewPathSlReader(FileContents& file);
std::unique_ptr<FormatReader> NewNameMapReader(FileContents& file);

}  // namespace ibaudit::formats
