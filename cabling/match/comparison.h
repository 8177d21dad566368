// A plan and a fabric once their nodes are paired, with the names by which findings speak of both.
// A paired node goes by the plan's names, since those are on the technician's sheet.

#pragma once

#include <optional>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "cabling/match/cable_graph.h"
#include "cabling/match/match.h"
#include "cabling/match/pairing.h"

namespace ibaudit::cabling {

class Comparison {
 public:
  // `plan` and `fabric` must outlive this.
  Comparison(const Plan& plan, const Fabric& fabric, CableGraphs graphs, Pairing pairing);

  const Plan& plan() const { return plan_; }
  const Fabric& fabric() const { return fabric_; }
  const Pairing& pairing() const { return pairing_; }
  const std::vector<GraphNode>& nodes(Side side) const { return graphs_[side]; }
  int size(Side side) const { return static_cast<int>(graphs_[side].size()); }
  int partner(Side side, int node) const { return pairing_.partner[side][node]; }
  Presence presence(Side side, int node) const { return presences_.of[side][node]; }
  // Whether the plan has no say on this found link.
  bool IsUnplannedInside(int found, FarEnd far) const {
    return far.internal && presences_.inside_unplanned[found];
  }
  bool IsSwitch(Side side, int node) const;

  // The number that a planned port has in the fabric. They differ only on `any_port` adapters.
  int FoundPort(int planned, int port) const;

  std::string NameOf(Side side, int node) const;
  // What a found node calls itself, with its GUID if others do too. A factory name gives way to the
  // GUID.
  std::string OwnName(int found) const;
  std::string HostlistOf(Side side, absl::Span<const int> nodes) const;
  audit::Place PlaceOf(int found) const;
  CableEnd EndAt(Side side, int node, int port) const;
  // The cable on that port, starting there.
  NamedCable CableAt(Side side, int node, int port) const;

 private:
  void NumberAdapterPorts(int planned);

  const Plan& plan_;
  const Fabric& fabric_;
  CableGraphs graphs_;
  Pairing pairing_;
  Presences presences_;
  absl::flat_hash_map<int, std::vector<int>> found_ports_;  // by planned node, then port
};

// A hostlist that fits into a message: where it is too long, the first name "and 99 others".
std::string ShortHostlist(const std::vector<std::string>& names);

// "leaf1 port 5 -- spine2 port 1".
std::string CableText(const NamedCable& cable);

// Gives `fault` its finding: an id that lasts while its names and cables do, the places at the
// cables' ends, and lines for the cables, for `details` and for the fix.
CablingFault WithFinding(absl::string_view kind, audit::Severity severity, std::string message,
                         CablingFault fault, std::vector<audit::Detail> details = {});

// The steps that turn a Comparison into findings follow. Each adds its faults to the result, and
// its counts to the summary.

// The one finding for a plan of which next to nothing could be paired.
std::optional<CablingFault> WholePlanFault(const Comparison& comparison, bool anchored);

// Replaced and swapped nodes. Returns, by planned node, which of them are known only as a node with
// another name in the same place.
std::vector<bool> AddIdentityFaults(const Comparison& comparison, MatchResult& result);

// Missing systems, boards and nodes for kPlanned, and extra ones for kFound.
void AddAbsenceFaults(const Comparison& comparison, Side side, MatchResult& result);

// Ties, unread ports, and what the readers had to say.
void AddUndecidedFaults(const Comparison& comparison, MatchResult& result);

// The fault of a planned cable that is in place but runs at another rate, if it does.
std::optional<CablingFault> RateFault(const Comparison& comparison, const PlanCable& cable);

// A cable that ends at one of `replaced` does not count as matching.
void AddCableFaults(const Comparison& comparison, const std::vector<bool>& replaced,
                    MatchResult& result);

}  // namespace ibaudit::cabling
