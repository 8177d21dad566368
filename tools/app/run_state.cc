#include "tools/app/run_state.h"

#include <initializer_list>
#include <nlohmann/json.hpp>
#include <stdexcept>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "audit/change/finding_changes.h"
#include "audit/change/old_values.h"
#include "audit/core/extent.h"
#include "fabric/names.h"
#include "tools/app/json.h"

namespace ibaudit::app {
namespace {

constexpr const char* kStateFormat = "ibaudit-run";
constexpr int kStateVersion = 1;

Json StoredFinding(const OpenFinding& open) {
  const audit::Finding& finding = open.finding;
  Json json = {{"id", finding.id},
               {"kind", finding.kind},
               {"severity", std::string(Name(finding.severity))},
               {"undecided", finding.undecided},
               {"message", finding.message},
               {"pairs", finding.pairs},
               {"extent", audit::FormatExtent(finding.extent)},
               {"first_seen", FormatUtc(open.first_seen)},
               {"waived", open.waived},
               {"places", PlacesJson(finding.places)}};
  for (const char* list : {"cycle", "lids", "before"}) json[list] = Json::array();
  for (const audit::CycleStep& step : finding.cycle) json["cycle"].push_back(PlaceJson(step.at));
  for (Lid lid : finding.lids) json["lids"].push_back(lid.value);
  for (const audit::Detail& detail : finding.details) {
    if (detail.label == audit::change::kBeforeLabel) json["before"].push_back(detail.text);
  }
  json["cause"] = audit::causes::CauseId(finding);
  json["more_needs"] = finding.more_needs;
  if (finding.scope) json["scope"] = std::string(Name(*finding.scope));
  return json;
}

// The readers throw, as the JSON library does, and ParseRunState() catches both.
[[noreturn]] void RefuseValue(const nlohmann::json& value) {
  throw std::invalid_argument("unexpected value " + value.dump());
}

std::string StoredText(const nlohmann::json& json) { return Printable(json.get<std::string>()); }

// The JSON library would cut a number that does not fit.
template <typename Number>
Number StoredNumber(const nlohmann::json& json) {
  if (!json.is_number_unsigned() || !std::in_range<Number>(json.get<uint64_t>())) RefuseValue(json);
  return json.get<Number>();
}

Guid StoredGuid(const nlohmann::json& json) {
  Guid guid;
  if (!absl::SimpleHexAtoi(StoredText(json), &guid.value)) RefuseValue(json);
  return guid;
}

template <typename Enum>
Enum StoredEnum(const nlohmann::json& json, std::initializer_list<Enum> values) {
  for (const Enum value : values) {
    if (Name(value) == StoredText(json)) return value;
  }
  RefuseValue(json);
}

absl::Time StoredTime(const nlohmann::json& json) {
  absl::Time time;
  if (!absl::ParseTime(absl::RFC3339_sec, StoredText(json), &time, nullptr)) RefuseValue(json);
  return time;
}

audit::Place RestorePlace(const nlohmann::json& json) {
  audit::Place place{.is_switch = json.at("is_switch"), .name = StoredText(json.at("name"))};
  place.guid = StoredGuid(json.at("guid"));
  if (json.contains("port")) place.port = PortNum(StoredNumber<uint8_t>(json.at("port")));
  return place;
}

// Empty if `json` has none, as in the states of release 0.1.0.
audit::Extent RestoreExtent(const nlohmann::json& json) {
  if (!json.contains("extent")) return {};
  const std::string stored = StoredText(json.at("extent"));
  absl::string_view text = stored;
  const absl::StatusOr<audit::Extent> extent = audit::ConsumeExtent(text);
  if (!extent.ok()) RefuseValue(json.at("extent"));
  return *extent;
}

OpenFinding RestoreFinding(const nlohmann::json& json) {
  audit::Finding finding{.id = StoredText(json.at("id")),
                         .kind = StoredText(json.at("kind")),
                         .severity = StoredEnum(json.at("severity"),
                                                {audit::Severity::kError, audit::Severity::kWarning,
                                                 audit::Severity::kNote}),
                         .undecided = json.at("undecided"),
                         .message = StoredText(json.at("message")),
                         .pairs = StoredNumber<uint64_t>(json.at("pairs")),
                         .extent = RestoreExtent(json)};
  for (const auto& place : json.at("places")) finding.places.push_back(RestorePlace(place));
  for (const auto& place : json.at("cycle")) finding.cycle.push_back({RestorePlace(place)});
  for (const auto& lid : json.at("lids")) finding.lids.emplace_back(StoredNumber<uint16_t>(lid));
  for (const auto& text : json.at("before")) {
    finding.details.push_back({std::string(audit::change::kBeforeLabel), StoredText(text)});
  }
  finding.cause = StoredText(json.value("cause", json.at("id")));
  // The states of release 0.1.0 tell an alias from a port's own GUID only in the message.
  const bool of_alias = absl::StartsWith(finding.message, "alias GUID");
  finding.more_needs = of_alias ? audit::kinds::kAliasGuids : audit::kinds::kNode;
  if (json.contains("more_needs"))
    finding.more_needs = StoredNumber<audit::kinds::Needs>(json.at("more_needs"));
  if (json.contains("scope")) {
    finding.scope = StoredEnum(json.at("scope"), {audit::Scope::kHosts, audit::Scope::kMulticast,
                                                  audit::Scope::kSwitches});
  }
  return {finding, StoredTime(json.at("first_seen")), json.at("waived")};
}

audit::change::AbsentPort RestoreAbsent(const nlohmann::json& json) {
  audit::change::AbsentPort port{.at = RestorePlace(json.at("at")),
                                 .peer = RestorePlace(json.at("peer")),
                                 .host = StoredText(json.at("host")),
                                 .lost_alone = json.at("lost_alone")};
  if (!port.at.port || !port.peer.port) RefuseValue(json);
  return port;
}

audit::change::BaselineCable RestoreCable(const nlohmann::json& json) {
  audit::change::BaselineCable cable{
      .near = RestorePlace(json.at("at")),
      .far = RestorePlace(json.at("peer")),
      .was = {ParseWidth(StoredText(json.at("width"))).value_or(Width::kUnknown),
              ParseSpeed(StoredText(json.at("speed"))).value_or(Speed::kUnknown),
              StoredNumber<uint8_t>(json.at("host_lids"))}};
  if (!cable.near.port || !cable.far.port) RefuseValue(json);
  return cable;
}

}  // namespace

std::string FormatRunState(const RunState& state) {
  Json json = {{"format", kStateFormat},        {"version", kStateVersion},
               {"time", FormatUtc(state.time)}, {"findings", Json::array()},
               {"absent", Json::array()},       {"cables", Json::array()}};
  for (const OpenFinding& open : state.findings) json["findings"].push_back(StoredFinding(open));
  for (const audit::change::AbsentPort& port : state.losses.absent) {
    json["absent"].push_back({{"at", PlaceJson(port.at)},
                              {"peer", PlaceJson(port.peer)},
                              {"host", port.host},
                              {"lost_alone", port.lost_alone}});
  }
  for (const audit::change::BaselineCable& cable : state.losses.cables) {
    json["cables"].push_back({{"at", PlaceJson(cable.near)},
                              {"peer", PlaceJson(cable.far)},
                              {"width", Name(cable.was.width)},
                              {"speed", Name(cable.was.speed)},
                              {"host_lids", cable.was.host_lids}});
  }
  for (const auto& [guid, keys] : state.losses.partitions.baseline) {
    json["pkeys"].push_back({{"guid", FormatGuid(guid)},
                             {"keys", JsonArray(keys, [](Pkey key) { return key.value; })}});
  }
  for (const auto& [id, limit] : state.waiver_limits) {
    json["waiver_limits"].push_back({{"id", id},
                                     {"terms", limit.terms},
                                     {"pairs", limit.extent.pairs.value_or(0)},
                                     {"extent", audit::FormatExtent(limit.extent)}});
  }
  if (!state.hosts.empty()) json["hosts"] = state.hosts;
  for (const auto& [id, event] : state.events) {
    json["causes"].push_back({{"id", id},
                              {"kind", event.kind},
                              {"message", event.message},
                              {"fix", event.fix},
                              {"places", PlacesJson(event.places)}});
  }
  return JsonText(json) + "\n";
}

absl::StatusOr<RunState> ParseRunState(absl::string_view text) {
  try {
    const auto json = nlohmann::json::parse(text.begin(), text.end());
    if (json.at("format") != kStateFormat) RefuseValue(json.at("format"));
    if (const int version = StoredNumber<int>(json.at("version")); version != kStateVersion) {
      return absl::FailedPreconditionError(absl::StrCat(
          "it has version ", version, ", and this ibaudit reads version ", kStateVersion));
    }
    RunState state{.time = StoredTime(json.at("time"))};
    for (const auto& open : json.at("findings")) state.findings.push_back(RestoreFinding(open));
    for (const auto& port : json.at("absent")) state.losses.absent.push_back(RestoreAbsent(port));
    for (const auto& cable : json.value("cables", nlohmann::json::array())) {
      state.losses.cables.push_back(RestoreCable(cable));
    }
    for (const auto& port : json.value("pkeys", nlohmann::json::array())) {
      PkeyTable table;
      for (const auto& key : port.at("keys")) table.Add({StoredNumber<uint16_t>(key)});
      state.losses.partitions.baseline[StoredGuid(port.at("guid"))] = table.keys;
    }
    for (const auto& limit : json.value("waiver_limits", nlohmann::json::array())) {
      audit::Extent extent = RestoreExtent(limit);
      if (!limit.contains("extent")) extent.pairs = StoredNumber<uint64_t>(limit.at("pairs"));
      state.waiver_limits[StoredText(limit.at("id"))] = {limit.at("terms"), extent};
    }
    state.hosts = json.value("hosts", "");
    for (const auto& cause : json.value("causes", nlohmann::json::array())) {
      audit::causes::Event& event = state.events[StoredText(cause.at("id"))];
      event = {.kind = StoredText(cause.at("kind")),
               .message = StoredText(cause.at("message")),
               .fix = StoredText(cause.at("fix"))};
      for (const auto& place : cause.at("places")) event.places.push_back(RestorePlace(place));
    }
    return state;
  } catch (const std::exception& error) {
    return absl::DataLossError(absl::StrCat("it is damaged: ", Printable(error.what())));
  }
}

}  // namespace ibaudit::app
