// Names that can mean only one node. Factory names are the same on every node of a model, and then
// name none of them, so a report gives a GUID or a LID in their place.

#pragma once

#include <optional>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "audit/core/finding.h"
#include "fabric/fabric.h"
#include "fabric/names.h"

namespace ibaudit::report {

class ClearNames {
 public:
  // `fabric` must outlive this.
  explicit ClearNames(const Fabric& fabric) : fabric_(fabric) {}

  // Puts GUIDs in the place of shared names.
  void Clarify(audit::Finding& finding);
  // The name of the place's node, or its GUID if that name is shared.
  std::string Of(const audit::Place& place) {
    return IsShared(place.name) ? FormatGuid(place.guid) : place.name;
  }

  // The name of the LID's owner, if it can mean no other port and no other LID.
  std::optional<std::string> Of(Lid lid);

 private:
  bool IsShared(const std::string& name);

  const Fabric& fabric_;
  // Counted at the first use: a report without findings needs none.
  absl::flat_hash_map<std::string, int> nodes_by_name_;
};

// The flow that holds each channel of a credit loop while it waits for the next.
std::vector<audit::Detail> FlowLines(const audit::Finding& finding, ClearNames& names);

}  // namespace ibaudit::report
