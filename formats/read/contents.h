// What one file says, before it is checked against any other. A terminal capture can hold a
// topology and every kind of table at once. All of it takes memory in proportion to the file.

#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/btree_map.h"
#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "fabric/lanes.h"
#include "fabric/port_set.h"
#include "formats/read/name_map.h"
#include "formats/read/topology.h"

namespace ibaudit::formats {

enum class LftForm : uint8_t { kFdbs, kIbroute, kOpenSmLfts, kFar };

// What a row of a .far has in place of a group's number if its state is Static, and if its state
// is not one that is known.
inline constexpr uint16_t kNoGroup = 0xFFFE;
inline constexpr uint16_t kGroupNotUnderstood = 0xFFFF;
inline constexpr uint16_t kMaxGroupNumber = 0xFFF0;

// Rows on consecutive lines for consecutive LIDs, within a piece of a file.
struct LftRows {
  absl::string_view text;
  Lid first;
  // The rows of opensm-lfts.dump count as ibroute's.
  LftForm form = LftForm::kIbroute;
  absl::Span<const uint8_t> ports;
  absl::Span<const uint16_t> groups;  // empty but in a .far
};

// Where such rows stood, once a listing has taken them.
struct LftRun {
  int64_t line = 0;
  uint16_t first = 0;
  uint16_t count = 0;
};

// A directed route: the port by which it leaves each node.
using ExitPorts = std::vector<PortNum>;

// An error line from the sweep of ibnetdiscover or dump_fts.
struct FailedQuery {
  // The attributes that such a sweep asks for.
  static constexpr uint16_t kNodeDescription = 0x10;
  static constexpr uint16_t kNodeInfo = 0x11;
  static constexpr uint16_t kSwitchInfo = 0x12;
  static constexpr uint16_t kPortInfo = 0x15;

  int64_t line = 0;
  ExitPorts route;
  uint16_t attribute = 0;
  uint32_t modifier = 0;
  Unread why = Unread::kNoReply;
};

// An error line about one block of a table.
struct FailedBlock {
  int64_t line = 0;
  // dump_fts names the switch and the kind of table. ibroute names neither.
  std::optional<Guid> guid;
  bool is_multicast = false;
  uint32_t modifier = 0;
  Unread why = Unread::kNoReply;
};

// What unicast and multicast listings share.
struct TableListing {
  // Rows that were printed although their read failed.
  struct Failure {
    FileLine error_line;
    std::optional<int> block;  // unset for the whole table
    Unread why = Unread::kNoReply;
  };

  Guid guid;
  int64_t line = 0;  // of the header
  int64_t last_line = 0;
  // The header's range, which the .fdbs and .mcfdbs forms lack.
  Lid first;
  Lid last;
  // Set if the header names the switch by its route.
  std::optional<ExitPorts> route;
  std::vector<Failure> failed_blocks;
  bool has_trailer = false;
  // The first line that shows rows to be lost, so that an absent row says nothing.
  std::optional<int64_t> damaged_line;

  void Damaged(int64_t at) { damaged_line = damaged_line.value_or(at); }
};

struct LftListing : TableListing {
  LftForm form = LftForm::kFdbs;
  // What an SM meant to load, as against what a switch was seen to hold.
  bool is_intent = false;
  std::vector<LftRun> runs;
  std::vector<uint8_t> ports;  // of all the runs

  // Where another private LFT of the switch begins.
  std::optional<int64_t> second_table_line;
  // The rest is only in a .far.
  std::vector<uint16_t> group_of_row;
  absl::btree_map<uint16_t, PortSet> groups;  // by number
  // A line among the groups that is not understood, and so may have added to any of them.
  std::optional<int64_t> garbled_group_line;

  void Append(const LftRows& rows, int64_t at) {
    runs.push_back({at, rows.first.value, static_cast<uint16_t>(rows.ports.size())});
    ports.insert(ports.end(), rows.ports.begin(), rows.ports.end());
    group_of_row.insert(group_of_row.end(), rows.groups.begin(), rows.groups.end());
    last_line = at + std::ssize(rows.ports) - 1;
  }
};

struct MftListing : TableListing {
  struct Row {
    int64_t line = 0;
    Lid mlid;
    std::optional<PortSet> ports;  // unset if the row is cut or garbled
  };

  std::vector<Row> rows;

  int FirstMlidAfterRows() const {
    return rows.empty() ? kFirstMulticastLid : rows.back().mlid.value + 1;
  }
};

// An .mcfdbs omits switches without entries and has no trailer, so it is judged as a whole.
struct McfdbsListing {
  std::vector<MftListing> tables;
  // The last row has no newline, so more ports may have followed.
  bool last_row_open = false;
  // The file ends in the middle of a line.
  bool cut = false;
  // The first row that follows no header, so that any switch may be the one it was for.
  std::optional<int64_t> headless_line;
};

struct SlToVlListing {
  Guid guid;  // a node's or a port's
  int64_t line = 0;
  std::vector<std::pair<std::pair<PortNum, PortNum>, SlToVl>> maps;
};

struct PathSlListing {
  struct Path {
    Lid destination;
    uint8_t sl = 0;
  };

  Guid source;  // a node's GUID
  int64_t line = 0;
  std::vector<Path> paths;
};

// A table's row says whose LID it is.
struct LidClaim {
  int64_t line = 0;
  Lid lid;
  Guid port_guid;
};

struct FileContents {
  std::string name;
  // Given by name, as against found in a folder.
  bool named = true;
  std::optional<absl::Time> written;
  // OpenSM's log, or a dump of its that holds nothing to audit.
  bool is_opensm_extra = false;

  std::optional<FabricData> snapshot;
  std::vector<Topology> topologies;
  std::vector<LftListing> lfts;
  std::vector<LidClaim> lid_claims;  // from the first of `lfts`
  std::vector<MftListing> mfts;      // in ibroute's form
  McfdbsListing mcfdbs;
  std::vector<SlToVlListing> sl_to_vl;
  std::vector<PathSlListing> path_sls;
  NodeNameMap names;
  std::vector<FailedQuery> failed_queries;
  std::vector<FailedBlock> failed_blocks;
  // Set once an error line has made something unread.
  bool errors_matter = false;

  // ibnetdiscover's progress lines, which can fill the start of a file.
  bool has_progress_lines = false;
  // The first line that no reader knew, comments aside, as `line 1 is "..."`. Empty if there is
  // none.
  std::string first_unknown_line;
  // Faults that a reader can tell from one line.
  Complaints complaints;

  void AddLft(LftListing listing) {
    // The tables of one file are all about as long.
    if (!lfts.empty()) {
      listing.ports.reserve(lfts.back().ports.size());
      listing.group_of_row.reserve(lfts.back().group_of_row.size());
    }
    lfts.push_back(std::move(listing));
  }

  FileLine At(int64_t line) const { return {name, line, written}; }
  bool has_error_lines() const { return !failed_queries.empty() || !failed_blocks.empty(); }
  bool has_forwarding_tables() const {
    return !lfts.empty() || !mfts.empty() || !mcfdbs.tables.empty();
  }
  bool has_additions() const {
    return has_forwarding_tables() || !sl_to_vl.empty() || !path_sls.empty() || !names.empty();
  }
  bool empty() const { return !snapshot && topologies.empty() && !has_additions(); }
};

}  // namespace ibaudit::formats
