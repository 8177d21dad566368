// Pieces of text that several writers share.

#pragma once

#include <ostream>

#include "absl/functional/function_ref.h"
#include "absl/strings/string_view.h"
#include "fabric/node.h"

namespace ibaudit::formats {

// "Channel Adapter", "Switch" or "Router".
absl::string_view OpenSmTypeName(NodeType type);

// A comment for each run of LIDs from `first` to `last` that is not read.
void MarkUnreadLids(int first, int last, absl::FunctionRef<bool(Lid)> is_read, std::ostream& out);
void MarkUnreadMlids(const Mft& mft, std::ostream& out);

}  // namespace ibaudit::formats
