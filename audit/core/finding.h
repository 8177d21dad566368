// A finding is one fault, with all that a report needs to show it. It refers to no Fabric, but for
// `evidence`, so it can be compared with those of another run.
//
//   Finding finding = NewFinding(kinds::kPortNotActive, Severity::kWarning, {At(fabric, port)});
//   finding.message = PortName(fabric, port) + " is stuck in Init";

#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "audit/core/kinds.h"
#include "fabric/fabric.h"
#include "fabric/read_list.h"

namespace ibaudit::audit {

enum class Severity : uint8_t { kError, kWarning, kNote };
enum class Verdict : uint8_t { kPass, kFail, kIncomplete };
// Whose traffic it takes to close a credit loop. Each scope includes those before it.
enum class Scope : uint8_t { kHosts, kMulticast, kSwitches };

absl::string_view Name(Severity severity);
absl::string_view Name(Verdict verdict);
absl::string_view Name(Scope scope);

// A node, or one of its ports.
struct Place {
  Guid guid;
  std::optional<PortNum> port;
  bool is_switch = false;
  std::string name;  // the node's

  friend bool operator==(const Place&, const Place&) = default;
};

Place At(const Fabric& fabric, NodeId node);
Place At(const Fabric& fabric, PortRef port);

// An LFT entry that brings a packet no nearer to its destination.
struct Suspect {
  Place at;  // the switch, and the port that the entry holds
  Lid lid;
  std::optional<PortNum> shortest_path_port;

  friend bool operator==(const Suspect&, const Suspect&) = default;
};

// One channel of a loop. In a credit loop, the flow from `source_lid` to `dest_lid` leaves by this
// step's port and then by the next step's.
struct CycleStep {
  Place at;
  uint8_t vl = 0;
  Lid source_lid;
  Lid dest_lid;

  friend bool operator==(const CycleStep&, const CycleStep&) = default;
};

// A source's LID and a destination's, which may be an MLID.
struct Flow {
  Lid source;
  Lid destination;

  friend auto operator<=>(const Flow&, const Flow&) = default;
};

// A further line for people, such as "hurts" and a hostlist. An empty label is allowed.
struct Detail {
  std::string label;
  std::string text;

  friend bool operator==(const Detail&, const Detail&) = default;
};

// How big a finding is and whom it hurts: see audit/core/extent.h. An unset or empty term does not
// apply.
struct Extent {
  std::optional<Severity> severity;
  std::optional<uint64_t> pairs;
  std::optional<uint64_t> host_switch_pairs;
  std::optional<uint64_t> groups;
  std::optional<uint64_t> lids;
  std::optional<uint64_t> places;
  std::optional<uint64_t> magnitude;
  // Hostlists without spaces.
  std::string destinations;
  std::string destination_guids;
  std::string sources;
  std::string aspects;

  friend bool operator==(const Extent&, const Extent&) = default;
};

struct Finding {
  // The same in every run while the cause stays, so it holds no LID, SL or VL.
  std::string id;
  std::string kind;
  Severity severity = Severity::kError;
  // Something could not be decided, so the verdict is at best incomplete.
  bool undecided = false;
  std::string message;  // one printable line
  std::vector<Detail> details;

  // The first is the one to blame.
  std::vector<Place> places;
  std::vector<Lid> lids;
  uint64_t pairs = 0;              // host pairs
  uint64_t host_switch_pairs = 0;  // pairs with a host at one end and a switch at the other
  // Of a finding about a cable: the delivered host pairs that cross it, either way.
  std::optional<uint64_t> pairs_crossing;
  // Host pairs whose static route it leaves alone, and that some choice of group ports brings to
  // it.
  uint64_t pairs_at_risk = 0;
  std::vector<Suspect> suspects;
  std::vector<CycleStep> cycle;
  std::optional<Scope> scope;
  // Hostlists of the machines whose traffic, and to which traffic, is hurt.
  std::string sources;
  std::string destinations;
  // A host pair that meets the cause, for a trace.
  std::optional<Flow> example;
  // How bad it is where no field above tells, such as the hosts or the Gb/s that are missing.
  uint64_t magnitude = 0;
  // A list, like a hostlist, of what it consists of where no field above tells.
  std::string aspects;
  // A check leaves this alone: MeasureExtents() derives it.
  Extent extent;

  // What it rests on besides the needs of its kind.
  kinds::Needs more_needs = kinds::kNode;
  // If all of this reads the same a second time, the finding was true.
  ReadList evidence;

  // The id that all findings of one event share. A check leaves it empty: see audit/causes.
  std::string cause;
  // Further ids by which a waiver may name it.
  std::vector<std::string> other_ids;
};

// Derives the id from the kind, the places' GUIDs and ports, and `qualifier`.
Finding NewFinding(absl::string_view kind, Severity severity, std::vector<Place> places,
                   absl::string_view qualifier = "");

// Past this many findings of a kind, one more carries the rest.
inline constexpr int kMaxFindingsOfAKind = 1000;

// Puts findings in report order (severity, most pairs, kind, id), makes their ids distinct, and
// folds those past the limit.
void OrderFindings(std::vector<Finding>& findings);

// The one that stands for `count` findings past the limit. The caller adds their pairs.
Finding FindingForTheRest(absl::string_view kind, Severity severity, uint64_t count);

}  // namespace ibaudit::audit
