#include "fabric/unread.h"

namespace ibaudit {

absl::string_view Explain(Unread why) {
  switch (why) {
    case Unread::kNoReply:
      return "no reply";
    case Unread::kRefused:
      return "the node refused the request";
    case Unread::kMalformed:
      return "what was given makes no sense";
    case Unread::kHopLimit:
      return "it lies beyond the 63 hops of a directed route";
    case Unread::kStopped:
      return "the sweep was stopped early";
    case Unread::kChanged:
      return "it changed during the sweep";
    case Unread::kNotInInput:
      return "the input lacks it";
    case Unread::kNotAsked:
      return "it was not asked for";
    case Unread::kNoLid:
      return "it cannot be addressed by LID";
    case Unread::kNo:
      break;
  }
  return "it was read";
}

}  // namespace ibaudit
