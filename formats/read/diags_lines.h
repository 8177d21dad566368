// The lines that several programs of infiniband-diags print alike: error lines, and the header and
// trailer of a table. In a capture taken with 2>&1, an error can begin in the middle of any line.
//
//   ...; umad (DR path slid 0; dlid 0; 0,1,21 Attr 0x11:0) bad status 110; Connection timed out
//   SubnGet(LFT) failed on switch 'leaf1' ... Node GUID 0x200028 SMA LID 61; MAD status 0x0 AM 0x1
//   SubnGet() failed; MAD status 0x0 AM 0x1

#pragma once

#include <cstdint>
#include <optional>

#include "absl/strings/string_view.h"
#include "formats/read/contents.h"
#include "formats/read/cursor.h"
#include "formats/text/lines.h"

namespace ibaudit::formats {

// Takes "DR path slid 0; dlid 0; 0,1,21", and whatever stands before it.
std::optional<ExitPorts> TakeDirectedRoute(Cursor& at);

// False for nearly every piece of a file that has no error line, and much faster than reading it.
bool MayHoldErrorLines(absl::string_view text);

// Adds to the file's `failed_queries` and `failed_blocks`. `text` is whole lines.
void ReadErrorLines(absl::string_view text, int64_t first_line, FileContents& file);

// The first and last lines of a table from ibroute or dump_fts, unicast or multicast. OpenSM's
// opensm-lfts.dump has them too, with a decimal range.
//
//   Unicast lids [0x0-0x132] of switch Lid 1 guid 0x00066a02e8001310 (leaf1):
//   306 valid lids dumped

// `opening` is "Unicast lids" or "Multicast mlids". A prompt may stand before it.
inline bool ParseIbrouteHeader(const Line& line, absl::string_view opening, TableListing& table) {
  Cursor at(line.text);
  const auto bound = [&](Lid& lid) {
    return at.Take("0x") ? at.Hex(lid.value) : at.Decimal(lid.value);
  };
  table.line = table.last_line = line.number;
  absl::string_view address;
  if (!at.SkipPast(opening) || !at.Take("[") || !bound(table.first) || !at.Take("-") ||
      !bound(table.last) || !at.Take("]") || !at.Until("guid", address)) {
    return false;
  }
  Cursor route(address);
  table.route = TakeDirectedRoute(route);
  return at.PrefixedHex(table.guid.value) && (at.Take("(") || at.Take(":"));
}

// The number in a trailer. `noun` is "lids" or "mlids".
inline std::optional<uint32_t> ParseIbrouteTrailer(const Line& line, absl::string_view noun) {
  Cursor at(line.text);
  uint32_t count = 0;
  if (!at.Decimal(count)) return {};
  at.Take("valid");
  if (!at.Take(noun) || !at.Take("dumped")) return {};
  return count;
}

}  // namespace ibaudit::formats
