#include "scheduler/sweeper.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "fabric/status_macros.h"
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
  reading_again_ = !list.lft_blocks.empty() || !list.mft_blocks.empty() || !list.ports.empty();
  absl::StatusOr<FabricData> read = ReadListed(smp_window_, options_.keys, fabric, list);
  reading_again_ = false;
  ASSIGN_OR_RETURN(FabricData data, std::move(read));
  AskSa(fabric, data, [&](SaReader& reader) { return reader.Read(list); });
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
