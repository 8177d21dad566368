// What discovery and re-reading share: asking nodes for attributes by directed route, and writing
// each answer, or the reason that there is none, into a FabricData. A listener decides what to ask.

#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "fabric/fabric.h"
#include "fabric/read_list.h"
#include "mad/attributes.h"
#include "scheduler/keys.h"
#include "scheduler/routes.h"
#include "scheduler/smp_loss.h"
#include "scheduler/window.h"

namespace ibaudit::scheduler {

Unread UnreadFor(Failure failure);

// Adds the remark unless it is there already.
void AddRemark(FabricData& data, Remark::Kind kind, std::string text);

// What an SMP asks for. The comments say what its index means.
enum class SmpKind : uint8_t {
  kLocalNodeInfo,
  kIdentity,  // NodeInfo, to see that the route still leads to this node
  kDescription,
  kSwitchInfo,
  kPortInfo,          // the port
  kExtendedPortInfo,  // the same, declaring extended speeds; listeners see it as kPortInfo
  kLft,               // the block
  kMft,               // block * positions + position
  kSlToVl,            // the modifier
  kSmInfo,
  kGuidInfo,   // the block
  kPkeyTable,  // port << 16 | block
  // The last three go out through the target port.
  kProbe,
  kPortInfoBeyond,  // the port of the switch there
  kProbeBeyond,     // the port to leave the switch there by
};

// An SMP in the reader's terms. The target of a host is the port to reach it through.
struct Smp {
  SmpKind kind;
  PortRef target;
  uint32_t index = 0;
};

class NodeReader final : public Workload {
 public:
  // Decides what to ask next. It hears of each result after the reader has recorded it.
  class Listener {
   public:
    virtual ~Listener() = default;
    // False rejects the data as malformed.
    virtual bool OnRead(const Smp& smp, mad::MadBytes attribute) = 0;
    virtual void OnUnread(const Smp& smp, Unread why) = 0;
    // The port GUID expected behind `from`, where the listener knows more than the model does.
    virtual std::optional<Guid> GuidBeyond(PortRef /*from*/) const { return {}; }
  };

  // The answers go into `data`. All four must outlive this.
  NodeReader(Window& window, const ManagementKeys& keys, FabricData& data, Listener& listener);

  DirectedRoutes& routes() { return routes_; }
  const LossLedger& losses() const { return losses_; }
  void SetLocalPortGuid(Guid guid) { local_key_ = keys_.Of(guid); }

  absl::Status Run() { return window_.Run(*this); }
  static Request RequestFor(const Smp& smp);
  void Submit(const Smp& first, uint32_t count = 1);
  // A switch's port 0 must have been read before its other ports.
  void SubmitPortInfo(PortRef first, uint32_t count = 1);
  void SubmitMftBlocks(NodeId id, int first, int count);
  // Empties that block of the switch's own table, and reads it if the switch has it.
  void RereadMftBlock(Mft& mft, NodeId id, int block);

  // Empties a port's P_Key table and reads every block of it. An SM leaves holes where it removes
  // keys, so no block says that the rest are empty.
  void ReadPkeys(PortRef ref, uint16_t capacity);
  // The node's own copy of that table.
  PkeyTable& EditPkeys(PortRef ref);

  // The end port for `ref`: port 0 on a switch, else `ref` itself.
  PortRef EndPortOf(PortRef ref) const;
  bool IsSameNode(const mad::NodeInfoAttribute& info, NodeId id) const;

  // Gives the switch a table of its own, which the answers then go into.
  Lft& ReplaceLft(NodeId id, Lft lft);
  Mft& ReplaceMft(NodeId id, Mft mft);
  // How many MFT blocks there are to read, once SwitchInfo and port 0 have been tried.
  int MftBlockCount(NodeId id) const;

 private:
  struct Tables {
    Lft* lft = nullptr;
    Mft* mft = nullptr;
    PkeyTables* pkeys = nullptr;
  };

  bool Encode(const Request& request, mad::Envelope& envelope, mad::Mad& mad) override;
  bool OnReply(const Request& request, const mad::Mad& sent, mad::MadBytes reply) override;
  void OnFailure(const Request& request, Failure failure) override;

  static bool GoesBeyond(SmpKind kind) { return kind >= SmpKind::kProbe; }
  static Smp SmpOf(const Request& request);
  uint64_t KeyOf(PortRef ref) const { return keys_.Of(data_.port(EndPortOf(ref)).guid); }
  uint64_t KeyBeyond(PortRef from) const;
  mad::SmpQuery QueryFor(const Smp& smp) const;
  bool Record(const Smp& smp, mad::MadBytes attribute);
  void RecordUnread(const Smp& smp, Unread why);
  bool RecordPortInfo(PortRef ref, const mad::PortInfoAttribute& info);
  void RecordPkeys(const Smp& smp, mad::MadBytes attribute);
  void RecordMft(NodeId id, uint32_t index, mad::MadBytes attribute);
  int MlidCount(NodeId id) const;
  Tables& TablesOf(NodeId id);

  Window& window_;
  const ManagementKeys& keys_;
  FabricData& data_;
  Listener& listener_;
  DirectedRoutes routes_{data_};
  uint64_t local_key_ = 0;
  LossLedger losses_;
  std::vector<Tables> tables_;
};

// Reads what `list` wants of the nodes of a swept fabric. Unchanged tables stay shared with it.
absl::StatusOr<FabricData> ReadListed(Window& window, const ManagementKeys& keys,
                                      const Fabric& fabric, const ReadList& list);

}  // namespace ibaudit::scheduler
