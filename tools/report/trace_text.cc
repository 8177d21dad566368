#include "tools/report/trace_text.h"

#include <array>
#include <string>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "audit/core/host_classes.h"
#include "fabric/names.h"
#include "formats/text/conventions.h"
#include "formats/write/writers.h"

namespace ibaudit::report {
namespace {

absl::string_view TracertTypeName(const Node& node) {
  if (node.is_switch()) return "switch";
  return node.type == NodeType::kCa ? "ca" : "router";
}

absl::string_view TraceOutcomeName(routing::Outcome outcome) {
  return std::array{"Delivered", "Black hole", "Misdelivered", "Loop",
                    "Unknown"}[static_cast<int>(outcome)];
}

std::string LidRangeAndName(const Fabric& fabric, PortRef port) {
  const Port& end = fabric.port(fabric.EndPort(port));
  return absl::StrFormat("lid %d-%d \"%s\"", end.lid.value, end.lid.value + end.lid_count() - 1,
                         formats::DiagsName(fabric.node(port.node)));
}

std::string TraceEndText(const Fabric& fabric, PortRef port, const TraceStyle& style) {
  const Node& node = fabric.node(port.node);
  if (style.multicast) {
    return absl::StrFormat("%s 0x%x port %d %s", TracertTypeName(node), node.guid.value,
                           port.port.value, LidRangeAndName(fabric, port));
  }
  const int number = fabric.EndPort(port).port.value;
  if (style.brief) return absl::StrFormat("{%s}[%d]", FormatGuid(node.guid), number);
  return absl::StrFormat("%s {%s} portnum %d %s", TracertTypeName(node), FormatGuid(node.guid),
                         number, LidRangeAndName(fabric, port));
}

std::string TraceHopText(const Fabric& fabric, PortRef entry, const TraceStyle& style) {
  const Node& node = fabric.node(entry.node);
  const Port& end = fabric.port(fabric.EndPort(entry));
  const int number = entry.port.value;
  if (style.multicast && style.brief) {
    return absl::StrFormat("%s {%s}[%d]", TracertTypeName(node), FormatGuid(node.guid), number);
  }
  if (style.multicast) {
    return absl::StrFormat("%s 0x%x[%d] lid %d \"%s\"", TracertTypeName(node), node.guid.value,
                           number, end.lid.value, formats::DiagsName(node));
  }
  if (style.brief) return absl::StrFormat("{%s}[%d]", FormatGuid(end.guid), number);
  return absl::StrFormat("%s port {%s}[%d] %s", TracertTypeName(node), FormatGuid(end.guid), number,
                         LidRangeAndName(fabric, entry));
}

// Where a plan has given the hop's ports their front-panel names.
std::string PanelPortsText(const Fabric& fabric, const audit::trace::Trace::Hop& hop) {
  const auto labelled = [&](PortRef port) { return !fabric.node(port.node).port_labels.empty(); };
  if (!labelled(hop.exit) && !labelled(hop.entry)) return "";
  return absl::StrCat("  # ", PortName(fabric, hop.exit), " -> ", PortName(fabric, hop.entry));
}

std::string ChoicesText(const audit::trace::Trace::Hop& hop) {
  if (hop.choices.empty()) return "";
  return "  # or " + absl::StrJoin(hop.choices, ", ", [](std::string* out, PortNum port) {
           absl::StrAppend(out, "[", port.value, "]");
         });
}

std::string KeysText(const Fabric& fabric, PortRef host) {
  return absl::StrCat(EndPortName(fabric, host), " holds ",
                      audit::FormatPkeys(audit::PkeysOf(fabric, host)->keys));
}

// Returns how many there are.
uint64_t WritePairsLeaving(std::ostream& out, const routing::SwitchGraph& graph, PortRef exit,
                           bool brief) {
  const Fabric& fabric = graph.fabric();
  const auto text = [&](PortRef port, Lid lid) {
    if (brief) return absl::StrCat(lid.value);
    return absl::StrCat(EndPortName(fabric, port), " (LID ", lid.value, ")");
  };
  uint64_t count = 0;
  audit::trace::ForEachFlowLeaving(
      graph, exit,
      [&](const routing::Destination& destination, absl::Span<const PortRef> sources,
          routing::Outcome outcome) {
        std::string rest = (brief ? " " : " -> ") + text(destination.owner, destination.lid);
        if (outcome != routing::Outcome::kDelivered) absl::StrAppend(&rest, "  # ", Name(outcome));
        for (const PortRef source : sources) {
          out << text(source, fabric.port(source).lid) << rest << "\n";
        }
        count += sources.size();
      });
  return count;
}

}  // namespace

void WriteTrace(std::ostream& out, const Fabric& fabric, const audit::trace::Trace& trace,
                const TraceStyle& style) {
  out << "From " << TraceEndText(fabric, trace.source, style) << "\n";
  for (const audit::trace::Trace::Hop& hop : trace.hops) {
    out << "[" << int{hop.exit.port.value} << "] -> " << TraceHopText(fabric, hop.entry, style)
        << (style.brief ? "" : PanelPortsText(fabric, hop)) << ChoicesText(hop) << "\n";
  }
  if (trace.outcome == routing::Outcome::kDelivered) {
    out << "To " << TraceEndText(fabric, trace.last(), style) << "\n";
    if (!trace.risk.empty()) out << "At risk with other choices: " << trace.risk << "\n";
    if (!trace.doubt.empty()) out << "Unknown with other choices: " << trace.doubt << "\n";
    if (trace.blocked) {
      out << "Blocked by partitions: " << KeysText(fabric, trace.source) << "; "
          << KeysText(fabric, trace.last()) << "\n";
    }
  } else {
    out << TraceOutcomeName(trace.outcome) << ": " << trace.cause << "\n";
  }
}

void WritePairsThrough(std::ostream& out, const routing::SwitchGraph& graph, PortRef port,
                       bool brief) {
  const Fabric& fabric = graph.fabric();
  out << "# out of " << PortName(fabric, port) << "\n";
  const uint64_t leaving = WritePairsLeaving(out, graph, port, brief);
  out << "# into " << PortName(fabric, port) << "\n";
  const std::optional<PortRef> peer = fabric.port(port).peer;
  const uint64_t entering = peer ? WritePairsLeaving(out, graph, *peer, brief) : 0;
  out << "# " << CountOf(leaving + entering, "host pair") << ": " << FormatCount(leaving)
      << " out, " << FormatCount(entering) << " in\n";
}

}  // namespace ibaudit::report
