// A switch's multicast forwarding table: the exit ports for each MLID, as far as it was read.
// It takes memory only for blocks that have a bit set.
//
//   Mft mft(/*port_count=*/36);
//   mft.Add(Lid(0xC001), PortNum(3));
//   if (mft.IsRead(mlid)) for (PortNum port : mft.Ports(mlid)) ...

#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "fabric/ids.h"
#include "fabric/port_set.h"
#include "fabric/unread.h"

namespace ibaudit {

class Mft {
 public:
  static constexpr int kBlockSize = 32;
  static constexpr int kMaxBlocks = 512;

  static int BlockOf(Lid mlid) { return (mlid.value - kFirstMulticastLid) / kBlockSize; }
  static Lid FirstOf(int block) { return Lid(kFirstMulticastLid + block * kBlockSize); }
  // The last block is one short, as 0xFFFF is the permissive LID.
  static Lid LastOf(int block) {
    return Lid(std::min(FirstOf(block).value + kBlockSize - 1, kMaxMulticastLid));
  }

  // Every mask starts as read and empty.
  explicit Mft(int port_count) : port_count_(port_count) {}

  // Sets the bits of ports 16 * position to 16 * position + 15, but none above the last port.
  void SetMask(Lid mlid, int position, uint16_t mask);
  void Add(Lid mlid, PortNum port);
  void Remove(Lid mlid, PortNum port);
  // Inclusive. Drops the masks of those MLIDs.
  void MarkUnread(Lid first, Lid last, Unread why);
  void ForgetBlock(int block, Unread why) { MarkUnread(FirstOf(block), LastOf(block), why); }
  // Makes the block read and empty, as it was at first.
  void ResetBlock(int block);

  int positions() const { return port_count_ / 16 + 1; }
  uint16_t Mask(Lid mlid, int position) const;
  PortSet Ports(Lid mlid) const;
  bool IsRead(Lid mlid) const {
    return unread_.empty() || !unread_[mlid.value - kFirstMulticastLid];
  }
  // The MLIDs that have any bit, ascending.
  std::vector<Lid> Groups() const;
  // Unread::kNo if the table is whole, else the reason last given.
  Unread unread() const;

  friend bool operator==(const Mft& a, const Mft& b);

 private:
  // Null if the block has never held a bit.
  const uint16_t* Row(Lid mlid) const;

  int port_count_;
  Unread why_ = Unread::kNo;
  std::vector<std::vector<uint16_t>> blocks_;  // positions() masks for each MLID
  std::vector<bool> unread_;                   // one flag an MLID, or none at all
};

}  // namespace ibaudit
