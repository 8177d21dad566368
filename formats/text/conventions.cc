#include "formats/text/conventions.h"

#include <algorithm>
#include <cerrno>
#include <cstdlib>

#include "absl/strings/ascii.h"
#include "absl/strings/str_format.h"
#include "fabric/names.h"

namespace ibaudit::formats {

std::string DiagsName(const Node& node) {
  if (!node.label.empty() && Printable(node.label) == node.label) return node.label;
  std::string name = node.label.empty() ? node.description : node.label;
  std::ranges::replace_if(
      name, [](char byte) { return !absl::ascii_isprint(byte); }, ' ');
  return name;
}

std::optional<uint64_t> ParseConfNumber(absl::string_view word) {
  if (word.empty() || !absl::ascii_isdigit(word[0])) return {};
  const std::string text(word);
  char* end = nullptr;
  errno = 0;
  const uint64_t number = std::strtoull(text.c_str(), &end, 0);
  if (errno != 0 || end != text.c_str() + text.size()) return {};
  return number;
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
