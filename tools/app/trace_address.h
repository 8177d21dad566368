// The ends of a trace as people type them: "26", "0x1a", a GUID, "node1", "node1 HCA-2:1", "0,1,7".

#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "fabric/fabric.h"

namespace ibaudit::app {

// The exit port of each hop.
using DirectedPath = std::vector<PortNum>;
// The string is a node's name, with ":PORT" or without.
using TraceAddress = std::variant<Lid, Guid, DirectedPath, std::string>;

enum class AddressForm : uint8_t { kAny, kLid, kGuid, kDirected };

// As in ibtracert, numbers are hex after 0x and octal after 0.
std::optional<uint64_t> ParseTraceNumber(absl::string_view text);
// Under kAny a number is a LID if it is small enough, and a GUID otherwise.
absl::StatusOr<TraceAddress> ParseTraceAddress(absl::string_view text, AddressForm form);

// The addresses on a line of a ports file, up to a "#". Blanks part them, but not within quotes,
// and not where tabs part two. Nullopt if a quote is not closed.
std::optional<std::vector<absl::string_view>> SplitAddresses(absl::string_view line);

struct TraceEnd {
  PortRef port;  // a host's port, or port 0 of a switch
  Lid lid;       // the one that was typed, else the port's first; 0 if it has none
};

// Finds addresses in a fabric, which must outlive it.
class Locator {
 public:
  explicit Locator(const Fabric& fabric) : fabric_(fabric) {}

  // An error if the address fits no port, or ports of several nodes.
  absl::StatusOr<TraceEnd> Locate(const TraceAddress& address);
  // "NODE:PORT", where NODE is a name, a LID or a GUID, and PORT a number or a label.
  absl::StatusOr<PortRef> LocatePort(absl::string_view text);

 private:
  std::vector<NodeId> NodesCalled(absl::string_view name);
  absl::StatusOr<TraceEnd> LocateName(const std::string& text);

  const Fabric& fabric_;
  // By each name that a node has, in lower case. The first name to be sought fills it.
  absl::flat_hash_map<std::string, std::vector<NodeId>> nodes_by_name_;
};

}  // namespace ibaudit::app
