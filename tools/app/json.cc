#include "tools/app/json.h"

#include "fabric/names.h"

namespace ibaudit::app {

Json PlaceJson(const audit::Place& place) {
  Json json = {
      {"guid", FormatGuid(place.guid)}, {"name", place.name}, {"is_switch", place.is_switch}};
  if (place.port) json["port"] = place.port->value;
  return json;
}

Json PlacesJson(absl::Span<const audit::Place> places) { return JsonArray(places, PlaceJson); }

std::string FormatUtc(absl::Time time) {
  return absl::FormatTime("%Y-%m-%dT%H:%M:%SZ", time, absl::UTCTimeZone());
}

std::string JsonText(const Json& json, int indent) {
  return json.dump(indent, ' ', /*ensure_ascii=*/true, Json::error_handler_t::replace);
}

}  // namespace ibaudit::app
