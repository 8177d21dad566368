// The causes of a check as its reports list them: each with its standing against the last run and
// the waivers.

#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "absl/strings/string_view.h"
#include "absl/time/time.h"
#include "audit/causes/causes.h"
#include "tools/app/tracking.h"
#include "tools/app/waivers.h"

namespace ibaudit::app {

// The first three are open, and count towards the verdict.
enum class Standing : uint8_t { kUntracked, kNew, kOngoing, kUnconfirmed, kFixed, kWaived };

// Empty for kUntracked.
absl::string_view Name(Standing standing);

struct ListedCause : audit::causes::Cause {
  Standing standing = Standing::kUntracked;
  // It is worth a message tonight.
  bool is_news = false;
  std::optional<absl::Time> first_seen;

  bool is_open() const { return standing <= Standing::kOngoing; }
};

// The open causes first, by severity and with the new ones ahead, then those of each other
// standing. A cause is fixed only once none of its findings is left.
std::vector<ListedCause> ListCauses(const std::vector<audit::Finding>& open,
                                    const audit::causes::Events& events,
                                    const std::optional<Tracking>& tracking,
                                    const Waiving& waiving);

}  // namespace ibaudit::app
