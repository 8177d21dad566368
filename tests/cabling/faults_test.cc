// Each way in which a fabric can differ from its plan, with the words that a technician gets.

#include <gtest/gtest.h>

#include <algorithm>
#include <map>
#include <string>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "cabling/match/match.h"
#include "cabling/read/load_plan.h"
#include "tests/support/test_fabric.h"

namespace ibaudit::cabling {
namespace {

// Rows such as "a,1,h1,1", parted by semicolons.
Plan PlanOfRows(const std::string& rows) {
  std::string text = "StartDevice,StartPort,EndDevice,EndPort,Speed\n" + rows;
  std::ranges::replace(text, ';', '\n');
  return LoadPlanTexts({{"plan.csv", text}}).value();
}

// The same rows as a fabric. Names in h are hosts. A node calls itself by what comes before any #,
// and has no name if it ends in ?.
TestFabric NetOfRows(const std::string& rows) {
  std::vector<std::vector<std::string>> cables;
  std::map<std::string, int> highest_port;
  for (const absl::string_view row : absl::StrSplit(rows, ';')) {
    const std::vector<std::string>& cells = cables.emplace_back(absl::StrSplit(row, ','));
    for (const int end : {0, 2}) {
      highest_port[cells[end]] = std::max(highest_port[cells[end]], std::stoi(cells[end + 1]));
    }
  }
  TestFabric net;
  for (const auto& [name, ports] : highest_port) {
    (name[0] == 'h' ? net.LooseHost(name, ports) : net.Switch(name, 16)).NodeOf(name).description =
        name.back() == '?' ? "" : name.substr(0, name.find('#'));
  }
  for (const auto& cells : cables) {
    net.Cable(cells[0], std::stoi(cells[1]), cells[2], std::stoi(cells[3]));
  }
  return net;
}

std::string HostRows(const std::string& on_switch, const std::string& prefix, int first, int last) {
  std::string rows;
  for (int i = first; i <= last; ++i)
    absl::StrAppend(&rows, ";", on_switch, ",", i, ",", prefix, i, ",1");
  return rows;
}

std::string FaultLines(const MatchResult& result) {
  return absl::StrJoin(result.faults, "\n", [](std::string* out, const CablingFault& fault) {
    absl::StrAppend(out, Name(fault.finding.severity), " ", fault.finding.kind, ": ",
                    fault.finding.message);
  });
}

struct CablingCase {
  std::string planned;
  std::string found;
  std::string reported;
  void (*edit)(Plan&, TestFabric&) = nullptr;
};

void ExpectReports(const std::vector<CablingCase>& cases) {
  for (const auto& [planned, found, reported, edit] : cases) {
    Plan plan = PlanOfRows(planned);
    TestFabric net = NetOfRows(found);
    if (edit != nullptr) edit(plan, net);
    EXPECT_EQ(FaultLines(MatchPlan(plan, net.Build()).value()), reported)
        << planned << " as " << found;
  }
}

void MakeInternal(Plan& plan, TestFabric& /*net*/) {
  for (PlanCable& cable : plan.cables) cable.internal = true;
}

TEST(CablingFaults, OfCables) {
  ExpectReports({
      {"a,8,b,8", "a,7,b,7",
       "error wrong-cable: the cable from a port 7 goes to b port 7, and belongs at a port 8 -- b "
       "port 8"},
      {"a,8,b,8;a,7,b,7", "a,8,b,8;a,7,x,3",
       "error wrong-cable: the cable from a port 7 goes to x port 3, not to b port 7\n"
       "warning extra-node: switch x is not in the plan"},
      {"a,1,h1,1;a,2,h2,1;a,3,h3,1", "a,2,h1,1;a,3,h2,1;a,1,h3,1",
       "error wrong-cable: the cable from h1 port 1 goes to a port 2, not to a port 1\n"
       "error wrong-cable: the cable from h2 port 1 goes to a port 3, not to a port 2\n"
       "error wrong-cable: the cable from h3 port 1 goes to a port 1, not to a port 3"},
      {"a,8,b,8;a,1,h1,1", "a,8,b,8;b,1,h1,2",
       "error wrong-cable: the cable from h1 port 2 goes to b port 1, and belongs at h1 port 1 -- "
       "a port 1"},
      // The plan names the adapter alone, so either of its ports will do.
      {"a,1,h1,mlx5_0", "a,1,h1 mlx5_0,2", ""},
      {"a,1,h1,mlx5_0", "a,1,h1 mlx5_0,2;a,2,h1 mlx5_0,1",
       "warning extra-cable: the cable at h1 mlx5_0 port 1 is not in the plan"},
      {"a,7,b,7;a,8,b,8", "a,7,b,8;a,8,b,7",
       "error chassis-link: the internal links at b port 8 and b port 7 are crossed", MakeInternal},
      {"a,8,b,8", "a,8,b,7", "error chassis-link: the internal link at a port 8 leads elsewhere",
       MakeInternal},
      {"a,8,b,8,EDR", "a,8,b,8", "note wrong-speed: the cable at a port 8 runs at 4x HDR, not EDR",
       [](Plan&, TestFabric& net) {
         for (Port* end : {&net.PortOf("a", 8), &net.PortOf("b", 8)}) {
           end->width = Width::k4x;
           end->speed = Speed::kHdr;
         }
       }},
  });
}

TEST(CablingFaults, OfAbsentNodes) {
  ExpectReports({
      {"a,1,h1,mlx5_0;a,2,h1,mlx5_1", "a,1,h1 mlx5_0,1",
       "error missing-node: adapter h1 mlx5_1 is missing"},
      {"a,1,h1,1;a,6,c1,3;a,7,c2,3;c1,4,e,3;c2,4,e,4", "a,1,h1,1",
       "error missing-node: switches c[1-2] are missing, with 1 more behind them"},
      {"a,1,h1,1", "a,1,h1,1;a,2,hx#1,1;a,3,hx#2,1",
       "warning extra-node: host hx (0x0000000000003000) is not in the plan\n"
       "warning extra-node: host hx (0x0000000000004000) is not in the plan"},
      {"a,1,h1,1;a,8,Aggregation Node,1", "a,1,h1,1", ""},
  });
}

// Plans h1 and h2 with the GUIDs that the fabric's h2 and h1 have.
void CrossGuids(Plan& plan, TestFabric& net) {
  for (PlanNode& node : plan.nodes) {
    if (node.name != "a") node.guid = net.GuidOf(node.name == "h1" ? "h2" : "h1");
  }
}

TEST(CablingFaults, OfNames) {
  ExpectReports({
      // The cables tell whether two hosts exchanged their adapters or their names.
      {"a,1,h1,1;a,2,h2,1", "a,1,h1,1;a,2,h2,1",
       "warning replaced-node: h1 was replaced\nwarning replaced-node: h2 was replaced",
       CrossGuids},
      {"a,1,h1,1;a,2,h2,1", "a,1,h2,1;a,2,h1,1", "", CrossGuids},
      {"a,1,h1,1;a,2,h2,1", "a,1,hx,1;a,2,hy,1", ""},
      {"a,1,h1,1", "a rack 4,1,h1,1", ""},
      {"a,8,b,8;a,1,h1,1;a,2,h2,1", "a,8,b,8;a,1,h1,1;a,2,h2,1", "",
       [](Plan&, TestFabric& net) { net.NodeOf("h1").label = "from the map"; }},
      // The host's only adapter is in the wrong place, and so is known by its name alone.
      {"a,1,h1,1;a,2,h1,2", "a,1,h1 mlx5_0,1;a,5,h1 mlx5_1,1;a,6,h1 mlx5_2,1",
       "error ambiguous-match: cannot tell which node is h1: several readings fit equally well, "
       "and in each some cables are wrong"},
      {"a,1,h1,1;a,3,h1,3", "a,1,h1 mlx5_0,1;a,5,h1 mlx5_1,1",
       "error wrong-cable: the cable from h1 port 3 goes to a port 5, not to a port 3"},
  });
}

TEST(CablingFaults, OfThePlanAsAWhole) {
  ExpectReports({
      {"a,1,h1,1", "x,1,hx,1",
       "error foreign-plan: the plan is for another fabric: nothing in it belongs to this one"},
      {"a,1,h1,1" + HostRows("a", "h", 2, 12), "x,1,h1,1" + HostRows("x", "hx", 2, 12),
       "error foreign-plan: the plan is for another fabric: next to nothing in it belongs to this "
       "one"},
      {"a,1,h1,1", "a?,1,h?,1",
       "warning ambiguous-match: the fabric has no names or GUIDs by which to pair it with the "
       "plan"},
      {"a,1,h1,1" + HostRows("a", "h", 2, 5), "x,1,hx,1",
       "warning ambiguous-match: too little of the fabric could be read to pair it with the plan",
       [](Plan&, TestFabric& net) { net.PortOf("x", 8).peer_unread = Unread::kNoReply; }},
  });
}

TEST(CablingFaults, OfWhatWasNotRead) {
  ExpectReports({
      {"a,1,h1,1", "a,1,h1,1",
       "warning unread: what is cabled to a port 8 could not be read: no reply",
       [](Plan&, TestFabric& net) { net.PortOf("a", 8).info_unread = Unread::kNoReply; }},
      {"a,1,h1,1", "a,1,h1,1", "warning unread: cut short\nnote plan-remark: odd line",
       [](Plan& plan, TestFabric& net) {
         plan.remarks = {"odd line"};
         net.data.remarks = {{Remark::Kind::kNote, "no matter"},
                             {Remark::Kind::kUnread, "cut short"}};
       }},
      {"a,8,b,8", "a,8,b,8;a,1,h1,1",
       "warning incomplete-plan: 1 port cannot be checked: the plan was made of a fabric that was "
       "not wholly read",
       [](Plan& plan, TestFabric&) { plan.nodes[0].ports[1].unknown = true; }},
  });
}

TEST(MatchAnchors, AreParsedOrRefused) {
  const Anchor anchor = ParseAnchor("MF0;sw:L1:P7=0x1000").value();
  EXPECT_TRUE(anchor.name == "MF0;sw:L1" && anchor.port == "P7" && anchor.guid == Guid(0x1000));
  for (const char* text : {"", "a:1", "a=0x1000", ":1=0x1000", "a:=0x1000", "a:1=b"}) {
    EXPECT_TRUE(absl::StrContains(ParseAnchor(text).status().message(), "expected NAME:PORT=GUID"))
        << text;
  }
}

TEST(MatchAnchors, MustNameOneNodeOnEachSide) {
  Plan plan = PlanOfRows("a,1,h1,mlx5_0;a,2,h2,mlx5_0;a,3,h2,mlx5_1");
  plan.nodes[0].type = NodeType::kSwitch;
  plan.nodes.back().ports[1].label = "P2";
  const TestFabric net = NetOfRows("a?,1,h1?,1;a?,2,h2?,1;a?,3,h3?,1");
  const Guid host = net.GuidOf("h1?");
  const struct {
    std::vector<Anchor> anchors;
    const char* error;
  } cases[] = {
      {{{"h1", "1", host}}, ""},
      {{{"h2", "mlx5_0", net.GuidOf("h2?")}}, ""},
      {{{"h2", "P2", net.GuidOf("h3?")}}, ""},
      {{{"h2", "1", host}}, "the plan has no such name and port"},
      {{{"h1", "1", Guid(7)}}, "no port or node of the fabric has this GUID"},
      {{{"a", "1", host}}, "one is a switch and the other is a host"},
      {{{"h1", "1", host}, {"h2", "mlx5_0", host}}, "it contradicts another anchor"},
  };
  for (const auto& [anchors, error] : cases) {
    const absl::StatusOr<MatchResult> result = MatchPlan(plan, net.Build(), anchors);
    const std::string said =
        result.ok() ? FaultLines(*result) : std::string(result.status().message());
    EXPECT_EQ(result.ok() ? said : said.substr(said.rfind(": ") + 2), error) << anchors[0].port;
  }
}

}  // namespace
}  // namespace ibaudit::cabling
