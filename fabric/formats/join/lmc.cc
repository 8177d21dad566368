#include "fabric/formats/join/lmc.h"

#include <algorithm>
#include <array>

#include "absl/strings/str_cat.h"
#include "fabric/names.h"

namespace ibaudit {
namespace {

constexpr int kLargestLmc = 7;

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

  // Nullopt if the table that would show it is missing or cut.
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

 private:
  Subnet& subnet_;
  std::vector<bool> is_base_;
  std::vector<const ListedLft*> tables_;  // by NodeId
};

}  // namespace

absl::Status SettleLmcs(const std::vector<ListedLft>& tables, std::optional<int> given,
                        Subnet& subnet) {
  const LmcEvidence evidence(tables, subnet);
  std::vector<PortRef> unsettled;
  std::array<int, kLargestLmc + 1> votes{};
  for (const PortRef end : subnet.end_ports()) {
    const Port& port = subnet.data().port(end);
    if (!port.has_lid()) continue;
    const bool listed = subnet.topology.listed[end.node.value].lmcs.contains(end.port);
    if (!listed) unsettled.push_back(end);
    if (subnet.node(end.node).is_switch()) continue;
    if (const std::optional<int> vote = listed ? port.lmc : evidence.ShownFor(end)) ++votes[*vote];
  }
  // A tie goes to the larger, as the host with the highest LIDs is the first to lose rows to a cut.
  const auto most = std::max_element(votes.rbegin(), votes.rend());
  const int lmc = given.value_or(*most == 0 ? 0 : static_cast<int>(votes.rend() - most) - 1);
  if (lmc == 0 || unsettled.empty()) return absl::OkStatus();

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
  if (!given) subnet.Note(absl::StrCat("LMC ", lmc, " is inferred from the tables; --lmc sets it"));
  return absl::OkStatus();
}

}  // namespace ibaudit
