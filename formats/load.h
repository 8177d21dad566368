// Makes a Fabric of the files that administrators have. Each is recognised by its content.
//
//   ASSIGN_OR_RETURN(Fabric fabric, LoadFabricFiles({"/var/log"}));
//   ASSIGN_OR_RETURN(NodeNameMap names, LoadNodeNameMap("/etc/rdma/ib-node-name-map"));
//   fabric = WithNodeNames(fabric, names);
//
// What a cut or damaged file lacks is unread in the fabric, with a Remark that names the file, the
// line and the cause. An error means that the files do not describe one subnet.

#pragma once

#include <optional>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "fabric/fabric.h"

namespace ibaudit::formats {

struct LoadOptions {
  // The LMC of hosts for which the files give none. If unset, it is inferred from the tables.
  std::optional<int> lmc;
};

// Each path is a snapshot, a text file, an archive, a folder to search, or "-" for standard input.
absl::StatusOr<Fabric> LoadFabricFiles(const std::vector<std::string>& paths,
                                       const LoadOptions& options = {});

// The files that LoadFabricFiles() would take for `paths`: those named, and those found in folders.
absl::StatusOr<std::vector<std::string>> ListFabricFiles(const std::vector<std::string>& paths);

struct NamedText {
  std::string name;
  absl::string_view bytes;
};

// LoadFabricFiles() for files that are in memory.
absl::StatusOr<Fabric> LoadFabricTexts(const std::vector<NamedText>& texts,
                                       const LoadOptions& options = {});

// The names that a node-name-map gives, by node GUID.
using NodeNameMap = absl::flat_hash_map<Guid, std::string>;

absl::StatusOr<NodeNameMap> LoadNodeNameMap(const std::string& path);
absl::StatusOr<NodeNameMap> ParseNodeNameMap(const NamedText& text);
// Sets Node::label. NodeIds stay as they are.
Fabric WithNodeNames(const Fabric& fabric, const NodeNameMap& names);

// Adds the path SLs of a .psl file. NodeIds stay as they are.
absl::StatusOr<Fabric> WithPathSlFile(const Fabric& fabric, const std::string& path);

}  // namespace ibaudit::formats
