// One listing of a switch's unicast table, made into an Lft. What an absent row means depends on
// who wrote the listing and on how it ends: no route, or unread.

#pragma once

#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "fabric/lft.h"
#include "fabric/node.h"
#include "formats/join/join.h"
#include "formats/read/contents.h"

namespace ibaudit::formats {

// The LIDs that ports have.
class OwnedLids {
 public:
  void insert(int lid) {
    if (lid > top()) owned_.resize(lid + 1);
    owned_[lid] = true;
  }
  bool contains(int lid) const { return lid <= top() && owned_[lid]; }
  int top() const { return static_cast<int>(owned_.size()) - 1; }

 private:
  std::vector<bool> owned_;
};

class ListedLft {
 public:
  ListedLft(const FileContents& file, LftListing& listing, NodeId id)
      : file_(&file), listing_(&listing), id_(id) {}

  // Fills the table, with absent rows as no route and failed reads as unread, and frees the
  // listing's rows.
  void Fill();
  // Makes unread the entries that the listing leaves in doubt. A LID without an owner is routed
  // nowhere in any healthy fabric, so its row is never missed.
  void MarkUnread(const FabricData& data, const OwnedLids& owned);

  const FileContents& file() const { return *file_; }
  const LftListing& listing() const { return *listing_; }
  NodeId id() const { return id_; }
  const std::shared_ptr<Lft>& lft() const { return lft_; }
  // The groups of a listing from a .far, and null for any other.
  const std::shared_ptr<AdaptiveTable>& groups() const { return groups_; }
  // The first line that leaves a row's group unread, although its static port is read.
  std::optional<int64_t> unread_group_line() const { return unread_group_line_; }
  // Whether rows may be missing from `lid` on.
  bool EndsBefore(int lid) const { return !listing_->has_trailer && lid > last_row_; }

  struct Fault {
    FileLine place;
    std::string cause;
  };
  // Why the table is not whole.
  const std::optional<Fault>& fault() const { return fault_; }

 private:
  using Range = std::pair<int, int>;  // inclusive

  void FillGroups();
  // Keeps `cause` as the table's fault, unless it has one.
  void Blame(int64_t line, std::string cause) {
    if (!fault_) fault_ = {file_->At(line), std::move(cause)};
  }
  void MarkAbsentRows(Range range, const OwnedLids& owned, int64_t line, absl::string_view cause);
  void MarkAboveTop(const OwnedLids& owned);
  void MarkIbrouteFaults(const Node& node, const OwnedLids& owned);
  void MarkRepeatedBlocks(const FabricData& data);

  const FileContents* file_;
  LftListing* listing_;
  NodeId id_;
  std::shared_ptr<Lft> lft_;
  std::shared_ptr<AdaptiveTable> groups_;
  std::optional<int64_t> unread_group_line_;
  std::vector<Range> absent_;
  int last_row_ = 0;
  std::optional<Fault> fault_;
};

// Gives an LMC to the ports whose file has none. The tables show it: the LIDs that follow a host's
// first are routed too, and end nowhere else. An SM gives all hosts one LMC, so the hosts vote, and
// neither a stale entry nor the faults that the audit is to find change the result.

// `given` is --lmc. It is an error if the LIDs leave no room for it.
absl::Status SettleLmcs(const std::vector<ListedLft>& tables, std::optional<int> given,
                        Subnet& subnet);

// Gives the switches the port groups of those `tables` that come from a .far.
void AttachGroups(const std::vector<ListedLft>& tables, const OwnedLids& owned, Subnet& subnet);

}  // namespace ibaudit::formats
