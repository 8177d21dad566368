// How many requests to keep in flight. It tries a larger window now and then, keeps it if replies
// came faster, and backs off on loss: SMPs have no flow control, and a full buffer drops the subnet
// manager's as well.

#pragma once

#include <cstdint>

#include "mad/transport.h"

namespace ibaudit::scheduler {

class WindowSize {
 public:
  static constexpr int kSmallest = 2;
  static constexpr int kInitial = 8;
  static constexpr int kLargest = 64;

  int get() const { return size_; }

  // `was_full` says that the window, and not a lack of work, was what held requests back.
  void OnReply(mad::Nanos now, bool was_full);
  // Returns whether it shrank. Requests that were sent before the last shrinking do not count.
  bool OnLoss(mad::Nanos sent, mad::Nanos now);
  // The loss behind the last shrinking was only a slow reply.
  void UndoShrinking();

 private:
  void EndRound(double rate);
  void StartRound(mad::Nanos now);

  int size_ = kInitial;

  mad::Nanos round_start_{0};
  int round_replies_ = 0;
  int round_full_ = 0;

  // While a larger size is on trial, the size and rate that it has to beat; else zero.
  int proven_size_ = 0;
  double proven_rate_ = 0;
  int64_t replies_until_trial_ = 0;

  mad::Nanos shrunk_at_ = mad::Nanos::min();
  int size_before_shrinking_ = kInitial;
  int failed_trials_ = 0;
};

}  // namespace ibaudit::scheduler
