#include "audit/core/kinds.h"

#include <map>

namespace ibaudit::audit::kinds {
namespace {

std::map<absl::string_view, Needs>& Table() {
  static std::map<absl::string_view, Needs> table;
  return table;
}

}  // namespace

absl::string_view Define(absl::string_view name, Needs needs) {
  Table()[name] = needs;
  return name;
}

Needs NeedsOf(absl::string_view kind) {
  const auto row = Table().find(kind);
  return row == Table().end() ? kPort : row->second;
}

std::vector<absl::string_view> AllThatNeed(Need need) {
  std::vector<absl::string_view> names;
  for (const auto& [name, needs] : Table()) {
    if (Includes(needs, need)) names.push_back(name);
  }
  return names;
}

}  // namespace ibaudit::audit::kinds
