// The administrator's question, put to the true world: can every host that is there reach every LID
// of every other that it may, without a credit loop? Does multicast reach its members? And is
// everything of the baseline still there?
//
// A host is there if it has a link to the subnet. One that is switched off or unplugged is not. One
// that has lost its switch, or the way to it, is there until the SM sweeps; after that nothing but
// a baseline knows of it.

#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <tuple>

#include "tests/soak/world.h"

namespace ibaudit::soak {

enum class Answer : uint8_t {
  kYes,     // a fail is wrong
  kNo,      // a pass is wrong
  kOpen,    // both are: only adaptive routing groups close a credit loop
  kEither,  // neither is: the fault hurts nobody yet, or the input cannot hold it
};
inline constexpr std::array kAnswerNames = {"yes", "no", "open", "either"};

struct Judgement {
  Answer answer = Answer::kYes;
  std::string reason;  // the same words for all cases of a kind
  std::string where;
  // A cable between two switches of the baseline is gone, which calls for a warning.
  bool cable_lost = false;
  // The switches that are gone since the last sweep, and the hosts that look as if they were one.
  int gone_switches = 0;

  void Amend(Answer to, const char* why, const std::string& at) {
    std::tie(answer, reason, where) = std::tie(to, why, at);
  }
};

inline constexpr char kCreditLoopReason[] = "credit loop";
inline constexpr char kTreeLoopReason[] = "multicast loop";
inline constexpr char kMemberReason[] = "member not reached";

// What a way of reading can hold at all.
struct Sight {
  bool port_states = true;
  bool members = true;
};

// `baseline` may be null.
Judgement JudgeWorld(const World& world, const World* baseline, Sight sight);

}  // namespace ibaudit::soak
