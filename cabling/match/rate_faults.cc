// Cables that are in place, but run at another width or speed than the plan's.

#include <optional>
#include <string>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "audit/core/kinds.h"
#include "cabling/match/comparison.h"
#include "cabling/plan_builder.h"
#include "fabric/link_rate.h"

namespace ibaudit::cabling {
namespace {

// Only a vendor's attribute tells FDR10 from QDR, and not every source reads it.
Speed AsPortInfoShowsIt(Speed speed) { return speed == Speed::kFdr10 ? Speed::kQdr : speed; }

std::string RateText(PlannedRate rate) {
  std::string text = absl::StrCat(rate.width == Width::kUnknown ? "" : Name(rate.width), " ",
                                  rate.speed == Speed::kUnknown ? "" : Name(rate.speed), " ",
                                  rate.gbps == 0 ? "" : absl::StrCat(rate.gbps, " Gb/s"));
  absl::RemoveExtraAsciiWhitespace(&text);
  return text;
}

// Negative if `found` is less than `planned`, and zero if either is unknown.
int Surplus(int planned, int found) { return planned == 0 || found == 0 ? 0 : found - planned; }

}  // namespace

std::optional<CablingFault> RateFault(const Comparison& comparison, const PlanCable& cable) {
  const PlannedRate planned = cable.rate;
  if (planned == PlannedRate()) return {};
  const int node = static_cast<int>(cable.a.node.value);
  PlannedRate found =
      RateOfCable(comparison.fabric(), {NodeId(comparison.partner(kPlanned, node)),
                                        PortNum(comparison.FoundPort(node, cable.a.port.value))});
  if (planned.gbps != 0) found.gbps = static_cast<uint16_t>(Gigabits(found.width, found.speed));
  const int width = Surplus(LaneCount(planned.width), LaneCount(found.width));
  const int speed = Surplus(static_cast<int>(AsPortInfoShowsIt(planned.speed)),
                            static_cast<int>(AsPortInfoShowsIt(found.speed)));
  const int total = Surplus(planned.gbps, found.gbps);
  if (width == 0 && speed == 0 && total == 0) return {};

  const bool lanes_explain_it = total != 0 && (Gigabits(Width::k4x, found.speed) == planned.gbps ||
                                               (planned.speed != Speed::kUnknown && speed == 0));
  const bool slower = width < 0 || speed < 0 || total < 0;
  CablingFault fault{.fix = "correct the plan",
                     .planned = {comparison.CableAt(kPlanned, node, cable.a.port.value)}};
  if (slower) {
    fault.fix = cable.internal ? "reseat the two boards" : "reseat the cable, and then try another";
  }
  std::string message = absl::StrCat(cable.internal ? "the internal link at " : "the cable at ",
                                     fault.planned[0].from.Name(), " runs at ", RateText(found),
                                     ", not ", RateText(planned));
  return WithFinding(
      width != 0 || lanes_explain_it ? audit::kinds::kWrongWidth : audit::kinds::kWrongSpeed,
      slower ? audit::Severity::kWarning : audit::Severity::kNote, std::move(message),
      std::move(fault));
}

}  // namespace ibaudit::cabling
