#include "formats/read/opensm_extras.h"

#include <algorithm>
#include <array>
#include <cstdint>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "formats/read/cursor.h"

namespace ibaudit::formats {
namespace {

// "Dec 29 14:13:01 357401 [549AC740] 0x43 -> OpenSM 3.3.23".
bool IsLogLine(absl::string_view line) {
  Cursor at(line);
  uint64_t number = 0;
  return at.SkipPast("[") && at.Hex(number) && at.Take("]") && at.PrefixedHex(number) &&
         at.Take("->");
}

}  // namespace

bool HasNameOfOpenSmExtra(absl::string_view path) {
  const absl::string_view name = path.substr(path.rfind('/') + 1);
  if (name == "guid2lid" || name == "guid2mkey" || name == "neighbors") return true;
  if (!absl::StartsWith(name, "opensm")) return false;
  return absl::StrContains(name, ".log") ||
         (absl::EndsWith(name, ".dump") && !absl::StrContains(name, "lfts") &&
          !absl::StrContains(name, "sl2vl"));
}

bool IsOpenSmExtra(const Input& input) {
  if (HasNameOfOpenSmExtra(input.name())) return true;
  const absl::string_view head = absl::StripLeadingAsciiWhitespace(input.head());
  // With no multicast group, OpenSM leaves this one empty.
  if (head.empty()) return absl::EndsWith(input.name(), ".mcfdbs");
  constexpr std::array kOpenings = {"Switch: guid 0x", "MC Group 0x",
                                    "Service Record:", "InformInfo Record:", "GUIDInfo Record:"};
  return IsLogLine(head.substr(0, head.find('\n'))) ||
         std::ranges::any_of(kOpenings,
                             [&](const char* opening) { return absl::StartsWith(head, opening); });
}

}  // namespace ibaudit::formats
