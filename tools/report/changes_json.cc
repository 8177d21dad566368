#include "tools/report/changes_report.h"
#include "tools/report/check_report.h"

namespace ibaudit::report {
namespace {

using app::Json;
using app::JsonArray;
using app::PlaceJson;

constexpr size_t kBusiestLinksListed = 10;

// In a partial balance a count is a lower bound, and zero would pass for idle.
Json LoadJson(const audit::checks::Balance& balance, uint64_t count) {
  return balance.partial && count == 0 ? Json() : Json(count);
}

Json LinkJson(const Fabric& fabric, const audit::checks::Balance& balance,
              const audit::checks::LoadedLink& link) {
  return {{"from", PlaceJson(audit::At(fabric, link.from))},
          {"to", PlaceJson(audit::At(fabric, link.to))},
          {"pairs", LoadJson(balance, link.load.pairs)},
          {"lids", LoadJson(balance, link.load.lids)}};
}

Json SurplusJson(const audit::change::Surplus& surplus) {
  return {
      {"switches", app::PlacesJson(surplus.switches)},
      {"hosts", app::PlacesJson(surplus.hosts)},
      {"sharp_switches", app::PlacesJson(surplus.sharp_switches)},
      {"cables", JsonArray(surplus.cables,
                           [](const auto& cable) {
                             return Json::array({PlaceJson(cable.first), PlaceJson(cable.second)});
                           })},
      {"hidden_nodes", surplus.hidden_nodes}};
}

Json DiffSideJson(const app::CheckReport& side, bool every_link) {
  Json json = CheckJson(side, every_link);
  json.erase("schema");
  json.erase("stats");
  return json;
}

}  // namespace

Json ChangesJson(const audit::change::FabricChanges& changes) {
  const auto mlid = [](Lid lid) { return lid.value; };
  return {{"entries", changes.entries},
          {"group_entries", changes.group_entries},
          {"pairs_compared", changes.pairs.compared},
          {"pairs_moved", changes.pairs.moved},
          {"pairs_broken", changes.pairs.broken},
          {"pairs_fixed", changes.pairs.fixed},
          {"pairs_unknown", changes.pairs.unknown},
          {"pairs_gone", changes.pairs.gone},
          {"added", SurplusJson(changes.added)},
          {"removed", SurplusJson(changes.removed)},
          {"lids", JsonArray(changes.lids,
                             [](const audit::change::LidChange& lid) {
                               return Json{{"at", PlaceJson(lid.port)},
                                           {"before", lid.before.value},
                                           {"after", lid.after.value}};
                             })},
          {"entries_by_switch",
           JsonArray(changes.entries_by_switch,
                     [](const audit::change::SwitchEntries& changed) {
                       return Json{{"at", PlaceJson(changed.at)}, {"entries", changed.entries}};
                     })},
          {"multicast",
           {{"added", JsonArray(changes.trees.added, mlid)},
            {"removed", JsonArray(changes.trees.removed, mlid)},
            {"changed", JsonArray(changes.trees.changed, mlid)}}}};
}

Json BalanceJson(const Fabric& fabric, const audit::checks::Balance& balance, bool every_link) {
  const auto link = [&](const audit::checks::LoadedLink& loaded) {
    return LinkJson(fabric, balance, loaded);
  };
  const auto if_whole = [&](auto value) { return balance.partial ? Json() : Json(value); };
  const auto tier = [&](const audit::checks::TierLoad& load) {
    return Json{{"from_tier", load.from_tier},
                {"to_tier", load.to_tier},
                {"links", load.links},
                {"idle_links", if_whole(load.idle_links)},
                {"min_pairs", if_whole(load.fewest_pairs)},
                {"mean_pairs", if_whole(load.mean_pairs())},
                {"max_pairs", LoadJson(balance, load.busiest.load.pairs)},
                {"min_lids", if_whole(load.fewest_lids)},
                {"max_lids", LoadJson(balance, load.most_lids)}};
  };
  Json json = {
      {"partial", balance.partial},
      {"tiers", JsonArray(balance.tiers, tier)},
      {"busiest", JsonArray(absl::MakeSpan(balance.links).subspan(0, kBusiestLinksListed), link)},
      {"idle_cables", if_whole(balance.idle_cables.size())},
      {"long_route_pairs", LoadJson(balance, balance.long_route_pairs)},
      {"most_extra_hops", LoadJson(balance, balance.most_extra_hops)}};
  if (every_link) json["links"] = JsonArray(balance.links, link);
  return json;
}

Json DiffJson(const app::Diff& diff, bool every_link) {
  return {
      {"schema", kJsonSchema},
      {"verdict", std::string(Name(diff.verdict))},
      {"summary", DiffHeadline(diff)},
      {"changes", ChangesJson(diff.changes)},
      {"causes", JsonArray(diff.new_causes,
                           [&](const auto& cause) { return ToJson(cause, diff.new_findings); })},
      {"findings", ToJson(diff.new_findings)},
      {"fixed", ToJson(diff.findings.fixed)},
      {"unconfirmed", ToJson(diff.findings.unconfirmed)},
      {"before", DiffSideJson(diff.before, every_link)},
      {"after", DiffSideJson(diff.after, every_link)}};
}

}  // namespace ibaudit::report
