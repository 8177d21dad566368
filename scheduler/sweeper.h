// Reads a fabric through a Transport: all of it, one route of it, or what a ReadList asks for.
// It needs no subnet manager. What cannot be read is recorded in the fabric, and is no error.
//
//   Sweeper sweeper(transport, {});
//   ASSIGN_OR_RETURN(Fabric fabric, sweeper.Sweep({}));
//   ASSIGN_OR_RETURN(Fabric again, sweeper.Read(fabric, {.lft_blocks = {{leaf, 2}}}));

#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <optional>
#include <variant>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "fabric/fabric.h"
#include "fabric/read_list.h"
#include "mad/transport.h"
#include "scheduler/keys.h"
#include "scheduler/sa_reader.h"
#include "scheduler/window.h"

namespace ibaudit::scheduler {

// A LID, or a directed route: the exit port of each hop from the local node, with no leading 0.
using RouteAddress = std::variant<Lid, std::vector<PortNum>>;

// The one route that a partial sweep reads. The fabric that comes back holds the nodes and cables
// from the local port (Origin::local_port) to both ends and along the route, and the table blocks
// that the route looks up. Where the tables do not lead from the local port to an end, the whole
// topology is read to find it.
struct RouteScope {
  RouteAddress source;
  RouteAddress destination;
  // Follows this group's tree from the source, in place of the unicast route.
  std::optional<Lid> mlid;
  // Also the route from the destination to the source.
  bool both_ways = false;
};

// What a sweep reads besides the topology.
struct SweepScope {
  bool lfts = true;
  bool mfts = true;
  bool guid_tables = false;
  // The SA's list of multicast groups, which may hold some that no MFT does.
  bool sa_groups = false;
  // The P_Key tables of end ports, and of the switch ports that enforce partitions.
  bool pkeys = false;
  // Reads only what this route needs. All else is Unread::kNotAsked.
  std::optional<RouteScope> route;
};

struct SweepStats {
  WindowStats smps;
  uint64_t sa_queries = 0;  // retries aside
  uint64_t sa_retries = 0;
  uint64_t counter_queries = 0;  // retries included
  // The time spent reading, by the transport's clock.
  mad::Nanos elapsed{0};
  int window = 0;
};

struct SweepProgress {
  size_t nodes = 0;
  uint64_t answered = 0;
  uint64_t waiting = 0;
  uint64_t retries = 0;
};

struct SweepOptions {
  Origin::Kind origin = Origin::Kind::kLive;
  // The size of the window, which adapts if this is unset.
  std::optional<int> window;
  std::chrono::milliseconds timeout = WindowOptions().timeout;
  ManagementKeys keys;
  SaOptions sa;
  // The deadline runs from the making of the Sweeper, by the transport's clock. Once it has passed,
  // or `interrupted` has said true, every read ends at once with what it has, and a remark says so.
  // Only second readings get a short grace, since an error that is not confirmed is withdrawn.
  std::optional<mad::Nanos> deadline;
  // Both callbacks run very often.
  std::function<bool()> interrupted;
  std::function<void(const SweepProgress&)> on_progress;
};

class Sweeper {
 public:
  // `transport` must outlive this.
  Sweeper(mad::Transport& transport, SweepOptions options);
  Sweeper(const Sweeper&) = delete;
  Sweeper& operator=(const Sweeper&) = delete;

  absl::StatusOr<Fabric> Sweep(const SweepScope& scope);
  // `fabric` came from Sweep() or Read(). The result has its NodeIds, and shares unchanged tables.
  absl::StatusOr<Fabric> Read(const Fabric& fabric, const ReadList& list);

  // Totals over all reads so far.
  SweepStats stats() const;
  bool stopped() const { return stop_reason_ != nullptr; }

 private:
  void AskSa(const Fabric& fabric, FabricData& data,
             absl::FunctionRef<absl::Status(SaReader&)> ask);
  void ReadCounters(const Fabric& fabric, const ReadList& list, FabricData& data);
  std::vector<CounterSample> SampleCounters(const Fabric& fabric, const ReadList& list,
                                            FabricData& data);
  bool KeepGoing(const Window& window);
  Fabric Conclude(FabricData data, mad::Nanos started);

  mad::Transport& transport_;
  const SweepOptions options_;
  const mad::Nanos made_;
  Window smp_window_;
  SweepStats stats_;
  // The fabric that is being filled in, for its count of nodes.
  const FabricData* filling_ = nullptr;
  // Why reading has stopped, if it has.
  const char* stop_reason_ = nullptr;
  bool reading_again_ = false;
  // The end of the grace, set by the first second reading that meets the stop.
  std::optional<mad::Nanos> grace_ends_;
};

}  // namespace ibaudit::scheduler
