// The records of a snapshot as bytes, before compression. A frame holds records of one kind, and
// needs no other frame to be decoded.

#pragma once

#include <atomic>
#include <cstdint>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "fabric/fabric_data.h"

namespace ibaudit::formats::snapshot {

// Stored numbers. A reader skips the kinds that it does not know, which is how the format grows.
enum class FrameKind : uint8_t {
  kHeader = 1,  // one record: the number of frames, the origin, and the subnet managers
  kRemarks = 2,
  kNodes = 3,  // with their ports and tables
  kGroups = 4,
  kPathSls = 5,
  kGuidTables = 6,
  kAdaptiveTables = 7,
  kPkeyTables = 8,
  kCounters = 9,
  kLossySwitches = 10,
  kAssumesActive = 11,  // one record: what the header's origin has no room for
  kLast = kAssumesActive,
};

// The records `first` to `first + count - 1` of a kind.
struct FramePlan {
  FrameKind kind;
  size_t first = 0;
  size_t count = 0;
};

// Cuts `data` into frames of about a megabyte, the header first.
std::vector<FramePlan> PlanFrames(const FabricData& data);
std::string EncodeFrame(const FabricData& data, const std::vector<FramePlan>& plans, size_t index);

// How many more bytes a snapshot may unfold to. All decoding threads draw on one.
using MemoryBudget = std::atomic<int64_t>;
inline constexpr const char* kClaimsTooMuch = "it claims more data than a file of its size holds";

// The records of one frame. P_Key tables belong to nodes, which other frames hold.
struct FrameRecords : FabricData {
  std::vector<std::pair<NodeId, std::shared_ptr<const PkeyTables>>> pkeys;
};

// Adds the frame's records to `part`. Returns null, or what is wrong with the frame. Whether a port
// that a record refers to exists is left to the caller, who has all the nodes.
const char* DecodeFrame(absl::string_view frame, size_t index, size_t frame_count,
                        MemoryBudget& budget, FrameRecords& part);

}  // namespace ibaudit::formats::snapshot
