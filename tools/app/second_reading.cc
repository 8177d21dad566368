#include "tools/app/second_reading.h"

#include <algorithm>
#include <memory>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"

namespace ibaudit::app {
namespace {

// Marks parts of a fabric unread, copying each table at most once.
class Withdrawals {
 public:
  explicit Withdrawals(const Fabric& fabric) : fabric_(fabric) {}

  void LftBlock(BlockRef ref, Unread why) {
    if (Lft* lft = Editable(ref.node, &Node::lft, lfts_)) lft->ForgetBlock(ref.block, why);
  }
  void MftBlock(BlockRef ref, Unread why) {
    if (Mft* mft = Editable(ref.node, &Node::mft, mfts_)) mft->ForgetBlock(ref.block, why);
  }
  void PortInfo(PortRef ref, Unread why) { data().port(ref).info_unread = why; }
  void Pkeys(PortRef ref, Unread why) {
    if (PkeyTables* tables = Editable(ref.node, &Node::pkeys, pkeys_))
      (*tables)[ref.port].Forget(why);
  }
  void LaneMap(Turn turn, Unread /*why*/) {
    SlToVlTable* table = Editable(turn.node, &Node::sl_to_vl, lane_maps_);
    if (table != nullptr) table->erase(std::pair(turn.in, turn.out));
  }

  std::optional<Fabric> Result() && {
    if (!data_) return {};
    return Fabric(*std::move(data_));
  }

 private:
  FabricData& data() { return data_ ? *data_ : data_.emplace(fabric_.data()); }

  template <typename Table>
  Table* Editable(NodeId id, std::shared_ptr<const Table> Node::*member,
                  absl::flat_hash_map<NodeId, std::shared_ptr<Table>>& copies) {
    std::shared_ptr<const Table>& shared = data().node(id).*member;
    std::shared_ptr<Table>& copy = copies[id];
    if (shared && !copy) shared = copy = std::make_shared<Table>(*shared);
    return copy.get();
  }

  const Fabric& fabric_;
  std::optional<FabricData> data_;
  absl::flat_hash_map<NodeId, std::shared_ptr<Lft>> lfts_;
  absl::flat_hash_map<NodeId, std::shared_ptr<Mft>> mfts_;
  absl::flat_hash_map<NodeId, std::shared_ptr<SlToVlTable>> lane_maps_;
  absl::flat_hash_map<NodeId, std::shared_ptr<PkeyTables>> pkeys_;
};

// Each gives Unread::kNo if the second reading bears out what the first had, else why not.

Unread DoubtOnLftBlock(const Lft* first, const Lft* second, int block) {
  if (first == nullptr) return Unread::kNo;
  if (second == nullptr) return Unread::kNoReply;
  if (!first->top_unread() && !second->top_unread() && first->top() != second->top()) {
    return Unread::kChanged;
  }
  for (Lid lid = Lft::FirstOf(block); lid <= Lft::LastOf(block); ++lid.value) {
    if (!first->Lookup(lid) || first->Lookup(lid) == second->Lookup(lid)) continue;
    return second->Lookup(lid) ? Unread::kChanged : second->unread();
  }
  return Unread::kNo;
}

Unread DoubtOnMftBlock(const Mft* first, const Mft* second, int block) {
  if (first == nullptr) return Unread::kNo;
  if (second == nullptr) return Unread::kNoReply;
  for (Lid mlid = Mft::FirstOf(block); mlid <= Mft::LastOf(block); ++mlid.value) {
    if (!first->IsRead(mlid)) continue;
    if (!second->IsRead(mlid)) return second->unread();
    if (first->Ports(mlid) != second->Ports(mlid)) return Unread::kChanged;
  }
  return Unread::kNo;
}

Unread DoubtOnPort(const Port& first, const Port& second) {
  if (first.info_unread != Unread::kNo) return Unread::kNo;
  if (second.info_unread != Unread::kNo) return second.info_unread;
  const auto routing = [](const Port& port) {
    return std::tie(port.peer, port.state, port.lid, port.lmc, port.operational_vls);
  };
  return routing(first) == routing(second) ? Unread::kNo : Unread::kChanged;
}

Unread DoubtOnPkeys(const PkeyTable* first, const PkeyTable* second) {
  if (first == nullptr || first->unread != Unread::kNo) return Unread::kNo;
  if (second->unread != Unread::kNo) return second->unread;
  return first->keys == second->keys ? Unread::kNo : Unread::kChanged;
}

Unread DoubtOnTurn(const Node& first, const Node& second, Turn turn) {
  const std::pair ports(turn.in, turn.out);
  if (!first.sl_to_vl || !first.sl_to_vl->contains(ports)) return Unread::kNo;
  if (!second.sl_to_vl || !second.sl_to_vl->contains(ports)) return Unread::kNoReply;
  return first.sl_to_vl->at(ports) == second.sl_to_vl->at(ports) ? Unread::kNo : Unread::kChanged;
}

template <typename Item>
void AddUnsettled(const std::vector<Item>& items, absl::btree_set<Item>& settled,
                  std::vector<Item>& list) {
  for (const Item& item : items) {
    if (settled.insert(item).second) list.push_back(item);
  }
}

}  // namespace

Fabric ForgetTurns(const Fabric& fabric, const ReadList& list) {
  Withdrawals withdrawals(fabric);
  for (Turn turn : list.turns) withdrawals.LaneMap(turn, Unread::kNotAsked);
  return std::move(withdrawals).Result().value_or(fabric);
}

SecondReading CompareReadings(const Fabric& first, const Fabric& second, const ReadList& list) {
  Withdrawals withdrawals(first);
  bool changed = false;
  const auto settle = [&](auto withdraw, auto ref, Unread doubt) {
    changed |= doubt == Unread::kChanged;
    if (doubt != Unread::kNo) (withdrawals.*withdraw)(ref, doubt);
  };
  for (BlockRef ref : list.lft_blocks) {
    settle(&Withdrawals::LftBlock, ref,
           DoubtOnLftBlock(first.node(ref.node).lft.get(), second.node(ref.node).lft.get(),
                           ref.block));
  }
  for (BlockRef ref : list.mft_blocks) {
    settle(&Withdrawals::MftBlock, ref,
           DoubtOnMftBlock(first.node(ref.node).mft.get(), second.node(ref.node).mft.get(),
                           ref.block));
  }
  for (PortRef ref : list.ports) {
    settle(&Withdrawals::PortInfo, ref, DoubtOnPort(first.port(ref), second.port(ref)));
  }
  for (PortRef ref : list.pkey_tables) {
    settle(&Withdrawals::Pkeys, ref,
           DoubtOnPkeys(first.node(ref.node).FindPkeys(ref.port),
                        second.node(ref.node).FindPkeys(ref.port)));
  }
  for (Turn turn : list.turns) {
    settle(&Withdrawals::LaneMap, turn,
           DoubtOnTurn(first.node(turn.node), second.node(turn.node), turn));
  }
  return {changed, std::move(withdrawals).Result()};
}

ReadList EvidenceLedger::TakeUnsettled(absl::Span<const audit::Finding> findings) {
  ReadList list;
  for (const audit::Finding& finding : findings) {
    if (finding.severity != audit::Severity::kError) continue;
    AddUnsettled(finding.evidence.lft_blocks, lft_blocks_, list.lft_blocks);
    AddUnsettled(finding.evidence.mft_blocks, mft_blocks_, list.mft_blocks);
    AddUnsettled(finding.evidence.ports, ports_, list.ports);
    AddUnsettled(finding.evidence.pkey_tables, pkey_tables_, list.pkey_tables);
    AddUnsettled(finding.evidence.turns, turns_, list.turns);
  }
  std::ranges::sort(list.lft_blocks);
  std::ranges::sort(list.mft_blocks);
  std::ranges::sort(list.ports);
  return list;
}

Fabric EvidenceLedger::GiveUpOn(const Fabric& fabric, ReadList list) {
  absl::btree_set<NodeId> switches;
  for (BlockRef ref : list.lft_blocks) switches.insert(ref.node);
  for (NodeId id : switches) {
    const auto& lft = fabric.node(id).lft;
    for (int block = 0; lft && block < lft->blocks(); ++block) {
      AddUnsettled<BlockRef>({{id, block}}, lft_blocks_, list.lft_blocks);
    }
  }
  Withdrawals withdrawals(fabric);
  for (BlockRef ref : list.lft_blocks) withdrawals.LftBlock(ref, Unread::kChanged);
  for (BlockRef ref : list.mft_blocks) withdrawals.MftBlock(ref, Unread::kChanged);
  for (PortRef ref : list.ports) withdrawals.PortInfo(ref, Unread::kChanged);
  for (PortRef ref : list.pkey_tables) withdrawals.Pkeys(ref, Unread::kChanged);
  return ForgetTurns(std::move(withdrawals).Result().value_or(fabric), list);
}

}  // namespace ibaudit::app
