#include "scheduler/window_size.h"

#include <algorithm>

namespace ibaudit::scheduler {
namespace {

using mad::Nanos;

// A round lasts for this many windows of replies, so that its rate is steady enough to compare.
constexpr int kWindowsPerRound = 8;
constexpr double kWorthwhileGain = 1.03;
// Replies to sit out before the next trial.
constexpr int kRestAfterNoGain = 1024;
constexpr int kRestAfterLoss = 2048;

}  // namespace

void WindowSize::StartRound(Nanos now) {
  round_start_ = now;
  round_replies_ = 0;
  round_full_ = 0;
}

void WindowSize::OnReply(Nanos now, bool was_full) {
  --replies_until_trial_;
  round_full_ += was_full ? 1 : 0;
  // The first window of replies still belongs to the size before.
  if (++round_replies_ == size_) round_start_ = now;
  if (round_replies_ < (kWindowsPerRound + 1) * size_) return;
  if (2 * round_full_ > round_replies_) {
    const Nanos length = std::max(now - round_start_, Nanos(1));
    EndRound(kWindowsPerRound * size_ / std::chrono::duration<double>(length).count());
  }
  StartRound(now);
}

void WindowSize::EndRound(double rate) {
  if (proven_size_ != 0 && rate < proven_rate_ * kWorthwhileGain) {
    size_ = proven_size_;
    replies_until_trial_ = kRestAfterNoGain;
  }
  proven_size_ = 0;
  if (replies_until_trial_ > 0 || size_ == kLargest) return;
  proven_size_ = size_;
  proven_rate_ = rate;
  // Where loss has shown that a limit is near, the steps are small.
  size_ = std::min(kLargest, size_ + std::max(1, size_ / (failed_trials_ == 0 ? 2 : 8)));
}

bool WindowSize::OnLoss(Nanos sent, Nanos now) {
  if (sent <= shrunk_at_) return false;
  shrunk_at_ = now;
  size_before_shrinking_ = size_;
  size_ = std::max(kSmallest, proven_size_ != 0 ? proven_size_ : size_ * 3 / 4);
  proven_size_ = 0;
  replies_until_trial_ = kRestAfterLoss;
  ++failed_trials_;
  StartRound(now);
  return true;
}

void WindowSize::UndoShrinking() {
  size_ = std::max(size_, size_before_shrinking_);
  proven_size_ = 0;
  replies_until_trial_ = 0;
  failed_trials_ = std::max(0, failed_trials_ - 1);
  StartRound(round_start_);
}

}  // namespace ibaudit::scheduler
