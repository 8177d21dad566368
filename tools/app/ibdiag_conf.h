// The defaults that a site has given infiniband-diags, as lines of "name=value". No error quotes a
// line, since it may hold a key.

#pragma once

#include <cstdint>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace ibaudit::app {

// Empty and zero mean that the file does not set it.
struct IbdiagConf {
  std::string device;
  uint64_t port = 0;
  uint64_t timeout_ms = 0;
  uint64_t m_key = 0;
  uint64_t sa_key = 0;

  friend bool operator==(const IbdiagConf&, const IbdiagConf&) = default;
};

inline constexpr int kLongestTimeoutMs = 60'000;

// `name` is for messages.
absl::StatusOr<IbdiagConf> ParseIbdiagConf(absl::string_view name, absl::string_view text);

}  // namespace ibaudit::app
