// ibdiagnet's .psl: a source's node GUID, a destination LID in decimal, and the path's SL.
//
//   0x0002c90000000002 17 3

#include "formats/read/cursor.h"
#include "formats/read/format_reader.h"

namespace ibaudit::formats {
namespace {

class PathSlReader : public FormatReader {
 public:
  explicit PathSlReader(FileContents& file) : file_(file) {}

  bool Read(const Line& line) override {
    Cursor at(line.text);
    Guid source;
    PathSlListing::Path path;
    // What is as small as a LID opens a row of some table.
    if (!at.PrefixedHex(source.value) || source.value <= 0xFFFF ||
        !at.Decimal(path.destination.value) || !IsUnicast(path.destination) ||
        !at.Decimal(path.sl) || path.sl >= kServiceLevels || !at.done()) {
      return false;
    }
    if (!line.ended && path.sl == 1) {
      file_.complaints.Add(file_.At(line.number),
                           "the last line has no newline, so its SL of 1 may be a cut 10 to 15");
      return true;
    }
    std::vector<PathSlListing>& listings = file_.path_sls;
    if (listings.empty() || listings.back().source != source) {
      listings.push_back({source, line.number});
    }
    listings.back().paths.push_back(path);
    return true;
  }

 private:
  FileContents& file_;
};

}  // namespace

std::unique_ptr<FormatReader> NewPathSlReader(FileContents& file) {
  return std::make_unique<PathSlReader>(file);
}

}  // namespace ibaudit::formats
