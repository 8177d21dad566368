#include "scheduler/window.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "fabric/status_macros.h"

namespace ibaudit::scheduler {
namespace {

using mad::Nanos;

using std::chrono::milliseconds;

// A transaction ID is a serial number above the number of its slot, so that a reply finds its
// request at once, and no ID comes round again for millions of requests.
constexpr int kSlotBits = 7;
static_assert(WindowOptions::kLargestFixedSize <= 1 << kSlotBits);

constexpr milliseconds kLongestBetweenReviews(50);
constexpr int kArrivalsBetweenReviews = 16;
constexpr milliseconds kWatchdogMargin(500);
constexpr int kLongestBurst = 2;
constexpr int kLongTimeoutFactor = 5;
constexpr int kLongTimeoutPeriod = 4;
constexpr int kTimeoutsBeforeWaitingLong = 3;
// After so many requests in a row went unanswered, the agent's others of that kind are not sent.
constexpr int kGivenUpBeforeSkipping = 3;

// For a first attempt that many later ones have overtaken.
Nanos EarlyRetryDelay(const WindowOptions& options) { return Nanos(options.timeout) / 20; }

int SlotCount(const WindowOptions& options) {
  return options.fixed_size.value_or(WindowSize::kLargest);
}

}  // namespace

Window::Window(mad::Transport& transport, WindowOptions options)
    : transport_(transport),
      options_(std::move(options)),
      // Silent neighbours may take half of the window, and never hold up the rest.
      queue_(options_.agent_limit, std::max(1, SlotCount(options_) / 2)),
      slots_(SlotCount(options_)),
      free_slots_(slots_.size()),
      // From the clock, so that stragglers of an earlier window on this transport match nothing.
      next_serial_(transport.Now().count() / 64) {
  std::iota(free_slots_.begin(), free_slots_.end(), 0);
}

absl::Status Window::Run(Workload& workload) {
  workload_ = &workload;
  stopped_ = false;
  now_ = transport_.Now();
  Review(/*idle=*/false);
  bool idle = false;
  for (int arrivals = 1;; ++arrivals) {
    // A burst overflows a buffer that the same window fits when replies set the pace.
    const bool paced = !options_.fixed_size && !idle;
    RETURN_IF_ERROR(Fill(paced ? std::min(size(), in_flight_ + kLongestBurst) : size()));
    if (free_slots_.size() == slots_.size()) return absl::OkStatus();
    ASSIGN_OR_RETURN(const std::optional<mad::Arrival> arrival,
                     transport_.Receive(options_.mad_class, next_review_ - now_));
    now_ = transport_.Now();
    idle = !arrival;
    if (arrival) OnArrival(*arrival);
    if (idle || now_ >= next_review_ || arrivals % kArrivalsBetweenReviews == 0) Review(idle);
  }
}

absl::Status Window::Fill(int target) {
  while (in_flight_ < target && !free_slots_.empty()) {
    const std::optional<Request> request = queue_.Pop();
    if (!request) break;
    RETURN_IF_ERROR(Launch(*request));
  }
  return absl::OkStatus();
}

absl::Status Window::Launch(const Request& request) {
  const uint8_t slot_number = free_slots_.back();
  free_slots_.pop_back();
  Slot& slot = slots_[slot_number];
  slot.request = request;
  SetState(slot, Slot::State::kInFlight);

  const bool wait_long = WaitsLong(request);
  mad::Envelope envelope{.mad_class = options_.mad_class,
                         .timeout = options_.timeout * (wait_long ? kLongTimeoutFactor : 1)};
  if (stopped_ || !workload_->Encode(request, envelope, slot.mad)) {
    Fail(slot, stopped_ ? Failure::kStopped : Failure::kNoAddress);
    return absl::OkStatus();
  }
  slot.transaction_id = next_serial_++ << kSlotBits | slot_number;
  mad::SetTransactionId(slot.mad, slot.transaction_id);
  slot.answered_before = stats_.answered;
  slot.sent = now_;
  slot.expires = now_ + envelope.timeout + kWatchdogMargin;
  next_review_ = std::min(next_review_, NextReviewOf(slot));
  RETURN_IF_ERROR(transport_.Send(envelope, slot.mad));
  ++stats_.sent;
  if (request.attempt > 0) ++stats_.retries;
  return absl::OkStatus();
}

bool Window::WaitsLong(const Request& request) {
  const Agent& agent = AgentOf(request);
  // Even the fewest attempts include a long one.
  const int period = std::min(kLongTimeoutPeriod, options_.fewest_attempts);
  if (agent.needs_time || request.attempt % period == period - 1) return true;
  // Each quick repeat lengthens the queue of a slow agent. Where loss explains the silence and
  // nobody has been slow, waiting would only cost time.
  const int timeouts = std::max<int>(agent.timeouts, request.lost);
  if (seen_slow_reply_) return timeouts > 0;
  return timeouts >= kTimeoutsBeforeWaitingLong && !seen_true_loss_;
}

void Window::OnArrival(const mad::Arrival& arrival) {
  if (arrival.mad.size() < mad::kMadHeaderSize) return;
  const uint32_t id = mad::TransactionId(arrival.mad.data());
  Slot& slot = slots_[id % (1 << kSlotBits) % slots_.size()];
  const bool awaited = slot.state == Slot::State::kInFlight || slot.state == Slot::State::kOverdue;
  // Anything else is late, doubled or was never asked for.
  if (!awaited || slot.transaction_id != id) return;
  arrival.timed_out ? OnLoss(slot) : OnAnswer(slot, arrival.mad);
}

void Window::OnAnswer(Slot& slot, mad::MadBytes reply) {
  const mad::ReplyStatus status = mad::JudgeReply(slot.mad, reply);
  if (status == mad::ReplyStatus::kBusy) {
    SetState(slot, Slot::State::kPaused);
    slot.expires = now_ + milliseconds(1 << std::min<int>(slot.request.attempt, 6));
    next_review_ = std::min(next_review_, slot.expires);
    return;
  }
  if (status == mad::ReplyStatus::kRefused) {
    NoteSignOfLife(slot);
    return Fail(slot, Failure::kRefused);
  }
  if (status == mad::ReplyStatus::kMalformed ||
      !workload_->OnReply(slot.request, slot.mad, reply)) {
    return RetryOrFail(slot, Failure::kMalformed);
  }
  NoteSignOfLife(slot);
  SetState(slot, Slot::State::kFree);
}

void Window::NoteSignOfLife(const Slot& slot) {
  const Nanos latency = now_ - slot.sent;
  usual_latency_ += (latency - usual_latency_) / 16;
  ++stats_.answered;
  const bool slow = slot.state == Slot::State::kOverdue;
  // Then the attempt before was only slow as well.
  const int lost = slow && slot.request.lost == 1 ? 0 : slot.request.lost;
  stats_.recovered += lost;
  // Only now is it clear that somebody was there to answer.
  if (lost > 0 && slot.request.agent == kUnknownAgent) {
    adaptive_size_.OnLoss(slot.sent - EarlyRetryDelay(options_), now_);
  }

  Agent& agent = AgentOf(slot.request);
  agent.given_up = 0;
  agent.timeouts = 0;
  agent.losing = false;
  agent.lags |= slow;
  agent.needs_time |= latency > options_.timeout;
  seen_slow_reply_ |= latency > options_.timeout;
  seen_true_loss_ |= lost > 0 && latency <= options_.timeout;
  if (std::exchange(agent.shrank_window, false) && slow) adaptive_size_.UndoShrinking();
  adaptive_size_.OnReply(now_, /*was_full=*/in_flight_ >= size());
}

void Window::OnLoss(Slot& slot) {
  ++slot.request.lost;
  Agent& agent = AgentOf(slot.request);
  agent.timeouts = std::min(agent.timeouts + 1, kTimeoutsBeforeWaitingLong);
  ReportLoss(slot);
  RetryOrFail(slot, Failure::kNoReply);
}

// A node that is absent or dead says nothing about congestion, so each counts once at most.
void Window::ReportLoss(const Slot& slot) {
  const Request& request = slot.request;
  if (request.agent == kUnknownAgent || request.may_be_silent || request.attempt > 0) return;
  if (std::exchange(AgentOf(request).losing, true)) return;
  AgentOf(request).shrank_window = adaptive_size_.OnLoss(slot.sent, now_);
}

void Window::RetryOrFail(Slot& slot, Failure failure) {
  Request request = slot.request;
  const bool answers = failure != Failure::kNoReply && AgentOf(request).given_up == 0;
  if (++request.attempt < (answers ? options_.most_attempts : AttemptsFor(request))) {
    SetState(slot, Slot::State::kFree);
    return request.agent == kUnknownAgent ? Submit(request) : SubmitFirst(request);
  }
  Fail(slot, failure);
  Agent& agent = AgentOf(request);
  agent.given_up = std::min(agent.given_up + 1, kGivenUpBeforeSkipping);
  if (agent.given_up < kGivenUpBeforeSkipping) return;
  for (const Request& skipped : queue_.RemoveLike(request)) workload_->OnFailure(skipped, failure);
}

void Window::Fail(Slot& slot, Failure failure) {
  SetState(slot, Slot::State::kFree);
  workload_->OnFailure(slot.request, failure);
}

void Window::SetState(Slot& slot, Slot::State state) {
  if (slot.state == Slot::State::kInFlight) --in_flight_;
  if (state == Slot::State::kInFlight) ++in_flight_;
  slot.state = state;
  if (state != Slot::State::kFree) return;
  queue_.Release(slot.request);
  free_slots_.push_back(&slot - slots_.data());
}

void Window::Review(bool idle) {
  if (!stopped_ && options_.keep_going) stopped_ = !options_.keep_going();
  next_review_ = now_ + kLongestBetweenReviews;
  for (Slot& slot : slots_) {
    if (slot.state != Slot::State::kFree) ReviewSlot(slot, idle);
    if (slot.state == Slot::State::kFree) continue;
    next_review_ = std::min(next_review_, std::max(now_, NextReviewOf(slot)));
  }
}

// Time alone proves nothing: this process may have been kept from reading its replies.
void Window::ReviewSlot(Slot& slot, bool idle) {
  if (slot.state == Slot::State::kPaused) {
    if (now_ >= slot.expires) RetryOrFail(slot, Failure::kBusy);
    return;
  }
  const bool overtaken = IsOvertaken(slot);
  if (now_ >= slot.expires && (idle || overtaken)) return OnLoss(slot);
  if (slot.state != Slot::State::kInFlight || options_.fixed_size) return;
  if (!overtaken && !(idle && now_ >= NextReviewOf(slot))) return;

  SetState(slot, Slot::State::kOverdue);
  const Request& request = slot.request;
  if (!overtaken || request.attempt > 0 || request.may_be_silent || AgentOf(request).lags) return;
  // The timeout would tell of an overflow thousands of requests later, or after the sweep's end.
  ReportLoss(slot);
  slot.expires = slot.sent + EarlyRetryDelay(options_);
}

bool Window::IsOvertaken(const Slot& slot) const {
  return stats_.answered - slot.answered_before > 8U * size() + 32;
}

Nanos Window::NextReviewOf(const Slot& slot) const {
  if (slot.state != Slot::State::kInFlight || options_.fixed_size) return slot.expires;
  const Nanos patience = std::max<Nanos>(Nanos(options_.timeout) / 10, 8 * usual_latency_);
  return std::min(slot.expires, slot.sent + patience);
}

int Window::AttemptsToProveSilence() const {
  if (stats_.recovered == 0) return options_.fewest_attempts;
  // The margin is wide because far nodes lose more than the average does.
  constexpr double kChanceOfMistake = 1e-14;
  const double loss = static_cast<double>(stats_.recovered) / (stats_.recovered + stats_.answered);
  const double attempts = std::ceil(std::log(kChanceOfMistake) / std::log(loss));
  return std::clamp<double>(attempts, options_.fewest_attempts, options_.most_attempts);
}

int Window::AttemptsFor(const Request& request) {
  if (request.agent == kUnknownAgent || request.may_be_silent) return AttemptsToProveSilence();
  return AgentOf(request).given_up > 0 ? options_.fewest_attempts : options_.most_attempts;
}

Window::Agent& Window::AgentOf(const Request& request) {
  // Nothing carries over from one unknown agent to the next.
  if (request.agent == kUnknownAgent) return unknown_agent_ = Agent();
  if (request.agent >= agents_.size()) agents_.resize(request.agent + 1);
  return agents_[request.agent];
}

}  // namespace ibaudit::scheduler
