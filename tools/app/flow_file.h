// The file of `traffic --flows`: a source and a destination on each line, or in the columns that a
// heading gives those names.
//
//   gpu01 gpu02                  # two machines: one flow on each rail
//   gpu01 mlx5_0, gpu07 mlx5_3   # two adapters
//   26 0x0002c90300a1b2c3        # a LID and a GUID

#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "audit/routing/flows.h"
#include "fabric/hosts.h"

namespace ibaudit::app {

struct NamedFlow {
  std::string source;
  std::string destination;
  // It stands above the heading, so it is a title unless one of its words names a host.
  bool may_be_title = false;
};

absl::StatusOr<std::vector<NamedFlow>> LoadFlowFile(const std::string& path);

// The flows between the ports that the names stand for. The names that fit none, or several
// machines, are noted in `job`. A port sends nothing to itself.
std::vector<routing::PortFlow> FindFlows(const Fabric& fabric, absl::Span<const NamedFlow> named,
                                         Job& job);

}  // namespace ibaudit::app
