// What NODE[:PORT] names.
//
//   FindParts(fabric, "spine1:5")   // the cable at that port
//   FindParts(fabric, "0x200003")   // the node with that node or port GUID
//   FindParts(fabric, "node17")     // every adapter of that machine
//   FindParts(fabric, "gpu[01-04]") // a hostlist of any of these

#pragma once

#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "audit/change/what_if.h"

namespace ibaudit::audit::change {

// An error if it names nothing, several nodes that are not one machine, or a port without a cable.
absl::StatusOr<std::vector<Part>> FindParts(const Fabric& fabric, absl::string_view text);

}  // namespace ibaudit::audit::change
