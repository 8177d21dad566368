// ibdm's .ibnl files, each of which defines the boards and chips of one type of system.
//
//   SystemLibrary library;
//   library.Add({"MTS14400.ibnl", bytes});
//   ASSIGN_OR_RETURN(const Netlist* rhino, library.Find("Rhino"));

#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "absl/container/btree_map.h"
#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "cabling/plan.h"
#include "cabling/plan_builder.h"
#include "formats/load.h"

namespace ibaudit::cabling {

// One file. Its SYSTEM sections are known only inside it.
struct Netlist {
  struct Wire {
    std::string port;
    // The part at the other end. If empty, `far_port` is a connector of the board itself.
    std::string far_part;
    std::string far_port;
    PlannedRate rate;
  };
  // A NODE, whose ports are numbers, or a SUBSYSTEM, whose ports are its board's connectors.
  struct Part {
    std::string name;
    std::optional<NodeType> chip;
    int port_count = 0;
    std::string board_type;
    std::vector<Wire> wires;
  };
  using Board = std::vector<Part>;

  std::vector<Board> boards;
  // By each of their names in lower case, such as "leaf" and "leaf:12x".
  absl::flat_hash_map<std::string, size_t> board_types;
  size_t top = 0;
};

// Whether the text has a TOPSYSTEM line.
bool IsNetlist(absl::string_view bytes);

// Not thread-safe: it parses a file when it is first needed, so that a bad one spoils no other.
class SystemLibrary {
 public:
  // Copies the text. Of two files that define a type, the first counts.
  void Add(const formats::NamedText& text);
  // By any of its aliases, in either case. Null if no file defines it.
  absl::StatusOr<const Netlist*> Find(absl::string_view type);

 private:
  struct File {
    std::string name;
    std::string bytes;
    std::optional<Netlist> netlist;
  };

  std::deque<File> files_;
  absl::flat_hash_map<std::string, size_t> by_type_;
};

inline constexpr int kMaxBoardDepth = 8;
// Parts and wires of all the systems of a plan. A few lines can nest boards into billions.
inline constexpr int64_t kMaxAssemblySteps = 10'000'000;

struct Connector {
  PlanEnd end;
  PlannedRate rate;
};

// By name in lower case.
using Connectors = absl::flat_hash_map<std::string, Connector>;

// What CFG says, in lower case: "leaf3" to "r" removes that board, and to "12x" picks a variant.
using BoardModifiers = absl::btree_map<std::string, std::string>;

// Adds the system's nodes and internal links, and returns its front panel. Counts down `steps`.
absl::StatusOr<Connectors> AssembleSystem(const Netlist& netlist, absl::string_view name,
                                          BoardModifiers modifiers, int64_t& steps,
                                          PlanBuilder& builder);

// `rate`, with what it leaves open taken from `fallback`.
PlannedRate RateOr(PlannedRate rate, PlannedRate fallback);

}  // namespace ibaudit::cabling
