#include "formats/conventions.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/str_format.h"
#include "fabric/names.h"
#include "formats/write/writers.h"

namespace ibaudit::formats {

std::string DiagsName(const Node& node) {
  if (!node.label.empty() && Printable(node.label) == node.label) return node.label;
  std::string name = node.label.empty() ? node.description : node.label;
  std::ranges::replace_if(
      name, [](char byte) { return !absl::ascii_isprint(byte); }, ' ');
  return name;
}

absl::string_view OpenSmTypeName(NodeType type) {
  if (type == NodeType::kSwitch) return "Switch";
  return type == NodeType::kCa ? "Channel Adapter" : "Router";
}

void MarkUnreadLids(int first, int last, absl::FunctionRef<bool(Lid)> is_read, std::ostream& out) {
  for (int lid = first; lid <= last; ++lid) {
    if (is_read(Lid(lid))) continue;
    const int start = lid;
    while (lid < last && !is_read(Lid(lid + 1))) ++lid;
    out << absl::StreamFormat("%s0x%04x-0x%04x\n", kNotReadMark, start, lid);
  }
}

void MarkUnreadMlids(const Mft& mft, std::ostream& out) {
  if (mft.unread() == Unread::kNo) return;
  MarkUnreadLids(
      kFirstMulticastLid, kMaxMulticastLid, [&](Lid mlid) { return mft.IsRead(mlid); }, out);
}

}  // namespace ibaudit::formats
