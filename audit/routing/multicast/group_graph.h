// One MLID's masks as a graph: the switches that it touches, the branches between them, and the
// members. Its size is that of the masks.

#pragma once

#include <vector>

#include "absl/container/btree_map.h"
#include "absl/types/span.h"
#include "audit/routing/switch_graph.h"
#include "fabric/port_set.h"

namespace ibaudit::routing {

// For each MLID with a mask bit or with named members, the switches that have bits for it.
using GroupSwitches = absl::btree_map<Lid, std::vector<SwitchIndex>>;
GroupSwitches ListGroups(const SwitchGraph& graph);

struct GroupGraph {
  static constexpr int kNoStop = -1;

  // A switch.
  struct Stop {
    SwitchIndex at;
    PortSet mask;
    PortSet dead_ports;         // those of the mask without a working link
    bool meets_unread = false;  // the mask, or a link that it uses
    int first_branch = 0;
    int branch_count = 0;
  };
  // A mask bit that leads to a switch.
  struct Branch {
    int from;
    int to;
    PortNum port;
    PortNum far_port;
  };
  // Every member sends.
  struct Member {
    PortRef port;
    int stop;       // kNoStop if its own link is not Active
    PortNum entry;  // the switch's port towards it
    bool receives;
  };

  // Members are those that the SA named, or else the end ports that the masks deliver to.
  GroupGraph(const SwitchGraph& switch_graph, Lid group, absl::Span<const SwitchIndex> switches);

  absl::Span<const Branch> branches_of(int stop) const {
    return absl::MakeSpan(branches).subspan(stops[stop].first_branch, stops[stop].branch_count);
  }
  PortRef port_at(int stop, PortNum port) const { return {graph.id(stops[stop].at), port}; }
  PortRef exit_of(int branch) const {
    return port_at(branches[branch].from, branches[branch].port);
  }

  const SwitchGraph& graph;
  Lid mlid;
  bool members_named = false;
  bool member_link_unread = false;
  std::vector<Stop> stops;
  std::vector<Branch> branches;
  std::vector<Member> members;
};

}  // namespace ibaudit::routing
