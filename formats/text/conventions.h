// The conventions of other programs' files that several readers and writers share: spellings, the
// order of nodes, and our mark for what is unread.

#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <ostream>
#include <string>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/strings/string_view.h"
#include "fabric/fabric.h"
#include "fabric/node.h"

namespace ibaudit::formats {

// kNotReadMark opens the comment by which our writers say that something is unread, which other
// programs' formats cannot say. A range of LIDs in hex, or a port, follows it. Our readers heed it,
// so that a dump of a partly read fabric does not read back as a broken one.
inline constexpr absl::string_view kNotReadMark = "# not read : ";

// OpenSM sorts GUIDs as they come off the wire, so on x86-64 and Arm by their last byte first.
inline uint64_t OpenSmSortKey(Guid guid) { return __builtin_bswap64(guid.value); }

inline std::vector<NodeId> NodesInOpenSmOrder(const Fabric& fabric) {
  std::vector<NodeId> order;
  for (NodeId id; id.value < fabric.nodes().size(); ++id.value) order.push_back(id);
  std::ranges::stable_sort(order, {},
                           [&](NodeId id) { return OpenSmSortKey(fabric.node(id).guid); });
  return order;
}

// How a .lst file spells states and speeds.
inline constexpr auto kLstStates =
    std::to_array<std::pair<PortState, absl::string_view>>({{PortState::kActive, "ACT"},
                                                            {PortState::kArmed, "ARM"},
                                                            {PortState::kInit, "INI"},
                                                            {PortState::kDown, "DWN"}});

inline constexpr auto kLstSpeeds =
    std::to_array<std::pair<Speed, absl::string_view>>({{Speed::kSdr, "2.5"},
                                                        {Speed::kDdr, "5"},
                                                        {Speed::kQdr, "10"},
                                                        {Speed::kFdr10, "FDR10"},
                                                        {Speed::kFdr, "14"},
                                                        {Speed::kEdr, "25"},
                                                        {Speed::kHdr, "50"},
                                                        {Speed::kNdr, "100"},
                                                        {Speed::kXdr, "200"}});

// A number in a configuration file of OpenSM or infiniband-diags, which is as in C: 010 is eight.
std::optional<uint64_t> ParseConfNumber(absl::string_view word);

// "Channel Adapter", "Switch" or "Router".
absl::string_view OpenSmTypeName(NodeType type);

// A comment for each run of LIDs from `first` to `last` that is not read.
void MarkUnreadLids(int first, int last, absl::FunctionRef<bool(Lid)> is_read, std::ostream& out);
void MarkUnreadMlids(const Mft& mft, std::ostream& out);

// The bit that a db_csv has for each speed.
inline constexpr auto kDbCsvSpeeds =
    std::to_array<std::pair<Speed, uint32_t>>({{Speed::kSdr, 0x1},
                                               {Speed::kDdr, 0x2},
                                               {Speed::kQdr, 0x4},
                                               {Speed::kFdr10, 0x10000},
                                               {Speed::kFdr, 0x100},
                                               {Speed::kEdr, 0x200},
                                               {Speed::kHdr, 0x400},
                                               {Speed::kNdr, 0x800},
                                               {Speed::kXdr, 0x1000000}});

// The label or else the description, as infiniband-diags print it: whole, with a space for each
// byte that is not printable. A label in UTF-8 stays as it was typed.
std::string DiagsName(const Node& node);

}  // namespace ibaudit::formats
