// Early returns for absl::Status, which Debian's abseil does not ship.
//
//   RETURN_IF_ERROR(file.Close());
//   ASSIGN_OR_RETURN(Fabric fabric, source.Read());

#pragma once

#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"

#define IBAUDIT_PASTE_INNER(a, b) a##b
#define IBAUDIT_PASTE(a, b) IBAUDIT_PASTE_INNER(a, b)

#define RETURN_IF_ERROR(expression)                                           \
  do {                                                                        \
    if (absl::Status returned_status = (expression); !returned_status.ok()) { \
      return returned_status;                                                 \
    }                                                                         \
  } while (false)

// NOLINTBEGIN(bugprone-macro-parentheses): `target` may be a declaration.
#define IBAUDIT_ASSIGN_OR_RETURN(holder, target, expression) \
  auto holder = (expression);                                \
  if (!holder.ok()) return std::move(holder).status();       \
  target = *std::move(holder)
// NOLINTEND(bugprone-macro-parentheses)

#define ASSIGN_OR_RETURN(target, expression) \
  IBAUDIT_ASSIGN_OR_RETURN(IBAUDIT_PASTE(status_or_, __COUNTER__), target, expression)
