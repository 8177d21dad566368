#include "tests/live/live_check.h"

#include <algorithm>
#include <filesystem>
#include <stdexcept>
#include <utility>

#include "absl/strings/str_format.h"
#include "formats/load.h"

namespace ibaudit::live {
namespace {

constexpr char kLiveSnapshot[] = "live.snapshot";

RunResult RunLiveCheck(const Lab& lab, std::vector<std::string> flags, const RunOptions& options) {
  std::filesystem::remove(lab.dir().Path(kLiveSnapshot));
  flags.insert(flags.begin(), {"check", "--json", "-", "--save", kLiveSnapshot});
  RunResult run = lab.Ibaudit(std::move(flags), options);
  if (run.out.empty()) throw std::runtime_error("ibaudit gave no report: " + run.err);
  return run;
}

}  // namespace

LiveCheck::LiveCheck(const Lab& lab, std::vector<std::string> flags, const RunOptions& options)
    : run_(RunLiveCheck(lab, std::move(flags), options)),
      report_(run_.Json()),
      fabric_(formats::LoadFabricFiles({lab.dir().Path(kLiveSnapshot)}).value()) {}

int LiveCheck::HostPairs(const std::string& outcome) const {
  return report_.at("unicast").at("host_pairs").at(outcome);
}

std::vector<nlohmann::json> LiveCheck::Findings(const std::string& kind_or_severity) const {
  std::vector<nlohmann::json> found;
  for (const nlohmann::json& finding : report_.at("findings")) {
    if (finding.at("kind") == kind_or_severity || finding.at("severity") == kind_or_severity) {
      found.push_back(finding);
    }
  }
  return found;
}

NodeId LiveCheck::Id(const std::string& description) const {
  const absl::Span<const Node> nodes = fabric_.nodes();
  const auto node = std::ranges::find(nodes, description, &Node::description);
  if (node == nodes.end()) throw std::runtime_error("the sweep missed " + description);
  return NodeId(node - nodes.begin());
}

std::string SaGroupLines(Lid mlid, const std::vector<Guid>& port_guids) {
  std::string lines = absl::StrFormat(
      "MC Group 0x%1$04x : mgid=0xff12401bffff0000:0x%1$016x port_gid=0x0:0x0 qkey=0x00000b1b "
      "mlid=0x%1$04x mtu=0x84 tclass=0x00 pkey=0xffff rate=0x83 pkt_life=0x00 "
      "sl_flow_hop=0x00000000 scope_state=0x21 proxy_join=0x0\n",
      mlid.value);
  for (const Guid guid : port_guids) {
    absl::StrAppendFormat(
        &lines, "mcm_port: port_gid=0xfe80000000000000:0x%016x scope_state=0x21 proxy_join=0x0\n",
        guid.value);
  }
  return lines;
}

}  // namespace ibaudit::live
