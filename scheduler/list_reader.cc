#include "scheduler/list_reader.h"

#include <algorithm>
#include <memory>
#include <utility>

#include "fabric/status_macros.h"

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

}  // namespace

ListReader::ListReader(Window& window, const ManagementKeys& keys, const Fabric& fabric)
    : NodeReader(window, keys, fabric.data()), before_(fabric) {
  routes_.Recompute();
}

absl::StatusOr<FabricData> ListReader::Read(const ReadList& plan) && {
  for (const auto& [id, block] : plan.lft_blocks) {
    if (data_.node(id).lft) errands_[{id}].lft_blocks.push_back(block);
  }
  for (const auto& [id, block] : plan.mft_blocks) {
    if (data_.node(id).mft) errands_[{id}].mft_blocks.push_back(block);
  }
  for (const PortRef ref : plan.ports) errands_[EndPortOf(ref)].ports.push_back(ref.port);
  for (const Turn& turn : plan.turns) {
    errands_[EndPortOf({turn.node, turn.out})].turns.push_back(turn);
  }
  for (auto& [target, errand] : errands_) {
    SortUnique(errand.lft_blocks);
    SortUnique(errand.mft_blocks);
    SortUnique(errand.ports);
    SortUnique(errand.turns);
    // Even if no map comes: a fabric without any table would be taken to map SL n to VL n.
    if (!errand.turns.empty()) new_turns_.try_emplace(target.node);
    Submit({Ask::kIdentity, target});
  }
  RETURN_IF_ERROR(Run());

  for (auto& [id, turns] : new_turns_) {
    Node& node = data_.node(id);
    if (node.sl_to_vl) turns.insert(node.sl_to_vl->begin(), node.sl_to_vl->end());
    node.sl_to_vl = std::make_shared<const SlToVlTable>(std::move(turns));
  }
  ShareUnchangedTables();
  return std::move(data_);
}

bool ListReader::OnRead(const Question& question, mad::MadBytes attribute) {
  const PortRef target = question.target;
  if (question.ask == Ask::kIdentity) {
    const mad::NodeInfoAttribute info = mad::DecodeNodeInfo(attribute);
    if (!info.plausible()) return false;
    IsSameNode(info, target.node) ? Begin(target) : GiveUp(target, Unread::kChanged);
  } else if (question.ask == Ask::kSwitchInfo) {
    RereadLft(target.node, mad::DecodeSwitchInfo(attribute));
    RereadMft(target.node);
  } else if (question.ask == Ask::kPortInfo) {
    // A link has come up since the sweep, and nobody knows where it leads.
    Port& port = data_.port({target.node, PortNum(question.index)});
    if (question.index != 0 && port.state != PortState::kDown && !port.peer &&
        port.peer_unread == Unread::kNo) {
      port.peer_unread = Unread::kChanged;
    }
  } else if (question.ask == Ask::kSlToVl) {
    const PortNum out = target.port != PortNum(0) ? target.port : PortNum(question.index);
    new_turns_[target.node][{PortNum(question.index >> 8), out}] = mad::DecodeSlToVl(attribute);
  }
  return true;
}

void ListReader::OnUnread(const Question& question, Unread why) {
  if (question.ask == Ask::kIdentity) GiveUp(question.target, why);
  if (question.ask == Ask::kSwitchInfo) GiveUpTables(question.target.node, why);
}

void ListReader::Begin(PortRef target) {
  const Errand& errand = errands_.at(target);
  if (!errand.lft_blocks.empty() || !errand.mft_blocks.empty()) Submit({Ask::kSwitchInfo, target});
  for (const PortNum port : errand.ports) SubmitPortInfo({target.node, port});
  for (const Turn& turn : errand.turns) AskTurn(turn);
}

void ListReader::AskTurn(const Turn& turn) {
  const Node& node = data_.node(turn.node);
  if (node.HasNoLaneMap(turn.out)) {
    new_turns_[turn.node][{turn.in, turn.out}] = {};
    return;
  }
  const uint32_t modifier =
      node.is_switch() ? mad::SlToVlModifier(turn.in.value, turn.out.value) : 0;
  Submit({Ask::kSlToVl, EndPortOf({turn.node, turn.out}), modifier});
}

void ListReader::RereadLft(NodeId id, const mad::SwitchInfoAttribute& info) {
  std::vector<int>& blocks = errands_.at({id}).lft_blocks;
  if (blocks.empty()) return;
  if (info.lft_capacity == 0) return GiveUpLft(id, Unread::kRefused);
  const Lft& old = *before_.node(id).lft;
  const Lft& lft = ReplaceLft(id, WithTop(old, Lid(info.LastLid())));
  if (lft.top() > old.top() || old.top_unread()) {
    for (int block = old.blocks() - 1; block < lft.blocks(); ++block) blocks.push_back(block);
    SortUnique(blocks);
  }
  for (const int block : blocks) {
    if (block < lft.blocks()) Submit({Ask::kLft, {id}, static_cast<uint32_t>(block)});
  }
}

void ListReader::RereadMft(NodeId id) {
  const std::vector<int>& blocks = errands_.at({id}).mft_blocks;
  if (blocks.empty()) return;
  Mft& mft = ReplaceMft(id, *before_.node(id).mft);
  for (const int block : blocks) RereadMftBlock(mft, id, block);
}

void ListReader::GiveUpLft(NodeId id, Unread why) {
  const std::vector<int>& blocks = errands_.at({id}).lft_blocks;
  if (blocks.empty()) return;
  Lft& lft = ReplaceLft(id, *before_.node(id).lft);
  for (const int block : blocks) lft.ForgetBlock(block, why);
}

void ListReader::GiveUpTables(NodeId id, Unread why) {
  GiveUpLft(id, why);
  const std::vector<int>& blocks = errands_.at({id}).mft_blocks;
  if (blocks.empty()) return;
  Mft& mft = ReplaceMft(id, *before_.node(id).mft);
  for (const int block : blocks) mft.ForgetBlock(block, why);
}

void ListReader::GiveUp(PortRef target, Unread why) {
  if (data_.node(target.node).is_switch()) GiveUpTables(target.node, why);
  for (const PortNum port : errands_.at(target).ports) {
    data_.port({target.node, port}).info_unread = why;
  }
}

void ListReader::ShareUnchangedTables() {
  for (const auto& [target, errand] : errands_) {
    Node& node = data_.node(target.node);
    const Node& old = before_.node(target.node);
    if (node.lft != old.lft && *node.lft == *old.lft) node.lft = old.lft;
    if (node.mft != old.mft && *node.mft == *old.mft) node.mft = old.mft;
  }
}

}  // namespace ibaudit::scheduler
