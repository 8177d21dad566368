#include "tools/app/waivers.h"

#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "audit/causes/causes.h"
#include "audit/core/extent.h"
#include "fabric/hostlist.h"
#include "fabric/hosts.h"
#include "fabric/names.h"

namespace ibaudit::app {
namespace {

using audit::Finding;

// The names by which a waiver's hostlist may list a place, in lower case.
std::vector<std::string> WaivableNames(const audit::Place& place) {
  std::vector<std::string> names = {place.name, FormatGuid(place.guid)};
  if (!place.is_switch) {
    names.push_back(HostName({.guid = place.guid, .description = place.name}));
    names.push_back(HostKey(names.back()));
  }
  for (std::string& name : names) absl::AsciiStrToLower(&name);
  return names;
}

std::vector<std::string> WaivableDestinations(const Finding& finding) {
  return ExpandHostlist(absl::AsciiStrToLower(finding.extent.destinations));
}

// A hostlist must have all the hosts that the finding is about, so that it hides no other. For a
// cable between switches, either end will do.
bool HostlistCovers(const absl::flat_hash_set<std::string>& listed, const Finding& finding) {
  if (listed.contains("*")) return true;
  const auto has = [&](const std::string& name) { return listed.contains(name); };
  const auto is_listed = [&](const audit::Place& place) {
    return std::ranges::any_of(WaivableNames(place), has);
  };
  const std::vector<audit::Place>& places = finding.places;
  if (std::ssize(places) >= audit::kMaxFindingsOfAKind) return false;
  if (!std::ranges::all_of(places, &audit::Place::is_switch)) {
    return std::ranges::all_of(
        places, [&](const audit::Place& place) { return place.is_switch || is_listed(place); });
  }
  if (places.size() > 2 ? std::ranges::all_of(places, is_listed)
                        : std::ranges::any_of(places, is_listed)) {
    return true;
  }
  return !finding.extent.destinations.empty() &&
         std::ranges::all_of(WaivableDestinations(finding), [&](const std::string& name) {
           return has(name) || has(HostKey(name));
         });
}

// For each finding, the keys of the waivers of a kind and a hostlist that cover it. A waiver is
// held only against the findings that share a name with it, so many of both take linear time.
std::vector<std::vector<std::string>> MatchKindWaivers(const Waivers& waivers,
                                                       absl::Span<const Finding* const> findings) {
  std::vector<std::vector<std::string>> keys(findings.size());
  absl::flat_hash_map<std::pair<std::string, std::string>, std::vector<size_t>> by_kind_and_name;
  for (size_t i = 0; i < findings.size() && !waivers.empty(); ++i) {
    const auto add = [&](const std::string& name) {
      by_kind_and_name[{findings[i]->kind, name}].push_back(i);
    };
    add("*");
    for (const audit::Place& place : findings[i]->places)
      std::ranges::for_each(WaivableNames(place), add);
    if (const auto names = WaivableDestinations(*findings[i]); !names.empty()) {
      add(names[0]);
      add(HostKey(names[0]));
    }
  }
  for (const auto& [key, waiver] : waivers) {
    const std::pair<std::string, std::string> parts = absl::StrSplit(key, absl::MaxSplits(' ', 1));
    if (!by_kind_and_name.contains({parts.first, "*"})) continue;
    const std::vector<std::string> names = ExpandHostlist(parts.second);
    std::set<size_t> candidates;
    for (const std::string& name : names) {
      const auto found = by_kind_and_name.find({parts.first, name});
      if (found != by_kind_and_name.end())
        candidates.insert(found->second.begin(), found->second.end());
    }
    const absl::flat_hash_set<std::string> listed(names.begin(), names.end());
    for (const size_t i : candidates) {
      if (HostlistCovers(listed, *findings[i])) keys[i].push_back(key);
    }
  }
  return keys;
}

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

}  // namespace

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
  const auto of_kinds = MatchKindWaivers(waiving.waivers, all);
  std::set<std::string> used;
  for (size_t i = 0; i < all.size(); ++i) {
    const Finding* finding = all[i];
    std::vector<std::string> keys = {finding->id, finding->cause};
    keys.insert(keys.end(), finding->other_ids.begin(), finding->other_ids.end());
    keys.insert(keys.end(), of_kinds[i].begin(), of_kinds[i].end());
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
