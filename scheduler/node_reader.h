// What discovery and re-reading share: asking nodes for attributes by directed route, and writing
// each answer, or the reason that there is none, into a FabricData. A subclass decides what to ask.

#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "fabric/fabric_data.h"
#include "mad/attributes.h"
#include "scheduler/keys.h"
#include "scheduler/routes.h"
#include "scheduler/window.h"

namespace ibaudit::scheduler {

Unread UnreadFor(Failure failure);

// Adds the remark unless it is there already.
void AddRemark(FabricData& data, Remark::Kind kind, std::string text);

class NodeReader : public Workload {
 public:
  const FabricData& data() const { return data_; }

 protected:
  // The comments say what a request's index means.
  enum class Ask : uint8_t {
    kLocalNodeInfo,
    kIdentity,  // NodeInfo, to see that the route still leads to this node
    kDescription,
    kSwitchInfo,
    kPortInfo,          // the port
    kExtendedPortInfo,  // the same, declaring extended speeds; subclasses see it as kPortInfo
    kLft,               // the block
    kMft,               // block * positions + position
    kSlToVl,            // the modifier
    kSmInfo,
    kGuidInfo,  // the block
    // These go out through the target port.
    kProbe,
    kPortInfoBeyond,  // the port of the switch there
    kProbeBeyond,     // the port to leave the switch there by
  };

  // A request in the reader's terms. The target of a host is the port to reach it through.
  struct Question {
    Ask ask;
    PortRef target;
    uint32_t index = 0;
  };

  NodeReader(Window& window, const ManagementKeys& keys, FabricData data);

  // Each follows the recording of the result. False rejects the data as malformed.
  virtual bool OnRead(const Question& question, mad::MadBytes attribute) = 0;
  virtual void OnUnread(const Question& question, Unread why) = 0;
  virtual uint64_t KeyBeyond(PortRef from) const;

  absl::Status Run() { return window_.Run(*this); }
  static Request RequestFor(const Question& question);
  void Submit(const Question& first, uint32_t count = 1);
  // A switch's port 0 must have been read before its other ports.
  void SubmitPortInfo(PortRef first, uint32_t count = 1);
  void SubmitMftBlocks(NodeId id, int first, int count);
  // Empties that block of the switch's own table, and reads it if the switch has it.
  void RereadMftBlock(Mft& mft, NodeId id, int block);

  // Port 0 on a switch, else `ref` itself.
  PortRef EndPortOf(PortRef ref) const;
  uint64_t KeyOf(PortRef ref) const { return keys_.Of(data_.port(EndPortOf(ref)).guid); }
  bool IsSameNode(const mad::NodeInfoAttribute& info, NodeId id) const;

  // Gives the switch a table of its own, which the answers then go into.
  Lft& ReplaceLft(NodeId id, Lft lft);
  Mft& ReplaceMft(NodeId id, Mft mft);
  // How many MFT blocks there are to read, once SwitchInfo and port 0 have been tried.
  int MftBlockCount(NodeId id) const;

  Window& window_;
  const ManagementKeys& keys_;
  FabricData data_;
  Routes routes_{data_};
  uint64_t local_key_ = 0;

 private:
  struct Tables {
    Lft* lft = nullptr;
    Mft* mft = nullptr;
  };

  bool Encode(const Request& request, mad::Envelope& envelope, mad::Mad& mad) final;
  bool OnReply(const Request& request, const mad::Mad& sent, mad::MadBytes reply) final;
  void OnFailure(const Request& request, Failure failure) final;

  static bool GoesBeyond(Ask ask) { return ask >= Ask::kProbe; }
  static Question QuestionOf(const Request& request);
  mad::SmpQuery QueryFor(const Question& question) const;
  bool Record(const Question& question, mad::MadBytes attribute);
  void RecordUnread(const Question& question, Unread why);
  bool RecordPortInfo(PortRef ref, const mad::PortInfoAttribute& info);
  void RecordMft(NodeId id, uint32_t index, mad::MadBytes attribute);
  int MlidCount(NodeId id) const;
  Tables& TablesOf(NodeId id);

  std::vector<Tables> tables_;
};

}  // namespace ibaudit::scheduler
