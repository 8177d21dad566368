#include "scheduler/request_queue.h"

namespace ibaudit::scheduler {

uint32_t RequestQueue::LineOf(const Request& request) {
  if (request.agent == kUnknownAgent) {
    return request.attempt == 0 ? kFreshUnknownLine : kRetriedUnknownLine;
  }
  const uint32_t line_id = request.agent + 2;
  if (line_id >= lines_.size()) lines_.resize(line_id + 1);
  return line_id;
}

uint32_t RequestQueue::NewRun(const Request& first, uint32_t count) {
  if (free_runs_ == kEnd) {
    free_runs_ = runs_.size();
    runs_.emplace_back();
  }
  const uint32_t run = free_runs_;
  free_runs_ = runs_[run].next;
  runs_[run] = {first, count};
  size_ += count;
  return run;
}

void RequestQueue::PushBack(const Request& first, uint32_t count) {
  if (count == 0) return;
  const uint32_t line_id = LineOf(first);
  const uint32_t run = NewRun(first, count);
  Line& line = lines_[line_id];
  (line.head == kEnd ? line.head : runs_[line.tail].next) = run;
  line.tail = run;
  GiveTurn(line_id);
}

void RequestQueue::PushFront(const Request& request) {
  const uint32_t line_id = LineOf(request);
  const uint32_t run = NewRun(request, 1);
  Line& line = lines_[line_id];
  if (line.head == kEnd) line.tail = run;
  runs_[run].next = line.head;
  line.head = run;
  GiveTurn(line_id);
}

void RequestQueue::GiveTurn(uint32_t line_id) {
  Line& line = lines_[line_id];
  const int limit = line_id == kRetriedUnknownLine ? unknown_retry_limit_ : agent_limit_;
  if (line_id == kFreshUnknownLine || line.has_turn || line.head == kEnd || line.out >= limit) {
    return;
  }
  line.has_turn = true;
  line.next_in_turn = kEnd;
  (first_in_turn_ == kEnd ? first_in_turn_ : lines_[last_in_turn_].next_in_turn) = line_id;
  last_in_turn_ = line_id;
}

RequestQueue::Run RequestQueue::PopRun(Line& line) {
  const Run run = runs_[line.head];
  runs_[line.head].next = free_runs_;
  free_runs_ = line.head;
  line.head = run.next;
  size_ -= run.count;
  return run;
}

Request RequestQueue::PopFrom(uint32_t line_id) {
  Line& line = lines_[line_id];
  Run& run = runs_[line.head];
  const Request request = run.first;
  ++run.first.index;
  --size_;
  if (--run.count == 0) PopRun(line);
  ++line.out;
  GiveTurn(line_id);
  return request;
}

std::optional<Request> RequestQueue::Pop() {
  if (lines_[kFreshUnknownLine].head != kEnd) return PopFrom(kFreshUnknownLine);
  while (first_in_turn_ != kEnd) {
    const uint32_t line_id = first_in_turn_;
    Line& line = lines_[line_id];
    first_in_turn_ = line.next_in_turn;
    line.has_turn = false;
    if (line.head != kEnd) return PopFrom(line_id);
  }
  return std::nullopt;
}

void RequestQueue::Release(const Request& request) {
  const uint32_t line_id = LineOf(request);
  --lines_[line_id].out;
  GiveTurn(line_id);
}

std::vector<Request> RequestQueue::RemoveLike(const Request& like) {
  std::vector<Request> removed;
  std::vector<Run> kept;
  for (Line& line = lines_[LineOf(like)]; line.head != kEnd;) {
    Run run = PopRun(line);
    if (run.first.kind != like.kind) {
      kept.push_back(run);
      continue;
    }
    for (; run.count > 0; --run.count, ++run.first.index) removed.push_back(run.first);
  }
  for (const Run& run : kept) PushBack(run.first, run.count);
  return removed;
}

}  // namespace ibaudit::scheduler
