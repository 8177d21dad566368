#include "fabric/lft.h"

#include <algorithm>

namespace ibaudit {

Lft::Lft(Lid top) : top_(top), ports_(blocks() * kBlockSize, kNoRoute.value) {}

void Lft::Set(Lid lid, PortNum port) {
  if (lid > top_) return;
  ports_[lid.value] = port.value;
  if (unread_.empty()) return;
  unread_[lid.value / kBlockSize] &= ~(uint64_t{1} << (lid.value % kBlockSize));
}

void Lft::SetBlock(int block, absl::Span<const uint8_t> ports) {
  if (block >= blocks()) return;
  const int first = block * kBlockSize;
  std::copy_n(ports.begin(), std::min(kBlockSize, top_.value + 1 - first), &ports_[first]);
  if (!unread_.empty()) unread_[block] &= AboveTopMask(block);
}

void Lft::MarkUnread(Lid first, Lid last, Unread why) {
  const int end = std::min(last, top_).value + 1;
  if (first.value >= end) return;
  why_ = why;
  unread_.resize(blocks());
  std::fill(ports_.begin() + first.value, ports_.begin() + end, kNoRoute.value);
  for (int lid = first.value; lid < end;) {
    const int count = std::min(kBlockSize - lid % kBlockSize, end - lid);
    unread_[lid / kBlockSize] |= ~uint64_t{0} >> (kBlockSize - count) << (lid % kBlockSize);
    lid += count;
  }
}

void Lft::MarkTopUnread(Unread why) {
  why_ = why;
  top_unread_ = true;
  unread_.resize(blocks());
  unread_.back() |= AboveTopMask(blocks() - 1);
}

void Lft::ForgetBlock(int block, Unread why) {
  MarkUnread(FirstOf(block), LastOf(block), why);
  if (LastOf(block) > top_) MarkTopUnread(why);
}

Unread Lft::unread() const {
  const bool any = std::ranges::any_of(unread_, [](uint64_t mask) { return mask != 0; });
  return any || top_unread_ ? why_ : Unread::kNo;
}

uint64_t Lft::AboveTopMask(int block) const {
  return block == blocks() - 1 ? ~uint64_t{1} << (top_.value % kBlockSize) : 0;
}

bool operator==(const Lft& a, const Lft& b) {
  if (a.top_ != b.top_ || a.top_unread_ != b.top_unread_ || a.ports_ != b.ports_) return false;
  for (int block = 0; block < a.blocks(); ++block) {
    if (a.UnreadMask(block) != b.UnreadMask(block)) return false;
  }
  return true;
}

}  // namespace ibaudit
