// A node-name-map: lines of `0xGUID "name"`, and comments after `#`.
//
//   ASSIGN_OR_RETURN(NodeNameMap names, LoadNodeNameMap("/etc/rdma/ib-node-name-map"));
//   fabric = WithNodeNames(fabric, names);

#pragma once

#include <string>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "fabric/fabric.h"
#include "formats/text/input.h"

namespace ibaudit::formats {

// The names that a node-name-map gives, by node GUID.
using NodeNameMap = absl::flat_hash_map<Guid, std::string>;

absl::StatusOr<NodeNameMap> LoadNodeNameMap(const std::string& path);
absl::StatusOr<NodeNameMap> ParseNodeNameMap(const NamedText& text);
// Sets Node::label. NodeIds stay as they are.
Fabric WithNodeNames(const Fabric& fabric, const NodeNameMap& names);

}  // namespace ibaudit::formats
