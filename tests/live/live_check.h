// One run of the shipped `ibaudit check` in a lab, with what it reported and what it read.
//
//   const LiveCheck check(lab);
//   EXPECT_EQ(check.exit_code(), 1) << check;
//   EXPECT_EQ(check.Findings("black-hole").size(), 2);

#pragma once

#include <nlohmann/json.hpp>
#include <ostream>
#include <string>
#include <vector>

#include "fabric/fabric.h"
#include "tests/support/lab.h"

namespace ibaudit::live {

class LiveCheck {
 public:
  explicit LiveCheck(const Lab& lab, std::vector<std::string> flags = {},
                     const RunOptions& options = {});

  int exit_code() const { return run_.exit_code; }
  const nlohmann::json& report() const { return report_; }
  // From the run's snapshot.
  const Fabric& fabric() const { return fabric_; }

  int HostPairs(const std::string& outcome) const;
  // Those of a kind, or of a severity.
  std::vector<nlohmann::json> Findings(const std::string& kind_or_severity) const;
  NodeId Id(const std::string& description) const;
  const Node& NodeNamed(const std::string& name) const { return fabric_.node(Id(name)); }

  friend std::ostream& operator<<(std::ostream& out, const LiveCheck& check) {
    return out << check.run_;
  }

 private:
  RunResult run_;
  nlohmann::json report_;
  Fabric fabric_;
};

// The lines of OpenSM's -S file that make a multicast group of these ports.
std::string SaGroupLines(Lid mlid, const std::vector<Guid>& port_guids);

}  // namespace ibaudit::live
