// Carries out the part of a ReadList that SMPs answer. Each node must first show that its route
// still leads to it. Whatever is asked again in vain becomes unread, so that a failed second read
// never passes for one that agreed.

#pragma once

#include <vector>

#include "absl/container/btree_map.h"
#include "absl/status/statusor.h"
#include "fabric/fabric.h"
#include "fabric/read_list.h"
#include "scheduler/node_reader.h"

namespace ibaudit::scheduler {

class ListReader final : public NodeReader {
 public:
  // `fabric` must have a local port.
  ListReader(Window& window, const ManagementKeys& keys, const Fabric& fabric);

  // Tables that turn out unchanged stay shared with the fabric.
  absl::StatusOr<FabricData> Read(const ReadList& plan) &&;

 private:
  // What one end port is to be asked.
  struct Errand {
    std::vector<int> lft_blocks;
    std::vector<int> mft_blocks;
    std::vector<PortNum> ports;
    std::vector<Turn> turns;
  };

  bool OnRead(const Question& question, mad::MadBytes attribute) override;
  void OnUnread(const Question& question, Unread why) override;

  void Begin(PortRef target);
  void RereadLft(NodeId id, const mad::SwitchInfoAttribute& info);
  void RereadMft(NodeId id);
  void AskTurn(const Turn& turn);
  void GiveUpLft(NodeId id, Unread why);
  void GiveUpTables(NodeId id, Unread why);
  void GiveUp(PortRef target, Unread why);
  void ShareUnchangedTables();

  const Fabric before_;
  absl::btree_map<PortRef, Errand> errands_;
  absl::btree_map<NodeId, SlToVlTable> new_turns_;
};

}  // namespace ibaudit::scheduler
