// The libFuzzer targets, in one program: $IBAUDIT_FUZZ names the one to run, and tools/fuzz.sh runs
// them. Inputs are written as files into the current folder, and what a reader accepts goes the way
// that it goes in the program: through the audit, the causes, the waivers and the reports.

#include <fuzzer/FuzzedDataProvider.h>
#include <zstd.h>

#include <cstdlib>
#include <ctime>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <map>
#include <numeric>
#include <sstream>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "audit/checks/audit.h"
#include "cabling/match/match.h"
#include "cabling/read/load_plan.h"
#include "formats/load.h"
#include "formats/partitions_conf.h"
#include "formats/read/name_map.h"
#include "formats/snapshot/records.h"
#include "formats/snapshot/snapshot.h"
#include "formats/text/lines.h"
#include "mad/attributes.h"
#include "mad/performance.h"
#include "mad/sa.h"
#include "mad/smp.h"
#include "scheduler/keys.h"
#include "scheduler/sweeper.h"
#include "tbb/global_control.h"
#include "tests/fuzz/spoiled_transport.h"
#include "tools/app/check.h"
#include "tools/app/ibdiag_conf.h"
#include "tools/app/run_state.h"
#include "tools/app/trace.h"
#include "tools/app/traffic.h"
#include "tools/app/waivers.h"
#include "tools/report/check_report.h"
#include "tools/report/exports.h"
#include "tools/report/job_report.h"
#include "tools/report/match_report.h"
#include "tools/report/trace_text.h"
#include "tools/report/traffic_report.h"
#include "tools/sim/simulator.h"

namespace ibaudit {
namespace {

using audit::checks::Audit;
using mad::JudgeReply;
using mad::ReplyStatus;
using sim::BuildSimFabric;

// The seeds of settings, jobs and history are for this fabric: make_seeds.sh has the same spec.
constexpr absl::string_view kFaultyFabric =
    "ring:4,partitions=2,black-holes=1,slow-links=1,pulled-cables=1";

void Require(bool condition, const char* promise) {
  if (condition) return;
  std::cerr << "broken promise: " << promise << "\n";
  std::abort();
}

void RequirePlain(const std::ostringstream& out) {
  Require(out.view().find('\x1b') == std::string::npos, "text from a fabric or a file stays text");
}

std::string SnapshotOf(const Fabric& fabric) {
  std::ostringstream out;
  formats::WriteSnapshot(fabric, out);
  return out.str();
}

// Both return `path`. An old file is removed, since ext4 flushes one that is emptied and rewritten.
std::string Save(const std::string& path, absl::string_view bytes) {
  std::filesystem::remove(path);
  std::ofstream(path, std::ios::binary) << bytes;
  return path;
}
std::string Save(const std::string& path, const Fabric& fabric) {
  return Save(path, SnapshotOf(fabric));
}

const std::string& FaultySnapshot() {
  static const std::string path = Save("faulty.ibsnap", BuildSimFabric(kFaultyFabric).value());
  return path;
}

// All reports together cost several times the audit, so the bytes of an input choose one.
enum class Report : uint8_t { kText, kJson, kHtml, kCsv, kPrometheus, kDrain, kSnapshot, kCount };

Report ReportFor(absl::string_view input) {
  const unsigned sum = std::accumulate(input.begin(), input.end(), 0U);
  return static_cast<Report>(sum % static_cast<unsigned>(Report::kCount));
}

void WriteReport(Report which, const app::CheckReport& checked, std::ostream& out) {
  switch (which) {
    case Report::kText:
      report::WriteQuietText(out, checked, {});
      return report::WriteCheckText(out, checked, {.all = true});
    case Report::kJson:
      return report::WriteJson(out, report::CheckJson(checked));
    case Report::kHtml:
      return report::WriteHtml(out, checked, {});
    case Report::kCsv:
      return report::WritePairsCsv(out, *checked.routing, routing::PairFilter::kBroken);
    case Report::kPrometheus:
      return report::WritePrometheus(out, checked, absl::UnixEpoch());
    case Report::kDrain:
      return report::WriteDrainList(out, *checked.drain);
    case Report::kSnapshot:
    case Report::kCount:
      return Require(formats::ParseSnapshot(SnapshotOf(checked.fabric)).ok(), "a snapshot opens");
  }
}

// Does what `ibaudit check` does, short of storing the run.
void CheckAndReport(absl::string_view input, app::CheckOptions options) {
  Require(!options.source.inputs.empty(), "no target reads a live fabric");
  const Report which = ReportFor(input);
  options.audit.check_lanes = true;
  options.balance = options.reachability = which == Report::kHtml;
  options.drain = which == Report::kDrain;
  const absl::StatusOr<app::CheckRun> run = app::CheckRun::Prepare(options);
  const absl::StatusOr<app::CheckReport> checked = run.ok() ? run->Check() : run.status();
  std::ostringstream out;
  if (checked.ok()) {
    const routing::PairCounts& pairs = checked->audit.unicast.host_pairs;
    Require(checked->verdict != audit::Verdict::kPass || !checked->waiving.waived.empty() ||
                pairs[routing::Outcome::kDelivered] == pairs.total(),
            "a pass has every host pair delivered");
    WriteReport(which, *checked, out);
  } else {
    out << checked.status().message();
  }
  RequirePlain(out);
}

// A form feed starts another file.
std::vector<std::string> SaveFiles(absl::string_view input) {
  std::vector<std::string> paths;
  for (const absl::string_view bytes : absl::StrSplit(input, absl::MaxSplits('\f', 3)))
    paths.push_back(Save(absl::StrCat("file", paths.size()), bytes));
  return paths;
}

FuzzedDataProvider EditsFrom(absl::string_view input) {
  return {reinterpret_cast<const uint8_t*>(input.data()), input.size()};
}

void FuzzReplyDecoder(absl::string_view input) {
  const mad::MadBytes reply(reinterpret_cast<const uint8_t*>(input.data()), input.size());
  mad::Mad request;
  mad::EncodeSmpGet({mad::SmpAttribute::kPortInfo, 1}, mad::DirectedRoute(), 0, request);
  if (JudgeReply(request, reply) == ReplyStatus::kOk) {
    const mad::MadBytes data = mad::DataOfSmp(reply);
    mad::DecodeNodeInfo(data);
    Require(mad::DecodeNodeDescription(data).size() <= mad::kSmpDataSize,
            "a description has 64 bytes");
    mad::DecodePortInfo(data);
    Require(mad::DecodeSwitchInfo(data).LastLid() <= kMaxUnicastLid,
            "a table ends at the last LID");
    mad::DecodeSmInfo(data);
    mad::DecodeMftBlock(data);
    mad::DecodePkeyBlock(data);
    mad::DecodeGuidInfo(data);
    mad::DecodeSlToVl(data);
  }
  mad::EncodePortCountersGet(1, request);
  if (JudgeReply(request, reply) == ReplyStatus::kOk) mad::DecodePortCounters(reply);
  mad::EncodePathQuery(1, std::nullopt, request);
  if (JudgeReply(request, reply) == ReplyStatus::kOk) mad::DecodePathRecords(reply);
  mad::EncodeMemberQuery(kFirstMulticastLid, std::nullopt, request);
  if (JudgeReply(request, reply) == ReplyStatus::kOk) mad::DecodeMemberRecords(reply);
}

void FuzzSweep(absl::string_view input) {
  static const Fabric ring = BuildSimFabric("ring:4,groups=1,partitions=1,bad-cables=1").value();
  FuzzedDataProvider edits = EditsFrom(input);
  sim::Simulator simulator(ring);
  SpoiledTransport transport(simulator, edits);
  scheduler::Sweeper sweeper(transport, {.origin = Origin::Kind::kSimulated, .sa = {.key = 1}});
  absl::StatusOr<Fabric> fabric = sweeper.Sweep({.guid_tables = true, .pkeys = true});
  for (int round = 0; round < 2 && fabric.ok(); ++round) {
    fabric = sweeper.Read(*fabric, Audit(*fabric, {.check_members = true}).wanted);
  }
  if (fabric.ok()) {
    const absl::Span<const PortRef> hosts = fabric->host_ports();
    fabric = sweeper.Read(*fabric, {.counters = {hosts.begin(), hosts.end()},
                                    .counters_over = absl::Milliseconds(1)});
  }
  if (!fabric.ok()) return;
  ReadList evidence;
  for (const audit::Finding& finding : Audit(*fabric).findings) evidence += finding.evidence;
  sweeper.Read(*fabric, evidence).IgnoreError();
  CheckAndReport(input, {.source = {.inputs = {Save("swept", *fabric)}}});
}

// A fabric with every kind of record.
Fabric RichFabric() {
  sim::Simulator simulator(BuildSimFabric("ring:5,groups=1,partitions=1,bad-cables=1").value());
  scheduler::Sweeper sweeper(simulator, {.origin = Origin::Kind::kSimulated, .sa = {.key = 1}});
  Fabric fabric = sweeper.Sweep({.guid_tables = true, .pkeys = true}).value();
  for (int round = 0; round < 2; ++round) {
    fabric = sweeper.Read(fabric, Audit(fabric, {.check_members = true}).wanted).value();
  }
  FabricData data = fabric.data();
  data.counters = simulator.fabric().data().counters;
  data.lossy_switches[data.nodes.back().guid] = {2, 1};
  return Fabric(std::move(data));
}

// Checksums would stop nearly every mutation, so this edits a snapshot before it is compressed.
std::string EditedSnapshot(FuzzedDataProvider edits) {
  static const std::vector<std::string> sound = [] {
    const Fabric fabric = RichFabric();
    const auto plans = formats::snapshot::PlanFrames(fabric.data());
    std::vector<std::string> encoded(plans.size());
    for (size_t i = 0; i < plans.size(); ++i)
      encoded[i] = formats::snapshot::EncodeFrame(fabric.data(), plans, i);
    return encoded;
  }();
  std::vector<std::string> frames = sound;
  while (edits.remaining_bytes() > 0) {
    std::string& frame = frames[edits.ConsumeIntegralInRange<size_t>(0, frames.size() - 1)];
    const size_t offset = edits.ConsumeIntegral<uint16_t>() % (frame.size() + 1);
    const size_t removed = edits.ConsumeIntegralInRange(0, 4);
    frame.replace(offset, removed, edits.ConsumeBytesAsString(edits.ConsumeBool() ? removed : 1));
  }
  std::string file = "\x89IBSNAP\n\x01";
  static ZSTD_CCtx* const context = ZSTD_createCCtx();
  ZSTD_CCtx_setParameter(context, ZSTD_c_checksumFlag, 1);
  for (const std::string& raw : frames) {
    std::string packed(ZSTD_compressBound(raw.size()), '\0');
    file.append(packed, 0,
                ZSTD_compress2(context, packed.data(), packed.size(), raw.data(), raw.size()));
  }
  return file;
}

void FuzzSnapshot(absl::string_view input) {
  const std::string file =
      formats::IsSnapshot(input) ? std::string(input) : EditedSnapshot(EditsFrom(input));
  CheckAndReport(input, {.source = {.inputs = {Save("snapshot", file)}}});
}

void FuzzFabricFiles(absl::string_view input) {
  CheckAndReport(input, {.source = {.inputs = SaveFiles(input)}});
}

// A packed file may hold any byte, so it is not split. In a folder it is recognised, and then read.
void FuzzArchive(absl::string_view input) {
  std::filesystem::create_directory("folder");
  const std::string path = Save("folder/archive", input);
  CheckAndReport(input, {.source = {.inputs = {input.size() % 4 == 1 ? "folder" : path}}});
}

void FuzzPlans(absl::string_view input) {
  static const Fabric tree = [] {
    FabricData data = BuildSimFabric("fat-tree:4")->data();
    for (Node& node : data.nodes) {
      if (node.is_switch()) node.port_labels = {"", "1/1/1", "1/1/2", "1/2/1"};
    }
    return Fabric(std::move(data));
  }();
  const absl::StatusOr<cabling::Plan> plan = cabling::LoadPlanFiles(SaveFiles(input), {});
  if (!plan.ok()) return;
  absl::StatusOr<cabling::MatchResult> match = cabling::MatchPlan(*plan, tree);
  if (!match.ok()) return;
  app::MatchReport matched{.fabric = tree, .plan_files = plan->files, .match = *std::move(match)};
  matched.findings = cabling::FindingsOf(matched.match);
  matched.verdict = audit::Judge(matched.findings);
  std::ostringstream out;
  if (const Report which = ReportFor(input); which == Report::kText) {
    report::WriteMatchText(out, matched, {.all = true});
  } else if (which == Report::kJson) {
    report::WriteJson(out, report::MatchJson(matched));
  } else if (which == Report::kCsv) {
    report::WritePunchList(out, matched);
    report::WritePlanNameMap(out, matched);
  }
  RequirePlain(out);
}

// The input is the last run's state.json. Its snapshot has the same nodes and fewer faults.
void FuzzHistory(absl::string_view input) {
  static const std::string last_run = [] {
    std::string folder = "history/2026-01-01T000000Z-000001";
    std::filesystem::create_directories(folder);
    Save(folder + "/fabric.ibsnap", BuildSimFabric("ring:4,partitions=1").value());
    return folder;
  }();
  const absl::StatusOr<app::RunState> state = app::ParseRunState(input);
  if (!state.ok()) return;
  Require(app::ParseRunState(app::FormatRunState(*state)).ok(), "a saved state opens");
  Save(last_run + "/state.json", input);
  CheckAndReport(input, {.source = {.inputs = {FaultySnapshot()}}, .history = "history"});
}

void TracePairsOf(const std::string& path) {
  const app::TraceOptions options{.source = {.inputs = {FaultySnapshot()}}, .ports_file = path};
  const absl::StatusOr<app::TraceRun> run = app::PrepareTraces(options);
  if (!run.ok()) return;
  std::ostringstream out;
  app::RunTraces(*run, options, [&](const absl::StatusOr<audit::trace::Trace>& trace) {
    if (trace.ok()) report::WriteTrace(out, run->reading.fabric, *trace, {});
    out << trace.status().message();
  });
  RequirePlain(out);
}

// The input as a hostlist file, a file of flows, or the pairs of `trace --ports-file`.
void FuzzJobs(absl::string_view input) {
  const std::string path = Save("job", input);
  const size_t use = input.size() % 5;
  if (use == 4) return TracePairsOf(path);
  if (use == 0)
    return CheckAndReport(input, {.source = {.inputs = {FaultySnapshot()}}, .hosts = "@" + path});
  const absl::StatusOr<app::Workload> workload = app::LoadWorkload(
      "@" + path, use == 1 ? app::Pattern::kRing : app::Pattern::kAllToAll, use == 3 ? path : "");
  if (!workload.ok()) return;
  const absl::StatusOr<app::JobTraffic> traffic =
      app::ModelTraffic({.inputs = {FaultySnapshot()}}, *workload);
  if (!traffic.ok()) return;
  std::ostringstream out;
  report::WriteTrafficText(out, *traffic, nullptr, {});
  report::WriteJson(out, report::TrafficJson(*traffic, nullptr));
  RequirePlain(out);
}

// The input as each of the small files that people edit. Few inputs pass as more than one.
void FuzzSettings(absl::string_view input) {
  const std::string text = formats::PlainText(input);
  app::ParseIbdiagConf("ibdiag.conf", text).IgnoreError();
  scheduler::ManagementKeys keys;
  keys.AddGuidToMkey("guid2mkey", text).IgnoreError();
  keys.AddNeighbors("neighbors", text).IgnoreError();

  const bool has_names = formats::ParseNodeNameMap({"names", text}).ok();
  const bool has_waivers = app::ParseWaivers("waivers", text).ok();
  const bool has_partitions = formats::ParsePartitionsConf("partitions.conf", text).ok();
  if (!has_names && !has_waivers && !has_partitions) return;
  const std::string path = Save("settings", input);
  CheckAndReport(input,
                 {.source = {.inputs = {FaultySnapshot()}, .node_name_map = has_names ? path : ""},
                  .partitions = has_partitions ? path : "",
                  .waivers = has_waivers ? path : ""});
}

// A few bytes can name LID 49,151 or 65,536 hosts. Such an input is run like any other, but as a
// parent of further ones it would soon take nearly all the time.
bool IsTooSlowToKeep(std::clock_t cost) {
  constexpr int kFewestRuns = 2000;
  constexpr int kTimesTheMean = 4;
  static int64_t runs = 0;
  static int64_t total = 0;
  total += cost;
  // A mean of mostly refused inputs must not shut out those that reach the audit.
  return ++runs > kFewestRuns && cost > CLOCKS_PER_SEC / 40 && cost * runs > kTimesTheMean * total;
}

}  // namespace
}  // namespace ibaudit

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace ibaudit;
  static const std::map<std::string, void (*)(absl::string_view)> targets = {
      {"replies", FuzzReplyDecoder}, {"sweep", FuzzSweep},
      {"snapshot", FuzzSnapshot},    {"topology", FuzzFabricFiles},
      {"tables", FuzzFabricFiles},   {"ibdiagnet2", FuzzFabricFiles},
      {"archives", FuzzArchive},     {"plans", FuzzPlans},
      {"history", FuzzHistory},      {"jobs", FuzzJobs},
      {"settings", FuzzSettings}};
  static const char* const name = std::getenv("IBAUDIT_FUZZ");
  static const auto target = targets.at(name != nullptr ? name : "");
  static const tbb::global_control one_thread(tbb::global_control::max_allowed_parallelism, 1);
  const std::clock_t start = std::clock();
  target({reinterpret_cast<const char*>(data), size});
  return IsTooSlowToKeep(std::clock() - start) ? -1 : 0;
}
