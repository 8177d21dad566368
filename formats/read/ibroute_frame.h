// The first and last lines of a table from ibroute or dump_fts, unicast or multicast. OpenSM's
// opensm-lfts.dump has them too, with a decimal range.
//
//   Unicast lids [0x0-0x132] of switch Lid 1 guid 0x00066a02e8001310 (leaf1):
//   306 valid lids dumped

#pragma once

#include <cstdint>
#include <optional>

#include "formats/lines.h"
#include "formats/read/contents.h"
#include "formats/read/cursor.h"
#include "formats/read/error_lines.h"

namespace ibaudit::formats {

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
