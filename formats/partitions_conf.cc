#include "formats/partitions_conf.h"

#include <algorithm>
#include <array>
#include <optional>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "fabric/names.h"
#include "fabric/status_macros.h"
#include "formats/text/conventions.h"
#include "formats/text/input.h"
#include "formats/text/lines.h"

namespace ibaudit::formats {
namespace {

using Ports = PartitionConfig::Ports;

constexpr auto kPortKeywords = std::to_array<std::pair<absl::string_view, Ports>>({
    {"ALL", Ports::kAll},
    {"ALL_CAS", Ports::kAllCas},
    {"ALL_SWITCHES", Ports::kAllSwitches},
    {"ALL_ROUTERS", Ports::kAllRouters},
    {"SELF", Ports::kSelf},
});

// A word of a rule: "name" or "name=value".
struct ConfItem {
  explicit ConfItem(absl::string_view text) {
    const std::pair<absl::string_view, absl::string_view> parts =
        absl::StrSplit(text, absl::MaxSplits('=', 1));
    name = absl::StripAsciiWhitespace(parts.first);
    value = absl::StripAsciiWhitespace(parts.second);
  }

  absl::string_view name;
  absl::string_view value;
};

class PartitionsConfReader {
 public:
  explicit PartitionsConfReader(absl::string_view name) {
    config_.source = Printable(name);
    config_.names[kDefaultPartition] = "Default";
    by_name_["Default"] = kDefaultPartition;
    config_.members = {{Pkey::Limited(kDefaultPartition), Ports::kAll},
                       {Pkey::Full(kDefaultPartition), Ports::kSelf}};
  }

  absl::StatusOr<PartitionConfig> Read(absl::string_view text) && {
    for (const absl::string_view line : absl::StrSplit(text, '\n')) {
      ++line_;
      bool after_semicolon = false;
      for (const absl::string_view part : absl::StrSplit(line.substr(0, line.find('#')), ';')) {
        if (std::exchange(after_semicolon, true)) partition_ = 0;
        RETURN_IF_ERROR(ReadPart(absl::StripAsciiWhitespace(part)));
      }
    }
    if (!has_rule_) {
      config_.members[0].key = Pkey::Full(kDefaultPartition);
      config_.remarks.push_back(
          config_.source +
          " has no rule, so OpenSM makes every port a full member of the default partition");
    }
    return std::move(config_);
  }

 private:
  std::string Quoting(absl::string_view word, absl::string_view rest) const {
    return AtLine(config_.source, line_,
                  absl::StrCat("\"", Printable(word.substr(0, 60)), "\" ", rest));
  }
  absl::Status Refuse(absl::string_view word, absl::string_view why) const {
    return absl::InvalidArgumentError(Quoting(word, why));
  }

  void Define(uint16_t partition, absl::string_view name) {
    partition_ = partition;
    has_rule_ = true;
    if (config_.names.try_emplace(partition, Printable(name)).second && !name.empty()) {
      by_name_.try_emplace(name, partition);
    }
  }

  // The part of a rule that lies on one line.
  absl::Status ReadPart(absl::string_view text) {
    if (text.empty()) return absl::OkStatus();
    if (partition_ == 0) {
      const size_t colon = text.find(':');
      if (colon == text.npos) return Refuse(text, "starts no rule: expected NAME=PKEY : PORTS ;");
      RETURN_IF_ERROR(ReadDefinition(text.substr(0, colon)));
      text.remove_prefix(colon + 1);
    }
    for (const absl::string_view word : absl::StrSplit(text, ',', absl::SkipWhitespace())) {
      const ConfItem item(word);
      // A multicast group takes the rest of its line.
      if (item.name == "mgid") break;
      if (absl::StrContains(word, ':')) {
        return Refuse(text, "is no list of ports: the rule before it lacks its ;");
      }
      RETURN_IF_ERROR(ReadMember(item));
    }
    return absl::OkStatus();
  }

  absl::Status ReadDefinition(absl::string_view text) {
    const std::vector<absl::string_view> words = absl::StrSplit(text, ',');
    ConfItem head(words[0]);
    if (head.value.empty() && !head.name.empty() && absl::ascii_isdigit(head.name[0])) {
      std::swap(head.name, head.value);
    }
    const std::optional<uint64_t> key = head.value.empty() ? 0 : ParseConfNumber(head.value);
    if (!key || *key > UINT16_MAX) return Refuse(head.value, "is no P_Key, such as 0x0010");
    uint16_t partition = *key & kDefaultPartition;
    if (partition == 0) partition = PartitionWithoutKey(head.name);
    if (partition == 0) return Refuse(head.name, "needs a P_Key, and none is left");
    Define(partition, head.name);

    full_by_default_ = false;
    for (size_t i = 1; i < words.size(); ++i) {
      if (const ConfItem flag(words[i]); flag.name == "defmember") {
        full_by_default_ = IsFull(flag.value);
      }
    }
    return absl::OkStatus();
  }

  // The partition of that name, or else the lowest that is free. Zero if none is.
  uint16_t PartitionWithoutKey(absl::string_view name) {
    if (const auto named = by_name_.find(name); named != by_name_.end()) return named->second;
    while (next_free_ < kDefaultPartition && config_.names.contains(next_free_)) ++next_free_;
    return next_free_ < kDefaultPartition ? next_free_ : 0;
  }

  // "both" allows all that "full" does. OpenSM takes any start of a word for the word.
  bool IsFull(absl::string_view word) {
    if (word.empty()) return full_by_default_;
    if (absl::StartsWith("full", word) || absl::StartsWith("both", word)) return true;
    if (absl::StartsWith("limited", word)) return false;
    config_.remarks.push_back(
        Quoting(word, absl::StrCat("is not full, limited or both, so OpenSM takes it for ",
                                   full_by_default_ ? "full" : "limited")));
    return full_by_default_;
  }

  absl::Status ReadMember(const ConfItem& item) {
    PartitionConfig::Member member;
    const auto keyword = std::ranges::find_if(
        kPortKeywords, [&](const auto& known) { return known.first == item.name; });
    if (keyword != kPortKeywords.end()) {
      member.ports = keyword->second;
    } else if (const uint64_t guid = ParseConfNumber(item.name).value_or(0); guid != 0) {
      member.port_guid = Guid(guid);
    } else if (item.name == "NONE") {
      return absl::OkStatus();
    } else {
      return Refuse(item.name,
                    "is not a port GUID, ALL, ALL_CAS, ALL_SWITCHES, ALL_ROUTERS or SELF");
    }
    member.key = IsFull(item.value) ? Pkey::Full(partition_) : Pkey::Limited(partition_);
    config_.members.push_back(member);
    return absl::OkStatus();
  }

  PartitionConfig config_;
  absl::flat_hash_map<std::string, uint16_t> by_name_;
  int64_t line_ = 0;
  uint16_t partition_ = 0;  // of the rule being read, or zero between rules
  bool has_rule_ = false;
  bool full_by_default_ = false;
  uint16_t next_free_ = 1;
};

}  // namespace

absl::StatusOr<PartitionConfig> ParsePartitionsConf(absl::string_view name,
                                                    absl::string_view text) {
  return PartitionsConfReader(name).Read(text);
}

absl::StatusOr<PartitionConfig> LoadPartitionsConf(const std::string& path) {
  ASSIGN_OR_RETURN(const std::string text, ReadTextFile(path, /*max_bytes=*/256 << 20));
  return ParsePartitionsConf(path, text);
}

}  // namespace ibaudit::formats
