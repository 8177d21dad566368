#include "tools/app/waivers.h"

#include <algorithm>
#include <set>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "audit/core/extent.h"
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
    const std::string id = TakeField(rest);
    const std::string second = TakeField(rest);
    if (id == "id") continue;  // a heading
    if (id == "version") {
      if (second == kWaiverFormatVersion) continue;
      return refuse(
          absl::StrCat("this ibaudit reads waiver files of version ", kWaiverFormatVersion));
    }
    if (!LooksLikeFindingId(id)) {
      return refuse(
          absl::StrCat("\"", Printable(id),
                       "\" is no finding's id; a line is: ID YYYY-MM-DD REASON, or a # comment"));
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

const Waiver* Waiving::Holding(const std::string& id) const {
  const auto found = waivers.find(id);
  return found != waivers.end() && found->second.HoldsOn(today) ? &found->second : nullptr;
}

std::string Waiving::Outgrown(const Finding& finding) const {
  const Waiver* waiver = Holding(finding.id);
  if (waiver == nullptr) return "";
  if (waiver->extent) return audit::Growth(*waiver->extent, finding.extent);
  const auto limit = limits.find(finding.id);
  return limit == limits.end() ? "" : audit::Growth(limit->second.extent, finding.extent);
}

bool Waiving::IsUnbounded(const Finding& finding) const {
  const Waiver* waiver = Holding(finding.id);
  return finding.severity == audit::Severity::kError && waiver != nullptr && !waiver->extent &&
         !limits.contains(finding.id);
}

bool Waiving::HasUnbounded() const {
  return std::ranges::any_of(waived, [&](const Finding& finding) { return IsUnbounded(finding); });
}

Waiving ApplyWaivers(Waivers waivers, absl::CivilDay today,
                     const std::vector<std::vector<Finding>*>& lists, WaiverLimits limits) {
  Waiving waiving{.waivers = std::move(waivers), .today = today, .limits = std::move(limits)};
  std::set<std::string> ids;
  for (std::vector<Finding>* findings : lists) {
    for (Finding& finding : std::exchange(*findings, {})) {
      ids.insert(finding.id);
      const bool muted =
          waiving.Holding(finding.id) != nullptr && waiving.Outgrown(finding).empty();
      (muted ? waiving.waived : *findings).push_back(std::move(finding));
    }
  }
  for (const auto& [id, waiver] : waiving.waivers) {
    if (!ids.contains(id)) waiving.unused.push_back(id);
  }
  return waiving;
}

}  // namespace ibaudit::app
