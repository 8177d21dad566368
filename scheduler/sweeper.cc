#include "scheduler/sweeper.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "fabric/status_macros.h"
#include "scheduler/counter_reader.h"
#include "scheduler/discovery.h"
#include "scheduler/node_reader.h"

namespace ibaudit::scheduler {
namespace {

// The SM answers under one lock, so more would only queue there.
constexpr int kSaWindow = 8;
// The timer of a table runs until its last segment has come.
constexpr std::chrono::milliseconds kShortestSaTimeout(2000);
// The time for all second readings after a stop together.
constexpr std::chrono::seconds kGraceAfterStop(2);
// A wait between two readings of counters looks this often for an interrupt.
constexpr std::chrono::milliseconds kLongestWait(100);

}  // namespace

Sweeper::Sweeper(mad::Transport& transport, SweepOptions options)
    : transport_(transport),
      options_(std::move(options)),
      made_(transport.Now()),
      smp_window_(transport, {.fixed_size = options_.window,
                              .timeout = options_.timeout,
                              .keep_going = [this] { return KeepGoing(smp_window_); }}) {}

absl::StatusOr<Fabric> Sweeper::Sweep(const SweepScope& scope) {
  const mad::Nanos started = transport_.Now();
  const absl::Time time = absl::Now();
  Discovery discovery(smp_window_, options_.keys, scope);
  filling_ = &discovery.data();
  if (absl::Status status = discovery.Start(Guid(transport_.port_guid())); !status.ok()) {
    return absl::Status(status.code(), absl::StrCat(transport_.name(), ": ", status.message()));
  }
  if (scope.route) RETURN_IF_ERROR(ReadRoute(discovery, *scope.route));

  FabricData data = std::move(discovery).Finish();
  data.origin.kind = options_.origin;
  data.origin.sources = {transport_.name()};
  data.origin.time = time;
  if (scope.sa_groups) {
    const Fabric swept(std::move(data));
    data = swept.data();
    filling_ = &data;
    AskSa(swept, data, [](SaReader& reader) { return reader.ListGroups(); });
  }
  return Conclude(std::move(data), started);
}

absl::StatusOr<Fabric> Sweeper::Read(const Fabric& fabric, const ReadList& list) {
  if (!fabric.data().origin.local_port) {
    return absl::FailedPreconditionError("only a fabric that was swept can be read again");
  }
  if (list.empty()) return fabric;
  const mad::Nanos started = transport_.Now();
  filling_ = &fabric.data();
  reading_again_ = !list.lft_blocks.empty() || !list.mft_blocks.empty() || !list.ports.empty() ||
                   !list.pkey_tables.empty();
  absl::StatusOr<FabricData> read = ReadListed(smp_window_, options_.keys, fabric, list);
  reading_again_ = false;
  ASSIGN_OR_RETURN(FabricData data, std::move(read));
  AskSa(fabric, data, [&](SaReader& reader) { return reader.Read(list); });
  if (!list.counters.empty()) ReadCounters(fabric, list, data);
  return Conclude(std::move(data), started);
}

void Sweeper::AskSa(const Fabric& fabric, FabricData& data,
                    absl::FunctionRef<absl::Status(SaReader&)> ask) {
  // Each attempt can take seconds, so there are few, unless SMPs have shown the fabric to be lossy.
  const int attempts = smp_window_.AttemptsToProveSilence() - 3;
  Window window(transport_, {.mad_class = mad::MadClass::kSa,
                             .fixed_size = std::min(kSaWindow, options_.window.value_or(kSaWindow)),
                             .agent_limit = kSaWindow,
                             .timeout = std::max(kShortestSaTimeout, options_.timeout),
                             .fewest_attempts = attempts,
                             .most_attempts = attempts + 5,
                             .keep_going = [&] { return KeepGoing(window); }});
  SaOptions allowance = options_.sa;
  allowance.max_queries -= std::min(allowance.max_queries, stats_.sa_queries);
  SaReader reader(window, allowance, fabric, data);
  // The SA has a channel of its own, and what the SMPs have read stands without it.
  if (const absl::Status status = ask(reader); !status.ok()) {
    AddRemark(data, Remark::Kind::kNote, absl::StrCat("could not ask the SA: ", status.message()));
  }
  stats_.sa_queries += window.stats().sent - window.stats().retries;
  stats_.sa_retries += window.stats().retries;
}

void Sweeper::ReadCounters(const Fabric& fabric, const ReadList& list, FabricData& data) {
  std::vector<CounterSample> earlier;
  mad::Nanos earlier_end{0};
  if (list.counters_over > absl::ZeroDuration()) {
    const mad::Nanos until = transport_.Now() + absl::ToChronoNanoseconds(list.counters_over);
    earlier = SampleCounters(fabric, list, data);
    earlier_end = transport_.Now();
    // Waiting on the transport moves a simulator's clock as well.
    while (transport_.Now() < until && KeepGoing(smp_window_)) {
      const mad::Nanos wait = std::min<mad::Nanos>(until - transport_.Now(), kLongestWait);
      if (!transport_.Receive(mad::MadClass::kSmp, wait).ok()) break;
    }
  }
  const std::vector<CounterSample> last = SampleCounters(fabric, list, data);
  const absl::Time now = absl::Now();
  const absl::Time then = now - absl::FromChrono(transport_.Now() - earlier_end);
  for (size_t i = 0; i < last.size(); ++i) {
    const PortRef ref = list.counters[i];
    PortCounters& counters = data.counters[{fabric.node(ref.node).guid, ref.port}];
    counters = {.last = {now, last[i].values, last[i].unread}};
    if (!earlier.empty()) counters.earlier = {then, earlier[i].values, earlier[i].unread};
  }
}

std::vector<CounterSample> Sweeper::SampleCounters(const Fabric& fabric, const ReadList& list,
                                                   FabricData& data) {
  // Some adapters have no performance agent, so silence is not pressed as hard as with SMPs.
  const int attempts = smp_window_.AttemptsToProveSilence();
  Window window(transport_, {.mad_class = mad::MadClass::kPerformance,
                             .fixed_size = options_.window,
                             .timeout = options_.timeout,
                             .fewest_attempts = attempts,
                             .most_attempts = attempts + 2,
                             .keep_going = [&] { return KeepGoing(window); }});
  CounterReader reader(fabric, list.counters);
  if (const absl::Status status = reader.Read(window); !status.ok()) {
    AddRemark(data, Remark::Kind::kNote,
              absl::StrCat("could not ask for counters: ", status.message()));
  }
  stats_.counter_queries += window.stats().sent;
  return reader.samples();
}

bool Sweeper::KeepGoing(const Window& window) {
  if (options_.on_progress) {
    options_.on_progress({filling_->nodes.size(), window.stats().answered, window.waiting(),
                          window.stats().retries});
  }
  // Without the local node there would be no fabric to report on.
  if (!stopped() && !filling_->nodes.empty() && options_.interrupted && options_.interrupted()) {
    stop_reason_ = "the sweep was interrupted";
  }
  if (!stopped() && options_.deadline && transport_.Now() - made_ >= *options_.deadline) {
    stop_reason_ = "the sweep was stopped at its --deadline";
  }
  if (!stopped()) return true;
  if (!reading_again_) return false;
  if (!grace_ends_) grace_ends_ = transport_.Now() + kGraceAfterStop;
  return transport_.Now() < *grace_ends_;
}

Fabric Sweeper::Conclude(FabricData data, mad::Nanos started) {
  if (stop_reason_ != nullptr) AddRemark(data, Remark::Kind::kUnread, stop_reason_);
  stats_.elapsed += transport_.Now() - started;
  return Fabric(std::move(data));
}

SweepStats Sweeper::stats() const {
  SweepStats stats = stats_;
  stats.smps = smp_window_.stats();
  stats.window = smp_window_.size();
  return stats;
}

}  // namespace ibaudit::scheduler
