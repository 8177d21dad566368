#include "cabling/node_identity.h"

#include <algorithm>
#include <array>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "fabric/hosts.h"
#include "fabric/names.h"
#include "formats/read/cursor.h"

namespace ibaudit::cabling {
namespace {

bool IsLetterAndNumber(absl::string_view text, absl::string_view letters) {
  return text.size() > letters.size() && absl::StartsWithIgnoreCase(text, letters) &&
         std::ranges::all_of(text.substr(letters.size()), absl::ascii_isdigit);
}

// The position of the first slash of "core1/L03/U1", or npos for a name of another form.
size_t ChipPathStart(absl::string_view name) {
  const size_t last = name.rfind('/');
  if (last == absl::string_view::npos || !IsLetterAndNumber(name.substr(last + 1), "U")) {
    return absl::string_view::npos;
  }
  return name.find('/');
}

// Definitions say "leaf3" where a chassis says "L03".
void AppendChipPathPart(std::string& key, absl::string_view part) {
  for (const absl::string_view word : {"leaf", "spine", "l", "s", "u"}) {
    if (!IsLetterAndNumber(part, word)) continue;
    part.remove_prefix(word.size());
    while (part.size() > 1 && part.front() == '0') part.remove_prefix(1);
    absl::StrAppend(&key, "/", word.substr(0, 1), part);
    return;
  }
  absl::StrAppend(&key, "/", part);
}

// "H-1 MT23108 Infinihost-II Mellanox Technologies" is the system H-1.
bool HasModelAsSecondWord(absl::string_view name) {
  const size_t space = name.find(' ');
  if (space == absl::string_view::npos) return false;
  const absl::string_view rest = name.substr(space + 1);
  return IsLetterAndNumber(rest.substr(0, rest.find(' ')), "MT");
}

}  // namespace

std::string NameKey(absl::string_view name) {
  std::string plain = absl::AsciiStrToLower(AsciiOnly(name));
  absl::RemoveExtraAsciiWhitespace(&plain);
  const size_t path = ChipPathStart(plain);
  if (path == std::string::npos) return plain;
  std::string key = plain.substr(0, path);
  const absl::string_view chip = absl::string_view(plain).substr(path + 1);
  if (chip == "u1") return key;
  for (const absl::string_view part : absl::StrSplit(chip, '/')) AppendChipPathPart(key, part);
  return key;
}

NameParts SplitName(absl::string_view name, std::optional<NodeType> type) {
  if (const size_t path = ChipPathStart(name); path != absl::string_view::npos) {
    const absl::string_view chip = name.substr(path + 1);
    const size_t slash = chip.find('/');
    return {.system = name.substr(0, path),
            .board = chip.substr(0, slash == absl::string_view::npos ? 0 : slash),
            .is_chip = !absl::EqualsIgnoreCase(chip, "U1")};
  }
  const bool first_word =
      HasModelAsSecondWord(name) ||
      (type ? type != NodeType::kSwitch : IsAdapterName(name.substr(name.rfind(' ') + 1)));
  return {.system = first_word ? name.substr(0, name.find(' ')) : name};
}

bool IsUnchosenName(absl::string_view name) {
  if (absl::StrContains(name, "Mellanox Technologies")) return !HasModelAsSecondWord(name);
  absl::string_view word = name.substr(0, name.find_first_of(" /."));
  if (IsFactoryName(word) || IsFactoryName(name) || ParseGuidText(name)) return true;
  // A managed switch that was never given a host name takes the end of its MAC address.
  return absl::ConsumePrefix(&word, "switch-") && word.size() == 6 &&
         std::ranges::all_of(word, absl::ascii_isxdigit);
}

bool IsAdapterName(absl::string_view word) {
  constexpr std::array kOpenings = {"mlx", "hca", "mthca", "qib", "hfi", "ib"};
  const auto opens = [&](const char* text) { return absl::StartsWithIgnoreCase(word, text); };
  return std::ranges::any_of(kOpenings, opens) && absl::ascii_isdigit(word.back()) &&
         word.find_first_of(" /:") == absl::string_view::npos;
}

std::optional<Guid> ParseGuidText(absl::string_view text) {
  const bool prefixed = absl::ConsumePrefix(&text, "0x") || absl::ConsumePrefix(&text, "0X");
  if (!prefixed && text.size() < 16) return {};
  const std::string digits = absl::StrReplaceAll(text, {{":", ""}});
  if (!prefixed && digits.size() != 16) return {};
  Guid guid;
  formats::Cursor at(digits);
  if (absl::StrContains(digits, ' ') || !at.Hex(guid.value) || !at.done()) return {};
  return guid;
}

std::string ChassisKey(const Node& node) {
  if (!node.is_switch()) return "";
  const std::string name = NodeName(node);
  const NameParts parts = SplitName(name, node.type);
  if (parts.is_chip || HasModelAsSecondWord(name)) return NameKey(parts.system);
  return node.system_guid == Guid() ? "" : FormatGuid(node.system_guid);
}

bool LacksNodeInfo(const Node& node) { return node.vendor_id == 0 && node.device_id == 0; }

bool HasCountedGuids(const Node& node) {
  // The count starts at 0x100000, far below any GUID that opens with a company's id.
  const bool in_counted_range = node.guid.value >= 0x100000 && node.guid.value < 0x1000000;
  const auto lacks_address = [](const Port& port) {
    return port.info_unread == Unread::kNotInInput;
  };
  return in_counted_range && LacksNodeInfo(node) && std::ranges::any_of(node.ports, lacks_address);
}

bool BorrowsPortGuid(const Node& node) {
  return !node.is_switch() && LacksNodeInfo(node) &&
         std::ranges::count(node.ports, node.guid, &Port::guid) > 0;
}

}  // namespace ibaudit::cabling
