// For a finding about routes, the `ibaudit trace` command that shows one of them going wrong. It is
// safe to paste into a shell, whatever the nodes call themselves.

#pragma once

#include <optional>
#include <string>
#include <vector>

#include "audit/finding.h"
#include "audit/switch_graph.h"
#include "fabric/fabric.h"

namespace ibaudit {

class TraceHints {
 public:
  // `source_arguments` are appended to each command.
  TraceHints(Fabric fabric, std::vector<std::string> source_arguments);

  std::optional<std::string> CommandFor(const Finding& finding);

 private:
  std::optional<Lid> FindHurtSource(const Finding& finding, Lid destination);
  std::string Endpoint(Lid lid) const;

  Fabric fabric_;
  std::vector<std::string> source_arguments_;
  std::optional<SwitchGraph> graph_;  // a healthy fabric never needs it
};

}  // namespace ibaudit
