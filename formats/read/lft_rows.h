// Picks the rows of unicast tables out of a piece of a file. A row means the same wherever it
// stands, so threads can each take a piece, and leave the few other lines to be read in order.
//
//   0x0002 : 001  : 01   : yes              .fdbs
//   0x0003 : UNREACHABLE
//   0x0002 001 : (Channel Adapter ...)      ibroute and dump_fts
//   0x0002 001 # Channel Adapter ...        opensm-lfts.dump

#pragma once

#include <cstdint>
#include <vector>

#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "fabric/ids.h"

namespace ibaudit::formats {

// Consecutive lines with consecutive LIDs.
struct LftRows {
  absl::string_view text;
  Lid first;
  bool in_fdbs_form = false;
  absl::Span<const uint8_t> ports;
};

// Can be used again, and then allocates nothing.
class LftRowFinder {
 public:
  // `text` is whole lines, but for the last of a file. The result is in order, and is good while
  // `text` is and until the next call.
  absl::Span<const LftRows> Find(absl::string_view text);

 private:
  std::vector<LftRows> found_;
  std::vector<uint8_t> ports_;
};

}  // namespace ibaudit::formats
