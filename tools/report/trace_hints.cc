#include "tools/report/trace_hints.h"

#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "audit/kinds.h"
#include "audit/route_tree.h"
#include "fabric/names.h"
#include "tools/report/findings_text.h"

namespace ibaudit {
namespace {

std::optional<Outcome> OutcomeOfKind(absl::string_view kind) {
  if (kind == kinds::kBlackHole) return Outcome::kBlackHole;
  if (kind == kinds::kMisdelivery) return Outcome::kMisdelivered;
  if (kind == kinds::kForwardingLoop) return Outcome::kLoop;
  return {};
}

bool BlamesExit(const Finding& finding, Guid guid, PortNum port) {
  const auto is_it = [&](const Place& place) {
    return place.guid == guid && place.port.value_or(port) == port;
  };
  return std::ranges::any_of(finding.places, is_it) ||
         std::ranges::any_of(finding.cycle, is_it, &CycleStep::at);
}

}  // namespace

TraceHints::TraceHints(Fabric fabric, std::vector<std::string> source_arguments)
    : fabric_(std::move(fabric)), source_arguments_(std::move(source_arguments)) {}

std::optional<std::string> TraceHints::CommandFor(const Finding& finding) {
  if (!OutcomeOfKind(finding.kind) || finding.lids.empty()) return {};
  const auto to_host = std::ranges::find_if(finding.lids, [&](Lid lid) {
    const absl::Span<const PortRef> owners = fabric_.Owners(lid);
    return !owners.empty() && !fabric_.node(owners[0].node).is_switch();
  });
  const Lid destination = to_host != finding.lids.end() ? *to_host : finding.lids[0];
  const std::optional<Lid> source = FindHurtSource(finding, destination);
  if (!source) return {};
  std::string command =
      absl::StrCat("ibaudit trace ", Endpoint(*source), " ", Endpoint(destination));
  for (const std::string& word : source_arguments_) absl::StrAppend(&command, " ", ShellWord(word));
  return command;
}

// A host if one is hurt, else a switch.
std::optional<Lid> TraceHints::FindHurtSource(const Finding& finding, Lid destination) {
  const SwitchGraph& graph = graph_ ? *graph_ : graph_.emplace(fabric_);
  const Destination* target = graph.FindDestination(destination);
  if (target == nullptr) return {};
  RouteTree tree(graph);
  tree.Reset(*target);
  const auto usable = [&](PortRef source) {
    const Port& port = fabric_.port(source);
    return source != target->owner && port.has_lid() && fabric_.Owners(port.lid).size() == 1;
  };
  std::optional<Lid> a_switch;
  for (SwitchIndex at = 0; at < graph.size(); ++at) {
    const RouteEnd end = tree.Follow(at);
    if (end.outcome() != OutcomeOfKind(finding.kind) ||
        !BlamesExit(finding, graph.node(end.at).guid, end.port)) {
      continue;
    }
    for (PortRef host : graph.hosts(at)) {
      if (usable(host)) return fabric_.port(host).lid;
    }
    const PortRef own{graph.id(at), PortNum(0)};
    if (!a_switch && usable(own)) a_switch = fabric_.port(own).lid;
  }
  return a_switch;
}

// The owner's name if that can mean nothing else, and otherwise the LID.
std::string TraceHints::Endpoint(Lid lid) const {
  const PortRef owner = fabric_.Owners(lid)[0];
  const std::string name = NodeName(fabric_, owner.node);
  const auto is_namesake = [&](const Node& node) {
    return absl::EqualsIgnoreCase(NodeName(node), name);
  };
  const bool is_clear = fabric_.port(owner).lid == lid && EndPortName(fabric_, owner) == name &&
                        absl::ascii_isalpha(name[0]) &&
                        name.find_first_of("\\:") == std::string::npos &&
                        std::ranges::count_if(fabric_.nodes(), is_namesake) == 1;
  return is_clear ? ShellWord(name) : absl::StrCat(lid.value);
}

}  // namespace ibaudit
