// The libFuzzer targets, in one program: $IBAUDIT_FUZZ names the one to run. tools/fuzz.sh runs
// them. Whatever a reader accepts goes on through the audit and the reports.

#include <fuzzer/FuzzedDataProvider.h>
#include <zstd.h>

#include <cstdlib>
#include <iostream>
#include <map>
#include <sstream>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "audit/checks/audit.h"
#include "cabling/match/match.h"
#include "cabling/read/load_plan.h"
#include "fabric/hostlist.h"
#include "formats/load.h"
#include "formats/partitions_conf.h"
#include "formats/snapshot.h"
#include "formats/snapshot/records.h"
#include "mad/attributes.h"
#include "mad/performance.h"
#include "mad/sa.h"
#include "mad/smp.h"
#include "scheduler/keys.h"
#include "scheduler/sweeper.h"
#include "tbb/global_control.h"
#include "tests/fuzz/spoiled_transport.h"
#include "tools/app/run_state.h"
#include "tools/app/waivers.h"
#include "tools/report/check_report.h"
#include "tools/sim/simulator.h"

namespace ibaudit {
namespace {

using audit::checks::Audit;
using mad::JudgeReply;
using mad::ReplyStatus;
using sim::BuildSimFabric;

void Require(bool condition, const char* promise) {
  if (condition) return;
  std::cerr << "broken promise: " << promise << "\n";
  std::abort();
}

std::string SnapshotOf(const Fabric& fabric) {
  std::ostringstream out;
  formats::WriteSnapshot(fabric, out);
  return out.str();
}

void AuditAndReport(const Fabric& fabric) {
  app::CheckReport report{.fabric = fabric, .audit = Audit(fabric, {.check_lanes = true})};
  report.routing.emplace(fabric);
  report.Join();
  report.List();
  report.verdict = audit::Judge(report.audit.findings, report.audit.coverage);
  std::ostringstream text;
  report::WriteCheckText(text, report, {.all = true});
  report::WriteJson(text, report::CheckJson(report));
  Require(text.str().find('\x1b') == std::string::npos, "text from a fabric stays text");
  const routing::PairCounts& pairs = report.audit.unicast.host_pairs;
  Require(report.verdict != audit::Verdict::kPass ||
              pairs[routing::Outcome::kDelivered] == pairs.total(),
          "a pass has every host pair delivered");
  Require(formats::ParseSnapshot(SnapshotOf(fabric)).ok(), "a saved snapshot opens");
}

// A form feed starts another file.
std::vector<formats::NamedText> SplitFiles(absl::string_view input) {
  std::vector<formats::NamedText> files;
  for (const absl::string_view bytes : absl::StrSplit(input, absl::MaxSplits('\f', 4))) {
    files.push_back({absl::StrCat("file", files.size()), bytes});
  }
  return files;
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
  static const Fabric ring = BuildSimFabric("ring:5,groups=1,partitions=1,bad-cables=1").value();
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
  for (const audit::Finding& finding : Audit(*fabric).findings) {
    if (!finding.evidence.empty()) sweeper.Read(*fabric, finding.evidence).IgnoreError();
  }
  AuditAndReport(*fabric);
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
  static const Fabric fabric = RichFabric();
  const std::vector<formats::snapshot::FramePlan> plans =
      formats::snapshot::PlanFrames(fabric.data());
  std::vector<std::string> frames;
  frames.reserve(plans.size());
  for (size_t i = 0; i < plans.size(); ++i)
    frames.push_back(formats::snapshot::EncodeFrame(fabric.data(), plans, i));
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
  if (auto data = formats::ParseSnapshot(file); data.ok()) AuditAndReport(Fabric(*std::move(data)));
}

void FuzzFabricFiles(absl::string_view input) {
  if (const auto fabric = formats::LoadFabricTexts(SplitFiles(input)); fabric.ok())
    AuditAndReport(*fabric);
}

// A packed file may hold any byte, so it is not split.
void FuzzArchive(absl::string_view input) {
  if (const auto fabric = formats::LoadFabricTexts({{"file", input}}); fabric.ok())
    AuditAndReport(*fabric);
}

void FuzzPlans(absl::string_view input) {
  static const Fabric tree = [] {
    FabricData data = BuildSimFabric("fat-tree:4")->data();
    for (Node& node : data.nodes) {
      if (node.is_switch()) node.port_labels = {"", "1/1/1", "1/1/2", "1/2/1"};
    }
    return Fabric(std::move(data));
  }();
  if (const auto plan = cabling::LoadPlanTexts(SplitFiles(input)); plan.ok())
    cabling::MatchPlan(*plan, tree, {}).IgnoreError();
}

void FuzzPartitions(absl::string_view input) {
  static const Fabric tree = BuildSimFabric("fat-tree:4,partitions=2").value();
  absl::StatusOr<PartitionConfig> config = formats::ParsePartitionsConf("partitions.conf", input);
  if (!config.ok()) return;
  for (const audit::Finding& finding :
       Audit(tree, {.partitions = std::make_shared<PartitionConfig>(*std::move(config))})
           .findings) {
    Require(finding.message.find('\x1b') == std::string::npos, "text from a file stays text");
  }
}

void FuzzSettings(absl::string_view input) {
  formats::ParseNodeNameMap({"names", input}).IgnoreError();
  app::ParseWaivers("waivers", input).IgnoreError();
  ParseHostlist(input).IgnoreError();
  if (const auto state = app::ParseRunState(input); state.ok()) {
    Require(app::ParseRunState(app::FormatRunState(*state)).ok(), "a saved state opens");
  }
  scheduler::ManagementKeys keys;
  keys.AddGuidToMkey("guid2mkey", input).IgnoreError();
  keys.AddNeighbors("neighbors", input).IgnoreError();
}

}  // namespace
}  // namespace ibaudit

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace ibaudit;
  static const std::map<std::string, void (*)(absl::string_view)> targets = {
      {"replies", FuzzReplyDecoder},   {"sweep", FuzzSweep},
      {"snapshot", FuzzSnapshot},      {"topology", FuzzFabricFiles},
      {"tables", FuzzFabricFiles},     {"plans", FuzzPlans},
      {"ibdiagnet2", FuzzFabricFiles}, {"iblinkinfo", FuzzFabricFiles},
      {"archives", FuzzArchive},       {"settings", FuzzSettings},
      {"partitions", FuzzPartitions}};
  static const char* const name = std::getenv("IBAUDIT_FUZZ");
  static const auto target = targets.at(name != nullptr ? name : "");
  static const tbb::global_control one_thread(tbb::global_control::max_allowed_parallelism, 1);
  target({reinterpret_cast<const char*>(data), size});
  return 0;
}
