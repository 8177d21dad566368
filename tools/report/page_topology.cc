#include "tools/report/page_topology.h"

#include <algorithm>
#include <optional>
#include <set>
#include <tuple>

#include "audit/causes/advice.h"
#include "audit/change/counterparts.h"
#include "audit/core/kinds.h"
#include "fabric/gaps.h"
#include "fabric/names.h"
#include "tools/report/findings_text.h"

namespace ibaudit::report {
namespace {

// More sound cables than this would hide the marked ones.
constexpr size_t kMaxCablesDrawn = 700;
constexpr size_t kMaxMarks = 2000;
constexpr size_t kLongestSwitchName = 64;
// Bytes. Past it, switches go without their names, which the marks still give.
constexpr size_t kSwitchesBudget = 400'000;

class TopologyMarker {
 public:
  TopologyMarker(const app::CheckReport& report, ClearNames& names)
      : report_(report), fabric_(report.fabric), graph_(report.routing->graph()), names_(names) {
    const bool has_lfts = fabric_.has_lfts();
    const bool fits = graph_.size() * size_t{60} <= kSwitchesBudget;
    for (routing::SwitchIndex at = 0; at < graph_.size(); ++at) {
      const Node& node = graph_.node(at);
      const bool unread = (has_lfts && (!node.lft || node.lft->unread() != Unread::kNo)) ||
                          std::ranges::any_of(node.ports, IsCablingUnread);
      switches_.push_back({fits ? Label(audit::At(fabric_, graph_.id(at))) : "",
                           fits ? FormatGuid(node.guid) : "", graph_.tiers().of(graph_.id(at)),
                           unread ? "unread" : ""});
    }
  }

  void Mark(const app::ListedCause& cause, size_t number) {
    const int gone = cause.summary.kind == audit::causes::kSwitchGone ? AddGoneSwitch(cause, number)
                                                                      : routing::kNoSwitch;
    for (const size_t i : cause.findings) {
      const audit::Finding& finding = report_.audit.findings[i];
      if (finding.severity == audit::Severity::kNote) continue;
      for (const audit::Place& place : finding.places)
        MarkPlace(cause, number, finding, place, gone);
    }
  }

  app::Json Data() && {
    std::set<std::pair<int, int>> cables;
    for (routing::SwitchIndex at = 0; at < graph_.size() && cables.size() <= kMaxCablesDrawn;
         ++at) {
      for (const routing::SwitchGraph::Link& link : graph_.links(at))
        cables.insert(std::minmax(at, link.to));
    }
    if (cables.size() > kMaxCablesDrawn) cables.clear();
    return {{"switches", std::move(switches_)},
            {"cables", cables},
            {"marks", std::move(marks_)},
            {"omittedMarks", omitted_}};
  }

 private:
  std::string Label(const audit::Place& place) {
    return names_.Of(place).substr(0, kLongestSwitchName);
  }

  routing::SwitchIndex SwitchAt(const audit::Place& place) const {
    const std::optional<NodeId> id = fabric_.FindNode(place.guid);
    return id ? graph_.index(*id) : routing::kNoSwitch;
  }

  // It is drawn between its neighbours' tiers, or below them if hosts went with it.
  int AddGoneSwitch(const app::ListedCause& cause, size_t number) {
    const audit::Place& first = cause.summary.places[0];
    const bool named = !first.port;
    const int gone = static_cast<int>(switches_.size());
    std::vector<audit::Place> facing;
    bool had_hosts = false;
    for (const size_t i : cause.findings) {
      const audit::Finding& finding = report_.audit.findings[i];
      had_hosts |= finding.kind == audit::kinds::kHostLost ||
                   finding.kind == audit::kinds::kHostCutOff ||
                   (finding.kind == audit::kinds::kCutOff && finding.lids.size() > 2);
      facing.insert(facing.end(), finding.places.begin(), finding.places.end());
    }
    for (size_t i = 0; report_.tracking && i < report_.tracking->losses.absent.size(); ++i) {
      const audit::change::AbsentPort& port = report_.tracking->losses.absent[i];
      if (!named || port.at.guid != first.guid || SwitchAt(port.peer) == routing::kNoSwitch)
        continue;
      facing.push_back(port.peer);
      Add(SwitchAt(port.peer), gone, "dead", number, port.peer);
    }
    std::set<int> tiers;
    for (const audit::Place& place : facing) {
      if (place.port && SwitchAt(place) != routing::kNoSwitch)
        tiers.insert(graph_.tiers().of(graph_.id(SwitchAt(place))));
    }
    const int lowest = tiers.empty() ? 1 : *tiers.begin();
    const bool below = had_hosts && tiers.size() <= 1;
    switches_.push_back({named ? Label(first) : "(gone)", named ? FormatGuid(first.guid) : "",
                         below ? std::max(lowest - 1, 0) : lowest + (tiers.empty() ? 0 : 1),
                         "gone"});
    Add(gone, routing::kNoSwitch, "", number, first);
    return gone;
  }

  void MarkPlace(const app::ListedCause& cause, size_t number, const audit::Finding& finding,
                 const audit::Place& place, int gone) {
    std::optional<PortRef> end = audit::change::FindPlace(fabric_, place);
    if (!end) return;
    // A host's cable is drawn at its switch.
    if (!place.is_switch) end = fabric_.port(*end).peer;
    if (!end || graph_.index(end->node) == routing::kNoSwitch) return;
    const routing::SwitchIndex near = graph_.index(end->node);
    if (end->port == PortNum(0)) return Add(near, routing::kNoSwitch, "", number, place);

    const std::optional<PortRef>& peer = fabric_.port(*end).peer;
    int far = peer ? graph_.index(peer->node) : gone;
    const std::vector<audit::Place>& ends = cause.summary.places;
    if (!peer && gone == routing::kNoSwitch && ends.size() == 2 &&
        std::ranges::count(ends, place) > 0) {
      far = SwitchAt(ends[ends[0] == place ? 1 : 0]);
    }
    const std::optional<routing::Reason> fault = routing::LinkFault(fabric_, *end);
    const char* mark = "blamed";
    if (finding.kind == audit::kinds::kLinkErrors) {
      mark = "errors";
    } else if (fault) {
      mark = fault == routing::Reason::kLinkUnread ? "unread" : "dead";
    } else if (audit::causes::RoleOf(finding) == audit::causes::Role::kBadCable) {
      mark = "slow";
    }
    Add(near, far, mark, number, audit::At(fabric_, *end));
  }

  // An empty `mark` marks the switch alone.
  void Add(int near, int far, absl::string_view mark, size_t cause, audit::Place place) {
    if (!seen_.emplace(std::max(near, far), std::min(near, far), mark, cause).second) return;
    if (marks_.size() == kMaxMarks) {
      ++omitted_;
      return;
    }
    place.name = Label(place);
    marks_.push_back({near, far, std::string(mark), cause, PlaceText(place)});
  }

  const app::CheckReport& report_;
  const Fabric& fabric_;
  const routing::SwitchGraph& graph_;
  ClearNames& names_;
  app::Json switches_ = app::Json::array();
  app::Json marks_ = app::Json::array();
  std::set<std::tuple<int, int, absl::string_view, size_t>> seen_;
  size_t omitted_ = 0;
};

}  // namespace

app::Json TopologyData(const app::CheckReport& report,
                       absl::Span<const app::ListedCause* const> causes, ClearNames& names) {
  TopologyMarker marker(report, names);
  for (size_t i = 0; i < causes.size() && causes[i]->is_open(); ++i) marker.Mark(*causes[i], i);
  return std::move(marker).Data();
}

}  // namespace ibaudit::report
