#include "audit/core/host_classes.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "tbb/blocked_range.h"
#include "tbb/parallel_for.h"

namespace ibaudit::audit {
namespace {

// A set of LIDs, numbered densely in the order of the classes: the words that are not zero.
using SparseLids = std::vector<std::pair<uint32_t, uint64_t>>;

// `first` lies above all that the set holds.
void AppendLids(uint64_t first, uint64_t count, SparseLids& set) {
  for (const uint64_t end = first + count; first < end; first = (first | 63) + 1) {
    if (set.empty() || set.back().first != first / 64) set.emplace_back(first / 64, 0);
    set.back().second |= ~uint64_t{0} >> (64 - std::min<uint64_t>(end - first, 64)) << first % 64;
  }
}

// Measures unions of sets. The largest set of one union is mostly that of the next as well, such as
// the default partition, so it stays loaded.
class UnionMeter {
 public:
  explicit UnionMeter(uint64_t lids) : words_(lids / 64 + 1) {}

  uint64_t SizeOf(absl::Span<const SparseLids* const> sets) {
    if (sets.empty()) return 0;
    const SparseLids* largest = *std::ranges::max_element(sets, {}, &SparseLids::size);
    if (largest != loaded_) {
      for (size_t i = 0; loaded_ != nullptr && i < loaded_->size(); ++i) {
        words_[(*loaded_)[i].first] = 0;
      }
      loaded_ = largest;
      loaded_size_ = Add(*largest);
    }
    added_.clear();
    uint64_t size = loaded_size_;
    for (const SparseLids* set : sets) size += set == largest ? 0 : Add(*set);
    for (const auto& [word, bits] : added_) words_[word] ^= bits;
    return size;
  }

 private:
  // Returns how many of the LIDs are new.
  uint64_t Add(const SparseLids& set) {
    uint64_t count = 0;
    for (const auto& [word, bits] : set) {
      const uint64_t fresh = bits & ~words_[word];
      if (fresh == 0) continue;
      words_[word] |= fresh;
      added_.emplace_back(word, fresh);
      count += std::popcount(fresh);
    }
    return count;
  }

  std::vector<uint64_t> words_;
  const SparseLids* loaded_ = nullptr;
  uint64_t loaded_size_ = 0;
  SparseLids added_;
};

}  // namespace

const PkeyTable* PkeysOf(const Fabric& fabric, PortRef port) {
  const PkeyTable* table = fabric.node(port.node).FindPkeys(port.port);
  return table != nullptr && table->unread == Unread::kNo ? table : nullptr;
}

bool HasPkeys(const Fabric& fabric) {
  return std::ranges::any_of(fabric.nodes(),
                             [](const Node& node) { return node.pkeys != nullptr; });
}

bool IsBlocked(const Fabric& fabric, PortRef a, PortRef b) {
  const PkeyTable* near = PkeysOf(fabric, a);
  const PkeyTable* far = PkeysOf(fabric, b);
  return near != nullptr && far != nullptr && a != b && !MayTalk(*near, *far);
}

std::string FormatPartition(uint16_t partition) { return absl::StrFormat("0x%04x", partition); }

std::string FormatPkeys(absl::Span<const Pkey> keys) {
  if (keys.empty()) return "no key";
  return absl::StrJoin(keys, ", ", [](std::string* out, Pkey key) {
    absl::StrAppend(out, FormatPartition(key.partition()), key.full() ? " full" : " limited");
  });
}

uint64_t HostClasses::LidsOf(PortRef host) const {
  const Port& port = fabric_.port(host);
  uint64_t lids = 0;
  for (int i = 0; i < port.lid_count(); ++i) {
    lids += fabric_.Owners(Lid(port.lid.value + i)).size() == 1;
  }
  return lids;
}

void HostClasses::Add(PortRef host, absl::Span<const Pkey> keys,
                      absl::Span<const Pkey> other_keys) {
  scratch_.clear();
  for (const Pkey key : keys) scratch_.push_back(2 * key.partition() + key.full());
  for (const Pkey key : other_keys)
    scratch_.push_back(1 << 16 | (2 * key.partition() + key.full()));
  const auto [entry, is_new] = by_keys_.try_emplace(scratch_, classes_.size());
  if (is_new) classes_.push_back({.keys = scratch_});
  const uint64_t lids = base_lids_only_ ? 1 : LidsOf(host);
  classes_[entry->second].hosts.push_back(host);
  classes_[entry->second].lids += lids;
  ++hosts_;
  lids_ += lids;
}

HostClasses::Allowed HostClasses::Count() const {
  // By key: whom it reaches. A full member reaches every member, and a limited one the full ones.
  absl::flat_hash_map<uint32_t, SparseLids> reached_by;
  uint64_t first = 0;
  for (const Class& members : classes_) {
    for (size_t i = 0; i < members.keys.size(); ++i) {
      const uint32_t key = members.keys[i];
      // A port may hold both keys of a partition, the limited one first.
      if (i == 0 || members.keys[i - 1] / 2 != key / 2) {
        AppendLids(first, members.lids, reached_by[key | 1]);
      }
      if (key % 2 == 1) AppendLids(first, members.lids, reached_by[key - 1]);
    }
    first += members.lids;
  }

  Allowed allowed{.lids = std::vector<uint64_t>(classes_.size())};
  tbb::parallel_for(tbb::blocked_range<size_t>(0, classes_.size(), 1024), [&](const auto& range) {
    UnionMeter meter(lids_);
    std::vector<const SparseLids*> sets;
    for (size_t i = range.begin(); i < range.end(); ++i) {
      sets.clear();
      for (const uint32_t key : classes_[i].keys) {
        const auto set = std::as_const(reached_by).find(key);
        if (set != reached_by.cend()) sets.push_back(&set->second);
      }
      allowed.lids[i] = meter.SizeOf(sets);
    }
  });
  for (size_t i = 0; i < classes_.size(); ++i) {
    const Class& members = classes_[i];
    allowed.pairs +=
        members.hosts.size() * allowed.lids[i] - (members.reaches_itself() ? members.lids : 0);
  }
  return allowed;
}

}  // namespace ibaudit::audit
