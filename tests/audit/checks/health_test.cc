#include <gmock/gmock.h>

#include <functional>

#include "audit/checks/audit.h"
#include "audit/core/kinds.h"
#include "audit/core/places.h"
#include "audit/routing/tiers.h"
#include "tests/support/findings.h"
#include "tests/support/test_fabric.h"

namespace ibaudit::audit::checks {
namespace {

using ::testing::HasSubstr;

class Health : public testing::Test {
 protected:
  Health() { net_.RouteShortestPaths(); }

  std::vector<Finding> Findings(const AuditOptions& options = {}) const {
    return Audit(net_.Build(), options).findings;
  }
  Finding Only(absl::string_view kind) const { return OnlyFinding(Findings(), kind); }
  void ForEachPort(const std::function<void(Port&)>& change) {
    for (Node& node : net_.data.nodes) std::ranges::for_each(node.ports, change);
  }

  TestFabric net_ = TestFabric::LeafSpine(4, 2, 2);
};

TEST_F(Health, AHealthyFabricHasNoFindings) { EXPECT_EQ(Findings().size(), 0); }

TEST_F(Health, NothingUnreadPassesOrFails) {
  const std::vector<std::function<void(TestFabric&)>> gaps = {
      [](TestFabric& n) { n.NodeOf("spine1").lft = nullptr; },
      [](TestFabric& n) { n.EditLft("spine1").MarkUnread(Lid(4), Lid(4), Unread::kNotInInput); },
      [](TestFabric& n) { n.EditLft("spine1").MarkTopUnread(Unread::kChanged); },
      [](TestFabric& n) { n.PortOf("h0-0", 1).info_unread = Unread::kRefused; },
      [](TestFabric& n) { n.PortOf("spine1", 0).info_unread = Unread::kNotAsked; },
      [](TestFabric& n) {
        n.Multicast("leaf0", 0xC000, {1, 2}).NodeOf("leaf1").mft = nullptr;
      },
      [](TestFabric& n) {
        n.data.remarks = {{Remark::Kind::kUnread, "cut short"}};
      },
      [](TestFabric& n) { n.data.guid_tables[n.GuidOf("leaf0")].unread = Unread::kNoReply; },
      [](TestFabric& n) {
        n.data.managers = {{{.unread = Unread::kNoReply}, {.unread = Unread::kNoReply}}};
      },
      [](TestFabric& n) { n = TestFabric(); },
  };
  for (size_t i = 0; i < gaps.size(); ++i) {
    TestFabric net = net_;
    gaps[i](net);
    const std::vector<Finding> findings = Audit(net.Build()).findings;
    EXPECT_EQ(Judge(findings), Verdict::kIncomplete) << "gap " << i;
    EXPECT_EQ(FindingsOfKind(findings, kinds::kUnread).size(), 1) << "gap " << i;
  }
}

TEST_F(Health, AnUnreadNameOrAnUnusedLidStillPasses) {
  net_.NodeOf("h0-0").description_unread = Unread::kNoReply;
  net_.EditLft("leaf0").MarkTopUnread(Unread::kNotInInput);
  EXPECT_EQ(Judge(Findings(), {}, Severity::kWarning), Verdict::kPass);
}

TEST_F(Health, SilenceNamesTheLastPortThatAnsweredAndExcusesAShortfall) {
  EXPECT_EQ(Judge(Findings({.expected_hosts = 8})), Verdict::kPass);
  EXPECT_EQ(Judge(Findings({.expected_hosts = 9})), Verdict::kFail);
  net_.data.Disconnect(net_.Ref("leaf2", 1));
  net_.PortOf("leaf2", 1) = {.peer_unread = Unread::kNoReply, .state = PortState::kActive};
  EXPECT_EQ(Only(kinds::kUnread).message, "could not read what lies behind leaf2 port 1: no reply");
  EXPECT_EQ(Judge(Findings({.expected_hosts = 8})), Verdict::kIncomplete);
}

TEST_F(Health, LidsOfZeroShowThatNoSmRanAndUnlistedOnesShowNothing) {
  ForEachPort([](Port& port) { port.lid = Lid(0); });
  for (Node& node : net_.data.nodes) node.lft = nullptr;
  EXPECT_EQ(Findings({.expected_hosts = 8}).size(), 1);
  EXPECT_THAT(Only(kinds::kUnconfiguredSubnet).message, HasSubstr("no port has a LID"));
  ForEachPort([](Port& port) { port.info_unread = Unread::kNotInInput; });
  EXPECT_EQ(Judge(Findings()), Verdict::kIncomplete);
}

TEST_F(Health, AnUnconfiguredSubnetIsOneFinding) {
  net_.data.managers.emplace();
  ForEachPort([](Port& port) { port.state = PortState::kInit; });
  EXPECT_EQ(Findings().size(), 1);
  EXPECT_EQ(Only(kinds::kUnconfiguredSubnet).pairs, 56);
  EXPECT_EQ(Judge(Findings()), Verdict::kFail);
}

TEST_F(Health, DuplicateGuidsNameBothPlaces) {
  net_.NodeOf("h3-1").guid = net_.GuidOf("h0-0");
  net_.PortOf("h3-1", 1).guid = net_.PortOf("h0-0", 1).guid;
  EXPECT_THAT(Only(kinds::kDuplicateGuid).message,
              HasSubstr("both h0-0 (on leaf0 port 1) and h3-1 (on leaf3 port 2)"));
}

TEST_F(Health, PortAndAliasGuidsShareOneSpace) {
  const Guid own = net_.PortOf("h1-0", 1).guid;
  net_.data.guid_tables[own].entries = {own, Guid(), Guid(), net_.PortOf("h0-0", 1).guid};
  EXPECT_THAT(Only(kinds::kDuplicateGuid).message, HasSubstr("alias GUID"));
  net_.data.guid_tables.clear();
  net_.PortOf("h0-0", 1).guid = own;
  EXPECT_THAT(Only(kinds::kDuplicateGuid).message, HasSubstr("port GUID"));
}

TEST_F(Health, OverlappingLidRangesAreOneError) {
  net_.PortOf("h0-0", 1).lid = Lid(64);
  net_.PortOf("h0-0", 1).lmc = 2;
  net_.PortOf("h1-0", 1).lid = Lid(66);
  net_.PortOf("h1-0", 1).lmc = 1;
  const Finding finding = Only(kinds::kDuplicateLid);
  EXPECT_THAT(finding.message, HasSubstr("LID range 66-67 belongs to both h0-0"));
  EXPECT_EQ(finding.severity, Severity::kError);
}

TEST_F(Health, ManyHostsWithoutALidAreOneError) {
  for (const char* host : {"h0-0", "h0-1", "h1-0", "h1-1", "h2-0", "h2-1"}) {
    net_.PortOf(host, 1).lid = Lid(0xFFFF);
  }
  EXPECT_EQ(Only(kinds::kPortWithoutLid).details.at(0).text, "h[0-2]-[0-1]");
  EXPECT_EQ(Judge(Findings()), Verdict::kFail);
}

TEST_F(Health, OnlyAHostWithoutALidIsAnErrorEvenInInit) {
  net_.AggregationNode("spine0").PortOf("spine0-sharp", 1).lid = Lid(0);
  EXPECT_EQ(Only(kinds::kPortWithoutLid).severity, Severity::kWarning);
  net_.PortOf("h0-0", 1).lid = Lid(0);
  net_.PortOf("h0-0", 1).state = PortState::kInit;
  const Finding first = Findings().at(0);
  EXPECT_EQ(first.message, "h0-0 (on leaf0 port 1) has no LID, so nothing can reach it");
  EXPECT_EQ(first.severity, Severity::kError);
}

TEST_F(Health, WithoutEnabledSpeedsALinkIsHeldToItsTier) {
  const auto set_rate = [&](const char* node, int number, Width width, Speed speed) {
    for (Port* port :
         {&net_.PortOf(node, number), &net_.data.port(*net_.PortOf(node, number).peer)}) {
      port->width = width;
      port->speed = speed;
    }
  };
  ForEachPort([](Port& port) {
    port.width = Width::k4x;
    port.speed = Speed::kHdr;
  });
  set_rate("h0-0", 1, Width::k2x, Speed::kHdr);
  set_rate("h1-0", 1, Width::k4x, Speed::kQdr);
  net_.NodeOf("h1-0").device_id = 0x1003;  // an older adapter
  EXPECT_EQ(Findings().size(), 0);
  set_rate("leaf2", 3, Width::k2x, Speed::kHdr);
  EXPECT_THAT(Only(kinds::kSlowLink).message,
              HasSubstr("runs at 2x HDR; most links like it run at 4x HDR"));
  set_rate("h0-0", 1, Width::k1x, Speed::kHdr);
  EXPECT_EQ(FindingsOfKind(Findings(), kinds::kSlowLink).size(), 2);
}

TEST_F(Health, CountsMasters) {
  const SubnetManager master{net_.GuidOf("leaf0"), SubnetManager::State::kMaster};
  net_.data.managers = {{master, {net_.GuidOf("leaf1"), SubnetManager::State::kStandby}}};
  EXPECT_EQ(Findings().size(), 0);
  net_.data.managers->back().state = SubnetManager::State::kMaster;
  EXPECT_EQ(Only(kinds::kSeveralMasterSms).severity, Severity::kError);
  net_.data.managers->clear();
  EXPECT_EQ(Only(kinds::kNoMasterSm).severity, Severity::kWarning);
}

TEST_F(Health, ALinkIsSlowOnlyIfBothEndsAllowMore) {
  ForEachPort([](Port& port) {
    port.width = Width::k2x;
    port.speed = Speed::kEdr;
    port.widths_enabled = 1 | 16;
    port.speeds_enabled = 0x27;
  });
  net_.PortOf("h0-0", 1).widths_enabled |= 2;
  net_.PortOf("h0-0", 1).speeds_enabled |= 0x40;
  EXPECT_EQ(Findings().size(), 0);
  net_.PortOf("leaf0", 1).widths_enabled |= 2;
  EXPECT_THAT(Only(kinds::kSlowLink).message, HasSubstr("at 2x EDR; both ends allow 4x EDR"));
  net_.PortOf("leaf0", 1).speeds_enabled |= 0x40;
  EXPECT_THAT(Only(kinds::kSlowLink).message, HasSubstr("allow 4x HDR"));
}

TEST_F(Health, NotesStuckPortsChangesAndRepeatedNames) {
  net_.PortOf("spine1", 1).state = PortState::kArmed;
  net_.NodeOf("leaf3").switch_info.port_state_change = true;
  net_.NodeOf("h0-0").description = "h0-1";
  net_.NodeOf("h1-0").description = net_.NodeOf("h1-1").description = "Aggregation Node";
  EXPECT_THAT(Only(kinds::kPortNotActive).message, HasSubstr("leaf0 port 4 is stuck in Armed"));
  EXPECT_EQ(Only(kinds::kPortStateChange).places.at(0).name, "leaf3");
  EXPECT_EQ(Only(kinds::kRepeatedName).message, "2 adapters share 1 name");
}

TEST_F(Health, NotesALeafWithFewerUplinks) {
  net_.data.Disconnect(net_.Ref("leaf2", 4));
  EXPECT_THAT(Only(kinds::kFewUplinks).message, HasSubstr("leaf2 has 1 uplink;"));
  net_.PortOf("leaf2", 4).peer_unread = Unread::kNoReply;
  EXPECT_EQ(FindingsOfKind(Findings(), kinds::kFewUplinks).size(), 0);
}

TEST_F(Health, AnEmptyLeafAndASpineWithAHostKeepTheirTiers) {
  net_.data.Disconnect(net_.Ref("leaf3", 1));
  net_.data.Disconnect(net_.Ref("leaf3", 2));
  net_.NodeOf("spine0").ports.emplace_back();
  net_.Host("manager", "spine0", 5);
  const routing::Tiers tiers(net_.Build());
  EXPECT_EQ(tiers.of(net_.Id("leaf3")), 0);
  EXPECT_EQ(tiers.of(net_.Id("spine0")), 1);
  EXPECT_EQ(tiers.count(), 2);
}

TEST_F(Health, ListsWhatWasNotChecked) {
  const auto listed = [&] {
    return testing::PrintToString(Audit(net_.Build()).coverage.not_checked);
  };
  EXPECT_THAT(listed(), HasSubstr("no multicast tables"));
  EXPECT_EQ(listed().find("adaptive"), std::string::npos);
  net_.NodeOf("leaf0").vendor_id = 0x2c9;
  net_.data.origin.tables_are_intent = true;
  EXPECT_THAT(listed(), HasSubstr("adaptive routing"));
  EXPECT_THAT(listed(), HasSubstr("meant to load"));
}

TEST_F(Health, ManyClaimantsAndManyStuckLinksAreListed) {
  net_.PortOf("h1-0", 1).lid = net_.PortOf("h2-0", 1).lid = net_.LidOf("h0-0");
  const Finding conflict = Only(kinds::kDuplicateLid);
  EXPECT_EQ(conflict.message, "LID 4 is claimed 3 times");
  EXPECT_EQ(conflict.details.at(2).text, "h2-0 (on leaf2 port 1)");
  for (const char* host : {"h0-0", "h0-1", "h1-0", "h1-1", "h2-0", "h2-1"}) {
    net_.PortOf(host, 1).state = PortState::kInit;
  }
  const Finding stuck = Only(kinds::kPortNotActive);
  EXPECT_EQ(stuck.message, "6 links are stuck in Init or Armed and carry no data");
  EXPECT_EQ(stuck.details.at(5).text, "h2-1 port 1 to leaf2 port 2 (Init)");
}

TEST_F(Health, APortIsNamedThoughItsCableIsUnknown) {
  net_.data.Disconnect(net_.Ref("leaf0", 1));
  net_.PortOf("leaf0", 1).state = PortState::kInit;
  EXPECT_EQ(Only(kinds::kPortNotActive).message,
            "leaf0 port 1 is stuck in Init and carries no data");
  net_.Switch("spare").PortOf("spare", 0).lid = Lid(0);
  EXPECT_EQ(Only(kinds::kPortWithoutLid).message, "spare has no LID, so nothing can reach it");
}

TEST_F(Health, OnlyTheChecksThatRanAreInTheCoverage) {
  const auto sought = [&](const AuditOptions& options, absl::string_view kind) {
    return Audit(net_.Build(), options).coverage.sought.contains(kind);
  };
  EXPECT_TRUE(sought({}, kinds::kBlackHole));
  EXPECT_FALSE(sought({}, kinds::kTooFewHosts));
  EXPECT_TRUE(sought({.expected_hosts = 1}, kinds::kTooFewHosts));
  EXPECT_FALSE(sought({}, kinds::kIdleCables));
  ForEachPort([](Port& port) { port.state = PortState::kInit; });
  EXPECT_FALSE(sought({}, kinds::kBlackHole));
}

TEST_F(Health, TheIdOfAFindingCoversThePortsPastItsPlaces) {
  std::vector<PortRef> ports(1001, net_.Ref("leaf0", 1));
  const auto finding = [&] {
    return FindingFor(kinds::kUnread, Severity::kWarning, net_.Build(), ports);
  };
  const Finding first = finding();
  ports.back() = net_.Ref("leaf0", 2);
  EXPECT_EQ(first.places.size(), 1000);
  EXPECT_NE(finding().id, first.id);
}

TEST(OrderFindings, OneMoreCarriesThePairsAndDoubtsPastTheLimit) {
  Finding finding = NewFinding(kinds::kSlowLink, Severity::kWarning, {});
  finding.pairs = 5;
  std::vector<Finding> findings(kMaxFindingsOfAKind + 2, finding);
  findings.back().undecided = true;
  OrderFindings(findings);
  ASSERT_EQ(findings.size(), kMaxFindingsOfAKind + 1);
  EXPECT_EQ(findings[1].id, finding.id + "-2");
  EXPECT_EQ(findings.back().message, "2 more slow-link findings, too many to list");
  EXPECT_EQ(findings.back().pairs, 10);
  EXPECT_EQ(Judge(findings), Verdict::kIncomplete);
}

}  // namespace
}  // namespace ibaudit::audit::checks
