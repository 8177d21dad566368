#include "audit/change/old_values.h"

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "audit/change/counterparts.h"
#include "audit/core/kinds.h"
#include "audit/routing/blame.h"
#include "fabric/names.h"

namespace ibaudit::audit::change {
namespace {

constexpr size_t kOldEntriesShown = 3;

// The LID that the owner of `lid` had before.
std::optional<Lid> LidBefore(const Fabric& before, const Fabric& after, Lid lid) {
  if (after.Owners(lid).size() != 1) return {};
  const PortRef owner = after.Owners(lid)[0];
  const std::optional<PortRef> old_owner = FindPlace(before, At(after, owner));
  if (!old_owner || !before.port(*old_owner).has_lid()) return {};
  const int offset = lid.value - after.port(owner).lid.value;
  if (offset >= before.port(*old_owner).lid_count()) return {};
  return Lid(before.port(*old_owner).lid.value + offset);
}

}  // namespace

void ExplainFromBefore(const routing::Routing& old_routing, const routing::Routing& routing,
                       Finding& finding) {
  const Fabric& before = old_routing.fabric();
  const Fabric& after = routing.fabric();
  const auto tell = [&](std::string text) {
    finding.details.push_back({std::string(kBeforeLabel), std::move(text)});
  };
  if (finding.places.empty() || kinds::Has(finding.kind, kinds::kBaseline)) return;
  const Place& blamed = finding.places[0];
  const std::optional<PortRef> is = FindPlace(after, blamed);
  const std::optional<PortRef> was = FindPlace(before, blamed);
  if (is && was && !after.port(*is).peer && before.port(*was).peer) {
    tell(absl::StrCat(PortName(after, *is), " led to ", PortName(before, *before.port(*was).peer)));
  }

  std::vector<Suspect> entries = finding.suspects;
  if (entries.empty() && kinds::Has(finding.kind, kinds::kRouteFault)) {
    for (Lid lid : finding.lids) entries.push_back({blamed, lid});
  }
  size_t shown = 0;
  for (const Suspect& entry : entries) {
    const std::optional<Lid> old_lid = LidBefore(before, after, entry.lid);
    if (!old_lid) continue;
    const std::optional<PortNum> old_exit =
        routing::EntryOf(old_routing.graph(), entry.at.guid, *old_lid);
    if (!old_exit || old_exit == routing::EntryOf(routing.graph(), entry.at.guid, entry.lid))
      continue;
    tell(absl::StrCat(entry.at.name, " entry ", entry.lid.value, " was ",
                      old_exit == kNoRoute ? "unset" : absl::StrCat("port ", old_exit->value)));
    if (++shown == kOldEntriesShown) break;
  }
}

}  // namespace ibaudit::audit::change
