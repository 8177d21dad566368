#include "fabric/mft.h"

#include <algorithm>

namespace ibaudit {

const uint16_t* Mft::Row(Lid mlid) const {
  const size_t block = BlockOf(mlid);
  if (block >= blocks_.size() || blocks_[block].empty()) return nullptr;
  return &blocks_[block][mlid.value % kBlockSize * positions()];
}

void Mft::SetMask(Lid mlid, int position, uint16_t mask) {
  if (position >= positions() || !IsMulticast(mlid)) return;
  if (position == positions() - 1) mask &= (2U << (port_count_ % 16)) - 1;
  if (mask == 0 && Row(mlid) == nullptr) return;
  const size_t block = BlockOf(mlid);
  if (block >= blocks_.size()) blocks_.resize(block + 1);
  blocks_[block].resize(kBlockSize * positions());
  blocks_[block][mlid.value % kBlockSize * positions() + position] = mask;
}

void Mft::Add(Lid mlid, PortNum port) {
  SetMask(mlid, port.value / 16, Mask(mlid, port.value / 16) | 1U << (port.value % 16));
}

void Mft::Remove(Lid mlid, PortNum port) {
  SetMask(mlid, port.value / 16, Mask(mlid, port.value / 16) & ~(1U << (port.value % 16)));
}

void Mft::MarkUnread(Lid first, Lid last, Unread why) {
  why_ = why;
  unread_.resize(kMaxBlocks * kBlockSize);
  for (int mlid = first.value; mlid <= last.value; ++mlid) {
    unread_[mlid - kFirstMulticastLid] = true;
    if (Row(Lid(mlid)) == nullptr) continue;
    for (int position = 0; position < positions(); ++position) SetMask(Lid(mlid), position, 0);
  }
}

void Mft::ResetBlock(int block) {
  if (block < std::ssize(blocks_)) blocks_[block].clear();
  if (!unread_.empty()) std::fill_n(unread_.begin() + block * kBlockSize, kBlockSize, false);
}

uint16_t Mft::Mask(Lid mlid, int position) const {
  const uint16_t* row = Row(mlid);
  return row != nullptr && position < positions() ? row[position] : 0;
}

PortSet Mft::Ports(Lid mlid) const {
  PortSet ports;
  if (const uint16_t* row = Row(mlid)) {
    for (int position = 0; position < positions(); ++position) {
      ports.words[position / 4] |= uint64_t{row[position]} << (position % 4 * 16);
    }
  }
  return ports;
}

std::vector<Lid> Mft::Groups() const {
  std::vector<Lid> groups;
  for (int block = 0; block < std::ssize(blocks_); ++block) {
    if (blocks_[block].empty()) continue;
    for (int i = 0; i < kBlockSize; ++i) {
      const Lid mlid(FirstOf(block).value + i);
      if (!Ports(mlid).empty()) groups.push_back(mlid);
    }
  }
  return groups;
}

Unread Mft::unread() const {
  return std::find(unread_.begin(), unread_.end(), true) != unread_.end() ? why_ : Unread::kNo;
}

bool operator==(const Mft& a, const Mft& b) {
  const bool both_whole = a.unread() == Unread::kNo && b.unread() == Unread::kNo;
  if (!both_whole && a.unread_ != b.unread_) return false;
  const std::vector<Lid> groups = a.Groups();
  return groups == b.Groups() &&
         std::ranges::all_of(groups, [&](Lid mlid) { return a.Ports(mlid) == b.Ports(mlid); });
}

}  // namespace ibaudit
