// The files that OpenSM writes beside its topology and tables: its log, its caches and its other
// dumps. A glob brings them along, and no verdict rests on them.

#pragma once

#include "absl/strings/string_view.h"
#include "formats/input.h"

namespace ibaudit::formats {

// Some have no telling first line, or are empty, or only root may open them.
bool HasNameOfOpenSmExtra(absl::string_view path);

// By its name or its first line.
bool IsOpenSmExtra(const Input& input);

}  // namespace ibaudit::formats
