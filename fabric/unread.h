// Why a part of the model holds no value. Unread is never unrouted.

#pragma once

#include <cstdint>

#include "absl/strings/string_view.h"

namespace ibaudit {

// Snapshots store these numbers: add at the end.
enum class Unread : uint8_t {
  kNo,          // it was read
  kNoReply,     // every attempt timed out
  kRefused,     // the agent answered with an error, or stayed busy
  kMalformed,   // the replies, or the file, made no sense
  kHopLimit,    // a directed route cannot reach it
  kStopped,     // the deadline passed, or the user interrupted
  kChanged,     // it differed from one read to the next
  kNotInInput,  // the files lack it
  kNotAsked,    // a partial sweep had no need of it
  kNoLid,       // it is asked for by LID, and has none of its own
};

// Completes "... could not be read: ".
absl::string_view Explain(Unread why);

}  // namespace ibaudit
