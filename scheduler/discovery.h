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
#include "scheduler/sweep_scope.h"

namespace ibaudit::scheduler {

class Discovery : public NodeReader {
 public:
  // With a route in `scope`, it reads only what a subclass asks for, until ExploreAll().
  Discovery(Window& window, const ManagementKeys& keys, const SweepScope& scope);

  // Reads the local node and all that follows from it. Fails if that node does not answer.
  absl::Status Start(Guid local_port_guid);
  FabricData Finish() &&;

 protected:
  // Runs until nothing is left to ask, and every sighting is a cable or a reason for unread.
  absl::Status Settle();
  // Asks for the port's state, and if it has a link, for what is at the far end.
  void Look(PortRef ref);
  // Looks out of every port, of the nodes known now and of those found from here on.
  void ExploreAll();

  bool OnRead(const Question& question, mad::MadBytes attribute) override;
  void OnUnread(const Question& question, Unread why) override;

 private:
  struct CableEnd {
    std::optional<mad::NodeInfoAttribute> sighting;
    // The switch that has sighted this end, and should be what answers its probe.
    std::optional<NodeId> expected;
    bool looked = false;
    bool looking_again = false;
    // The second look agreed with the first.
    bool confirmed = false;
    // The sighting could not be settled, though a switch that is found later may yet claim it.
    bool parked = false;
  };

  // What discovery keeps about a node, beside the model.
  struct Station {
    PortNum entry;                // of a host, the one port that this station stands for
    uint8_t basics_pending = 0;   // of SwitchInfo and port 0's PortInfo
    std::optional<int> last_lid;  // unset if no linear table is known of
    // Its route has come to lead to another node.
    bool displaced = false;
    std::vector<CableEnd> ends;
  };

  // What a port that sights itself leads to.
  enum class Mirror : uint8_t { kUndecided, kLoopbackPlug, kTwin };

  // discovery.cc
  NodeId AddStation(const mad::NodeInfoAttribute& info, std::optional<PortRef> from);
  void OnEndPortRead(PortRef ref);
  void OnBasicsStep(NodeId id);
  void LookOutOfSwitch(NodeId id);
  // For a route these only set the tables up, with every block still to be asked for.
  void ReadLft(NodeId id);
  void ReadMft(NodeId id);
  void OnLinkState(PortRef ref, bool up);
  void OnSighting(PortRef from, const mad::NodeInfoAttribute& seen);
  void Place(PortRef from);
  void Link(PortRef a, PortRef b);
  void RecordSmInfo(PortRef ref, const mad::SmInfoAttribute& info, Unread why);
  void RecordGuidInfo(const Question& question, mad::MadBytes attribute);
  uint64_t KeyBeyond(PortRef from) const override;

  CableEnd& EndAt(PortRef ref) { return stations_[ref.node.value].ends[ref.port.value]; }
  // Port 0 aside.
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
  PortRef WitnessOf(PortRef candidate) const;
  void LookAgain(const std::vector<PortRef>& open);
  void OnIdentity(NodeId id, const mad::NodeInfoAttribute& info);
  absl::Status Decide(const std::vector<PortRef>& open);
  // Unread::kNo if the sighting is certainly of a node that is not known yet.
  Unread DoubtAboutTwin(PortRef from);
  absl::StatusOr<Mirror> TestMirror(PortRef ref);
  void OnMirrorReply(const Question& question, mad::MadBytes attribute);
  void Park(PortRef from, Unread why);
  bool AcceptOneSidedSightings();

  const SweepScope scope_;
  bool exploring_;
  Unread local_unread_ = Unread::kNo;
  std::vector<Station> stations_;  // by NodeId
  absl::flat_hash_map<Guid, absl::InlinedVector<NodeId, 1>> by_guid_;
  int changes_ = 0;
  Mirror mirror_ = Mirror::kUndecided;
};

}  // namespace ibaudit::scheduler
