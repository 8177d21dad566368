#include "tools/app/waivers.h"

#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "audit/causes/causes.h"
#include "audit/core/extent.h"
#include "audit/core/kinds.h"
#include "fabric/hostlist.h"
#include "fabric/names.h"
#include "fabric/status_macros.h"
#include "formats/input.h"
#include "formats/lines.h"

namespace ibaudit::app {
namespace {

using audit::Finding;

constexpr uint64_t kMaxWaiverFileBytes = 16 << 20;
constexpr absl::string_view kWaiverFormatVersion = "1";
// What people put between the fields. No id or date holds any of it.
constexpr absl::string_view kFieldSeparators = " \t,;:|\"'";

absl::string_view WithoutSeparators(absl::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(kFieldSeparators), text.size()));
  return text;
}

std::string TakeField(absl::string_view& rest) {
  const absl::string_view field = rest.substr(0, rest.find_first_of(kFieldSeparators));
  rest = WithoutSeparators(rest.substr(field.size()));
  return absl::AsciiStrToLower(field);
}

bool LooksLikeFindingId(absl::string_view text) {
  const auto allowed = [](char c) { return absl::ascii_isalnum(c) || c == '-'; };
  return absl::StrContains(text, '-') && absl::ascii_isalpha(text[0]) &&
         std::ranges::all_of(text, allowed);
}

bool IsKind(absl::string_view text) {
  return std::ranges::count(audit::kinds::AllThatNeed(audit::kinds::kNode), text) > 0;
}

bool StartsWithExpiry(absl::string_view text) {
  const std::string field = TakeField(text);
  return field == "never" || (field.find('-') == 4 && absl::ascii_isdigit(field[0]));
}

// Takes the fields up to the expiry date. A comma between brackets parts no fields.
absl::StatusOr<std::string> TakeHostlist(absl::string_view& rest) {
  std::vector<absl::string_view> terms;
  while (!rest.empty() && !StartsWithExpiry(rest)) {
    size_t end = 0;
    int depth = 0;
    for (; end < rest.size() && (depth > 0 || !absl::StrContains(kFieldSeparators, rest[end]));
         ++end) {
      depth += (rest[end] == '[') - (rest[end] == ']');
    }
    if (depth != 0) return absl::InvalidArgumentError("the brackets of the hostlist do not match");
    if (!terms.empty() || rest.substr(0, end) != "for") terms.push_back(rest.substr(0, end));
    rest = WithoutSeparators(rest.substr(end));
  }
  if (rest.empty() || terms.empty()) {
    return absl::InvalidArgumentError(
        "after a kind come a hostlist, the expiry date as YYYY-MM-DD or \"never\", and a reason");
  }
  return Printable(
      absl::AsciiStrToLower(absl::StrReplaceAll(absl::StrJoin(terms, ","), {{" ", ""}})));
}

// A report breaks a long extent at a space or after a comma.
std::string WithWholeExtent(absl::string_view first_line, formats::LineReader& lines) {
  std::string text(first_line);
  const size_t brace = text.find('{');
  if (brace == std::string::npos || !audit::StartsWithExtent(text.substr(brace))) return text;
  for (bool closed = absl::StrContains(text.substr(brace), '}'); !closed;) {
    const std::optional<formats::Line> next = lines.Next();
    if (!next) break;
    absl::StripTrailingAsciiWhitespace(&text);
    absl::StrAppend(&text, text.back() == ',' ? "" : " ", absl::StripAsciiWhitespace(next->text));
    closed = absl::StrContains(next->text, '}');
  }
  return text;
}

// A waiver for a kind of finding on some hosts or switches.
class KindWaiver {
 public:
  explicit KindWaiver(const std::string& key) : key_(key), kind_(key.substr(0, key.find(' '))) {
    for (std::string& name : ExpandHostlist(key.substr(kind_.size() + 1)))
      names_.insert(std::move(name));
  }

  const std::string& key() const { return key_; }

  // It must list all the hosts that the finding is about, so that it hides no other. For a cable
  // between switches, either end will do.
  bool Covers(const Finding& finding) const {
    if (finding.kind != kind_) return false;
    if (names_.contains("*")) return true;
    const auto is_listed = [&](const audit::Place& place) {
      return Has(place.name) || Has(FormatGuid(place.guid)) ||
             (!place.is_switch &&
              Has(HostName(Node{.guid = place.guid, .description = place.name})));
    };
    const std::vector<audit::Place>& places = finding.places;
    if (places.size() >= static_cast<size_t>(audit::kMaxFindingsOfAKind)) return false;
    std::vector<audit::Place> hosts = places;
    std::erase_if(hosts, [](const audit::Place& place) { return place.is_switch; });
    if (!hosts.empty()) return std::ranges::all_of(hosts, is_listed);
    if (places.size() > 2 ? std::ranges::all_of(places, is_listed)
                          : std::ranges::any_of(places, is_listed)) {
      return true;
    }
    const std::string& destinations = finding.extent.destinations;
    return !destinations.empty() &&
           std::ranges::all_of(ExpandHostlist(destinations),
                               [&](const std::string& name) { return Has(name); });
  }

 private:
  bool Has(absl::string_view name) const { return names_.contains(absl::AsciiStrToLower(name)); }

  std::string key_;
  std::string kind_;
  absl::flat_hash_set<std::string> names_;
};

WaiverUse UseOf(const Waiving& waiving, const std::string& key, const Finding& finding) {
  WaiverUse use{key, waiving.waivers.at(key)};
  use.expired = !use.waiver.HoldsOn(waiving.today);
  if (use.expired) return use;
  const auto of_cause = waiving.cause_extents.find(key);
  const bool is_of_cause = of_cause != waiving.cause_extents.end();
  const audit::Extent& extent = is_of_cause ? of_cause->second : finding.extent;
  const auto limit = waiving.limits.find(key);
  if (use.waiver.extent) {
    use.growth = audit::Growth(*use.waiver.extent, extent);
  } else if (limit != waiving.limits.end()) {
    use.growth = audit::Growth(limit->second.extent, extent);
  } else {
    // A hostlist is a bound, and so is the one cable, switch or machine of an event.
    use.unbounded =
        finding.severity == audit::Severity::kError && !is_of_cause && !absl::StrContains(key, ' ');
  }
  return use;
}

// Otherwise a cause whose errors and warnings are all waived would stay open for its notes.
void MuteNotesOfWaivedCauses(absl::Span<const Finding* const> findings, Waiving& waiving) {
  std::map<std::string, std::optional<WaiverUse>> by_cause;
  for (const Finding* finding : findings) {
    if (finding->severity == audit::Severity::kNote || finding->cause.empty()) continue;
    const WaiverUse* use = waiving.Of(*finding);
    if (use != nullptr && use->mutes()) {
      by_cause.try_emplace(finding->cause, *use);
    } else {
      by_cause[finding->cause].reset();
    }
  }
  for (const Finding* finding : findings) {
    const auto cause = by_cause.find(finding->cause);
    if (cause != by_cause.end() && cause->second)
      waiving.uses.try_emplace(finding->id, *cause->second);
  }
}

// `expiry` is the second field, and `rest` what follows it.
absl::StatusOr<Waiver> ParseWaiver(absl::string_view expiry, absl::string_view rest) {
  Waiver waiver;
  if (expiry != "never") {
    absl::CivilDay day;
    // A year of two digits may as well be a day.
    if (expiry.find('-') != 4 || !absl::ParseCivilTime(std::string(expiry), &day)) {
      return absl::InvalidArgumentError(
          absl::StrCat("after the id comes the expiry date, as YYYY-MM-DD or \"never\", not \"",
                       Printable(expiry), "\""));
    }
    waiver.until = day;
  }
  if (audit::StartsWithExtent(rest)) {
    ASSIGN_OR_RETURN(waiver.extent, audit::ConsumeExtent(rest));
    rest = WithoutSeparators(rest);
  }
  rest = rest.substr(0, rest.find_last_not_of(" \t,;|") + 1);
  // The opening quote of a quoted reason went with the separators.
  if (absl::EndsWith(rest, "\"") && std::ranges::count(rest, '"') % 2 == 1) rest.remove_suffix(1);
  if (rest.empty()) return absl::InvalidArgumentError("a reason must follow the expiry date");
  waiver.reason = Printable(rest);
  return waiver;
}

}  // namespace

absl::StatusOr<Waivers> ParseWaivers(absl::string_view name, absl::string_view text) {
  Waivers waivers;
  formats::LineReader lines(name, text);
  while (const std::optional<formats::Line> line = lines.Next()) {
    const auto refuse = [&](absl::string_view why) {
      return absl::InvalidArgumentError(formats::AtLine(name, line->number, why));
    };
    absl::string_view rest = WithoutSeparators(line->text);
    if (rest.empty() || rest[0] == '#') continue;
    const std::string whole = WithWholeExtent(rest, lines);
    rest = whole;
    std::string id = TakeField(rest);
    // A kind alone names nothing, and is listed as unused.
    const bool of_a_kind = IsKind(id) && !StartsWithExpiry(rest);
    if (of_a_kind) {
      const absl::StatusOr<std::string> hostlist = TakeHostlist(rest);
      if (!hostlist.ok()) return refuse(hostlist.status().message());
      absl::StrAppend(&id, " ", *hostlist);
    }
    const std::string second = TakeField(rest);
    if (id == "id") continue;  // a heading
    if (id == "version") {
      if (second == kWaiverFormatVersion) continue;
      return refuse(
          absl::StrCat("this ibaudit reads waiver files of version ", kWaiverFormatVersion));
    }
    if (!of_a_kind && !LooksLikeFindingId(id)) {
      return refuse(absl::StrCat("\"", Printable(id),
                                 "\" is no id; a line is ID YYYY-MM-DD REASON, KIND HOSTLIST "
                                 "YYYY-MM-DD REASON, or a # comment"));
    }
    const absl::StatusOr<Waiver> waiver = ParseWaiver(second, rest);
    if (!waiver.ok()) return refuse(waiver.status().message());
    // A waiver is often renewed, or widened, by adding a line.
    Waiver& kept = waivers.try_emplace(id, *waiver).first->second;
    if (waiver->extent || (kept.until && waiver->HoldsOn(*kept.until))) kept = *waiver;
  }
  RETURN_IF_ERROR(lines.status());
  return waivers;
}

absl::StatusOr<Waivers> LoadWaivers(const std::string& path) {
  ASSIGN_OR_RETURN(const std::string text, formats::ReadTextFile(path, kMaxWaiverFileBytes));
  return ParseWaivers(path, text);
}

std::string WaiverLine(const Finding& finding, absl::CivilDay today) {
  constexpr int kDaysOffered = 30;
  return absl::StrCat(finding.id, " ", absl::FormatCivilTime(today + kDaysOffered), " ",
                      audit::FormatExtent(finding.extent), " REASON");
}

const WaiverUse* Waiving::Of(const Finding& finding) const {
  const auto use = uses.find(finding.id);
  return use == uses.end() ? nullptr : &use->second;
}

bool Waiving::HasUnbounded() const {
  return std::ranges::any_of(waived,
                             [&](const Finding& finding) { return Of(finding)->unbounded; });
}

Waiving ApplyWaivers(Waivers waivers, absl::CivilDay today,
                     const std::vector<std::vector<Finding>*>& lists, WaiverLimits limits) {
  Waiving waiving{.waivers = std::move(waivers), .today = today, .limits = std::move(limits)};
  std::vector<const Finding*> all;
  for (const std::vector<Finding>* findings : lists) {
    for (const Finding& finding : *findings) all.push_back(&finding);
  }
  waiving.cause_extents = audit::causes::MeasureCauses(all);
  std::vector<KindWaiver> of_kinds;
  for (const auto& [key, waiver] : waiving.waivers) {
    if (absl::StrContains(key, ' ')) of_kinds.emplace_back(key);
  }

  std::set<std::string> used;
  for (const Finding* finding : all) {
    std::vector<std::string> keys = {finding->id, finding->cause};
    keys.insert(keys.end(), finding->other_ids.begin(), finding->other_ids.end());
    for (const KindWaiver& waiver : of_kinds) {
      if (waiver.Covers(*finding)) keys.push_back(waiver.key());
    }
    for (const std::string& key : keys) {
      if (!waiving.waivers.contains(key)) continue;
      used.insert(key);
      const WaiverUse use = UseOf(waiving, key, *finding);
      WaiverUse& kept = waiving.uses.try_emplace(finding->id, use).first->second;
      if (use.mutes() && (!kept.mutes() || kept.unbounded)) kept = use;
    }
  }
  MuteNotesOfWaivedCauses(all, waiving);
  for (std::vector<Finding>* findings : lists) {
    for (Finding& finding : std::exchange(*findings, {})) {
      const WaiverUse* use = waiving.Of(finding);
      (use != nullptr && use->mutes() ? waiving.waived : *findings).push_back(std::move(finding));
    }
  }
  for (const auto& [key, waiver] : waiving.waivers) {
    if (!used.contains(key)) waiving.unused.push_back(key);
  }
  return waiving;
}

}  // namespace ibaudit::app
