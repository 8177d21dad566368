#include "formats/join/listed_lft.h"

#include <algorithm>

#include "absl/strings/str_cat.h"

namespace ibaudit::formats {
namespace {

// dump_fts keeps a port in a signed byte.
constexpr int kFirstPortThatDumpFtsOmits = 128;

// Whether the entries of one block go wrong at the switch itself: they hand a LID to a port that
// does not own it, or fail to hand one to the port that does.
bool IsWrongForOwnPorts(const FabricData& data, const Node& node, const Lft& lft, int block) {
  for (PortNum exit; node.has_port(exit); ++exit.value) {
    const std::optional<PortRef> peer = node.port(exit).peer;
    if (exit != PortNum(0) && (!peer || data.node(peer->node).is_switch())) continue;
    const Port& end = peer ? data.port(*peer) : node.ports[0];
    if (!end.has_lid()) continue;
    for (Lid lid = Lft::FirstOf(block); lid <= std::min(Lft::LastOf(block), lft.top());
         ++lid.value) {
      const bool owns = lid >= end.lid && lid.value < end.lid.value + end.lid_count();
      if (owns != (lft.Lookup(lid) == exit)) return true;
    }
  }
  return false;
}

}  // namespace

void ListedLft::Fill() {
  if (listing_->form == LftForm::kFar) FillGroups();
  const std::vector<LftRun> runs = std::move(listing_->runs);
  const std::vector<uint8_t> ports = std::move(listing_->ports);
  for (const LftRun& run : runs) last_row_ = std::max(last_row_, run.first + run.count - 1);
  const int top = std::max<int>(last_row_, listing_->last.value);
  lft_ = std::make_shared<Lft>(Lid(top));

  std::vector<uint8_t> entries(lft_->entries().size(), kNoRoute.value);
  std::vector<uint8_t> present(top + 1);
  const uint8_t* port = ports.data();
  int highest = -1;
  if (listing_->second_table_line) {
    Blame(*listing_->second_table_line,
          "is one of several private LFTs, and no file says which traffic uses which");
  }
  for (const LftRun& run : runs) {
    for (int i = 0; i < run.count && run.first + i <= highest && !fault_; ++i) {
      const int lid = run.first + i;
      if (present[lid] == 0 || entries[lid] == port[i]) continue;
      fault_ = {file_->At(run.line + i),
                absl::StrCat("contradicts itself: LID ", lid, " goes to port ", entries[lid],
                             " and to port ", port[i])};
    }
    std::copy_n(port, run.count, &entries[run.first]);
    std::fill_n(&present[run.first], run.count, 1);
    port += run.count;
    highest = std::max(highest, run.first + run.count - 1);
  }
  if (fault_) {
    // There is no telling which rows are the wrong ones.
    lft_->MarkUnread(Lid(0), Lid(top), Unread::kMalformed);
    lft_->MarkTopUnread(Unread::kMalformed);
    return;
  }
  for (int block = 0; block < lft_->blocks(); ++block) {
    lft_->SetBlock(block, absl::MakeConstSpan(entries).subspan(block * Lft::kBlockSize));
  }
  for (const TableListing::Failure& failure : listing_->failed_blocks) {
    if (failure.block) {
      if (*failure.block >= lft_->blocks()) continue;
      lft_->MarkUnread(Lft::FirstOf(*failure.block), Lft::LastOf(*failure.block), failure.why);
    } else {
      lft_->ForgetBlock(0, failure.why);
    }
  }
  for (auto at = present.begin(); (at = std::find(at, present.end(), 0)) != present.end();) {
    const auto end = std::find(at, present.end(), 1);
    absent_.emplace_back(at - present.begin(), end - present.begin() - 1);
    at = end;
  }
}

void ListedLft::MarkUnread(const FabricData& data, const OwnedLids& owned) {
  if (fault_) return;
  if (!listing_->failed_blocks.empty()) {
    fault_ = {listing_->failed_blocks.front().error_line,
              "was not all read, as this error line says"};
  }
  const int top = lft_->top().value;
  if (listing_->damaged_line) {
    MarkAbsentRows({0, top}, owned, *listing_->damaged_line, "has lost or garbled rows");
  }
  if (listing_->form == LftForm::kFar) {
    MarkAbsentRows({last_row_ + 1, top}, owned, listing_->last_line, "is cut short");
    for (Lid lid(listing_->last.value + 1); lid.value <= top; ++lid.value) {
      if (lft_->Lookup(lid) == kNoRoute) continue;
      lft_->MarkUnread(lid, lid, Unread::kMalformed);
      Blame(listing_->line,
            absl::StrCat("contradicts itself: LID ", lid.value, " is above its top"));
    }
  }
  if (listing_->form == LftForm::kFdbs || listing_->form == LftForm::kFar) {
    // These forms have a row for every LID, routed or not.
    MarkAbsentRows({0, top}, owned, listing_->line, "has lost rows");
  } else if (!listing_->has_trailer && last_row_ < top) {
    MarkAbsentRows({last_row_ + 1, top}, owned, listing_->last_line, "is cut short");
    // That named a LID in the message. The rows of LIDs without an owner are unread too, since they
    // are what shows a dead switch.
    lft_->MarkUnread(Lid(last_row_ + 1), Lid(top), Unread::kNotInInput);
    Blame(listing_->last_line, "is cut short");
  }
  MarkAbsentRows({0, listing_->first.value - 1}, owned, listing_->line, "covers only some LIDs");
  MarkAboveTop(owned);
  if (listing_->form != LftForm::kIbroute) return;
  MarkRepeatedBlocks(data);
  MarkIbrouteFaults(data.node(id_), owned);
}

void ListedLft::MarkAbsentRows(Range range, const OwnedLids& owned, int64_t line,
                               absl::string_view cause) {
  for (const auto& [first, last] : absent_) {
    for (int lid = std::max(first, range.first); lid <= std::min(last, range.second); ++lid) {
      if (!owned.contains(lid)) continue;
      lft_->MarkUnread(Lid(lid), Lid(lid), Unread::kNotInInput);
      Blame(line, absl::StrCat(cause, ": LID ", lid, " has no row"));
    }
  }
}

// Only a listing of what a switch holds, known to be whole, shows that its top is too low.
void ListedLft::MarkAboveTop(const OwnedLids& owned) {
  const bool may_be_cut = listing_->form == LftForm::kFdbs &&
                          (listing_ == &file_->lfts.back() || listing_->damaged_line);
  if (!may_be_cut && !listing_->is_intent && listing_->first.value == 0) return;
  if (owned.top() <= lft_->top().value) return;
  lft_->MarkTopUnread(Unread::kNotInInput);
  Blame(listing_->last_line, absl::StrCat(may_be_cut ? "is cut short" : "covers only some LIDs",
                                          ": LID ", owned.top(), " has no row"));
}

// After a failed read, the block before is printed again. Sound tables repeat blocks too, so only
// a copy that cannot be right counts, and only if it is too varied to be a copy by chance.
void ListedLft::MarkRepeatedBlocks(const FabricData& data) {
  constexpr int kFewestRoutes = 8;
  const absl::Span<const uint8_t> entries = lft_->entries();
  // From the top down, as a run of failed reads repeats one block, and marking erases it.
  for (int block = lft_->blocks() - 1; block > 0; --block) {
    const int first = Lft::FirstOf(block).value;
    const int last = std::min(Lft::LastOf(block), lft_->top()).value;
    const auto rows = entries.subspan(first, last - first + 1);
    if (rows != entries.subspan(first - Lft::kBlockSize, rows.size())) continue;
    std::vector<uint8_t> routes(rows.begin(), rows.end());
    std::erase(routes, kNoRoute.value);
    if (routes.size() < kFewestRoutes ||
        std::ranges::count(routes, routes[0]) == std::ssize(routes) ||
        !IsWrongForOwnPorts(data, data.node(id_), *lft_, block)) {
      continue;
    }
    lft_->MarkUnread(Lid(first), Lid(last), Unread::kMalformed);
    Blame(listing_->line,
          absl::StrCat("repeats for LIDs ", first, " to ", last,
                       " the block before, which is what dump_fts prints after a failed read"));
  }
}

void ListedLft::MarkIbrouteFaults(const Node& node, const OwnedLids& owned) {
  const int top = lft_->top().value;
  if (top % Lft::kBlockSize == 0) {
    MarkAbsentRows({top, top}, owned, listing_->last_line,
                   "lacks its top LID, as ibroute and dump_fts omit one that is a multiple of 64");
  }

  const absl::Span<const uint8_t> entries = lft_->entries();
  const auto is_high = [](uint8_t port) {
    return port >= kFirstPortThatDumpFtsOmits && port != kNoRoute.value;
  };
  if (node.port_count() >= kFirstPortThatDumpFtsOmits && std::ranges::none_of(entries, is_high)) {
    MarkAbsentRows({0, top}, owned, listing_->line,
                   "may lack rows, as dump_fts omits routes out of port 128 and above (dump_fts "
                   "-a prints them)");
  }

  const Port& self = node.ports[0];
  for (int block = 0; block < lft_->blocks(); ++block) {
    const int first = std::max(block * Lft::kBlockSize, 1);
    const int last = std::min(block * Lft::kBlockSize + Lft::kBlockSize - 1, top);
    const bool is_own = first >= self.lid.value && last < self.lid.value + self.lid_count();
    const auto is_zero = [](uint8_t port) { return port == 0; };
    if (first > last || is_own || !std::all_of(&entries[first], &entries[last] + 1, is_zero)) {
      continue;
    }
    lft_->MarkUnread(Lid(first), Lid(last), Unread::kMalformed);
    Blame(listing_->line, absl::StrCat("sends all of LIDs ", first, " to ", last,
                                       " to port 0, "
                                       "which is what dump_fts prints after a failed read"));
  }
}

}  // namespace ibaudit::formats
