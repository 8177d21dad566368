// The M_Keys to send: one for all ports, or each port's own from OpenSM's cache files. Nothing here
// can print a key, and no error quotes a line.
//
//   ManagementKeys keys(/*common=*/0);
//   RETURN_IF_ERROR(keys.AddGuidToMkey(path, text));

#pragma once

#include <cstdint>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "fabric/ids.h"

namespace ibaudit::scheduler {

class ManagementKeys {
 public:
  ManagementKeys() = default;
  explicit ManagementKeys(uint64_t common) : common_(common) {}

  // Reads guid2mkey: lines of "0x<port GUID> 0x<key>".
  absl::Status AddGuidToMkey(absl::string_view name, absl::string_view text);
  // Reads neighbors: lines of "0x<port GUID>:<port> 0x<peer's port GUID>:<port>".
  absl::Status AddNeighbors(absl::string_view name, absl::string_view text);

  // A port's key. A switch goes by the GUID of its port 0.
  uint64_t Of(Guid port_guid) const;
  // The key for whatever is cabled to that port, before it has told its GUID.
  uint64_t Beyond(Guid port_guid, PortNum port) const;

 private:
  uint64_t common_ = 0;
  absl::flat_hash_map<Guid, uint64_t> keys_;
  absl::flat_hash_map<std::pair<Guid, PortNum>, Guid> neighbors_;
};

}  // namespace ibaudit::scheduler
