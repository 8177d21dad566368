// The requests that wait for a place in the window: one queue for each agent, served in turn, so
// that work is striped across agents. It allocates only to grow.

#pragma once

#include <cstdint>
#include <optional>
#include <vector>

namespace ibaudit::scheduler {

// Whatever answers requests one at a time, numbered densely by the workload.
using AgentId = uint32_t;
// For a request whose answerer is not known yet, and may not exist.
inline constexpr AgentId kUnknownAgent = UINT32_MAX;

struct Request {
  AgentId agent = kUnknownAgent;
  // `subject`, `index`, `kind` and `port` tell the Workload what to ask. The queue counts `index`
  // up through a run of requests, and compares `kind` in RemoveLike().
  uint32_t subject = 0;
  uint32_t index = 0;
  uint8_t kind = 0;
  uint8_t port = 0;
  // Silence is no sign of loss, and is not worth many attempts.
  bool may_be_silent = false;
  // How many attempts went before this one, and how many of those got no reply at all.
  uint8_t attempt = 0;
  uint8_t lost = 0;
};

class RequestQueue {
 public:
  // How many requests may be out at once to each agent, and as retries to unknown agents.
  RequestQueue(int agent_limit, int unknown_retry_limit)
      : agent_limit_(agent_limit), unknown_retry_limit_(unknown_retry_limit) {}

  void PushBack(const Request& first, uint32_t count);
  void PushFront(const Request& request);

  // First attempts to unknown agents go first: they open up new work. The request counts against
  // its agent's limit until Release().
  std::optional<Request> Pop();
  void Release(const Request& request);

  // Removes the waiting requests that have the agent and kind of `like`.
  std::vector<Request> RemoveLike(const Request& like);

  // How many requests wait, whether or not their agents have room.
  uint64_t size() const { return size_; }

 private:
  static constexpr uint32_t kEnd = UINT32_MAX;
  static constexpr uint32_t kFreshUnknownLine = 0;
  static constexpr uint32_t kRetriedUnknownLine = 1;

  struct Run {
    Request first;
    uint32_t count = 0;
    uint32_t next = kEnd;
  };
  struct Line {
    uint32_t head = kEnd;
    uint32_t tail = kEnd;
    uint32_t next_in_turn = kEnd;
    uint16_t out = 0;
    bool has_turn = false;
  };

  uint32_t LineOf(const Request& request);
  uint32_t NewRun(const Request& first, uint32_t count);
  void GiveTurn(uint32_t line_id);
  Run PopRun(Line& line);
  Request PopFrom(uint32_t line_id);

  int agent_limit_;
  int unknown_retry_limit_;
  std::vector<Run> runs_;
  uint32_t free_runs_ = kEnd;
  std::vector<Line> lines_ = std::vector<Line>(2);
  uint32_t first_in_turn_ = kEnd;
  uint32_t last_in_turn_ = kEnd;
  uint64_t size_ = 0;
};

}  // namespace ibaudit::scheduler
