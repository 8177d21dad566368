// What a sweep reads, field by field, against what smpquery and ibroute print.

#include <gtest/gtest.h>

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "tests/live/live_check.h"

namespace ibaudit::live {
namespace {

constexpr char kMixedNet[] = R"(vendid=0x2c9
devid=0x101b
sysimgguid=0xa1a2a3a4a5a6a7a8
caguid=0xb1b2b3b4b5b6b7b0
Hca 2 "dual HCA-1"
[1] "left"[1] # lid 0 lmc 0 "left" lid 0 4xHDR
[2] "right"[17] # lid 0 lmc 0 "right" lid 0 1xDDR

vendid=0x123456
devid=0xd2f0
sysimgguid=0xc1c2c3c4c5c6c7c8
switchguid=0xd1d2d3d4d5d6d7d8
Switch 4 "left"
[1] "dual HCA-1"[1] # "dual HCA-1" lid 0 4xHDR
[2] "right"[1] # "right" lid 0 12xQDR
[3] "right"[2] # "right" lid 0 4xEDR

Switch 18 "right"
[1] "left"[2] # "left" lid 0 12xQDR
[2] "left"[3] # "left" lid 0 4xEDR
[16] "single"[1] # "single" lid 0 4xFDR
[17] "dual HCA-1"[2] # "dual HCA-1" lid 0 1xDDR

caguid=0xe1e2e3e4e5e6e7e0
Hca 1 "single"
[1] "right"[16] # lid 0 lmc 0 "right" lid 0 4xFDR
)";

// smpquery's "Name:....value" lines.
class SmpFields {
 public:
  SmpFields(const Lab& lab, const std::string& attribute, Lid lid, int port = 0) {
    const RunResult run =
        lab.Run({"smpquery", attribute, absl::StrCat(lid.value), absl::StrCat(port)});
    EXPECT_EQ(run.exit_code, 0) << run;
    for (const absl::string_view line : absl::StrSplit(run.out, '\n')) {
      const size_t colon = line.find(":.");
      if (colon == line.npos) continue;
      const size_t value = line.find_first_not_of('.', colon + 1);
      fields_[std::string(line.substr(0, colon))] = std::string(line.substr(value));
    }
  }

  const std::string& Text(const std::string& name) const { return fields_.at(name); }
  uint64_t Number(const std::string& name) const { return std::stoull(Text(name), nullptr, 0); }
  // The bits of a set such as "1X or 4X".
  int Bits(const std::string& name, const std::map<std::string, int>& codes) const {
    int bits = 0;
    for (const absl::string_view word : absl::StrSplit(Text(name), ' ')) {
      if (const auto code = codes.find(std::string(word)); code != codes.end()) {
        bits |= code->second;
      }
    }
    return bits;
  }

 private:
  std::map<std::string, std::string> fields_;
};

class LiveFields : public testing::Test {
 protected:
  const Fabric& Sweep() {
    const std::vector<Guid> all = {Guid(0xb1b2b3b4b5b6b7b1), Guid(0xe1e2e3e4e5e6e7e1)};
    const std::string groups = SaGroupLines(Lid(0xC001), all) + SaGroupLines(Lid(0xC021), all);
    lab.StartSm({"--lmc", "5", "--priority", "11", "-S", lab.dir().Write("groups", groups)});
    check.emplace(lab);
    EXPECT_EQ(check->fabric().counts(),
              (FabricCounts{.switches = 2, .cas = 2, .host_ports = 3, .links = 5}))
        << *check;
    return check->fabric();
  }

  void ExpectEndPort(const Node& node, const Port& port, int number) {
    const SmpFields info(lab, "nodeinfo", port.lid);
    EXPECT_EQ(info.Text("NodeType"), node.is_switch() ? "Switch" : "Channel Adapter");
    EXPECT_EQ(info.Number("NumPorts"), node.port_count());
    EXPECT_EQ(info.Number("SystemGuid"), node.system_guid.value);
    EXPECT_EQ(info.Number("Guid"), node.guid.value);
    EXPECT_EQ(info.Number("PortGuid"), port.guid.value);
    EXPECT_EQ(info.Number("DevId"), node.device_id);
    EXPECT_EQ(info.Number("Revision"), node.revision);
    EXPECT_EQ(info.Number("VendorId"), node.vendor_id);
    EXPECT_EQ(SmpFields(lab, "nodedesc", port.lid).Text("Node Description"), node.description);

    const SmpFields fields(lab, "portinfo", port.lid, number);
    EXPECT_EQ(fields.Number("Lid"), port.lid.value);
    EXPECT_EQ(fields.Number("LMC"), port.lmc);
    EXPECT_EQ(fields.Number("SMLid"), port.sm_lid.value);
    EXPECT_EQ(fields.Number("SMSL"), port.sm_sl);
    EXPECT_EQ(fields.Number("CapMask"), port.capability_mask);
    EXPECT_EQ(fields.Number("CapabilityMask2"), port.capability_mask2);
    EXPECT_EQ(fields.Number("GuidCap"), port.guid_capacity);
  }

  void ExpectLink(Lid lid, const Port& port, int number) {
    const SmpFields fields(lab, "portinfo", lid, number);
    EXPECT_EQ(fields.Bits("LinkState", {{"Down", 1}, {"Initialize", 2}, {"Active", 4}}),
              static_cast<int>(port.state));
    if (port.state == PortState::kDown) return;
    const std::map<std::string, int> widths = {
        {"1X", 1}, {"4X", 2}, {"8X", 4}, {"12X", 8}, {"2X", 16}};
    const std::map<std::string, int> speeds = {{"2.5", 1},         {"5.0", 2},
                                               {"10.0", 4},        {"14.0625", 0x10},
                                               {"25.78125", 0x20}, {"53.125", 0x40}};
    EXPECT_EQ(fields.Bits("LinkWidthActive", widths), static_cast<int>(port.width));
    EXPECT_EQ(fields.Bits("LinkWidthEnabled", widths), port.widths_enabled);
    const int extended = fields.Bits("LinkSpeedExtActive", speeds);
    EXPECT_EQ(extended != 0 ? extended : fields.Bits("LinkSpeedActive", speeds),
              static_cast<int>(port.speed));
    EXPECT_EQ(fields.Bits("LinkSpeedEnabled", speeds) | fields.Bits("LinkSpeedExtEnabled", speeds),
              port.speeds_enabled);
    EXPECT_EQ(fields.Text("OperVLs"), absl::StrCat("VL0-", port.operational_vls - 1));
  }

  // The lines of ibroute's output that start with a LID.
  std::vector<std::string> Rows(const std::string& flag, const Node& node) {
    const RunResult run = lab.Run({"ibroute", flag, absl::StrCat(node.ports[0].lid.value)});
    std::vector<std::string> rows = absl::StrSplit(run.out, '\n');
    std::erase_if(rows, [](const std::string& row) { return !absl::StartsWith(row, "0x"); });
    EXPECT_FALSE(rows.empty()) << run;
    return rows;
  }

  Lab lab{kMixedNet};
  std::optional<LiveCheck> check;
};

TEST_F(LiveFields, NodesAndPortsAreAsSmpqueryShows) {
  const Fabric& fabric = Sweep();
  for (const Node& node : fabric.nodes()) {
    for (int number = node.is_switch() ? 0 : 1; number <= node.port_count(); ++number) {
      SCOPED_TRACE(absl::StrCat(node.description, " port ", number));
      const Port& port = node.ports[number];
      if (number == 0 || !node.is_switch()) ExpectEndPort(node, port, number);
      if (number > 0) ExpectLink(node.is_switch() ? node.ports[0].lid : port.lid, port, number);
    }
  }
  // The net file's values, so that two zeros cannot agree above.
  const Node& left = check->NodeNamed("left");
  EXPECT_EQ(left.vendor_id, 0x123456);
  EXPECT_EQ(left.ports[1].speed, Speed::kHdr);
  EXPECT_EQ(left.ports[2].width, Width::k12x);
  EXPECT_EQ(check->NodeNamed("single").ports[1].lmc, 5);
  const SubnetManager master = {Guid(0xb1b2b3b4b5b6b7b1), SubnetManager::State::kMaster, 11};
  EXPECT_EQ(fabric.data().managers, std::vector{master});
}

TEST_F(LiveFields, TablesAreAsIbrouteShows) {
  const Fabric& fabric = Sweep();
  for (const NodeId id : fabric.switches()) {
    const Node& node = fabric.node(id);
    const SmpFields fields(lab, "switchinfo", node.ports[0].lid);
    EXPECT_EQ(fields.Number("LinearFdbCap"), node.switch_info.lft_capacity);
    EXPECT_EQ(fields.Number("McastFdbCap"), node.switch_info.mft_capacity);
    EXPECT_EQ(fields.Number("LinearFdbTop"), node.lft->top().value);
    EXPECT_EQ(fields.Number("MulticastFDBTop"), node.switch_info.mft_top);
    EXPECT_EQ(fields.Number("StateChange"), node.switch_info.port_state_change);
    EXPECT_EQ(fields.Number("EnhancedPort0"), node.switch_info.enhanced_port0);

    std::vector<std::string> unicast;
    for (Lid lid(1); lid <= node.lft->top(); ++lid.value) {
      const PortNum port = node.lft->Lookup(lid).value();
      if (port != kNoRoute)
        unicast.push_back(absl::StrFormat("0x%04x %03d ", lid.value, port.value));
    }
    EXPECT_EQ(unicast, Rows("-n", node));

    std::vector<std::string> multicast;
    for (const Lid mlid : node.mft->Groups()) {
      multicast.push_back(absl::StrFormat("0x%04x      ", mlid.value));
      for (int port = 0; port <= node.port_count(); ++port) {
        multicast.back() += node.mft->Ports(mlid).contains(PortNum(port)) ? "x " : "  ";
      }
    }
    EXPECT_EQ(multicast, Rows("-M", node));
  }
}

}  // namespace
}  // namespace ibaudit::live
