#include "audit/load/tiles.h"

#include <algorithm>

#include "tbb/parallel_for.h"

namespace ibaudit {
namespace {

// A batch takes this many bytes a switch. With scattered LIDs, each batch reads every table whole.
constexpr size_t kBatchWidth = 128 * kTileWidth;

struct TileLids {
  std::array<uint16_t, kTileWidth> by_column{};
  uint16_t highest = 0;
  Columns empty_columns = ~Columns{0};
};

void CopyRow(absl::Span<const uint8_t> table, const TileLids& lids, TileRow& row) {
  if (lids.empty_columns == 0 && lids.highest < table.size()) {
#pragma GCC unroll 8
    for (int column = 0; column < kTileWidth; ++column) row[column] = table[lids.by_column[column]];
    return;
  }
  for (int column = 0; column < kTileWidth; ++column) {
    const size_t lid = lids.by_column[column];
    const bool held = lid < table.size() && (lids.empty_columns >> column & 1) == 0;
    row[column] = held ? table[lid] : kNoRoute.value;
  }
}

}  // namespace

void TileBatch::Copy(absl::Span<const Destination* const> destinations) {
  destinations_ = destinations;
  std::vector<TileLids> lids(size());
  for (size_t i = 0; i < destinations.size(); ++i) {
    if (destinations[i] == nullptr) continue;
    TileLids& of_tile = lids[i / kTileWidth];
    of_tile.by_column[i % kTileWidth] = destinations[i]->lid.value;
    of_tile.highest = std::max(of_tile.highest, destinations[i]->lid.value);
    of_tile.empty_columns &= ~(Columns{1} << (i % kTileWidth));
  }
  const size_t switches = graph_.size();
  rows_.resize(lids.size() * switches);
  tbb::parallel_for(0, graph_.size(), [&](SwitchIndex at) {
    const auto& lft = graph_.node(at).lft;
    const absl::Span<const uint8_t> table = lft ? lft->entries() : absl::Span<const uint8_t>();
    for (size_t i = 0; i < lids.size(); ++i) CopyRow(table, lids[i], rows_[i * switches + at]);
  });
}

CopiedTile TileBatch::tile(int index) const {
  const size_t switches = graph_.size();
  return {destinations_.subspan(index * kTileWidth, kTileWidth),
          absl::MakeConstSpan(rows_).subspan(index * switches, switches)};
}

void ForEachBatch(size_t total, absl::FunctionRef<void(size_t first, size_t count)> visit) {
  for (size_t first = 0; first < total; first += kBatchWidth) {
    visit(first, std::min(kBatchWidth, total - first));
  }
}

std::vector<const Destination*> HostDestinations(const SwitchGraph& graph) {
  std::vector<const Destination*> hosts;
  for (const Destination& destination : graph.destinations()) {
    if (destination.is_host) hosts.push_back(&destination);
  }
  return hosts;
}

void ForEachHostTile(const SwitchGraph& graph, absl::FunctionRef<void(const CopiedTile&)> visit) {
  const std::vector<const Destination*> destinations = HostDestinations(graph);
  TileBatch batch(graph);
  ForEachBatch(destinations.size(), [&](size_t first, size_t count) {
    batch.Copy({&destinations[first], count});
    tbb::parallel_for(0, batch.size(), [&](int i) { visit(batch.tile(i)); });
  });
}

}  // namespace ibaudit
