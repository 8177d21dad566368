// Finds the nodes and cables of a subnet and reads their tables, in one pipeline: each reply
// submits the requests that it makes possible, with no barrier between levels or phases.
//
// A GUID is not taken as proof of identity. A probe out of a port gives a sighting, the GUID and
// port at the far end. A new GUID is a new node; a known switch gets the cable only when its own
// probe sights the near end in turn. Sightings that never pair up are the mark of a duplicate GUID
// or of recabling, and discovery_conflicts.cc settles them once all else is quiet.
//
// Until Finish(), each port of a host is a node of its own, as each has its own route and key.

#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/inlined_vector.h"
#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "scheduler/node_reader.h"
#include "scheduler/sweeper.h"

namespace ibaudit::scheduler {

class Discovery final : private NodeReader::Listener {
 public:
  // With a route in `scope`, it reads only what ReadRoute() asks for, until ExploreAll().
  Discovery(Window& window, const ManagementKeys& keys, const SweepScope& scope);

  // Reads the local node and all that follows from it. Fails if that node does not answer.
  absl::Status Start(Guid local_port_guid);
  FabricData Finish() &&;

  const FabricData& data() const { return data_; }
  NodeReader& reader() { return reader_; }
  // Runs until nothing is left to ask, and every sighting is a cable or a reason for unread.
  absl::Status Settle();
  // Asks for the port's state, and if it has a link, for what is at the far end.
  void Probe(PortRef ref);
  // Probes every port, of the nodes known now and of those found from here on.
  void ExploreAll();

 private:
  struct CableEnd {
    std::optional<mad::NodeInfoAttribute> sighting;
    // The switch that has sighted this end, and should be what answers its probe.
    std::optional<NodeId> expected;
    bool probed = false;
    bool probing_again = false;
    // The second probe agreed with the first.
    bool confirmed = false;
    // The sighting could not be settled, though a switch that is found later may yet claim it.
    bool left_unread = false;
  };

  // What discovery keeps about a node, beside the model.
  struct NodeProgress {
    PortNum entry;                      // of a host, the one port that this node stands for
    uint8_t basics_pending = 0;         // of SwitchInfo and port 0's PortInfo
    std::optional<int> last_lid;        // unset if no linear table is known of
    uint16_t enforcement_capacity = 0;  // of a switch, the P_Keys of each external port
    bool displaced = false;             // its route has come to lead to another node
    std::vector<CableEnd> ends;
  };

  // What a port that sights itself leads to.
  enum class SelfLink : uint8_t { kUndecided, kLoopbackPlug, kDuplicateGuid };

  // discovery.cc
  bool OnRead(const Smp& smp, mad::MadBytes attribute) override;
  void OnUnread(const Smp& smp, Unread why) override;
  NodeId AddNode(const mad::NodeInfoAttribute& info, std::optional<PortRef> from);
  void OnEndPortRead(PortRef ref);
  void OnPortInfo(PortRef ref, const mad::PortInfoAttribute& info);
  void OnBasicsStep(NodeId id);
  void ProbeAllPorts(NodeId id);
  // For a route, ReadLft() and ReadMft() only set the tables up, with every block still to be asked
  // for.
  void ReadLft(NodeId id);
  void ReadMft(NodeId id);
  void OnLinkState(PortRef ref, bool up);
  void OnSighting(PortRef from, const mad::NodeInfoAttribute& seen);
  void Place(PortRef from);
  void Link(PortRef a, PortRef b);
  void RecordSmInfo(PortRef ref, const mad::SmInfoAttribute& info, Unread why);
  void RecordGuidInfo(const Smp& smp, mad::MadBytes attribute);
  std::optional<Guid> GuidBeyond(PortRef from) const override;

  CableEnd& EndAt(PortRef ref) { return progress_[ref.node.value].ends[ref.port.value]; }
  // The external ports that are `wanted`.
  std::vector<PortRef> PortsWhere(absl::FunctionRef<bool(PortRef)> wanted) const;
  bool Describes(const mad::NodeInfoAttribute& seen, PortRef ref) const;
  // The known ports that the sighting from `from` could be.
  absl::InlinedVector<PortRef, 2> Candidates(PortRef from);

  // discovery_conflicts.cc
  void ForgetCable(PortRef ref);
  bool ProbePastHopLimit();
  bool IsUnpaired(PortRef ref) { return !data_.port(ref).peer && EndAt(ref).sighting; }
  std::vector<PortRef> OpenSightings();
  // The port whose probe speaks for `candidate`: itself on a switch, the far end for a host.
  PortRef ProbingPortOf(PortRef candidate) const;
  void ProbeAgain(const std::vector<PortRef>& open);
  void OnIdentity(NodeId id, const mad::NodeInfoAttribute& info);
  absl::Status Decide(const std::vector<PortRef>& open);
  // Why the sighting may be of a known node, or Unread::kNo if it is certainly of a new one.
  Unread DoubtAboutDuplicate(PortRef from);
  absl::StatusOr<SelfLink> TestSelfLink(PortRef ref);
  void OnSelfLinkReply(const Smp& smp, mad::MadBytes attribute);
  void LeaveUnread(PortRef from, Unread why);
  bool AcceptOneSidedSightings();

  Window& window_;
  FabricData data_;
  NodeReader reader_;
  const SweepScope scope_;
  bool exploring_;
  Unread local_unread_ = Unread::kNo;
  std::vector<NodeProgress> progress_;  // by NodeId
  absl::flat_hash_map<Guid, absl::InlinedVector<NodeId, 1>> by_guid_;
  int changes_ = 0;
  SelfLink self_link_ = SelfLink::kUndecided;
};

// Has a started `discovery` follow one route hop by hop, and read nothing else. An end that is not
// there is no error: the fabric then lacks it.
absl::Status ReadRoute(Discovery& discovery, const RouteScope& route);

}  // namespace ibaudit::scheduler
