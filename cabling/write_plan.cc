#include <algorithm>
#include <string>
#include <tuple>
#include <utility>

#include "absl/strings/str_cat.h"
#include "cabling/plan_builder.h"
#include "cabling/read/csv_header.h"
#include "cabling/read/load_plan.h"
#include "fabric/names.h"
#include "formats/csv_cell.h"

namespace ibaudit::cabling {

void WriteCsvPlan(const Fabric& fabric, std::ostream& out) {
  PlanBuilder builder;
  builder.At("the fabric", 0);
  if (!builder.AddFabric(fabric).ok()) return out.setstate(std::ios::failbit);
  Plan plan = std::move(builder).Finish();
  const auto order = [&](PlanEnd end) {
    const PlanNode& node = plan.node(end.node);
    return std::tuple<bool, const std::string&, PortNum>(node.type != NodeType::kSwitch, node.name,
                                                         end.port);
  };
  for (PlanCable& cable : plan.cables) {
    if (order(cable.b) < order(cable.a)) std::swap(cable.a, cable.b);
  }
  std::ranges::sort(plan.cables, {}, [&](const PlanCable& cable) { return order(cable.a); });

  out << "StartDevice,StartPort,EndDevice,EndPort,LinkType,Width,Speed,"
         "StartType,StartGuid,EndType,EndGuid\n";
  const auto known = [](const std::string& name) {
    return ParseWidth(name) || ParseSpeed(name) ? name : "";
  };
  const auto guid_of = [](const PlanNode& node) {
    return node.guid == Guid() ? "" : FormatGuid(node.guid);
  };
  for (const PlanCable& cable : plan.cables) {
    const PlanNode& a = plan.node(cable.a.node);
    const PlanNode& b = plan.node(cable.b.node);
    out << formats::CsvRow({a.name, absl::StrCat(cable.a.port.value), b.name,
                            absl::StrCat(cable.b.port.value), cable.internal ? "Internal" : "Data",
                            known(Name(cable.rate.width)), known(Name(cable.rate.speed)),
                            kCsvNodeTypes[static_cast<int>(*a.type)], guid_of(a),
                            kCsvNodeTypes[static_cast<int>(*b.type)], guid_of(b)});
  }
}

}  // namespace ibaudit::cabling
