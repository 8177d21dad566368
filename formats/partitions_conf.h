// Reads OpenSM's partitions.conf as OpenSM does.
//
//   ASSIGN_OR_RETURN(PartitionConfig config, LoadPartitionsConf("/etc/opensm/partitions.conf"));

#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "fabric/partition_config.h"

namespace ibaudit::formats {

// An error names the line. OpenSM meets one by making every port a full member of the default
// partition, which is no intent to hold a fabric to.
absl::StatusOr<PartitionConfig> ParsePartitionsConf(absl::string_view name, absl::string_view text);
absl::StatusOr<PartitionConfig> LoadPartitionsConf(const std::string& path);

}  // namespace ibaudit::formats
