#include "audit/change/old_values.h"

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "audit/change/counterparts.h"
#include "audit/kinds.h"
#include "fabric/names.h"

namespace ibaudit {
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

std::optional<PortNum> EntryAt(const Fabric& fabric, Guid guid, std::optional<Lid> lid) {
  const std::optional<NodeId> id = fabric.FindNode(guid);
  if (!id || !lid || !fabric.node(*id).lft) return {};
  return fabric.node(*id).lft->Lookup(*lid);
}

}  // namespace

void ExplainFromBefore(const Fabric& before, const Fabric& after, Finding& finding) {
  const auto tell = [&](std::string text) {
    finding.details.push_back({std::string(kBeforeLabel), std::move(text)});
  };
  if (finding.places.empty() || kinds::IsLoss(finding.kind)) return;
  const Place& blamed = finding.places[0];
  const std::optional<PortRef> is = FindPlace(after, blamed);
  const std::optional<PortRef> was = FindPlace(before, blamed);
  if (is && was && !after.port(*is).peer && before.port(*was).peer) {
    tell(absl::StrCat(PortName(after, *is), " led to ", PortName(before, *before.port(*was).peer)));
  }

  std::vector<Suspect> entries = finding.suspects;
  if (entries.empty() && kinds::IsRouteFault(finding.kind)) {
    for (Lid lid : finding.lids) entries.push_back({blamed, lid});
  }
  size_t shown = 0;
  for (const Suspect& entry : entries) {
    const auto old_exit = EntryAt(before, entry.at.guid, LidBefore(before, after, entry.lid));
    if (!old_exit || old_exit == EntryAt(after, entry.at.guid, entry.lid)) continue;
    tell(absl::StrCat(entry.at.name, " entry ", entry.lid.value, " was ",
                      old_exit == kNoRoute ? "unset" : absl::StrCat("port ", old_exit->value)));
    if (++shown == kOldEntriesShown) break;
  }
}

}  // namespace ibaudit
