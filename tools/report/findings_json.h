// Findings as JSON, for any command's report. docs/json.md lists the fields.

#pragma once

#include <nlohmann/json.hpp>
#include <ostream>
#include <string>

#include "absl/time/time.h"
#include "absl/types/span.h"
#include "audit/finding.h"

namespace ibaudit {

// Keeps fields in the order of adding, so that the verdict comes first.
using Json = nlohmann::ordered_json;

// Raised only when a field changes its meaning or goes away.
inline constexpr int kJsonSchema = 1;

Json ToJson(const Place& place);
Json PlacesJson(absl::Span<const Place> places);
Json ToJson(const Finding& finding);
Json ToJson(absl::Span<const Finding> findings);
Json ToJson(const FabricCounts& counts);
Json ToJson(const Origin& origin);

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
// Indented, with a final newline.
void WriteJson(std::ostream& out, const Json& json);

}  // namespace ibaudit
