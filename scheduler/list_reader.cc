// Carries out the part of a ReadList that SMPs answer. Each node must first show that its route
// still leads to it. Whatever is asked again in vain becomes unread, so that a failed second read
// never passes for one that agreed.

#include <algorithm>
#include <memory>
#include <utility>
#include <vector>

#include "absl/container/btree_map.h"
#include "fabric/status_macros.h"
#include "scheduler/node_reader.h"

namespace ibaudit::scheduler {
namespace {

template <typename T>
void SortUnique(std::vector<T>& items) {
  std::sort(items.begin(), items.end());
  items.erase(std::unique(items.begin(), items.end()), items.end());
}

// `old` with another top. What it does not tell of is unread.
Lft WithTop(const Lft& old, Lid top) {
  if (top == old.top() && !old.top_unread()) return old;
  Lft lft(top);
  lft.MarkUnread(Lid(0), top, old.unread() != Unread::kNo ? old.unread() : Unread::kChanged);
  for (int lid = 0; lid <= std::min(top, old.top()).value; ++lid) {
    if (const std::optional<PortNum> port = old.Lookup(Lid(lid))) lft.Set(Lid(lid), *port);
  }
  return lft;
}

class ListReader final : private NodeReader::Listener {
 public:
  ListReader(Window& window, const ManagementKeys& keys, const Fabric& fabric)
      : before_(fabric), data_(fabric.data()), reader_(window, keys, data_, *this) {
    reader_.routes().Recompute();
  }

  absl::StatusOr<FabricData> Read(const ReadList& list) &&;

 private:
  // What one end port is to be asked.
  struct PortReads {
    std::vector<int> lft_blocks;
    std::vector<int> mft_blocks;
    std::vector<PortNum> ports;
    std::vector<PortNum> pkey_tables;
    std::vector<Turn> turns;
  };

  bool OnRead(const Smp& smp, mad::MadBytes attribute) override;
  void OnUnread(const Smp& smp, Unread why) override;

  void Begin(PortRef target);
  void RereadLft(NodeId id, const mad::SwitchInfoAttribute& info);
  void RereadMft(NodeId id);
  void AskTurn(const Turn& turn);
  void GiveUpLft(NodeId id, Unread why);
  void GiveUpTables(NodeId id, Unread why);
  void GiveUp(PortRef target, Unread why);
  void ShareUnchangedTables();

  const Fabric before_;
  FabricData data_;
  NodeReader reader_;
  absl::btree_map<PortRef, PortReads> reads_;
  absl::btree_map<NodeId, SlToVlTable> new_turns_;
};

absl::StatusOr<FabricData> ListReader::Read(const ReadList& list) && {
  for (const auto& [id, block] : list.lft_blocks) {
    if (data_.node(id).lft) reads_[{id}].lft_blocks.push_back(block);
  }
  for (const auto& [id, block] : list.mft_blocks) {
    if (data_.node(id).mft) reads_[{id}].mft_blocks.push_back(block);
  }
  for (const PortRef ref : list.ports) reads_[reader_.EndPortOf(ref)].ports.push_back(ref.port);
  for (const PortRef ref : list.pkey_tables) {
    if (data_.node(ref.node).FindPkeys(ref.port) == nullptr) continue;
    reads_[reader_.EndPortOf(ref)].pkey_tables.push_back(ref.port);
  }
  for (const Turn& turn : list.turns) {
    reads_[reader_.EndPortOf({turn.node, turn.out})].turns.push_back(turn);
  }
  for (auto& [target, reads] : reads_) {
    SortUnique(reads.lft_blocks);
    SortUnique(reads.mft_blocks);
    SortUnique(reads.ports);
    SortUnique(reads.pkey_tables);
    SortUnique(reads.turns);
    // Even if no map comes: a fabric without any table would be taken to map SL n to VL n.
    if (!reads.turns.empty()) new_turns_.try_emplace(target.node);
    reader_.Submit({SmpKind::kIdentity, target});
  }
  RETURN_IF_ERROR(reader_.Run());

  for (auto& [id, turns] : new_turns_) {
    Node& node = data_.node(id);
    if (node.sl_to_vl) turns.insert(node.sl_to_vl->begin(), node.sl_to_vl->end());
    node.sl_to_vl = std::make_shared<const SlToVlTable>(std::move(turns));
  }
  ShareUnchangedTables();
  return std::move(data_);
}

bool ListReader::OnRead(const Smp& smp, mad::MadBytes attribute) {
  const PortRef target = smp.target;
  if (smp.kind == SmpKind::kIdentity) {
    const mad::NodeInfoAttribute info = mad::DecodeNodeInfo(attribute);
    if (!info.plausible()) return false;
    reader_.IsSameNode(info, target.node) ? Begin(target) : GiveUp(target, Unread::kChanged);
  } else if (smp.kind == SmpKind::kSwitchInfo) {
    RereadLft(target.node, mad::DecodeSwitchInfo(attribute));
    RereadMft(target.node);
  } else if (smp.kind == SmpKind::kPortInfo) {
    // A link has come up since the sweep, and nobody knows where it leads.
    Port& port = data_.port({target.node, PortNum(smp.index)});
    if (smp.index != 0 && port.state != PortState::kDown && !port.peer &&
        port.peer_unread == Unread::kNo) {
      port.peer_unread = Unread::kChanged;
    }
  } else if (smp.kind == SmpKind::kSlToVl) {
    const PortNum out = target.port != PortNum(0) ? target.port : PortNum(smp.index);
    new_turns_[target.node][{PortNum(smp.index >> 8), out}] = mad::DecodeSlToVl(attribute);
  }
  return true;
}

void ListReader::OnUnread(const Smp& smp, Unread why) {
  if (smp.kind == SmpKind::kIdentity) GiveUp(smp.target, why);
  if (smp.kind == SmpKind::kSwitchInfo) GiveUpTables(smp.target.node, why);
}

void ListReader::Begin(PortRef target) {
  const PortReads& reads = reads_.at(target);
  if (!reads.lft_blocks.empty() || !reads.mft_blocks.empty())
    reader_.Submit({SmpKind::kSwitchInfo, target});
  for (const PortNum port : reads.ports) reader_.SubmitPortInfo({target.node, port});
  for (const PortNum port : reads.pkey_tables) {
    reader_.ReadPkeys({target.node, port}, before_.node(target.node).FindPkeys(port)->capacity);
  }
  for (const Turn& turn : reads.turns) AskTurn(turn);
}

void ListReader::AskTurn(const Turn& turn) {
  const Node& node = data_.node(turn.node);
  if (node.HasNoLaneMap(turn.out)) {
    new_turns_[turn.node][{turn.in, turn.out}] = {};
    return;
  }
  const uint32_t modifier =
      node.is_switch() ? mad::SlToVlModifier(turn.in.value, turn.out.value) : 0;
  reader_.Submit({SmpKind::kSlToVl, reader_.EndPortOf({turn.node, turn.out}), modifier});
}

void ListReader::RereadLft(NodeId id, const mad::SwitchInfoAttribute& info) {
  std::vector<int>& blocks = reads_.at({id}).lft_blocks;
  if (blocks.empty()) return;
  if (info.lft_capacity == 0) return GiveUpLft(id, Unread::kRefused);
  const Lft& old = *before_.node(id).lft;
  const Lft& lft = reader_.ReplaceLft(id, WithTop(old, Lid(info.LastLid())));
  if (lft.top() > old.top() || old.top_unread()) {
    for (int block = old.blocks() - 1; block < lft.blocks(); ++block) blocks.push_back(block);
    SortUnique(blocks);
  }
  for (const int block : blocks) {
    if (block < lft.blocks()) reader_.Submit({SmpKind::kLft, {id}, static_cast<uint32_t>(block)});
  }
}

void ListReader::RereadMft(NodeId id) {
  const std::vector<int>& blocks = reads_.at({id}).mft_blocks;
  if (blocks.empty()) return;
  Mft& mft = reader_.ReplaceMft(id, *before_.node(id).mft);
  for (const int block : blocks) reader_.RereadMftBlock(mft, id, block);
}

void ListReader::GiveUpLft(NodeId id, Unread why) {
  const std::vector<int>& blocks = reads_.at({id}).lft_blocks;
  if (blocks.empty()) return;
  Lft& lft = reader_.ReplaceLft(id, *before_.node(id).lft);
  for (const int block : blocks) lft.ForgetBlock(block, why);
}

void ListReader::GiveUpTables(NodeId id, Unread why) {
  GiveUpLft(id, why);
  const std::vector<int>& blocks = reads_.at({id}).mft_blocks;
  if (blocks.empty()) return;
  Mft& mft = reader_.ReplaceMft(id, *before_.node(id).mft);
  for (const int block : blocks) mft.ForgetBlock(block, why);
}

void ListReader::GiveUp(PortRef target, Unread why) {
  if (data_.node(target.node).is_switch()) GiveUpTables(target.node, why);
  for (const PortNum port : reads_.at(target).ports) {
    data_.port({target.node, port}).info_unread = why;
  }
  for (const PortNum port : reads_.at(target).pkey_tables)
    reader_.EditPkeys({target.node, port}).Forget(why);
}

void ListReader::ShareUnchangedTables() {
  for (const auto& [target, reads] : reads_) {
    Node& node = data_.node(target.node);
    const Node& old = before_.node(target.node);
    if (node.lft != old.lft && *node.lft == *old.lft) node.lft = old.lft;
    if (node.mft != old.mft && *node.mft == *old.mft) node.mft = old.mft;
  }
}

}  // namespace

absl::StatusOr<FabricData> ReadListed(Window& window, const ManagementKeys& keys,
                                      const Fabric& fabric, const ReadList& list) {
  return ListReader(window, keys, fabric).Read(list);
}

}  // namespace ibaudit::scheduler
