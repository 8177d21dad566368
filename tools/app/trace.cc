#include "tools/app/trace.h"

#include <algorithm>
#include <memory>
#include <utility>
#include <variant>

#include "absl/strings/str_cat.h"
#include "audit/core/host_classes.h"
#include "fabric/hosts.h"
#include "fabric/names.h"
#include "fabric/status_macros.h"
#include "formats/text/input.h"
#include "formats/text/lines.h"

namespace ibaudit::app {
namespace {

using audit::trace::Trace;

absl::StatusOr<TracePair> ParseTracePair(absl::string_view from, absl::string_view to,
                                         AddressForm form) {
  TracePair pair;
  ASSIGN_OR_RETURN(pair.from, ParseTraceAddress(from, form));
  ASSIGN_OR_RETURN(pair.to, ParseTraceAddress(to, form));
  return pair;
}

absl::StatusOr<std::vector<TracePair>> ReadPortsFile(const std::string& path, AddressForm form) {
  ASSIGN_OR_RETURN(const std::string text, formats::ReadTextFile(path, /*max_bytes=*/256 << 20));
  std::vector<TracePair> pairs;
  formats::LineReader lines(path, text);
  while (const std::optional<formats::Line> line = lines.Next()) {
    const auto words = SplitAddresses(line->text);
    if (words && words->empty()) continue;
    absl::StatusOr<TracePair> pair = words && words->size() == 2
                                         ? ParseTracePair((*words)[0], (*words)[1], form)
                                         : absl::InvalidArgumentError(
                                               "a line is a source and a destination, with quotes "
                                               "around a name that has spaces, and this one is " +
                                               formats::QuoteLine(path, line->text));
    if (!pair.ok()) {
      return absl::InvalidArgumentError(
          formats::AtLine(path, line->number, pair.status().message()));
    }
    pair->where = formats::AtLine(path, line->number, "");
    pairs.push_back(*std::move(pair));
  }
  RETURN_IF_ERROR(lines.status());
  if (pairs.empty()) return absl::InvalidArgumentError(Printable(path) + " holds no pairs");
  return pairs;
}

// The directed route is the destination. Without a source it starts at the local port.
absl::StatusOr<std::vector<TracePair>> PairOfPath(const TraceOptions& options) {
  TracePair pair{.from = DirectedPath()};
  ASSIGN_OR_RETURN(pair.to, ParseTraceAddress(options.path, AddressForm::kDirected));
  if (!options.from.empty()) {
    ASSIGN_OR_RETURN(pair.from, ParseTraceAddress(options.from, options.form));
  } else if (options.form == AddressForm::kLid || options.form == AddressForm::kGuid) {
    return absl::InvalidArgumentError("-L and -G would be ignored: --path has no SRC");
  }
  return std::vector{std::move(pair)};
}

absl::StatusOr<std::vector<TracePair>> PairsToTrace(const TraceOptions& options) {
  if (!options.through.empty()) return std::vector<TracePair>();
  if (!options.ports_file.empty()) return ReadPortsFile(options.ports_file, options.form);
  if (!options.path.empty()) return PairOfPath(options);
  if (options.to.empty()) {
    return absl::InvalidArgumentError(
        "give a source and a destination, or one of --ports-file, --path and --through");
  }
  ASSIGN_OR_RETURN(TracePair pair, ParseTracePair(options.from, options.to, options.form));
  return std::vector{std::move(pair)};
}

// A name or a GUID can be found only in the whole topology.
std::optional<scheduler::RouteAddress> AsRouteAddress(const TraceAddress& address) {
  if (const Lid* lid = std::get_if<Lid>(&address)) return *lid;
  if (const auto* path = std::get_if<DirectedPath>(&address)) return *path;
  return {};
}

scheduler::SweepScope ScopeOfTraces(const std::vector<TracePair>& pairs,
                                    const TraceOptions& options) {
  if (!options.through.empty()) return {.mfts = false};
  const std::optional<scheduler::RouteAddress> from = AsRouteAddress(pairs.front().from);
  const std::optional<scheduler::RouteAddress> to = AsRouteAddress(pairs.front().to);
  if (!options.path.empty()) {
    if (options.from.empty()) return {.route = scheduler::RouteScope{*to, *to}};
    return {.lfts = false, .mfts = false};
  }
  if (pairs.size() == 1 && from && to && !options.min_hop) {
    return {.pkeys = true, .route = scheduler::RouteScope{*from, *to, options.mlid, options.both}};
  }
  return {
      .lfts = !options.mlid && !options.min_hop, .mfts = options.mlid.has_value(), .pkeys = true};
}

class Tracer {
 public:
  Tracer(const Fabric& fabric, const TraceOptions& options)
      : fabric_(fabric), options_(options), graph_(fabric), hosts_(fabric), locator_(fabric) {}

  // One pair of ends for each rail. Against a single port, each adapter of the machine gets one.
  // Addresses that name no machine are returned as they are.
  std::vector<TracePair> ByRail(const TracePair& typed) {
    const Host* source = MachineAt(typed.from);
    const Host* destination = MachineAt(typed.to);
    if (!options_.path.empty() || (source == nullptr && destination == nullptr)) return {typed};
    std::vector<TracePair> pairs;
    if (source == nullptr || destination == nullptr) {
      for (const Host::RailPort& end : (source != nullptr ? source : destination)->ports) {
        TracePair& pair = pairs.emplace_back(typed);
        (source != nullptr ? pair.from : pair.to) = AddressOf(end.port);
      }
      // The other end is refused once, or it is a LID without an owner.
      if (!locator_.Locate(source == nullptr ? typed.from : typed.to).ok()) pairs.resize(1);
      return pairs;
    }
    const auto add = [&](PortRef from, PortRef to) {
      pairs.push_back({AddressOf(from), AddressOf(to)});
    };
    const std::vector<std::pair<PortRef, PortRef>> rails = PairRails(*source, *destination);
    for (const auto& [from, to] : rails) add(from, to);
    // A rail that the other machine lacks is traced with its first port.
    for (const Host::RailPort& end : source->ports) {
      if (std::ranges::count(rails, end.port, &std::pair<PortRef, PortRef>::first) == 0)
        add(end.port, destination->ports[0].port);
    }
    for (const Host::RailPort& end : destination->ports) {
      if (std::ranges::count(rails, end.port, &std::pair<PortRef, PortRef>::second) == 0)
        add(source->ports[0].port, end.port);
    }
    return pairs;
  }

  absl::StatusOr<Trace> Follow(const TraceAddress& from, const TraceAddress& to) {
    ASSIGN_OR_RETURN(const TraceEnd source, locator_.Locate(from));
    if (!options_.path.empty())
      return audit::trace::TraceDirected(fabric_, source.port, std::get<DirectedPath>(to));
    if (options_.mlid) {
      ASSIGN_OR_RETURN(const TraceEnd member, locator_.Locate(to));
      return audit::trace::TraceMulticast(graph_, source.port, member.port, *options_.mlid);
    }
    ASSIGN_OR_RETURN(Trace trace, FollowUnicast(source.port, to));
    trace.blocked = fabric_.IsHost(trace.source.node) && fabric_.IsHost(trace.last().node) &&
                    audit::IsBlocked(fabric_, trace.source, trace.last());
    return trace;
  }

 private:
  // The machine that an address names, unless that is one node anyway. Adapters with one and the
  // same name may be of several machines.
  const Host* MachineAt(const TraceAddress& address) {
    const std::string* name = std::get_if<std::string>(&address);
    const std::vector<int> found = name != nullptr ? hosts_.Find(*name) : std::vector<int>();
    if (found.size() != 1) return nullptr;
    const Host& host = hosts_.all()[found[0]];
    const auto are_namesakes = [](const Host::RailPort& a, const Host::RailPort& b) {
      return a.rail == b.rail && a.port.node != b.port.node;
    };
    if (std::ranges::adjacent_find(host.ports, are_namesakes) != host.ports.end()) return nullptr;
    const bool one_adapter = host.ports.front().port.node == host.ports.back().port.node;
    return one_adapter && locator_.Locate(address).ok() ? nullptr : &host;
  }

  TraceAddress AddressOf(PortRef ref) const {
    const Port& port = fabric_.port(ref);
    if (port.has_lid() && fabric_.Owners(port.lid).size() == 1) return port.lid;
    return port.guid != Guid() ? port.guid : fabric_.node(ref.node).guid;
  }

  absl::StatusOr<Trace> FollowUnicast(PortRef source, const TraceAddress& to) {
    if (const Lid* lid = std::get_if<Lid>(&to); lid != nullptr && !options_.min_hop) {
      if (options_.force || !fabric_.Owners(*lid).empty())
        return audit::trace::TraceTables(graph_, source, *lid);
      return absl::NotFoundError(
          absl::StrCat("no port has LID ", lid->value, "; -f follows the tables all the same"));
    }
    ASSIGN_OR_RETURN(const TraceEnd destination, locator_.Locate(to));
    if (options_.min_hop) return audit::trace::TraceShortest(graph_, source, destination.port);
    if (destination.lid != Lid()) return audit::trace::TraceTables(graph_, source, destination.lid);
    return absl::FailedPreconditionError(absl::StrCat(
        "no LID is known for ", EndPortName(fabric_, destination.port), "; --min-hop needs none"));
  }

  const Fabric& fabric_;
  const TraceOptions& options_;
  const routing::SwitchGraph graph_;
  const Hosts hosts_;
  Locator locator_;
};

}  // namespace

absl::StatusOr<TraceRun> PrepareTraces(const TraceOptions& options) {
  ASSIGN_OR_RETURN(std::vector<TracePair> pairs, PairsToTrace(options));
  ASSIGN_OR_RETURN(const std::optional<LoadedPlan> plan, LoadPlan(options.plan));
  ASSIGN_OR_RETURN(const std::unique_ptr<Source> source, OpenSource(options.source));
  ASSIGN_OR_RETURN(Reading reading, ReadFabric(*source, ScopeOfTraces(pairs, options), plan));
  return TraceRun{std::move(reading), std::move(pairs)};
}

audit::Verdict RunTraces(const TraceRun& run, const TraceOptions& options,
                         absl::FunctionRef<void(const absl::StatusOr<Trace>&)> show) {
  Tracer tracer(run.reading.fabric, options);
  bool broken = false;
  bool unknown = false;
  for (const TracePair& typed : run.pairs) {
    const auto follow = [&](const TraceAddress& from, const TraceAddress& to) {
      absl::StatusOr<Trace> trace = tracer.Follow(from, to);
      if (trace.ok()) {
        broken |= routing::IsBroken(trace->outcome) || !trace->risk.empty();
        unknown |= trace->outcome == routing::Outcome::kUnknown || !trace->doubt.empty();
      } else {
        trace = absl::NotFoundError(absl::StrCat(typed.where, trace.status().message()));
      }
      show(trace);
      return trace.ok();
    };
    for (const TracePair& pair : tracer.ByRail(typed)) {
      if (follow(pair.from, pair.to) && options.both) follow(pair.to, pair.from);
    }
  }
  if (broken) return audit::Verdict::kFail;
  return unknown ? audit::Verdict::kIncomplete : audit::Verdict::kPass;
}

}  // namespace ibaudit::app
