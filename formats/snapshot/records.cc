#include "formats/snapshot/records.h"

#include <algorithm>
#include <bit>
#include <iterator>
#include <memory>
#include <utility>

#include "formats/snapshot/fields.h"

namespace ibaudit::formats::snapshot {
namespace {

constexpr int kMlidEnd = kFirstMulticastLid + Mft::kMaxBlocks * Mft::kBlockSize;

void PutLft(FieldWriter& out, const Lft& lft) {
  const Unread why = lft.unread();
  out.Put(lft.top(), why);
  out.PutBytes(lft.entries());
  if (why == Unread::kNo) return;
  out.Put(lft.top_unread());
  for (int block = 0; block < lft.blocks(); ++block) out.Put(lft.UnreadMask(block));
}

std::shared_ptr<const Lft> GetLft(FieldReader& in) {
  const auto top = in.Next<Lid>();
  const auto why = in.Next<Unread>();
  const auto entries = in.GetBytes((top.value / Lft::kBlockSize + 1) * Lft::kBlockSize);
  if (!in.Require(top.value <= kMaxUnicastLid)) return nullptr;
  auto lft = std::make_shared<Lft>(top);
  for (int block = 0; block < lft->blocks(); ++block) {
    lft->SetBlock(block, entries.subspan(block * Lft::kBlockSize, Lft::kBlockSize));
  }
  if (why == Unread::kNo) return lft;
  if (in.Next<bool>()) lft->MarkTopUnread(why);
  for (int block = 0; block < lft->blocks(); ++block) {
    // Adding its lowest bit to a mask clears the lowest run of ones.
    for (auto mask = in.Next<uint64_t>(); mask != 0; mask &= mask + (mask & -mask)) {
      const int skipped = std::countr_zero(mask);
      const int first = block * Lft::kBlockSize + skipped;
      lft->MarkUnread(Lid(first), Lid(first + std::countr_one(mask >> skipped) - 1), why);
    }
  }
  return lft;
}

void PutMft(FieldWriter& out, const Mft& mft, int port_count) {
  const std::vector<Lid> groups = mft.Groups();
  out.PutCount(groups.size());
  for (Lid mlid : groups) {
    out.Put(mlid);
    for (int position = 0; position <= port_count / 16; ++position) {
      out.Put(mft.Mask(mlid, position));
    }
  }
  const Unread why = mft.unread();
  out.Put(why);
  if (why == Unread::kNo) return;
  std::vector<Lid> range_ends;  // the first and the last MLID of each unread range
  for (int mlid = kFirstMulticastLid; mlid < kMlidEnd; ++mlid) {
    if (mft.IsRead(Lid(mlid))) continue;
    if (range_ends.empty() || range_ends.back() != Lid(mlid - 1)) {
      range_ends.insert(range_ends.end(), 2, Lid(mlid));
    }
    range_ends.back() = Lid(mlid);
  }
  out.Put(range_ends);
}

std::shared_ptr<const Mft> GetMft(FieldReader& in, int port_count) {
  auto mft = std::make_shared<Mft>(port_count);
  int block = -1;
  for (size_t left = in.GetCount(0); left > 0; --left) {
    const auto mlid = in.Next<Lid>();
    if (!in.Require(IsMulticast(mlid) && Mft::BlockOf(mlid) >= block)) return nullptr;
    const int new_blocks = Mft::BlockOf(mlid) - std::exchange(block, Mft::BlockOf(mlid));
    if (new_blocks > 0) {
      in.Spend(new_blocks * sizeof(std::vector<uint16_t>) +
               sizeof(uint16_t) * Mft::kBlockSize * mft->positions());
    }
    for (int position = 0; position < mft->positions(); ++position) {
      mft->SetMask(mlid, position, in.Next<uint16_t>());
    }
  }
  const auto why = in.Next<Unread>();
  if (why == Unread::kNo) return mft;
  const auto ends = in.Next<std::vector<Lid>>();
  in.Spend(kMlidEnd - kFirstMulticastLid);
  if (!in.Require(!ends.empty() && ends.size() % 2 == 0 && ends[0].value >= kFirstMulticastLid &&
                  std::ranges::is_sorted(ends))) {
    return nullptr;
  }
  for (size_t i = 0; i < ends.size(); i += 2) mft->MarkUnread(ends[i], ends[i + 1], why);
  return mft;
}

void PutSlToVl(FieldWriter& out, const SlToVlTable& table) {
  out.PutCount(table.size());
  for (const auto& [ports, vls] : table) {
    out.Put(ports.first, ports.second);
    out.PutBytes(vls);
  }
}

std::shared_ptr<const SlToVlTable> GetSlToVl(FieldReader& in, const Node& node) {
  auto table = std::make_shared<SlToVlTable>();
  for (size_t left = in.GetCount(sizeof(SlToVl)); left > 0; --left) {
    std::pair<PortNum, PortNum> ports;
    in.Get(ports.first, ports.second);
    const absl::Span<const uint8_t> vls = in.GetBytes(kServiceLevels);
    if (!in.Require(node.has_port(ports.first) && node.has_port(ports.second) &&
                    std::ranges::all_of(vls, [](uint8_t vl) { return vl <= kDropVl; }))) {
      return nullptr;
    }
    std::ranges::copy(vls, (*table)[ports].begin());
  }
  return table;
}

void PutNode(FieldWriter& out, const Node& node) {
  out.Put(node, node.lft != nullptr, node.mft != nullptr, node.sl_to_vl != nullptr);
  if (node.lft) PutLft(out, *node.lft);
  if (node.mft) PutMft(out, *node.mft, node.port_count());
  if (node.sl_to_vl) PutSlToVl(out, *node.sl_to_vl);
}

void GetNode(FieldReader& in, Node& node) {
  bool has_lft = false;
  bool has_mft = false;
  bool has_sl_to_vl = false;
  in.Get(node, has_lft, has_mft, has_sl_to_vl);
  if (!in.Require(node.is_switch() || !(has_lft || has_mft), "a host has a switch's table")) return;
  if (has_lft) node.lft = GetLft(in);
  if (has_mft) node.mft = GetMft(in, node.port_count());
  if (has_sl_to_vl) node.sl_to_vl = GetSlToVl(in, node);
}

void GetPathSls(FieldReader& in, FabricData& part) {
  const auto source = in.Next<Guid>();
  const absl::Span<const uint8_t> sls = in.GetBytes(in.Next<uint32_t>());
  const auto is_valid = [](uint8_t sl) { return sl < kServiceLevels || sl >= PathSls::kNoPath; };
  if (!in.Require(sls.size() <= kMlidEnd && std::ranges::all_of(sls, is_valid))) return;
  part.path_sls[source] = std::make_shared<PathSls>(std::vector<uint8_t>(sls.begin(), sls.end()));
}

void GetAdaptiveTable(FieldReader& in, FabricData& part) {
  auto table = std::make_shared<AdaptiveTable>();
  const auto guid = in.Next<Guid>();
  in.Get(table->groups, table->entries);
  const auto is_group = [&](uint16_t entry) { return entry < table->groups.size(); };
  if (in.Require(is_group(AdaptiveTable::kUnread) && table->entries.size() <= kMaxUnicastLid + 1 &&
                 std::ranges::all_of(table->entries, is_group))) {
    part.adaptive[guid] = std::move(table);
  }
}

void PutPkeyTables(FieldWriter& out, size_t position, const Node& node) {
  out.PutCount(position);
  out.PutCount(node.pkeys ? node.pkeys->size() : 0);
  if (!node.pkeys) return;
  for (const auto& [port, table] : *node.pkeys) out.Put(port, table);
}

void GetPkeyTables(FieldReader& in, FrameRecords& part) {
  const NodeId node(in.Next<uint32_t>());
  PkeyTables tables;
  for (size_t left = in.GetCount(2 * sizeof(PkeyTable)); left > 0; --left) {
    in.Get(tables[in.Next<PortNum>()]);
  }
  if (!tables.empty())
    part.pkeys.emplace_back(node, std::make_shared<PkeyTables>(std::move(tables)));
}

void GetRecord(FieldReader& in, FrameKind kind, size_t frame_count, FrameRecords& part) {
  switch (kind) {
    case FrameKind::kHeader:
      in.Require(in.Next<uint32_t>() == frame_count, "it is cut short, or frames were added");
      return in.Get(part.origin, part.managers);
    case FrameKind::kRemarks:
      return in.Get(part.remarks.emplace_back());
    case FrameKind::kNodes:
      return GetNode(in, part.nodes.emplace_back());
    case FrameKind::kGroups: {
      const auto mlid = in.Next<Lid>();
      in.Require(IsMulticast(mlid));
      return in.Get(part.groups[mlid]);
    }
    case FrameKind::kPathSls:
      return GetPathSls(in, part);
    case FrameKind::kGuidTables:
      return in.Get(part.guid_tables[in.Next<Guid>()]);
    case FrameKind::kAdaptiveTables:
      return GetAdaptiveTable(in, part);
    case FrameKind::kPkeyTables:
      return GetPkeyTables(in, part);
    case FrameKind::kCounters: {
      const auto guid = in.Next<Guid>();
      return in.Get(part.counters[{guid, in.Next<PortNum>()}]);
    }
    case FrameKind::kLossySwitches:
      return in.Get(part.lossy_switches[in.Next<Guid>()]);
    case FrameKind::kAssumesActive:
      return in.Get(part.origin.assumes_active);
  }
}

// Close enough to the encoded size to cut frames by.
size_t RoughSize(const Node& node) {
  return 64 + node.description.size() + 40 * node.ports.size() +
         (node.lft ? node.lft->entries().size() : 0) +
         (node.mft ? node.mft->Groups().size() * 2 * (node.mft->positions() + 1) : 0) +
         (node.sl_to_vl ? 18 * node.sl_to_vl->size() : 0);
}

size_t PkeysSize(const Node& node) {
  if (!node.pkeys) return 0;
  size_t size = 0;
  for (const auto& [port, table] : *node.pkeys) size += 8 + 2 * table.keys.size();
  return size;
}

void PlanKind(FrameKind kind, const auto& records, auto size_of, std::vector<FramePlan>& plans) {
  // Large enough for zstd to find what neighbouring switches share, small enough to stay in cache.
  constexpr size_t kFrameBytes = 1 << 20;
  size_t index = 0;
  size_t bytes = kFrameBytes;
  for (const auto& record : records) {
    if (bytes >= kFrameBytes) {
      plans.push_back({kind, index});
      bytes = 0;
    }
    bytes += 16 + size_of(record);
    ++plans.back().count;
    ++index;
  }
}

}  // namespace

std::vector<FramePlan> PlanFrames(const FabricData& data) {
  std::vector<FramePlan> plans = {{FrameKind::kHeader, 0, 1}};
  const auto remark_size = [](const Remark& remark) { return remark.text.size(); };
  const auto group_size = [](const auto& entry) {
    return entry.second.members ? 9 * entry.second.members->size() : 0;
  };
  const auto sls_size = [](const auto& entry) { return entry.second->entries().size(); };
  const auto guids_size = [](const auto& entry) { return 8 * entry.second.entries.size(); };
  PlanKind(FrameKind::kRemarks, data.remarks, remark_size, plans);
  PlanKind(FrameKind::kNodes, data.nodes, RoughSize, plans);
  PlanKind(FrameKind::kGroups, data.groups, group_size, plans);
  PlanKind(FrameKind::kPathSls, data.path_sls, sls_size, plans);
  PlanKind(FrameKind::kGuidTables, data.guid_tables, guids_size, plans);
  const auto groups_size = [](const auto& entry) {
    return 34 * entry.second->groups.size() + 2 * entry.second->entries.size();
  };
  PlanKind(FrameKind::kAdaptiveTables, data.adaptive, groups_size, plans);
  if (std::ranges::any_of(data.nodes, [](const Node& node) { return node.pkeys != nullptr; })) {
    PlanKind(FrameKind::kPkeyTables, data.nodes, PkeysSize, plans);
  }
  const auto counters_size = [](const auto& /*entry*/) { return sizeof(PortCounters); };
  PlanKind(FrameKind::kCounters, data.counters, counters_size, plans);
  PlanKind(FrameKind::kLossySwitches, data.lossy_switches, counters_size, plans);
  if (data.origin.assumes_active) plans.push_back({FrameKind::kAssumesActive, 0, 1});
  return plans;
}

std::string EncodeFrame(const FabricData& data, const std::vector<FramePlan>& plans, size_t index) {
  const FramePlan& plan = plans[index];
  FieldWriter out;
  out.PutCount(index);
  out.Put(plan.kind);
  out.PutCount(plan.count);
  const auto put_each = [&](const auto& records, auto put) {
    std::for_each_n(std::next(records.begin(), plan.first), plan.count, put);
  };
  const auto put_entry = [&](const auto& entry) { out.Put(entry.first, entry.second); };
  switch (plan.kind) {
    case FrameKind::kHeader:
      out.PutCount(plans.size());
      out.Put(data.origin, data.managers);
      break;
    case FrameKind::kRemarks:
      put_each(data.remarks, [&](const Remark& remark) { out.Put(remark); });
      break;
    case FrameKind::kNodes:
      put_each(data.nodes, [&](const Node& node) { PutNode(out, node); });
      break;
    case FrameKind::kGroups:
      put_each(data.groups, put_entry);
      break;
    case FrameKind::kPathSls:
      put_each(data.path_sls, [&](const auto& entry) {
        out.Put(entry.first);
        out.PutCount(entry.second->entries().size());
        out.PutBytes(entry.second->entries());
      });
      break;
    case FrameKind::kGuidTables:
      put_each(data.guid_tables, put_entry);
      break;
    case FrameKind::kAdaptiveTables:
      put_each(data.adaptive, [&](const auto& entry) {
        out.Put(entry.first, entry.second->groups, entry.second->entries);
      });
      break;
    case FrameKind::kPkeyTables:
      for (size_t i = plan.first; i < plan.first + plan.count; ++i)
        PutPkeyTables(out, i, data.nodes[i]);
      break;
    case FrameKind::kCounters:
      put_each(data.counters, [&](const auto& entry) {
        out.Put(entry.first.first, entry.first.second, entry.second);
      });
      break;
    case FrameKind::kLossySwitches:
      put_each(data.lossy_switches, put_entry);
      break;
    case FrameKind::kAssumesActive:
      out.Put(data.origin.assumes_active);
      break;
  }
  return std::move(out).Take();
}

const char* DecodeFrame(absl::string_view frame, size_t index, size_t frame_count,
                        MemoryBudget& budget, FrameRecords& part) {
  FieldReader in(frame, budget);
  in.Require(in.Next<uint32_t>() == index, "its frames are out of order");
  const auto kind = in.Next<FrameKind>();
  in.Require((kind == FrameKind::kHeader) == (index == 0), "its header is out of place");
  if (kind < FrameKind::kHeader || kind > FrameKind::kLast) return in.problem();
  // No record takes more memory than a node, but for its lists, which pay for themselves.
  size_t records = in.GetCount(sizeof(Node));
  in.Require(kind != FrameKind::kHeader || records == 1);
  for (; records > 0 && in.problem() == nullptr; --records) GetRecord(in, kind, frame_count, part);
  in.Require(in.at_end(), "a frame has bytes left over");
  return in.problem();
}

}  // namespace ibaudit::formats::snapshot
