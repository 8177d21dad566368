#include "formats/snapshot/snapshot.h"

#include <zstd.h>

#include <algorithm>
#include <iterator>
#include <memory>
#include <new>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "fabric/status_macros.h"
#include "formats/snapshot/records.h"
#include "tbb/enumerable_thread_specific.h"
#include "tbb/parallel_for.h"

namespace ibaudit::formats {
namespace {

// The first byte is not text, and the last does not survive a change of line ends.
constexpr absl::string_view kSnapshotMagic = "\x89IBSNAP\n";
constexpr uint8_t kSnapshotFormat = 1;
constexpr size_t kMaxSnapshotFrameBytes = 16 << 20;

absl::Status DamagedSnapshot(absl::string_view problem) {
  return absl::DataLossError(absl::StrCat("the snapshot is damaged: ", problem));
}

// Real fabrics compress some tens of times, and tables that are all unread some hundreds.
int64_t MemoryAllowedFor(size_t file_bytes) {
  return std::min<int64_t>((int64_t{256} << 20) + 1000 * file_bytes, kMaxSnapshotBytes);
}

std::string CompressFrame(const std::string& raw) {
  const std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context(ZSTD_createCCtx(),
                                                                     ZSTD_freeCCtx);
  if (!context) throw std::bad_alloc();
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_checksumFlag, 1);
  std::string frame(ZSTD_compressBound(raw.size()), '\0');
  const size_t size =
      ZSTD_compress2(context.get(), frame.data(), frame.size(), raw.data(), raw.size());
  // With room for the worst case, nothing else can fail.
  if (ZSTD_isError(size) != 0) throw std::bad_alloc();
  return frame.substr(0, size);
}

struct CompressedFrame {
  absl::string_view bytes;
  size_t raw_size = 0;
};

// Reads only the frames' headers, so a false claim costs nothing.
absl::StatusOr<std::vector<CompressedFrame>> SplitFrames(absl::string_view bytes,
                                                         snapshot::MemoryBudget& budget) {
  std::vector<CompressedFrame> frames;
  do {
    const size_t size = ZSTD_findFrameCompressedSize(bytes.data(), bytes.size());
    if (ZSTD_isError(size) != 0) return DamagedSnapshot("it is cut short or overwritten");
    constexpr int kChecksumFlag = 4;  // in the byte after a frame's magic number (RFC 8878)
    if ((bytes[4] & kChecksumFlag) == 0) return DamagedSnapshot("a frame has no checksum");
    const uint64_t raw_size = ZSTD_getFrameContentSize(bytes.data(), size);
    if (raw_size > kMaxSnapshotFrameBytes) return DamagedSnapshot(snapshot::kClaimsTooMuch);
    budget -= static_cast<int64_t>(raw_size + sizeof(FabricData));
    if (budget < 0) return DamagedSnapshot(snapshot::kClaimsTooMuch);
    frames.push_back({bytes.substr(0, size), raw_size});
    bytes.remove_prefix(size);
  } while (!bytes.empty());
  return frames;
}

absl::StatusOr<std::vector<snapshot::FrameRecords>> DecodeFrames(
    const std::vector<CompressedFrame>& frames, snapshot::MemoryBudget& budget) {
  std::vector<snapshot::FrameRecords> parts(frames.size());
  std::vector<const char*> problems(frames.size());
  tbb::enumerable_thread_specific<std::string> buffers;
  tbb::parallel_for(size_t{0}, frames.size(), [&](size_t i) {
    const auto& [bytes, raw_size] = frames[i];
    std::string& raw = buffers.local();
    raw.resize(raw_size);
    const bool whole =
        ZSTD_decompress(raw.data(), raw_size, bytes.data(), bytes.size()) == raw_size;
    problems[i] = whole ? snapshot::DecodeFrame(raw, i, frames.size(), budget, parts[i])
                        : "a frame does not match its checksum";
  });
  for (const char* problem : problems) {
    if (problem != nullptr) return DamagedSnapshot(problem);
  }
  return parts;
}

// The first part is the header's.
absl::StatusOr<FabricData> JoinParts(std::vector<snapshot::FrameRecords> parts) {
  FabricData data = std::move(static_cast<FabricData&>(parts[0]));
  const auto others = absl::MakeSpan(parts).subspan(1);
  size_t nodes = 0;
  for (const FabricData& part : others) nodes += part.nodes.size();
  data.nodes.reserve(nodes);
  for (snapshot::FrameRecords& part : others) {
    std::ranges::move(part.nodes, std::back_inserter(data.nodes));
    std::ranges::move(part.remarks, std::back_inserter(data.remarks));
    data.groups.merge(part.groups);
    data.path_sls.merge(part.path_sls);
    data.guid_tables.merge(part.guid_tables);
    data.adaptive.merge(part.adaptive);
    data.counters.merge(part.counters);
    data.lossy_switches.merge(part.lossy_switches);
    data.origin.assumes_active |= part.origin.assumes_active;
    for (auto& [id, tables] : part.pkeys) {
      if (id.value >= data.nodes.size() || !data.node(id).has_port(tables->rbegin()->first)) {
        return DamagedSnapshot("a P_Key table belongs to no port");
      }
      data.node(id).pkeys = std::move(tables);
    }
    part = {};
  }
  data.in_fabric_order = true;
  return data;
}

absl::Status CheckPortReferences(const FabricData& data) {
  const auto exists = [&](PortRef ref) {
    return ref.node.value < data.nodes.size() && data.node(ref.node).has_port(ref.port);
  };
  if (data.origin.local_port && !exists(*data.origin.local_port)) {
    return DamagedSnapshot("its local port does not exist");
  }
  for (NodeId id; id.value < data.nodes.size(); ++id.value) {
    for (int number = 0; number <= data.node(id).port_count(); ++number) {
      const PortRef near{id, PortNum(number)};
      const std::optional<PortRef>& far = data.port(near).peer;
      if (far && (number == 0 || !exists(*far) || data.port(*far).peer != near)) {
        return DamagedSnapshot("a cable does not have two ends");
      }
    }
  }
  return absl::OkStatus();
}

}  // namespace

bool IsSnapshot(absl::string_view bytes) {
  // Without the newline, so that a copy made in text mode is called damaged and not unknown.
  return absl::StartsWith(bytes, kSnapshotMagic.substr(0, kSnapshotMagic.size() - 1));
}

void WriteSnapshot(const Fabric& fabric, std::ostream& out) {
  out << kSnapshotMagic << kSnapshotFormat;
  const std::vector<snapshot::FramePlan> plans = snapshot::PlanFrames(fabric.data());
  // In batches, so that the compressed file is never in memory as a whole.
  constexpr size_t kBatch = 32;
  for (size_t first = 0; first < plans.size() && out; first += kBatch) {
    std::vector<std::string> frames(std::min(kBatch, plans.size() - first));
    tbb::parallel_for(size_t{0}, frames.size(), [&](size_t i) {
      frames[i] = CompressFrame(snapshot::EncodeFrame(fabric.data(), plans, first + i));
    });
    for (const std::string& frame : frames) out << frame;
  }
}

absl::StatusOr<FabricData> ParseSnapshot(absl::string_view bytes) {
  if (!IsSnapshot(bytes)) return absl::InvalidArgumentError("this is not a snapshot");
  if (bytes.size() <= kSnapshotMagic.size()) return DamagedSnapshot("it is cut short");
  if (!absl::StartsWith(bytes, kSnapshotMagic)) return DamagedSnapshot("it was copied as text");
  const auto format = static_cast<uint8_t>(bytes[kSnapshotMagic.size()]);
  if (format == 0) return DamagedSnapshot("it has no format number");
  if (format > kSnapshotFormat) {
    return absl::UnimplementedError(absl::StrCat("the snapshot has format ", format,
                                                 ", and this ibaudit reads only up to ",
                                                 kSnapshotFormat, ": use a newer ibaudit"));
  }
  snapshot::MemoryBudget budget = MemoryAllowedFor(bytes.size());
  ASSIGN_OR_RETURN(const std::vector<CompressedFrame> frames,
                   SplitFrames(bytes.substr(kSnapshotMagic.size() + 1), budget));
  ASSIGN_OR_RETURN(std::vector<snapshot::FrameRecords> parts, DecodeFrames(frames, budget));
  ASSIGN_OR_RETURN(FabricData data, JoinParts(std::move(parts)));
  RETURN_IF_ERROR(CheckPortReferences(data));
  return data;
}

}  // namespace ibaudit::formats
