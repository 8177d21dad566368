#include <algorithm>
#include <optional>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_format.h"
#include "audit/routing/distances.h"
#include "audit/trace/steps.h"
#include "audit/trace/trace.h"
#include "fabric/names.h"

namespace ibaudit::audit::trace {
namespace {

// The copies of one packet, nearest first. Each switch counts once.
class PacketCopies {
 public:
  PacketCopies(const Fabric& fabric, Trace start, Lid mlid)
      : fabric_(fabric), start_(std::move(start)), copies_{{.hop = {.entry = start_.last()}}} {
    absl::flat_hash_set<NodeId> seen = {start_.last().node};
    for (size_t i = 0; i < copies_.size(); ++i) {
      const PortRef arrival = at(i);
      const Node& node = fabric.node(arrival.node);
      if (!node.is_switch()) continue;
      if (!node.mft || !node.mft->IsRead(mlid)) {
        NoteUnread(i, absl::StrFormat("the mask of %s for MLID 0x%x could not be read",
                                      NodeName(node), mlid.value));
        continue;
      }
      for (const PortNum port : node.mft->Ports(mlid)) {
        if (port != arrival.port && port != PortNum(0)) Send(i, {arrival.node, port}, seen);
      }
    }
  }

  size_t size() const { return copies_.size(); }
  PortRef at(size_t copy) const { return copies_[copy].hop.entry; }
  Trace TraceOf(size_t copy) const {
    Trace trace = start_;
    for (; copy != 0; copy = copies_[copy].parent) trace.hops.push_back(copies_[copy].hop);
    std::reverse(trace.hops.begin() + std::ssize(start_.hops), trace.hops.end());
    return trace;
  }
  // To the first place behind which there may be more copies.
  const std::optional<Trace>& unread() const { return unread_; }

 private:
  struct Copy {
    Trace::Hop hop;
    size_t parent = 0;
  };

  void Send(size_t parent, PortRef exit, absl::flat_hash_set<NodeId>& seen) {
    if (const std::optional<routing::Reason> fault = routing::LinkFault(fabric_, exit)) {
      if (fault != routing::Reason::kLinkUnread) return;
      NoteUnread(parent, PortName(fabric_, exit) + " " + LinkFaultText(fabric_, exit));
      return;
    }
    const PortRef entry = *fabric_.port(exit).peer;
    if (fabric_.node(entry.node).is_switch() && !seen.insert(entry.node).second) return;
    copies_.push_back({{exit, entry}, parent});
  }

  void NoteUnread(size_t copy, std::string cause) {
    if (!unread_) unread_ = EndTrace(TraceOf(copy), routing::Outcome::kUnknown, std::move(cause));
  }

  const Fabric& fabric_;
  Trace start_;
  std::vector<Copy> copies_;
  std::optional<Trace> unread_;
};

size_t NearestCopy(const routing::SwitchGraph& graph, const PacketCopies& copies,
                   PortRef destination) {
  const routing::SwitchIndex home =
      graph.index(graph.fabric().port(destination).peer.value_or(destination).node);
  if (home == routing::kNoSwitch) return 0;
  const routing::Distances distances(graph, {home});
  const auto distance = [&](size_t copy) {
    const routing::SwitchIndex at = graph.index(copies.at(copy).node);
    return at == routing::kNoSwitch ? routing::Distances::kUnreachable : distances.Between(0, at);
  };
  size_t nearest = 0;
  for (size_t copy = 1; copy < copies.size(); ++copy) {
    if (distance(copy) < distance(nearest)) nearest = copy;
  }
  return nearest;
}

}  // namespace

Trace TraceMulticast(const routing::SwitchGraph& graph, PortRef source, PortRef destination,
                     Lid mlid) {
  const Fabric& fabric = graph.fabric();
  Trace start{.source = source};
  if (source == destination || !LeaveSource(fabric, start)) return start;
  const PacketCopies copies(fabric, std::move(start), mlid);
  for (size_t copy = 0; copy < copies.size(); ++copy) {
    if (fabric.EndPort(copies.at(copy)) == destination) return copies.TraceOf(copy);
  }
  if (copies.unread()) return *copies.unread();
  const size_t nearest = NearestCopy(graph, copies, destination);
  return EndTrace(
      copies.TraceOf(nearest), routing::Outcome::kBlackHole,
      absl::StrFormat("MLID 0x%x comes no nearer to %s than %s", mlid.value,
                      EndPortName(fabric, destination), NodeName(fabric, copies.at(nearest).node)));
}

}  // namespace ibaudit::audit::trace
