// ReadRoute(): a discovery of one route.

#include <optional>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "fabric/status_macros.h"
#include "scheduler/discovery.h"

namespace ibaudit::scheduler {
namespace {

bool PortOwns(const Port& port, Lid lid) {
  return port.has_lid() && lid >= port.lid && lid.value < port.lid.value + port.lid_count();
}

class RouteReader {
 public:
  explicit RouteReader(Discovery& discovery)
      : discovery_(discovery), reader_(discovery.reader()), data_(discovery.data()) {}

  absl::Status Follow(const RouteScope& route);

 private:
  using EndPort = std::optional<PortRef>;

  // Finds the end from the local port, or by exploring everything.
  absl::StatusOr<EndPort> Locate(const RouteAddress& end);
  absl::StatusOr<EndPort> WalkDirected(const std::vector<PortNum>& exits);
  absl::Status WalkToLid(PortRef from, Lid lid);
  absl::Status Flood(PortRef from, Lid mlid);
  // Reads both ends of the cables at `exits`, and the nodes at their far ends.
  absl::Status Cross(const std::vector<PortRef>& exits);
  EndPort KnownOwner(Lid lid) const;
  // The LID that packets for that end carry.
  Lid LidOf(const RouteAddress& end, EndPort port) const;

  Discovery& discovery_;
  NodeReader& reader_;
  const FabricData& data_;
};

absl::Status RouteReader::Follow(const RouteScope& route) {
  ASSIGN_OR_RETURN(const EndPort source, Locate(route.source));
  // The route itself is the cheapest way to find its destination.
  if (const Lid* lid = std::get_if<Lid>(&route.destination); lid != nullptr && source) {
    RETURN_IF_ERROR(WalkToLid(*source, *lid));
  }
  ASSIGN_OR_RETURN(const EndPort destination, Locate(route.destination));

  const auto follow = [&](EndPort from, Lid to) {
    if (!from) return absl::OkStatus();
    return route.mlid ? Flood(*from, *route.mlid) : WalkToLid(*from, to);
  };
  RETURN_IF_ERROR(follow(source, LidOf(route.destination, destination)));
  return route.both_ways ? follow(destination, LidOf(route.source, source)) : absl::OkStatus();
}

Lid RouteReader::LidOf(const RouteAddress& end, EndPort port) const {
  if (const Lid* lid = std::get_if<Lid>(&end)) return *lid;
  return port ? data_.port(*port).lid : Lid();
}

absl::StatusOr<RouteReader::EndPort> RouteReader::Locate(const RouteAddress& end) {
  const Lid* lid = std::get_if<Lid>(&end);
  if (lid == nullptr) return WalkDirected(std::get<std::vector<PortNum>>(end));
  if (!KnownOwner(*lid)) RETURN_IF_ERROR(WalkToLid(*data_.origin.local_port, *lid));
  if (!KnownOwner(*lid)) {
    discovery_.ExploreAll();
    RETURN_IF_ERROR(discovery_.Settle());
  }
  return KnownOwner(*lid);
}

RouteReader::EndPort RouteReader::KnownOwner(Lid lid) const {
  for (NodeId id; id.value < data_.nodes.size(); ++id.value) {
    const Node& node = data_.node(id);
    for (int number = 0; number <= node.port_count(); ++number) {
      if (PortOwns(node.ports[number], lid)) return PortRef{id, PortNum(number)};
    }
  }
  return std::nullopt;
}

absl::Status RouteReader::Cross(const std::vector<PortRef>& exits) {
  const auto probe = [&](PortRef ref) {
    if (data_.node(ref.node).is_switch()) discovery_.Probe(ref);
  };
  for (const PortRef exit : exits) probe(exit);
  RETURN_IF_ERROR(discovery_.Settle());
  for (const PortRef exit : exits) {
    if (const std::optional<PortRef> peer = data_.port(exit).peer) probe(*peer);
  }
  return discovery_.Settle();
}

absl::StatusOr<RouteReader::EndPort> RouteReader::WalkDirected(const std::vector<PortNum>& exits) {
  PortRef at = *data_.origin.local_port;
  for (const PortNum number : exits) {
    const PortRef exit{at.node, number};
    const Node& node = data_.node(at.node);
    const bool can_leave = node.is_switch() ? number != PortNum(0) && node.has_port(number)
                                            : exit == data_.origin.local_port;
    if (!can_leave) return std::nullopt;
    RETURN_IF_ERROR(Cross({exit}));
    if (!data_.port(exit).peer) return std::nullopt;
    at = reader_.EndPortOf(*data_.port(exit).peer);
  }
  return at;
}

absl::Status RouteReader::WalkToLid(PortRef from, Lid lid) {
  absl::flat_hash_set<NodeId> visited;
  for (PortRef exit = from; IsUnicast(lid) && visited.insert(exit.node).second;) {
    if (data_.node(exit.node).is_switch()) {
      const std::shared_ptr<const Lft> lft = data_.node(exit.node).lft;
      if (!lft->Lookup(lid) && !lft->top_unread()) {
        reader_.Submit({SmpKind::kLft, {exit.node}, static_cast<uint32_t>(Lft::BlockOf(lid))});
        RETURN_IF_ERROR(discovery_.Settle());
      }
      exit.port = lft->Lookup(lid).value_or(kNoRoute);
      if (exit.port == PortNum(0) || !data_.node(exit.node).has_port(exit.port)) break;
    }
    RETURN_IF_ERROR(Cross({exit}));
    const std::optional<PortRef> peer = data_.port(exit).peer;
    if (!peer || !data_.node(peer->node).is_switch()) break;
    exit = *peer;
  }
  return absl::OkStatus();
}

absl::Status RouteReader::Flood(PortRef from, Lid mlid) {
  if (!IsMulticast(mlid)) return absl::OkStatus();
  absl::flat_hash_set<NodeId> visited;
  std::vector<NodeId> level;
  std::vector<PortRef> exits;
  const auto enter = [&](NodeId id) {
    if (data_.node(id).is_switch() && visited.insert(id).second) level.push_back(id);
  };
  enter(from.node);
  if (level.empty()) exits.push_back(from);

  while (!level.empty() || !exits.empty()) {
    RETURN_IF_ERROR(Cross(exits));
    for (const PortRef exit : std::exchange(exits, {})) {
      if (const std::optional<PortRef> peer = data_.port(exit).peer) enter(peer->node);
    }
    for (const NodeId id : level) {
      const Node& node = data_.node(id);
      if (node.switch_info_unread != Unread::kNo || node.mft->IsRead(mlid)) continue;
      reader_.RereadMftBlock(reader_.ReplaceMft(id, *node.mft), id, Mft::BlockOf(mlid));
    }
    RETURN_IF_ERROR(discovery_.Settle());
    for (const NodeId id : std::exchange(level, {})) {
      for (const PortNum port : data_.node(id).mft->Ports(mlid)) {
        if (port != PortNum(0)) exits.push_back({id, port});
      }
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status ReadRoute(Discovery& discovery, const RouteScope& route) {
  return RouteReader(discovery).Follow(route);
}

}  // namespace ibaudit::scheduler
