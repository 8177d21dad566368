// Findings for what the model says was not read. They come from its state alone, whatever filled
// it, so that no reader can forget to report a gap.

#include <algorithm>
#include <array>
#include <utility>

#include "absl/container/btree_map.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "audit/checks/checks.h"
#include "audit/core/host_classes.h"
#include "audit/core/kinds.h"
#include "audit/core/places.h"
#include "fabric/fabric_data.h"
#include "fabric/gaps.h"
#include "fabric/names.h"

namespace ibaudit::audit::checks {
namespace {

enum class Part { kFarEnd, kPortInfo, kLft, kMft, kAliasGuids, kPkeys };

struct PartWords {
  absl::string_view what;
  absl::string_view label;
  bool is_of_a_port;
};

constexpr std::array<PartWords, 6> kPartWords = {{{"what lies behind", "behind", true},
                                                  {"the state of", "port", true},
                                                  {"the unicast table of", "unicast", false},
                                                  {"the multicast table of", "multicast", false},
                                                  {"the alias GUIDs of", "aliases", true},
                                                  {"the P_Key table of", "P_Keys", true}}};

using PortsByPart = absl::btree_map<Part, std::vector<PortRef>>;

// Sorts gaps by cause. A node that is silent altogether is another cause than one that is seen and
// withholds something.
class GapsByCause {
 public:
  void Add(Part part, Unread why, PortRef where) {
    if (why == Unread::kNo) return;
    causes_[{why, part == Part::kFarEnd && why == Unread::kNoReply}][part].push_back(where);
  }
  const auto& causes() const { return causes_; }

 private:
  absl::btree_map<std::pair<Unread, bool>, PortsByPart> causes_;
};

Finding GapFinding(const Fabric& fabric, Unread why, const PortsByPart& parts) {
  constexpr size_t kMaxPortsNamed = 100;
  std::vector<PortRef> everywhere;
  std::vector<std::string> phrases;
  std::vector<Detail> details;
  std::string qualifier = absl::StrCat(static_cast<int>(why));
  for (const auto& [part, ports] : parts) {
    const PartWords& words = kPartWords[static_cast<int>(part)];
    const std::string label(words.label);
    everywhere.insert(everywhere.end(), ports.begin(), ports.end());
    qualifier += label;
    const auto name = [&](PortRef ref) {
      return ref.port == PortNum(0) ? NodeName(fabric, ref.node) : PortName(fabric, ref);
    };
    if (ports.size() == 1) {
      phrases.push_back(absl::StrCat(words.what, " ", name(ports[0])));
      continue;
    }
    phrases.push_back(absl::StrCat(words.what, " ", FormatCount(ports.size()),
                                   words.is_of_a_port ? " ports" : " switches"));
    if (words.is_of_a_port && ports.size() <= kMaxPortsNamed) {
      for (PortRef port : ports) details.push_back({label, name(port)});
    } else {
      details.push_back({label, NodeList(fabric, ports)});
    }
  }
  Finding finding = FindingFor(kinds::kUnread, Severity::kWarning, fabric, everywhere, qualifier);
  finding.undecided = true;
  finding.message =
      absl::StrCat("could not read ", absl::StrJoin(phrases, ", nor "), ": ", Explain(why));
  finding.details = std::move(details);
  return finding;
}

Unread WhyNoTable(const Fabric& fabric, const Node& node) {
  if (node.switch_info_unread != Unread::kNo) return node.switch_info_unread;
  return fabric.data().origin.kind == Origin::Kind::kFiles ? Unread::kNotInInput
                                                           : Unread::kNotAsked;
}

// Dump tools leave out rows in ways that hide whether a LID is unused, which matters only if a
// port owns it. `owned` has a bit for each such LID.
Unread WhyLftIsPartial(const Lft& lft, const std::vector<uint64_t>& owned) {
  const Unread why = lft.unread();
  if (why != Unread::kNotInInput) return why;
  for (int block = 0; block < std::ssize(owned); ++block) {
    if ((lft.UnreadMask(block) & owned[block]) != 0) return why;
  }
  return Unread::kNo;
}

void AddTableGaps(const Fabric& fabric, GapsByCause& gaps) {
  std::vector<uint64_t> owned(fabric.top_lid().value / Lft::kBlockSize + 1);
  for (int lid = 1; lid <= fabric.top_lid().value; ++lid) {
    const uint64_t is_owned = fabric.Owners(Lid(lid)).empty() ? 0 : 1;
    owned[lid / Lft::kBlockSize] |= is_owned << (lid % Lft::kBlockSize);
  }
  const bool has_lfts = fabric.has_lfts();
  const bool has_mfts = fabric.has_mfts();
  for (NodeId id : fabric.switches()) {
    const Node& node = fabric.node(id);
    const PortRef where{id, PortNum(0)};
    const Unread why_none = WhyNoTable(fabric, node);
    if (node.lft) {
      gaps.Add(Part::kLft, WhyLftIsPartial(*node.lft, owned), where);
    } else if (has_lfts || node.switch_info_unread != Unread::kNo) {
      gaps.Add(Part::kLft, why_none, where);
    }
    if (has_mfts) gaps.Add(Part::kMft, node.mft ? node.mft->unread() : why_none, where);
  }
}

// Only the tables of hosts and of the switch ports that face them decide anything.
void AddPkeyGaps(const Fabric& fabric, GapsByCause& gaps) {
  if (!HasPkeys(fabric)) return;
  for (const PortRef host : fabric.host_ports()) {
    const PkeyTable* own = fabric.node(host.node).FindPkeys(host.port);
    gaps.Add(Part::kPkeys, own != nullptr ? own->unread : Unread::kRefused, host);
    const PortRef facing = *fabric.port(host).peer;
    const PkeyTable* enforced = fabric.node(facing.node).FindPkeys(facing.port);
    if (enforced != nullptr && !fabric.IsHost(facing.node))
      gaps.Add(Part::kPkeys, enforced->unread, facing);
  }
}

void AddRemarks(const Fabric& fabric, Findings& findings) {
  for (const Remark& remark : fabric.data().remarks) {
    const bool unread = remark.kind == Remark::Kind::kUnread;
    const absl::string_view note =
        remark.kind == Remark::Kind::kChanged ? kinds::kFabricChanged : kinds::kInputNote;
    Finding& finding = findings.emplace_back(
        unread ? NewFinding(kinds::kUnread, Severity::kWarning, {}, WithoutAside(remark.text))
               : NewFinding(note, Severity::kNote, {}, remark.text));
    finding.undecided = unread;
    finding.message = Printable(remark.text);
  }
}

// No verdict rests on a name, so this is only a note.
void AddUnreadDescriptions(const Fabric& fabric, Findings& findings) {
  std::vector<PortRef> nodes;
  for (NodeId id; id.value < fabric.nodes().size(); ++id.value) {
    const Unread why = fabric.node(id).description_unread;
    if (why != Unread::kNo && why != Unread::kNotInInput) nodes.push_back({id, PortNum(0)});
  }
  if (nodes.empty()) return;
  findings.push_back(FindingFor(kinds::kInputNote, Severity::kNote, fabric, nodes, "descriptions"));
  findings.back().message = absl::StrCat("could not read the description of ",
                                         CountOf(nodes.size(), "node"), ", shown by GUID instead");
}

}  // namespace

void CheckUnread(const CheckInput& input, AuditResult& result) {
  const Fabric& fabric = input.fabric;
  const PortSurvey& survey = input.survey;
  Findings& findings = result.findings;
  result.coverage.Seek({kinds::kUnread, kinds::kFabricChanged, kinds::kInputNote});
  const routing::UnicastSummary& pairs = input.routing.whole().summary();
  if (pairs.host_pairs[routing::Outcome::kUnknown] +
              pairs.host_switch_pairs[routing::Outcome::kUnknown] >
          0 ||
      std::ranges::any_of(fabric.nodes(), HasUnreadLid)) {
    result.coverage.unmet |= kinds::kEveryRoute;
  }

  GapsByCause gaps;
  for (PortRef ref : survey.peer_unread) gaps.Add(Part::kFarEnd, fabric.port(ref).peer_unread, ref);
  for (PortRef ref : survey.info_unread) {
    gaps.Add(Part::kPortInfo, fabric.port(ref).info_unread, ref);
  }
  AddTableGaps(fabric, gaps);
  AddPkeyGaps(fabric, gaps);
  for (const auto& [port_guid, table] : fabric.data().guid_tables) {
    if (table.unread == Unread::kNo) continue;
    if (const auto port = fabric.FindPort(port_guid)) {
      gaps.Add(Part::kAliasGuids, table.unread, *port);
    }
  }
  for (const auto& [cause, parts] : gaps.causes()) {
    findings.push_back(GapFinding(fabric, cause.first, parts));
  }
  AddRemarks(fabric, findings);
  AddUnreadDescriptions(fabric, findings);
}

}  // namespace ibaudit::audit::checks
