#include "tools/report/bench_report.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "fabric/names.h"

namespace ibaudit::report {
namespace {

using app::Json;
using app::WindowResult;

std::string WindowLabel(const WindowResult& result) {
  return result.window ? absl::StrCat(*result.window) : "auto";
}

uint64_t SmpRate(const WindowResult& result) {
  return std::llround(result.smps_per_sweep() / std::max(result.median_seconds(), 1e-9));
}

std::string WindowAdvice(const app::BenchReport& report) {
  if (const WindowResult* best = report.recommended()) {
    return absl::StrFormat(
        "Recommended: --window %d, which sweeps in %.3f s without sustained loss", *best->window,
        best->median_seconds());
  }
  for (const WindowResult& result : report.results) {
    if (!result.window) continue;
    return *result.window == 1
               ? "No window is free of loss, not even 1: look for a bad cable or a busy switch"
               : "No window that was tried is free of loss: try smaller ones";
  }
  return "No fixed window was measured, so none is recommended";
}

void WriteWindowTable(const app::BenchReport& report, std::ostream& out) {
  out << "window   seconds        SMPs      SMPs/s   retries      lost\n";
  for (const WindowResult& result : report.results) {
    out << absl::StrFormat("%6s %9.3f %11s %11s %9s %8.2f%%", WindowLabel(result),
                           result.median_seconds(), FormatCount(result.smps_per_sweep()),
                           FormatCount(SmpRate(result)), FormatCount(result.retries),
                           100.0 * result.lost / result.smps);
    if (!result.window) out << "  ended at " << result.final_window;
    out << (result.sustained_loss() ? "  sustained loss\n" : "\n");
  }
  if (!report.skipped_windows.empty()) {
    out << "Not tried, because of the loss: " << absl::StrJoin(report.skipped_windows, ", ")
        << "\n";
  }
}

void WriteWindowDetail(const WindowResult& result, std::ostream& out) {
  out << "\nAt window " << WindowLabel(result) << "\n\nattribute              SMPs\n";
  for (const auto& [name, count] : result.attributes) {
    out << absl::StrFormat("%-15s %11s\n", name, FormatCount(count));
  }
  out << "\nhops     replies    p50 us    p90 us    p99 us    max us\n";
  for (const app::HopLatency& row : result.latency) {
    out << absl::StrFormat("%4d %11s %9.0f %9.0f %9.0f %9.0f\n", row.hops, FormatCount(row.replies),
                           row.p50_us, row.p90_us, row.p99_us, row.max_us);
  }
  if (!result.slowest.empty()) out << "\n  mean us    max us  slowest switches\n";
  for (const app::SlowSwitch& slow : result.slowest) {
    out << absl::StrFormat("%9.0f %9.0f  %s\n", slow.mean_us, slow.max_us, slow.name);
  }
}

Json WindowResultJson(const WindowResult& result) {
  Json json = {{"window", result.window.value_or(result.final_window)},
               {"adaptive", !result.window},
               {"seconds", result.median_seconds()},
               {"sweep_seconds", result.seconds},
               {"smps", result.smps_per_sweep()},
               {"smps_per_s", SmpRate(result)},
               {"retries", result.retries},
               {"lost", result.lost},
               {"sustained_loss", result.sustained_loss()},
               {"attributes", Json::object()},
               {"latency_by_hops", Json::array()},
               {"slowest_switches", Json::array()}};
  for (const auto& [name, count] : result.attributes) json["attributes"][name] = count;
  for (const app::HopLatency& row : result.latency) {
    json["latency_by_hops"].push_back({{"hops", row.hops},
                                       {"replies", row.replies},
                                       {"p50_us", row.p50_us},
                                       {"p90_us", row.p90_us},
                                       {"p99_us", row.p99_us},
                                       {"max_us", row.max_us}});
  }
  for (const app::SlowSwitch& slow : result.slowest) {
    json["slowest_switches"].push_back({{"switch", FormatGuid(slow.guid)},
                                        {"name", slow.name},
                                        {"mean_us", slow.mean_us},
                                        {"max_us", slow.max_us}});
  }
  return json;
}

}  // namespace

void WriteBenchText(std::ostream& out, const app::BenchReport& report) {
  out << WindowAdvice(report) << "\n\n";
  out << (report.tables ? "Topology and tables" : "Topology");
  // Only a whole sweep can count the nodes.
  if (!report.results.empty()) {
    out << " of " << CountOf(report.counts.switches, "switch", "switches") << " and "
        << CountOf(report.counts.cas + report.counts.routers, "host");
  }
  out << ", through " << Printable(report.source) << "\n";
  if (report.modelled) out << "Times are modelled by the simulator, not measured\n";
  for (const std::string& problem : report.problems) {
    out << "Incomplete: " << Printable(problem) << "\n";
  }
  if (report.results.empty()) return;
  out << "\n";
  WriteWindowTable(report, out);
  const WindowResult* best = report.recommended();
  WriteWindowDetail(best != nullptr ? *best : report.results.front(), out);
}

Json BenchJson(const app::BenchReport& report) {
  Json json = {{"schema", kJsonSchema},           {"source", Printable(report.source)},
               {"modelled", report.modelled},     {"tables", report.tables},
               {"fabric", ToJson(report.counts)}, {"recommended_window", nullptr},
               {"windows", Json::array()},        {"skipped_windows", report.skipped_windows},
               {"problems", report.problems}};
  if (const WindowResult* best = report.recommended()) json["recommended_window"] = *best->window;
  for (const WindowResult& result : report.results) {
    json["windows"].push_back(WindowResultJson(result));
  }
  return json;
}

}  // namespace ibaudit::report
