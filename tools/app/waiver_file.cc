// The waiver file, as people type it and as reports offer its lines.

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "audit/core/extent.h"
#include "audit/core/kinds.h"
#include "fabric/names.h"
#include "fabric/status_macros.h"
#include "formats/text/input.h"
#include "formats/text/lines.h"
#include "tools/app/waivers.h"

namespace ibaudit::app {
namespace {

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
    absl::string_view after_id = rest;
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
    // An id ends in a hash, so a word without a digit was meant as a kind.
    if (!waiver.ok() && std::ranges::none_of(id, absl::ascii_isdigit) &&
        TakeHostlist(after_id).ok()) {
      return refuse(absl::StrCat("\"", Printable(id),
                                 "\" is no kind of finding, such as host-lost, ",
                                 "so no hostlist can follow it"));
    }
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

std::string WaiverLine(const audit::Finding& finding, absl::CivilDay today) {
  constexpr int kDaysOffered = 30;
  return absl::StrCat(finding.id, " ", absl::FormatCivilTime(today + kDaysOffered), " ",
                      audit::FormatExtent(finding.extent), " REASON");
}

}  // namespace ibaudit::app
