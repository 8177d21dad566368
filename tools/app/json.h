// What the stored state of a run and the JSON reports have in common.
#pragma once

#include <nlohmann/json.hpp>
#include <string>

#include "absl/time/time.h"
#include "audit/core/finding.h"

namespace ibaudit::app {

// Keeps fields in the order of adding, so that the verdict comes first.
using Json = nlohmann::ordered_json;

Json PlaceJson(const audit::Place& place);
Json PlacesJson(absl::Span<const audit::Place> places);

// An array, even if there are no items.
template <typename Items, typename Convert>
Json JsonArray(const Items& items, Convert convert) {
  Json array = Json::array();
  for (const auto& item : items) array.push_back(convert(item));
  return array;
}

// "2026-12-25T03:00:00Z".
std::string FormatUtc(absl::Time time);

// In ASCII, whatever bytes its strings hold. On one line unless `indent` is given.
std::string JsonText(const Json& json, int indent = -1);
}  // namespace ibaudit::app
