#include "scheduler/keys.h"

#include <optional>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "fabric/names.h"

namespace ibaudit::scheduler {
namespace {

std::optional<uint64_t> ParseHexWord(absl::string_view word) {
  uint64_t value = 0;
  if (!absl::StartsWithIgnoreCase(word, "0x") || !absl::SimpleHexAtoi(word, &value)) return {};
  return value;
}

std::optional<std::pair<Guid, PortNum>> ParseGuidAndPort(absl::string_view word) {
  const std::pair<absl::string_view, absl::string_view> parts =
      absl::StrSplit(word, absl::MaxSplits(':', 1));
  const std::optional<uint64_t> guid = ParseHexWord(parts.first);
  uint32_t port = 0;
  if (!guid || !absl::SimpleAtoi(parts.second, &port) || port > kMaxPorts) return {};
  return std::pair(Guid(*guid), PortNum(port));
}

absl::Status ForEachWordPair(absl::string_view name, absl::string_view text, absl::string_view form,
                             absl::FunctionRef<bool(absl::string_view, absl::string_view)> take) {
  int number = 0;
  for (const absl::string_view line : absl::StrSplit(text, '\n')) {
    ++number;
    const std::vector<absl::string_view> words =
        absl::StrSplit(line.substr(0, line.find('#')), absl::ByAnyChar(" \t\r"), absl::SkipEmpty());
    if (words.empty() || (words.size() == 2 && take(words[0], words[1]))) continue;
    return absl::InvalidArgumentError(
        absl::StrCat(Printable(name), ":", number, ": expected \"", form, "\""));
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status ManagementKeys::AddGuidToMkey(absl::string_view name, absl::string_view text) {
  return ForEachWordPair(name, text, "0xGUID 0xKEY", [&](absl::string_view a, absl::string_view b) {
    const std::optional<uint64_t> guid = ParseHexWord(a);
    const std::optional<uint64_t> key = ParseHexWord(b);
    if (guid && key) keys_[Guid(*guid)] = *key;
    return guid && key;
  });
}

absl::Status ManagementKeys::AddNeighbors(absl::string_view name, absl::string_view text) {
  return ForEachWordPair(name, text, "0xGUID:PORT 0xGUID:PORT",
                         [&](absl::string_view a, absl::string_view b) {
                           const auto near = ParseGuidAndPort(a);
                           const auto far = ParseGuidAndPort(b);
                           if (near && far) neighbors_[*near] = far->first;
                           return near && far;
                         });
}

uint64_t ManagementKeys::Of(Guid port_guid) const {
  if (keys_.empty()) return common_;
  const auto found = keys_.find(port_guid);
  return found != keys_.end() ? found->second : common_;
}

uint64_t ManagementKeys::Beyond(Guid port_guid, PortNum port) const {
  const auto found = neighbors_.find(std::pair(port_guid, port));
  return found != neighbors_.end() ? Of(found->second) : common_;
}

}  // namespace ibaudit::scheduler
