// A switch's linear forwarding table: the exit port for each unicast LID, as far as it was read.
//
//   Lft lft(Lid(100));
//   lft.Set(Lid(26), PortNum(2));
//   lft.MarkUnread(Lid(64), Lid(100), Unread::kNoReply);
//   lft.Lookup(Lid(26));   // port 2
//   lft.Lookup(Lid(70));   // nullopt: unread
//   lft.Lookup(Lid(101));  // kNoRoute: above the top

#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "absl/types/span.h"
#include "fabric/ids.h"
#include "fabric/unread.h"

namespace ibaudit {

class Lft {
 public:
  static constexpr int kBlockSize = 64;

  static int BlockOf(Lid lid) { return lid.value / kBlockSize; }
  static Lid FirstOf(int block) { return Lid(block * kBlockSize); }
  static Lid LastOf(int block) { return Lid((block + 1) * kBlockSize - 1); }

  // Every entry starts as read and kNoRoute. `top` is at most kMaxUnicastLid.
  explicit Lft(Lid top);

  // Both mark what they set as read, and ignore what lies above the top.
  void Set(Lid lid, PortNum port);
  void SetBlock(int block, absl::Span<const uint8_t> ports);
  // Inclusive, and cut off at the top.
  void MarkUnread(Lid first, Lid last, Unread why);
  // For input that ends before it shows where the table does: LIDs above top() become unread.
  void MarkTopUnread(Unread why);
  // Withdraws all that the table says of the block's LIDs, even that they lie above the top.
  void ForgetBlock(int block, Unread why);

  // The highest LID that the switch forwards.
  Lid top() const { return top_; }
  bool top_unread() const { return top_unread_; }
  int blocks() const { return BlockOf(top_) + 1; }

  std::optional<PortNum> Lookup(Lid lid) const {
    if ((UnreadMask(lid.value / kBlockSize) >> (lid.value % kBlockSize) & 1) != 0) return {};
    return lid <= top_ ? PortNum(ports_[lid.value]) : kNoRoute;
  }
  // Whole blocks, indexed by LID. Unread entries and those above the top hold kNoRoute.
  absl::Span<const uint8_t> entries() const { return ports_; }
  // Bit i is set if LID 64 * block + i is unread. `block` may lie past the table.
  uint64_t UnreadMask(int block) const {
    if (block >= blocks()) return top_unread_ ? ~uint64_t{0} : 0;
    return unread_.empty() ? 0 : unread_[block];
  }
  // Unread::kNo if the table is whole, else the reason last given.
  Unread unread() const;

  friend bool operator==(const Lft& a, const Lft& b);

 private:
  uint64_t AboveTopMask(int block) const;

  Lid top_;
  bool top_unread_ = false;
  Unread why_ = Unread::kNo;
  std::vector<uint8_t> ports_;
  std::vector<uint64_t> unread_;  // one mask a block, or none at all
};

}  // namespace ibaudit
