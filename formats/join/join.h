// Makes one fabric of what several files say. Where they fall short or disagree, the result is
// unread, so that the fault of a file is never taken for a fault of the fabric.

#pragma once

#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "absl/container/btree_map.h"
#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "fabric/fabric_data.h"
#include "formats/read/contents.h"

namespace ibaudit::formats {

// The topology that was chosen, while tables are being added to it.
class Subnet {
 public:
  explicit Subnet(Topology chosen);

  FabricData& data() { return topology.data; }
  Node& node(NodeId id) { return topology.data.node(id); }
  // Switches as their port 0, and the cabled ports of hosts.
  const std::vector<PortRef>& end_ports() const { return end_ports_; }
  const std::vector<NodeId>& switches() const { return switches_; }

  std::optional<PortRef> FindPort(Guid port_guid) const;
  // Finds a node by its own GUID or a port's, as some forms give only one of them.
  std::optional<NodeId> FindNode(Guid guid) const;
  // The switch that a table is for. If there is none, that is kept for Finish() to tell.
  std::optional<NodeId> SwitchOf(const FileContents& file, const TableListing& table);
  void NoSuchNode(const FileContents& file, int64_t line, Guid guid);

  // Where the form has no port counts and the file is cut, a table can show more ports than it.
  void AllowPort(NodeId id, PortNum port);
  // Remarks on switches that have no table although others do. `kind` is the kind of table.
  void ComplainOfMissingTables(const std::vector<NodeId>& missing, const FileLine& end,
                               absl::string_view kind);
  // Two listings of the node's `table` differ, first for `entry`. Finish() makes one remark of all
  // that two files disagree on, with their ages.
  void Dispute(absl::string_view table, NodeId id, absl::string_view entry, const FileLine& one,
               const FileLine& other);

  FabricData Finish() &&;

  Topology topology;
  Complaints complaints;
  // The nodes of other subnets that were found in a folder. Their tables are nobody's fault.
  absl::flat_hash_set<Guid> elsewhere;
  // The names of the files that gave something.
  absl::flat_hash_set<std::string> used;

 private:
  struct Disagreement {
    FileLine one;
    FileLine other;
    std::string first;
    absl::flat_hash_set<NodeId> nodes;
  };

  void TellDisagreements();

  // By the two files and the kind of table.
  absl::btree_map<std::tuple<std::string, std::string, std::string>, Disagreement> disagreements_;
  std::vector<PortRef> end_ports_;
  std::vector<NodeId> switches_;
  absl::flat_hash_map<Guid, NodeId> by_node_guid_;
  absl::flat_hash_map<Guid, PortRef> by_port_guid_;
  absl::flat_hash_set<Guid> unknown_;
  FileLine first_unknown_at_;
  Guid first_unknown_;
};

// At least one of `files` is not empty. `lmc` is that of hosts for which the files give none.
absl::StatusOr<FabricData> JoinFiles(std::vector<FileContents> files, std::optional<int> lmc);

// Adds the lanes and names of `files` to a fabric that has its topology and tables already.
// `source` is what messages call that fabric.
FabricData WithAdditions(FabricData data, const FileLine& source,
                         const std::vector<FileContents>& files);

// Ends a refusal with the first line that made no sense in `files`, or is empty if none did.
std::string ShowUnknownLine(const std::vector<FileContents>& files);

// The steps of JoinFiles() follow, in the order in which it takes them.

// Gives effect to the error lines of a capture: what they name is unread. Lines in a file that has
// nothing else, as when standard error was kept apart, speak for the other files.
// Marks ports in the files' topologies, and fills `failed_blocks` in their tables. A failure that
// cost nothing, as when the cable was seen from its other end, changes nothing.
void ApplyFailedReads(std::vector<FileContents>& files);

// A .lst that lists no cable twice is whole as ibdiagnet writes it, but so is the start of
// OpenSM's. The tables tell them apart: after a cut, they lead out of ports whose lines would lie
// outside the file.
// Makes unread the unlisted ports of each such topology that seems cut.
void LookForCutsInOnceListed(std::vector<FileContents>& files);

// Takes the best topology out of `files`. Two that cannot both be true are an error.
absl::StatusOr<Subnet> ChooseTopology(std::vector<FileContents>& files);

// Takes out of `files` the forwarding tables that plainly belong to another fabric, and says so.
void DropForeignTables(std::vector<FileContents>& files, Subnet& subnet);

// Gives the switches their LFTs and the ports their LMCs. Frees the rows of the listings.
absl::Status AttachLfts(std::vector<FileContents>& files, std::optional<int> lmc, Subnet& subnet);
void AttachMfts(const std::vector<FileContents>& files, Subnet& subnet);
void AttachLanes(const std::vector<FileContents>& files, Subnet& subnet);

}  // namespace ibaudit::formats
