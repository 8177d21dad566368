// The request window: keeps many MADs in flight, and sees each request through to exactly one
// reply or one failure, whatever is lost, late, doubled, busy or malformed on the way. It knows
// nothing of fabrics; a Workload says what the requests are, and submits more as replies come.
//
//   Window window(transport, {});
//   window.Submit({.agent = 3, .kind = kTableBlock}, /*count=*/768);
//   RETURN_IF_ERROR(window.Run(workload));

#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "absl/status/status.h"
#include "mad/transport.h"
#include "scheduler/request_queue.h"
#include "scheduler/window_size.h"

namespace ibaudit::scheduler {

enum class Failure : uint8_t { kNoReply, kRefused, kBusy, kMalformed, kNoAddress, kStopped };

class Workload {
 public:
  virtual ~Workload() = default;

  // Writes the MAD for one attempt, and an SA's address. False fails it with kNoAddress.
  virtual bool Encode(const Request& request, mad::Envelope& envelope, mad::Mad& mad) = 0;
  // For a reply whose header is in order. False rejects its content as malformed.
  virtual bool OnReply(const Request& request, const mad::Mad& sent, mad::MadBytes reply) = 0;
  virtual void OnFailure(const Request& request, Failure failure) = 0;
};

struct WindowOptions {
  // The kernel queues 128 sends, and ibsim deadlocks not far above that.
  static constexpr int kLargestFixedSize = 128;

  mad::MadClass mad_class = mad::MadClass::kSmp;
  // Unset, the size adapts: see WindowSize.
  std::optional<int> fixed_size;
  int agent_limit = 2;
  // Some attempts wait five times as long, in case the agent is only slow: see WaitsLong().
  std::chrono::milliseconds timeout{200};
  // The attempts for an agent that may not exist, while nothing gets lost; and for one that does.
  int fewest_attempts = 6;
  int most_attempts = 32;
  // Called at least every 50 ms. Once it returns false, the rest of that Run() fails with kStopped.
  std::function<bool()> keep_going;
};

struct WindowStats {
  uint64_t sent = 0;  // retries included
  uint64_t retries = 0;
  // Lost attempts whose request was answered in the end: true loss, and no dead node.
  uint64_t recovered = 0;
  uint64_t answered = 0;
};

class Window {
 public:
  Window(mad::Transport& transport, WindowOptions options);

  // Queues `count` requests, with indexes from that of `first` up.
  void Submit(const Request& first, uint32_t count = 1) { queue_.PushBack(first, count); }
  // Ahead of its agent's other requests.
  void SubmitFirst(const Request& request) { queue_.PushFront(request); }

  // Returns when nothing is queued or in flight. An error is the transport's, and is final.
  absl::Status Run(Workload& workload);

  // For a new workload, which numbers its agents afresh.
  void ForgetAgents() { agents_.clear(); }

  int size() const { return options_.fixed_size.value_or(adaptive_size_.get()); }
  bool stopped() const { return stopped_; }
  uint64_t waiting() const { return queue_.size(); }
  const WindowStats& stats() const { return stats_; }
  // How many silent attempts show that nobody is there, at the rate of loss seen so far.
  int AttemptsToProveSilence() const;

 private:
  struct Slot {
    enum class State : uint8_t {
      kFree,
      kInFlight,
      // So late that it is in no buffer any more. An adaptive window gives its place to another.
      kOverdue,
      kPaused,  // after a busy reply
    };

    State state = State::kFree;
    Request request;
    uint32_t transaction_id = 0;
    uint64_t answered_before = 0;
    mad::Nanos sent{0};
    // The watchdog, as the kernel does not report every failure; or the end of the pause.
    mad::Nanos expires{0};
    mad::Mad mad;
  };

  struct Agent {
    uint8_t given_up = 0;        // requests, since its last reply
    uint8_t timeouts = 0;        // attempts, since its last reply
    bool losing = false;         // the window has heard of a loss since its last reply
    bool shrank_window = false;  // and shrank for it
    bool lags = false;           // its replies can come long after those of others
    bool needs_time = false;     // and even after the usual timeout
  };

  // Sends until `target` requests are in flight.
  absl::Status Fill(int target);
  absl::Status Launch(const Request& request);
  bool WaitsLong(const Request& request);
  void OnArrival(const mad::Arrival& arrival);
  void OnAnswer(Slot& slot, mad::MadBytes reply);
  void NoteSignOfLife(const Slot& slot);
  void OnLoss(Slot& slot);
  void ReportLoss(const Slot& slot);
  void RetryOrFail(Slot& slot, Failure failure);
  void Fail(Slot& slot, Failure failure);
  void SetState(Slot& slot, Slot::State state);
  // Acts on whatever is late. `idle` says that no reply is waiting to be read.
  void Review(bool idle);
  void ReviewSlot(Slot& slot, bool idle);
  // Whether so many later requests have been answered that this one was most likely dropped.
  bool IsOvertaken(const Slot& slot) const;
  mad::Nanos NextReviewOf(const Slot& slot) const;
  int AttemptsFor(const Request& request);
  Agent& AgentOf(const Request& request);

  mad::Transport& transport_;
  const WindowOptions options_;
  Workload* workload_ = nullptr;
  RequestQueue queue_;
  WindowSize adaptive_size_;
  WindowStats stats_;

  std::vector<Slot> slots_;
  std::vector<uint8_t> free_slots_;
  int in_flight_ = 0;
  uint32_t next_serial_;
  std::vector<Agent> agents_;
  Agent unknown_agent_;

  mad::Nanos now_{0};
  mad::Nanos next_review_{0};
  mad::Nanos usual_latency_{0};
  bool stopped_ = false;
  bool seen_slow_reply_ = false;  // one that came after the usual timeout
  bool seen_true_loss_ = false;   // a repeat that was answered within it
};

}  // namespace ibaudit::scheduler
