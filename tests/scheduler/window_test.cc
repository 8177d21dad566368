// The window alone, against agents that do as each test says.

#include "scheduler/window.h"

#include <gtest/gtest.h>

#include <functional>
#include <map>
#include <set>
#include <vector>

#include "mad/smp.h"

namespace ibaudit::scheduler {
namespace {

using mad::Mad;
using mad::Nanos;

using std::chrono::microseconds;
using std::chrono::milliseconds;

enum class Fate { kAnswer, kLose, kVanish, kBusy, kRefuse, kGarble, kAnswerTwice, kAnswerLate };

class ScriptedAgents final : public mad::Transport, public Workload {
 public:
  std::string name() const override { return "script"; }
  Nanos Now() override { return now; }

  bool Encode(const Request& request, mad::Envelope& /*envelope*/, Mad& mad) override {
    mad::EncodeSmpGet({mad::SmpAttribute::kLft, request.index}, {}, 0, mad);
    sent.push_back(request);
    return true;
  }

  absl::Status Send(const mad::Envelope& envelope, const Mad& request) override {
    EXPECT_TRUE(ids_.insert(mad::TransactionId(request.data())).second) << "an ID came round again";
    const Fate chosen = fate(sent.back());
    Mad reply = request;
    reply[3] = chosen == Fate::kGarble ? 0x05 : 0x81;
    reply[4] = 0x80;
    reply[5] = chosen == Fate::kBusy ? 0x01 : chosen == Fate::kRefuse ? 0x1C : 0;
    // One reply each `spacing` at most, like a bottleneck on the way.
    const Nanos due = last_due_ = std::max(now + latency, last_due_ + spacing);
    if (chosen == Fate::kLose || chosen == Fate::kAnswerLate || latency > envelope.timeout) {
      arrivals_.insert({now + envelope.timeout, {request, true}});
      if (chosen == Fate::kAnswerLate) arrivals_.insert({now + envelope.timeout, {reply, false}});
    } else if (chosen != Fate::kVanish) {
      arrivals_.insert({due, {reply, false}});
      if (chosen == Fate::kAnswerTwice) arrivals_.insert({due, {reply, false}});
    }
    most_in_flight = std::max(most_in_flight, arrivals_.size());
    return absl::OkStatus();
  }

  absl::StatusOr<std::optional<mad::Arrival>> Receive(mad::MadClass /*mad_class*/,
                                                      Nanos wait) override {
    if (arrivals_.empty() || arrivals_.begin()->first > now + wait) {
      now += wait;
      return std::nullopt;
    }
    now = std::max(now, arrivals_.begin()->first);
    lent_ = arrivals_.begin()->second;
    arrivals_.erase(arrivals_.begin());
    return mad::Arrival{lent_.second,
                        {lent_.first.data(), lent_.second ? mad::kMadHeaderSize : mad::kMadSize}};
  }

  bool OnReply(const Request& request, const Mad& /*sent*/, mad::MadBytes reply) override {
    EXPECT_EQ(mad::LoadBig<uint32_t>(&reply[20]), request.index);
    EXPECT_TRUE(answered.emplace(request.agent, request.index).second) << "answered twice";
    last_answer = now;
    return true;
  }
  void OnFailure(const Request& /*request*/, Failure failure) override { ++failures[failure]; }

  void Run(Window& window, int agents, int each) {
    for (int agent = 0; agent < agents; ++agent) window.Submit({.agent = AgentId(agent)}, each);
    ASSERT_TRUE(window.Run(*this).ok());
  }

  std::function<Fate(const Request&)> fate = [](const Request&) { return Fate::kAnswer; };
  Nanos latency = microseconds(100);
  Nanos spacing{0};
  Nanos now{0};
  Nanos last_answer{0};
  std::vector<Request> sent;
  std::set<std::pair<AgentId, uint32_t>> answered;
  std::map<Failure, int> failures;
  size_t most_in_flight = 0;

 private:
  std::multimap<Nanos, std::pair<Mad, bool>> arrivals_;
  std::pair<Mad, bool> lent_;
  std::set<uint32_t> ids_;
  Nanos last_due_{0};
};

TEST(Window, StripesAcrossAgentsWithTwoOnEach) {
  ScriptedAgents agents;
  Window window(agents, {.fixed_size = 64});
  agents.Run(window, 3, 10);
  EXPECT_EQ(agents.most_in_flight, 6U);
  for (size_t i = 0; i < agents.sent.size(); ++i) EXPECT_EQ(agents.sent[i].agent, i % 3);
  EXPECT_EQ(agents.answered.size(), 30U);
}

TEST(Window, AFixedSizeHoldsEvenUnderLoss) {
  ScriptedAgents agents;
  agents.fate = [](const Request& r) { return r.attempt == 0 ? Fate::kLose : Fate::kAnswer; };
  Window window(agents, {.fixed_size = 5});
  agents.Run(window, 20, 5);
  EXPECT_EQ(agents.most_in_flight, 5U);
  EXPECT_EQ(window.stats().recovered, 100U);
}

TEST(Window, GrowsOnlyWhileThatBuysThroughput) {
  ScriptedAgents free_flowing;
  Window growing(free_flowing, {});
  EXPECT_EQ(growing.size(), 8);
  free_flowing.Run(growing, 100, 50);
  EXPECT_EQ(free_flowing.most_in_flight, 64U);

  ScriptedAgents saturated;
  saturated.spacing = saturated.latency / 8;
  Window held(saturated, {});
  saturated.Run(held, 100, 50);
  EXPECT_LE(saturated.most_in_flight, 12U);
}

TEST(Window, ShrinksOnLoss) {
  ScriptedAgents agents;
  agents.fate = [](const Request& r) {
    return r.attempt == 0 && r.index == r.agent % 50 ? Fate::kLose : Fate::kAnswer;
  };
  Window window(agents, {});
  agents.Run(window, 100, 50);
  EXPECT_LT(window.size(), 8);
  EXPECT_EQ(agents.answered.size(), 5000U);
}

TEST(Window, RepeatsAnOvertakenRequestLongBeforeItsTimeout) {
  ScriptedAgents agents;
  agents.fate = [&](const Request&) {
    return agents.sent.size() == 5 ? Fate::kLose : Fate::kAnswer;
  };
  Window window(agents, {});
  agents.Run(window, 50, 10);
  EXPECT_EQ(window.stats().recovered, 1U);
  EXPECT_LT(agents.now, WindowOptions().timeout / 10);
}

TEST(Window, SeesEachRequestThroughEveryMishap) {
  for (const Fate mishap : {Fate::kLose, Fate::kVanish, Fate::kBusy, Fate::kGarble,
                            Fate::kAnswerTwice, Fate::kAnswerLate}) {
    ScriptedAgents agents;
    agents.fate = [&](const Request& r) { return r.attempt < r.index ? mishap : Fate::kAnswer; };
    Window window(agents, {});
    agents.Run(window, 3, 25);
    EXPECT_EQ(agents.answered.size(), 75U) << static_cast<int>(mishap);
    EXPECT_TRUE(agents.failures.empty());
  }
}

TEST(Window, GivesUpWithinBoundsAndSaysWhy) {
  const std::map<Fate, Failure> expected = {{Fate::kLose, Failure::kNoReply},
                                            {Fate::kVanish, Failure::kNoReply},
                                            {Fate::kBusy, Failure::kBusy},
                                            {Fate::kGarble, Failure::kMalformed}};
  for (const auto& [mishap, failure] : expected) {
    ScriptedAgents agents;
    agents.fate = [chosen = mishap](const Request&) { return chosen; };
    Window window(agents, {});
    agents.Run(window, 1, 768);
    EXPECT_EQ(agents.failures[failure], 768);
    EXPECT_LT(agents.sent.size(), 100U);
  }
}

TEST(Window, DoesNotRepeatWhatWasRefused) {
  ScriptedAgents agents;
  agents.fate = [](const Request&) { return Fate::kRefuse; };
  Window window(agents, {});
  agents.Run(window, 1, 10);
  EXPECT_EQ(agents.sent.size(), 10U);
  EXPECT_EQ(agents.failures[Failure::kRefused], 10);
}

TEST(Window, SilentStrangersGetFewAttemptsAndHoldUpNobody) {
  ScriptedAgents agents;
  agents.fate = [](const Request& r) {
    return r.agent == kUnknownAgent ? Fate::kLose : Fate::kAnswer;
  };
  Window window(agents, {});
  window.Submit({}, 20);
  agents.Run(window, 50, 20);
  EXPECT_EQ(agents.sent.size(), 20U * 6 + 1000);
  EXPECT_LT(agents.last_answer, WindowOptions().timeout);
  EXPECT_GE(window.size(), 8);
}

TEST(Window, WaitsLongerForAnAgentThatIsOnlySlow) {
  ScriptedAgents agents;
  agents.latency = milliseconds(700);
  Window window(agents, {});
  agents.Run(window, 1, 20);
  EXPECT_EQ(agents.answered.size(), 20U);
  EXPECT_EQ(window.stats().retries, 4U);
}

TEST(Window, AccountsForEverythingWhenStopped) {
  ScriptedAgents agents;
  Window window(agents, {.keep_going = [&] { return agents.answered.size() < 100; }});
  agents.Run(window, 10, 100);
  EXPECT_LT(agents.sent.size(), 150U);
  EXPECT_EQ(agents.answered.size(), agents.sent.size());
  EXPECT_EQ(agents.answered.size() + agents.failures[Failure::kStopped], 1000U);
}

TEST(Window, LossAloneDoesNotKeepTheLongTimeout) {
  ScriptedAgents agents;
  agents.fate = [](const Request& r) {
    return r.attempt < 7 * r.agent + 1 ? Fate::kLose : Fate::kAnswer;
  };
  Window window(agents, {});
  agents.Run(window, 2, 1);
  EXPECT_EQ(agents.answered.size(), 2U);
  // Six usual timeouts and two long ones.
  EXPECT_LT(agents.now, 17 * WindowOptions().timeout);
}

}  // namespace
}  // namespace ibaudit::scheduler
