#include "tools/sim/spec.h"

#include <algorithm>
#include <filesystem>
#include <system_error>
#include <variant>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "fabric/names.h"
#include "fabric/status_macros.h"

namespace ibaudit::sim {
namespace {

constexpr int kLargestFatTree = 56;
constexpr int kLongestLine = 4096;

struct SpecCount {
  int* value;
  int least = 0;
  int most = kMaxUnicastLid;
};

struct SpecOption {
  absl::string_view name;
  std::variant<SpecCount, double*, bool*, uint64_t*, absl::Duration*> target;
  bool for_files = true;
};

std::vector<SpecOption> OptionsOf(SimSpec& spec) {
  SimFaults& faults = spec.faults;
  SimModel& model = spec.model;
  return {
      {"seed", &spec.seed},
      {"lmc", SpecCount{&spec.lmc, 0, 7}, false},
      {"groups", SpecCount{&spec.groups, 0, kMaxMulticastLid - kFirstMulticastLid + 1}, false},
      {"members", SpecCount{&spec.members, 2}, false},
      {"sms", SpecCount{&spec.managers}, false},
      {"partitions", SpecCount{&spec.partitions, 0, kDefaultPartition - 1}, false},
      {"dateline", &spec.dateline, false},
      {"sharp", &spec.sharp, false},
      {"adaptive", &spec.adaptive},
      {"adaptive-holes", SpecCount{&faults.adaptive_holes}},
      {"adaptive-loops", SpecCount{&faults.adaptive_loops}},
      {"black-holes", SpecCount{&faults.black_holes}},
      {"loops", SpecCount{&faults.loops}},
      {"misdeliveries", SpecCount{&faults.misdeliveries}},
      {"faulty", &faults.faulty_share},
      {"random-entries", &faults.random_entries},
      {"multicast-loops", SpecCount{&faults.multicast_loops}},
      {"multicast-holes", SpecCount{&faults.multicast_holes}},
      {"pulled-cables", SpecCount{&faults.pulled_cables}},
      {"slow-links", SpecCount{&faults.slow_links}},
      {"pkey-mismatches", SpecCount{&faults.pkey_mismatches}},
      {"bad-cables", SpecCount{&faults.bad_cables}},
      {"bad-minutes", SpecCount{&faults.bad_minutes}},
      {"duplicate-lids", SpecCount{&faults.duplicate_lids}},
      {"duplicate-host-guids", SpecCount{&faults.duplicate_host_guids}},
      {"duplicate-switch-guids", SpecCount{&faults.duplicate_switch_guids}},
      {"host-time", &model.host_time},
      {"hop-time", &model.hop_time},
      {"relay-time", &model.relay_time},
      {"agent-time", &model.agent_time},
      {"sa-time", &model.sa_time},
      {"vl15", SpecCount{&model.vl15_buffer, 1}},
      {"loss", &model.loss},
      {"vanished", &model.vanished},
      {"late", &model.late},
      {"duplicated", &model.duplicated},
      {"reordered", &model.reordered},
      {"busy", &model.busy},
      {"malformed", &model.malformed},
      {"mute-switches", SpecCount{&model.mute_switches}},
      {"mute-hosts", SpecCount{&model.mute_hosts}},
      {"mute-lfts", SpecCount{&model.mute_lfts}},
      {"mute-mfts", SpecCount{&model.mute_mfts}},
      {"lossy-switches", SpecCount{&model.lossy_switches}},
      {"switch-loss", &model.switch_loss},
      {"rewrites", SpecCount{&model.rewrites, 0, 1000}},
      {"m-key", &model.m_key},
      {"m-key-level", SpecCount{&model.m_key_level, 0, 3}},
      {"sa-key", &model.sa_key},
      {"rmpp", &model.rmpp},
  };
}

// Each returns what it expected, or nothing if it took the value.
struct SpecValueReader {
  absl::string_view text;

  std::string operator()(SpecCount count) const {
    int& value = *count.value;
    if (absl::SimpleAtoi(text, &value) && value >= count.least && value <= count.most) return "";
    return absl::StrCat("a number from ", count.least, " to ", count.most);
  }
  std::string operator()(double* share) const {
    double percent = 0;
    const bool read = absl::SimpleAtod(absl::StripSuffix(text, "%"), &percent);
    *share = percent / 100;
    return read && percent >= 0 && percent <= 100 ? "" : "a percentage from 0% to 100%";
  }
  std::string operator()(bool* flag) const {
    return absl::SimpleAtob(text.empty() ? "yes" : text, flag) ? "" : "yes or no";
  }
  std::string operator()(uint64_t* number) const {
    const bool read = absl::StartsWithIgnoreCase(text, "0x") ? absl::SimpleHexAtoi(text, number)
                                                             : absl::SimpleAtoi(text, number);
    return read ? "" : "a number of up to 64 bits, in decimal or after 0x";
  }
  std::string operator()(absl::Duration* time) const {
    const bool read = absl::ParseDuration(text, time);
    const bool fits = *time >= absl::ZeroDuration() && *time <= absl::Minutes(1);
    return read && fits ? "" : "a time of up to a minute with its unit, such as 50us";
  }
};

bool PathExists(absl::string_view path) {
  std::error_code ignored;
  return std::filesystem::exists(std::string(path), ignored);
}

absl::Status ParseShape(absl::string_view text, SimSpec& spec) {
  absl::string_view size = text;
  const auto size_within = [&](int least, int most) {
    return absl::SimpleAtoi(size, &spec.size) && spec.size >= least && spec.size <= most;
  };
  if (absl::ConsumePrefix(&size, "fat-tree:")) {
    spec.shape = SimSpec::Shape::kFatTree;
    if (size_within(2, kLargestFatTree) && spec.size % 2 == 0) return absl::OkStatus();
    return BadSpec("fat-tree:K needs an even number of switch ports from 2 to ", kLargestFatTree);
  }
  if (absl::ConsumePrefix(&size, "ring:")) {
    spec.shape = SimSpec::Shape::kRing;
    if (size_within(3, kLongestLine)) return absl::OkStatus();
    return BadSpec("ring:N needs from 3 to ", kLongestLine, " switches");
  }
  if (absl::ConsumePrefix(&size, "chain:")) {
    spec.shape = SimSpec::Shape::kChain;
    if (size_within(2, kLongestLine)) return absl::OkStatus();
    return BadSpec("chain:N needs from 2 to ", kLongestLine, " switches");
  }
  if (!PathExists(text)) {
    return BadSpec("\"", Printable(text), "\" is not fat-tree:K, ring:N, chain:N or a file");
  }
  spec.shape = SimSpec::Shape::kFile;
  spec.path = std::string(text);
  return absl::OkStatus();
}

// Returns the option as it may be shown, which is without the value of a key.
absl::StatusOr<std::string> ParseOption(absl::string_view text, SimSpec& spec) {
  const std::pair<absl::string_view, absl::string_view> parts =
      absl::StrSplit(text, absl::MaxSplits('=', 1));
  const absl::string_view name = absl::StripAsciiWhitespace(parts.first);
  const std::vector<SpecOption> options = OptionsOf(spec);
  const auto option = std::ranges::find(options, name, &SpecOption::name);
  if (option == options.end()) {
    const auto append_name = [](std::string* out, const SpecOption& known) {
      absl::StrAppend(out, known.name);
    };
    return BadSpec("no option \"", Printable(name), "\"; there are ",
                   absl::StrJoin(options, ", ", append_name));
  }
  if (!option->for_files && spec.shape == SimSpec::Shape::kFile) {
    return BadSpec(name, " does not apply to a file");
  }
  const std::string expected =
      std::visit(SpecValueReader{absl::StripAsciiWhitespace(parts.second)}, option->target);
  if (!expected.empty()) return BadSpec(name, " needs ", expected);
  return absl::EndsWith(name, "-key") ? absl::StrCat(name, "=(hidden)") : std::string(text);
}

}  // namespace

absl::StatusOr<SimSpec> ParseSimSpec(absl::string_view text) {
  // A file's name may hold commas, so the longest start that names one is the file.
  size_t shape_end = text.size();
  while (shape_end != text.npos && !PathExists(text.substr(0, shape_end))) {
    shape_end = text.substr(0, shape_end).rfind(',');
  }
  if (shape_end == text.npos) shape_end = std::min(text.find(','), text.size());

  SimSpec spec;
  spec.text = std::string(text.substr(0, shape_end));
  RETURN_IF_ERROR(ParseShape(absl::StripAsciiWhitespace(spec.text), spec));
  for (absl::string_view option :
       absl::StrSplit(text.substr(shape_end), ',', absl::SkipWhitespace())) {
    ASSIGN_OR_RETURN(const std::string shown, ParseOption(option, spec));
    absl::StrAppend(&spec.text, ",", shown);
  }
  if (spec.dateline && spec.shape != SimSpec::Shape::kRing) return BadSpec("dateline needs a ring");
  if (spec.members > 0 && spec.groups == 0) return BadSpec("members needs groups=N");
  return spec;
}

}  // namespace ibaudit::sim
