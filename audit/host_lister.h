// Hostlists for findings, within a budget: a thousand findings that each hurt forty thousand hosts
// would cost more to name than to find. Give it the worst findings first. Once the budget is spent,
// long lists become counts.

#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "fabric/fabric.h"
#include "fabric/hostlist.h"
#include "fabric/names.h"

namespace ibaudit {

class HostLister {
 public:
  explicit HostLister(const Fabric& fabric) : fabric_(fabric) {}

  // `list` gives the nodes of the `count` ports.
  std::string Describe(size_t count, absl::FunctionRef<std::vector<NodeId>()> list) {
    if (count > kAlwaysListed && listed_ > kBudget) return CountOf(count, "host port");
    listed_ += count;
    return HostlistOf(fabric_, list());
  }
  std::string Describe(const std::vector<NodeId>& nodes) {
    return Describe(nodes.size(), [&] { return nodes; });
  }

 private:
  static constexpr size_t kAlwaysListed = 64;
  static constexpr size_t kBudget = 100'000;

  const Fabric& fabric_;
  size_t listed_ = 0;
};

}  // namespace ibaudit
