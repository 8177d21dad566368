// What infiniband-diags print on standard error when a request fails. In a capture taken with 2>&1
// such a message can begin in the middle of any line, a table's row included.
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

namespace ibaudit::formats {

// Takes "DR path slid 0; dlid 0; 0,1,21", and whatever stands before it.
std::optional<ExitPorts> TakeDirectedRoute(Cursor& at);

// A quick test that spares ReadErrorLines() nearly every piece of a file.
bool MayHoldErrorLines(absl::string_view text);

// Adds to the file's `failed_queries` and `failed_blocks`. `text` is whole lines.
void ReadErrorLines(absl::string_view text, int64_t first_line, FileContents& file);

}  // namespace ibaudit::formats
