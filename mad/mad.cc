#include "mad/mad.h"

#include <algorithm>

#include "mad/performance.h"
#include "mad/sa.h"
#include "mad/smp.h"

namespace ibaudit::mad {
namespace {

constexpr uint8_t kResponseBit = 0x80;
constexpr uint16_t kDirectionBit = 0x8000;
constexpr uint16_t kBusyBit = 0x0001;

// The versions, class, method and attribute are those that the request calls for.
bool Answers(const Mad& request, MadBytes reply) {
  return std::equal(&request[0], &request[3], &reply[0]) &&
         reply[3] == (request[3] | kResponseBit) &&
         std::equal(&request[16], &request[18], &reply[16]);
}

ReplyStatus JudgeSmp(const Mad& request, MadBytes reply) {
  const auto status = LoadBig<uint16_t>(&reply[4]);
  if (reply.size() < kSmpDataOffset + kSmpDataSize || (status & kDirectionBit) == 0) {
    return ReplyStatus::kMalformed;
  }
  if ((status & kBusyBit) != 0) return ReplyStatus::kBusy;
  if (status != kDirectionBit) return ReplyStatus::kRefused;
  const bool same_modifier = std::equal(&request[20], &request[24], &reply[20]);
  return same_modifier ? ReplyStatus::kOk : ReplyStatus::kMalformed;
}

ReplyStatus JudgeSa(MadBytes reply) {
  const auto status = LoadBig<uint16_t>(&reply[4]);
  if ((status & kBusyBit) != 0 || status == kSaNoResources) return ReplyStatus::kBusy;
  if (status != 0 && status != kSaNoRecords) return ReplyStatus::kRefused;
  return reply.size() < kSaHeaderSize ? ReplyStatus::kMalformed : ReplyStatus::kOk;
}

ReplyStatus JudgePerformance(const Mad& request, MadBytes reply) {
  const auto status = LoadBig<uint16_t>(&reply[4]);
  if ((status & kBusyBit) != 0) return ReplyStatus::kBusy;
  if (status != 0) return ReplyStatus::kRefused;
  const bool same_port =
      reply.size() >= kErrorCountersEnd && reply[kPortSelectOffset] == request[kPortSelectOffset];
  return same_port ? ReplyStatus::kOk : ReplyStatus::kMalformed;
}

}  // namespace

ReplyStatus JudgeReply(const Mad& request, MadBytes reply) {
  if (reply.size() < kMadHeaderSize || !Answers(request, reply)) return ReplyStatus::kMalformed;
  if (request[1] == kPerformanceClass) return JudgePerformance(request, reply);
  return request[1] == kSmpClass ? JudgeSmp(request, reply) : JudgeSa(reply);
}

}  // namespace ibaudit::mad
