// The rare half of Discovery: sightings that do not pair up. Both sides of each conflict are probed
// again. If they stand, two nodes share a GUID; if not, somebody moved a cable.

#include <algorithm>
#include <tuple>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "fabric/status_macros.h"
#include "scheduler/discovery.h"

namespace ibaudit::scheduler {
namespace {

// Rounds of second probes that may each find something changed, before the cables count as unread.
constexpr int kMostUnsteadyRounds = 4;

}  // namespace

absl::Status Discovery::Settle() {
  for (int unsteady_rounds = 0;;) {
    RETURN_IF_ERROR(reader_.Run());
    if (!window_.stopped() && ProbePastHopLimit()) continue;
    const std::vector<PortRef> open = OpenSightings();
    if (open.empty()) {
      // Such a cable may bring more within the hop limit.
      if (AcceptOneSidedSightings()) continue;
      return absl::OkStatus();
    }
    if (window_.stopped() || unsteady_rounds == kMostUnsteadyRounds) {
      for (const PortRef ref : open) {
        LeaveUnread(ref, window_.stopped() ? Unread::kStopped : Unread::kChanged);
      }
      continue;
    }
    const int changes_before = changes_;
    ProbeAgain(open);
    RETURN_IF_ERROR(reader_.Run());
    if (changes_ != changes_before) {
      ++unsteady_rounds;
    } else {
      RETURN_IF_ERROR(Decide(open));
    }
  }
}

void Discovery::ForgetCable(PortRef ref) {
  ++changes_;
  for (const PortRef side : {data_.port(ref).peer.value_or(ref), ref}) {
    data_.port(side).peer.reset();
    data_.port(side).peer_unread = Unread::kChanged;
    CableEnd& end = EndAt(side);
    end = {.probed = end.probed, .probing_again = end.probing_again};
  }
}

// The first route to a switch need not be the shortest, and near the limit that matters.
bool Discovery::ProbePastHopLimit() {
  std::vector<PortRef> limited = PortsWhere([&](PortRef ref) {
    return data_.port(ref).peer_unread == Unread::kHopLimit && !EndAt(ref).sighting;
  });
  if (limited.empty()) return false;
  reader_.routes().Recompute();
  std::erase_if(limited, [&](PortRef ref) { return !reader_.routes().Beyond(ref); });
  for (const PortRef ref : limited) reader_.Submit({SmpKind::kProbe, ref});
  return !limited.empty();
}

std::vector<PortRef> Discovery::OpenSightings() {
  std::vector<PortRef> open =
      PortsWhere([&](PortRef ref) { return IsUnpaired(ref) && !EndAt(ref).left_unread; });
  // So that the outcome does not depend on the order of the replies.
  std::stable_sort(open.begin(), open.end(), [&](PortRef a, PortRef b) {
    return std::tie(data_.node(a.node).guid, a.port) < std::tie(data_.node(b.node).guid, b.port);
  });
  return open;
}

PortRef Discovery::ProbingPortOf(PortRef candidate) const {
  if (data_.node(candidate.node).is_switch()) return candidate;
  return data_.port(candidate).peer.value_or(candidate);
}

void Discovery::ProbeAgain(const std::vector<PortRef>& open) {
  std::vector<PortRef> ports = open;
  for (const PortRef ref : open) {
    for (const PortRef candidate : Candidates(ref)) ports.push_back(ProbingPortOf(candidate));
  }
  std::sort(ports.begin(), ports.end());
  ports.erase(std::unique(ports.begin(), ports.end()), ports.end());

  std::optional<NodeId> identified;
  for (const PortRef ref : ports) {
    if (std::exchange(identified, ref.node) != ref.node)
      reader_.Submit({SmpKind::kIdentity, reader_.EndPortOf(ref)});
    CableEnd& end = EndAt(ref);
    end.probed = end.probing_again = true;
    end.confirmed = false;
    reader_.SubmitPortInfo(ref);
  }
}

void Discovery::OnIdentity(NodeId id, const mad::NodeInfoAttribute& info) {
  if (reader_.IsSameNode(info, id) || std::exchange(progress_[id.value].displaced, true)) return;
  ++changes_;
  AddRemark(data_, Remark::Kind::kUnread,
            "a cable was moved during the sweep, and some replies may be from the wrong switch");
}

absl::Status Discovery::Decide(const std::vector<PortRef>& open) {
  // A new switch may own the other sightings of its GUID, which therefore wait for it to be read.
  absl::flat_hash_set<uint64_t> new_duplicates;
  for (const PortRef from : open) {
    if (!IsUnpaired(from)) continue;
    const mad::NodeInfoAttribute seen = *EndAt(from).sighting;
    if (new_duplicates.contains(seen.node_guid)) continue;
    Unread doubt = DoubtAboutDuplicate(from);
    if (doubt == Unread::kNo && Describes(seen, from)) {
      ASSIGN_OR_RETURN(const SelfLink self_link, TestSelfLink(from));
      if (self_link == SelfLink::kLoopbackPlug && !data_.port(from).peer) Link(from, from);
      if (self_link == SelfLink::kUndecided) doubt = Unread::kNoReply;
      if (data_.port(from).peer) continue;
    }
    if (doubt != Unread::kNo) {
      LeaveUnread(from, doubt);
      continue;
    }
    AddNode(seen, from);
    if (seen.is_switch()) new_duplicates.insert(seen.node_guid);
  }
  return absl::OkStatus();
}

Unread Discovery::DoubtAboutDuplicate(PortRef from) {
  const auto doubt_about = [&](PortRef ref) {
    if (progress_[ref.node.value].displaced) return Unread::kChanged;
    if (EndAt(ref).confirmed) return Unread::kNo;
    const Unread why = data_.port(ref).peer_unread;
    return why != Unread::kNo ? why : Unread::kNoReply;
  };
  if (const Unread doubt = doubt_about(from); doubt != Unread::kNo) return doubt;
  for (const PortRef candidate : Candidates(from)) {
    if (candidate == from) continue;
    if (const Unread doubt = doubt_about(ProbingPortOf(candidate)); doubt != Unread::kNo)
      return doubt;
    // It is cabled to a duplicate of the near switch, by the same two ports. GUIDs cannot tell
    // whether that is right, and a wrong guess would go on to double the whole fabric.
    const std::optional<mad::NodeInfoAttribute>& its_sighting = EndAt(candidate).sighting;
    if (its_sighting && data_.node(candidate.node).is_switch() && Describes(*its_sighting, from)) {
      return Unread::kMalformed;
    }
  }
  return Unread::kNo;
}

// Behind a loopback plug is the switch itself, with the same neighbour on any other port.
absl::StatusOr<Discovery::SelfLink> Discovery::TestSelfLink(PortRef ref) {
  const std::vector<Port>& ports = data_.node(ref.node).ports;
  const auto other = std::find_if(ports.begin(), ports.end(), [&](const Port& port) {
    return port.peer && port.peer->node != ref.node;
  });
  if (other == ports.end()) return SelfLink::kLoopbackPlug;
  self_link_ = SelfLink::kUndecided;
  reader_.Submit({SmpKind::kPortInfoBeyond, ref, static_cast<uint32_t>(other - ports.begin())});
  RETURN_IF_ERROR(reader_.Run());
  return self_link_;
}

void Discovery::OnSelfLinkReply(const Smp& smp, mad::MadBytes attribute) {
  if (smp.kind == SmpKind::kProbeBeyond) {
    const auto& peer = data_.port({smp.target.node, PortNum(smp.index)}).peer;
    if (!peer) return;
    self_link_ = Describes(mad::DecodeNodeInfo(attribute), *peer) ? SelfLink::kLoopbackPlug
                                                                  : SelfLink::kDuplicateGuid;
  } else if (mad::DecodePortInfo(attribute).state == mad::kPortDown) {
    self_link_ = SelfLink::kDuplicateGuid;
  } else {
    reader_.Submit({SmpKind::kProbeBeyond, smp.target, smp.index});
  }
}

void Discovery::LeaveUnread(PortRef from, Unread why) {
  EndAt(from).left_unread = true;
  data_.port(from).peer_unread = why;
}

// Where the far switch never got to probe, one side's word is the best that there is. If it did
// probe, and in vain, its port may lead elsewhere, and both stay unread.
bool Discovery::AcceptOneSidedSightings() {
  bool accepted = false;
  for (const PortRef from : PortsWhere([&](PortRef ref) { return IsUnpaired(ref); })) {
    const auto candidates = Candidates(from);
    if (candidates.size() != 1 || EndAt(candidates[0]).sighting) continue;
    const Port& far = data_.port(candidates[0]);
    const bool never_probed = far.info_unread != Unread::kNo ||
                              far.peer_unread == Unread::kHopLimit ||
                              far.peer_unread == Unread::kStopped;
    if (far.peer || !never_probed) continue;
    Link(from, candidates[0]);
    accepted = true;
  }
  return accepted;
}

}  // namespace ibaudit::scheduler
