#include <algorithm>
#include <functional>

#include "absl/strings/str_cat.h"
#include "fabric/names.h"
#include "formats/join/listed_lft.h"

namespace ibaudit::formats {
namespace {

constexpr int kLargestLmc = 7;
// Enough tables to tell whether most switches route a LID.
constexpr size_t kSampledTables = 16;

class LmcEvidence {
 public:
  LmcEvidence(const std::vector<ListedLft>& tables, Subnet& subnet)
      : subnet_(subnet), is_base_(kMaxUnicastLid + 1), tables_(subnet.data().nodes.size()) {
    for (const PortRef end : subnet.end_ports()) {
      const Port& port = subnet.data().port(end);
      if (port.has_lid()) is_base_[port.lid.value] = true;
    }
    for (const ListedLft& table : tables) {
      const ListedLft*& best = tables_[table.id().value];
      if (best == nullptr || best->EndsBefore(table.lft()->top().value)) best = &table;
    }
    std::ranges::copy_if(tables_, std::back_inserter(present_),
                         [](const ListedLft* table) { return table != nullptr; });
  }

  // The largest LMC up to `most` whose range is aligned and holds no other port's LID.
  int Room(Lid base, int most = kLargestLmc) const {
    int lmc = 0;
    while (lmc < most && base.value % (2 << lmc) == 0) {
      const auto upper_half = is_base_.begin() + base.value + (1 << lmc);
      if (std::count(upper_half, upper_half + (1 << lmc), true) > 0) break;
      ++lmc;
    }
    return lmc;
  }

  // What the port's own switch shows. Nullopt if the table that would show it is missing or cut.
  std::optional<int> ShownFor(PortRef end) const {
    const Port& port = subnet_.data().port(end);
    const PortRef exit = port.peer.value_or(end);
    const ListedLft* table = tables_[exit.node.value];
    if (table == nullptr || table->lft()->Lookup(port.lid) != exit.port) return {};
    int shown = 0;
    for (int lmc = 1, room = Room(port.lid); lmc <= room; ++lmc) {
      const int half = 1 << (lmc - 1);
      if (table->EndsBefore(port.lid.value + half)) break;
      int alike = 0;
      for (int lid = port.lid.value + half; lid < port.lid.value + 2 * half; ++lid) {
        alike += table->lft()->Lookup(Lid(lid)) == exit.port ? 1 : 0;
      }
      if (2 * alike >= half) shown = lmc;
    }
    return shown;
  }

  // What the other switches show, beyond the `known` LMC.
  int ShownElsewhere(PortRef end, int known) const {
    const Lid base = subnet_.data().port(end).lid;
    int shown = known;
    for (const int room = Room(base); shown < room; ++shown) {
      const int half = 1 << shown;
      int routed = 0;
      for (int lid = base.value + half; lid < base.value + 2 * half; ++lid) {
        routed += MostSwitchesRoute(Lid(lid), end) && !EndsElsewhere(Lid(lid), end) ? 1 : 0;
      }
      if (2 * routed < half) break;
    }
    return shown;
  }

 private:
  bool MostSwitchesRoute(Lid lid, PortRef end) const {
    const NodeId own = subnet_.data().port(end).peer.value_or(end).node;
    int routed = 0;
    int asked = 0;
    for (size_t i = 0; i < present_.size(); i += present_.size() / kSampledTables + 1) {
      const std::optional<PortNum> exit = present_[i]->lft()->Lookup(lid);
      if (!exit || present_[i]->id() == own) continue;
      ++asked;
      routed += exit != kNoRoute ? 1 : 0;
    }
    return routed > 0 && 2 * routed >= asked;
  }

  // The routes to a node that has gone stay in the tables, and end at its port.
  bool EndsElsewhere(Lid lid, PortRef end) const {
    return std::ranges::any_of(present_, [&](const ListedLft* table) {
      const PortNum exit = table->lft()->Lookup(lid).value_or(kNoRoute);
      if (exit == kNoRoute) return false;
      const Node& node = subnet_.node(table->id());
      const std::optional<PortRef> peer = node.has_port(exit) ? node.port(exit).peer : std::nullopt;
      return !peer || (peer != end && !subnet_.node(peer->node).is_switch());
    });
  }

  Subnet& subnet_;
  std::vector<bool> is_base_;
  std::vector<const ListedLft*> tables_;  // by NodeId
  std::vector<const ListedLft*> present_;
};

// The largest LMC that half of the hosts show. Where every host has room for it, two hosts whose
// own switches deliver the upper LIDs are enough: no stale entry does that.
int InferLmc(const LmcEvidence& evidence, Subnet& subnet) {
  std::vector<int> votes;
  std::vector<int> delivered;
  int room_of_all = kLargestLmc;
  for (const PortRef end : subnet.end_ports()) {
    const Port& port = subnet.data().port(end);
    if (!port.has_lid() || subnet.node(end.node).is_switch()) continue;
    if (subnet.topology.listed[end.node.value].lmcs.contains(end.port)) {
      votes.push_back(port.lmc);
      room_of_all = std::min<int>(room_of_all, port.lmc);
      continue;
    }
    room_of_all = evidence.Room(port.lid, room_of_all);
    const std::optional<int> own = evidence.ShownFor(end);
    const int shown = evidence.ShownElsewhere(end, own.value_or(0));
    if (own) delivered.push_back(*own);
    if (own || shown > 0 || evidence.Room(port.lid) == 0) votes.push_back(shown);
  }
  std::ranges::sort(votes);
  std::ranges::sort(delivered, std::greater());
  // A tie goes to the larger, as the host with the highest LIDs is the first to lose rows to a cut.
  return std::max(votes.empty() ? 0 : votes[votes.size() / 2],
                  delivered.size() < 2 ? 0 : std::min(delivered[1], room_of_all));
}

}  // namespace

absl::Status SettleLmcs(const std::vector<ListedLft>& tables, std::optional<int> given,
                        Subnet& subnet) {
  const LmcEvidence evidence(tables, subnet);
  std::vector<PortRef> unsettled;
  for (const PortRef end : subnet.end_ports()) {
    const bool listed = subnet.topology.listed[end.node.value].lmcs.contains(end.port);
    if (subnet.data().port(end).has_lid() && !listed) unsettled.push_back(end);
  }
  if (unsettled.empty()) return absl::OkStatus();
  const int lmc = given ? *given : InferLmc(evidence, subnet);
  if (lmc == 0) return absl::OkStatus();

  for (const PortRef end : unsettled) {
    Port& port = subnet.data().port(end);
    if (subnet.node(end.node).is_switch()) {
      // Switches have LMC 0 unless the SM was told otherwise.
      port.lmc = evidence.ShownFor(end) == lmc ? lmc : 0;
      continue;
    }
    port.lmc = evidence.Room(port.lid, lmc);
    if (given && port.lmc != lmc) {
      return absl::InvalidArgumentError(
          absl::StrCat("--lmc ", lmc, " does not fit ", subnet.topology.end.file, ": ",
                       NodeName(subnet.node(end.node)), " has LID ", port.lid.value,
                       ", which leaves it no range of ", 1 << lmc));
    }
  }
  if (given) return absl::OkStatus();
  subnet.data().remarks.push_back(
      {Remark::Kind::kNote,
       absl::StrCat("LMC ", lmc, " is inferred from the tables; --lmc sets it")});
  return absl::OkStatus();
}

}  // namespace ibaudit::formats
