#include "tools/sim/shapes.h"

#include <memory>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "fabric/names.h"
#include "fabric/status_macros.h"
#include "tools/sim/agent.h"
#include "tools/sim/random.h"

namespace ibaudit::sim {
namespace {

// The ranges that ibsim uses.
constexpr uint64_t kFirstHostGuid = 0x100000;
constexpr uint64_t kFirstSwitchGuid = 0x200000;
constexpr uint64_t kFirstAggregationNodeGuid = 0x300000;

constexpr uint16_t kAggregationNodeDeviceId = 0xcf09;
constexpr char kAggregationNodeDescription[] = "Mellanox Technologies Aggregation Node";

void MakeEndPort(Port& port) {
  port.capability_mask = kSimSlMapping | kSimExtendedSpeeds | kSimSecondMask;
  port.capability_mask2 = kSimHdr;
  port.guid_capacity = 8;
}

constexpr PortNum kLineHost(1);
constexpr PortNum kLineNext(2);
constexpr PortNum kLinePrevious(3);

PortNum LineExit(const SimSpec& spec, int from, int to) {
  if (spec.shape == SimSpec::Shape::kChain) return to > from ? kLineNext : kLinePrevious;
  const int ahead = (to - from + spec.size) % spec.size;
  return 2 * ahead <= spec.size ? kLineNext : kLinePrevious;
}

// Flows that use the cable from the last switch to the first take SL 1. Neither lane then closes
// the ring.
void AddDatelineSls(const SimSpec& spec, SimShape& shape) {
  // For each switch: its port 0, its host and its aggregation node.
  std::vector<std::vector<const Port*>> ends;
  for (int i = 0; i < spec.size; ++i) {
    const Node& node = shape.data.node(shape.roots[i]);
    ends.push_back({&node.port(PortNum(0)), &shape.data.port(shape.hosts[i])});
    if (spec.sharp) ends.back().push_back(&shape.data.port(*node.ports.back().peer));
  }
  for (int from = 0; from < spec.size; ++from) {
    auto sls = std::make_shared<PathSls>();
    for (int to = 0; to < spec.size; ++to) {
      const bool crosses = LineExit(spec, from, to) == kLineNext ? to < from : to > from;
      for (const Port* end : ends[to]) {
        for (int i = 0; i < end->lid_count(); ++i) sls->Set(Lid(end->lid.value + i), crosses);
      }
    }
    for (const Port* end : ends[from]) shape.data.path_sls[end->guid] = sls;
  }
}

// With H = K / 2, each of K pods has H leaves and H aggs, and each of H planes has H cores.
// agg<pod>-<plane> is cabled to every leaf of its pod and every core of its plane. Leaves and aggs
// face down with their first H ports.
//
// Switches of one level and plane differ only in the entries for what hangs below them, so each
// table is a patched copy of a shared one.
class FatTreeBuilder {
 public:
  explicit FatTreeBuilder(int ports) : pods_(ports), half_(ports / 2) {}

  absl::StatusOr<SimShape> Build(const SimSpec& spec) && {
    AddNodes();
    ASSIGN_OR_RETURN(top_, shape_.AssignLids(spec));
    RouteLeaves();
    for (int plane = 0; plane < half_; ++plane) {
      RouteAggs(plane);
      RouteCores(plane);
    }
    if (spec.sharp) shape_.AddAggregationNodes(spec.lmc);
    return std::move(shape_);
  }

 private:
  static PortNum Down(int index) { return PortNum(index + 1); }
  PortNum Up(int index) const { return PortNum(half_ + index % half_ + 1); }
  NodeId Leaf(int pod, int leaf) const { return leaves_[pod * half_ + leaf]; }
  NodeId Agg(int pod, int plane) const { return aggs_[pod * half_ + plane]; }
  NodeId Core(int plane, int core) const { return shape_.roots[plane * half_ + core]; }
  Lid LidOf(NodeId id) const { return shape_.data.node(id).ports[0].lid; }

  void AddNodes() {
    shape_.data.nodes.reserve(pods_ * half_ * half_ + 5 * half_ * half_);
    const auto add_level = [&](absl::string_view name, int rows, std::vector<NodeId>& level) {
      for (int i = 0; i < rows * half_; ++i) {
        level.push_back(shape_.AddSwitch(pods_, absl::StrCat(name, i / half_, "-", i % half_)));
      }
    };
    add_level("leaf", pods_, leaves_);
    add_level("agg", pods_, aggs_);
    add_level("core", half_, shape_.roots);
    for (int pod = 0; pod < pods_; ++pod) {
      for (int i = 0; i < half_; ++i) {
        for (int j = 0; j < half_; ++j) {
          shape_.AddHost(absl::StrCat("h", pod, "-", i, "-", j), {Leaf(pod, i), Down(j)});
          shape_.Cable({Leaf(pod, i), Up(j)}, {Agg(pod, j), Down(i)});
          shape_.Cable({Agg(pod, i), Up(j)}, {Core(i, j), Down(pod)});
        }
      }
    }
  }

  // Sets the entries of a leaf's hosts to `exit(slot, LMC offset)`.
  template <typename Exit>
  void SetHosts(Lft& lft, int pod, int leaf, Exit exit) const {
    for (int slot = 0; slot < half_; ++slot) {
      const Port& host = shape_.data.port(shape_.hosts[(pod * half_ + leaf) * half_ + slot]);
      for (int i = 0; i < host.lid_count(); ++i) lft.Set(Lid(host.lid.value + i), exit(slot, i));
    }
  }

  void SetLeafAndHosts(Lft& lft, int pod, int leaf, PortNum exit) const {
    lft.Set(LidOf(Leaf(pod, leaf)), exit);
    SetHosts(lft, pod, leaf, [exit](int, int) { return exit; });
  }

  Lft& Install(NodeId id, const Lft& shared) {
    auto lft = std::make_shared<Lft>(shared);
    shape_.data.node(id).lft = lft;
    lft->Set(LidOf(id), PortNum(0));
    return *lft;
  }

  void RouteLeaves() {
    Lft shared(top_);
    for (int pod = 0; pod < pods_; ++pod) {
      for (int i = 0; i < half_; ++i) {
        SetHosts(shared, pod, i, [this](int slot, int offset) { return Up(slot + offset); });
        shared.Set(LidOf(Leaf(pod, i)), Up(pod + i));
        shared.Set(LidOf(Agg(pod, i)), Up(i));
        if (pod < half_) shared.Set(LidOf(Core(pod, i)), Up(pod));
      }
    }
    for (int pod = 0; pod < pods_; ++pod) {
      for (int leaf = 0; leaf < half_; ++leaf) {
        SetHosts(Install(Leaf(pod, leaf), shared), pod, leaf,
                 [](int slot, int) { return Down(slot); });
      }
    }
  }

  // No path that goes up and then down joins two planes, so those entries stay unrouted.
  void RouteAggs(int plane) {
    Lft shared(top_);
    for (int pod = 0; pod < pods_; ++pod) {
      for (int leaf = 0; leaf < half_; ++leaf) SetLeafAndHosts(shared, pod, leaf, Up(leaf));
      shared.Set(LidOf(Agg(pod, plane)), Up(pod));
    }
    for (int core = 0; core < half_; ++core) shared.Set(LidOf(Core(plane, core)), Up(core));
    for (int pod = 0; pod < pods_; ++pod) {
      Lft& lft = Install(Agg(pod, plane), shared);
      for (int leaf = 0; leaf < half_; ++leaf) SetLeafAndHosts(lft, pod, leaf, Down(leaf));
    }
  }

  void RouteCores(int plane) {
    Lft shared(top_);
    for (int pod = 0; pod < pods_; ++pod) {
      for (int leaf = 0; leaf < half_; ++leaf) SetLeafAndHosts(shared, pod, leaf, Down(pod));
      shared.Set(LidOf(Agg(pod, plane)), Down(pod));
    }
    for (int core = 0; core < half_; ++core) Install(Core(plane, core), shared);
  }

  int pods_;
  int half_;
  SimShape shape_;
  std::vector<NodeId> leaves_;
  std::vector<NodeId> aggs_;
  Lid top_;
};

}  // namespace

NodeId SimShape::AddSwitch(int ports, std::string name) {
  const Guid guid(kFirstSwitchGuid + data.nodes.size() - hosts.size());
  const NodeId id = data.AddNode(NodeType::kSwitch, guid, ports, std::move(name));
  Node& added = data.node(id);
  MakeEndPort(added.ports[0]);
  added.ports[0].capability_mask |= kSimMulticastTop;
  added.ports[0].state = PortState::kActive;
  added.switch_info = {.lft_capacity = kMaxUnicastLid + 1,
                       .mft_capacity = kMaxMulticastLid - kFirstMulticastLid + 1,
                       .mft_top = kMaxUnicastLid};
  added.mft = std::make_shared<Mft>(ports);
  return id;
}

void SimShape::AddHost(std::string name, PortRef on) {
  const Guid guid(kFirstHostGuid + 2 * hosts.size());
  const PortRef host{data.AddNode(NodeType::kCa, guid, 1, std::move(name)), PortNum(1)};
  MakeEndPort(data.port(host));
  data.port(host).guid = Guid(guid.value + 1);
  hosts.push_back(host);
  Cable(host, on);
}

void SimShape::Cable(PortRef a, PortRef b) {
  data.Connect(a, b);
  for (const PortRef end : {a, b}) {
    Port& port = data.port(end);
    port.width = Width::k4x;
    port.widths_enabled = 0x3;  // 1x and 4x
    port.speed = Speed::kHdr;
    port.speeds_enabled = 0x77;  // SDR to HDR
    port.operational_vls = 8;
  }
}

absl::StatusOr<Lid> SimShape::AssignLids(const SimSpec& spec) {
  // A slot is an aligned LID range, for one host or for as many switches as it has LIDs.
  const size_t slot_size = size_t{1} << spec.lmc;
  std::vector<std::vector<PortRef>> slots;
  for (NodeId id; id.value < data.nodes.size(); ++id.value) {
    if (!data.node(id).is_switch()) continue;
    if (slots.empty() || slots.back().size() == slot_size) slots.emplace_back();
    slots.back().push_back({id, PortNum(0)});
  }
  for (const PortRef host : hosts) {
    data.port(host).lmc = spec.lmc;
    slots.push_back({host});
  }
  const size_t aggregation_nodes = spec.sharp ? data.nodes.size() - hosts.size() : 0;
  const size_t needed = (slots.size() + aggregation_nodes + 1) * slot_size - 1;
  if (needed > kMaxUnicastLid) {
    return BadSpec("with lmc=", spec.lmc, " this fabric needs ", FormatCount(needed),
                   " LIDs, and a subnet has ", FormatCount(kMaxUnicastLid));
  }
  slots = SimRandom(spec.seed, SimRandom::Stream::kLids).Sample(std::move(slots));
  Lid top;
  for (size_t slot = 0; slot < slots.size(); ++slot) {
    size_t lid = (slot + 1) * slot_size;
    for (const PortRef owner : slots[slot]) {
      data.port(owner).lid = Lid(lid);
      lid += data.port(owner).lid_count();
    }
    top = Lid(lid - 1);
  }
  return top;
}

void SimShape::AddAggregationNodes(int lmc) {
  std::vector<NodeId> switches;
  for (NodeId id; id.value < data.nodes.size(); ++id.value) {
    if (data.node(id).is_switch()) switches.push_back(id);
  }
  // Each new LID, with the LID of its switch.
  std::vector<std::pair<Lid, Lid>> lids;
  int next_lid = ((data.node(switches[0]).lft->top().value >> lmc) + 1) << lmc;
  for (const NodeId id : switches) {
    const Guid guid(kFirstAggregationNodeGuid + 2 * (data.node(id).guid.value - kFirstSwitchGuid));
    const PortRef end{data.AddNode(NodeType::kCa, guid, 1, kAggregationNodeDescription),
                      PortNum(1)};
    Node& owner = data.node(id);
    owner.ports.emplace_back();
    owner.mft = std::make_shared<Mft>(owner.port_count());
    Cable(end, {id, PortNum(owner.port_count())});
    data.node(end.node).device_id = kAggregationNodeDeviceId;
    data.node(end.node).system_guid = owner.system_guid;
    Port& port = data.port(end);
    MakeEndPort(port);
    port.guid = Guid(guid.value + 1);
    port.lid = Lid(next_lid);
    port.lmc = lmc;
    for (int i = 0; i < port.lid_count(); ++i) lids.emplace_back(next_lid++, owner.ports[0].lid);
  }
  for (const NodeId id : switches) {
    Node& node = data.node(id);
    auto lft = std::make_shared<Lft>(Lid(next_lid - 1));
    for (int block = 0; block < node.lft->blocks(); ++block) {
      lft->SetBlock(block, node.lft->entries().subspan(Lft::FirstOf(block).value, Lft::kBlockSize));
    }
    for (const auto& [lid, switch_lid] : lids) {
      const PortNum exit = *lft->Lookup(switch_lid);
      lft->Set(lid, exit == PortNum(0) ? PortNum(node.port_count()) : exit);
    }
    node.lft = std::move(lft);
  }
}

absl::StatusOr<SimShape> BuildLine(const SimSpec& spec) {
  SimShape shape;
  std::vector<NodeId>& switches = shape.roots;
  for (int i = 0; i < spec.size; ++i) {
    switches.push_back(shape.AddSwitch(3, absl::StrCat("sw", i)));
    shape.AddHost(absl::StrCat("h", i), {switches[i], kLineHost});
  }
  for (int i = spec.shape == SimSpec::Shape::kRing ? 0 : 1; i < spec.size; ++i) {
    shape.Cable({switches[(i + spec.size - 1) % spec.size], kLineNext},
                {switches[i], kLinePrevious});
  }
  ASSIGN_OR_RETURN(const Lid top, shape.AssignLids(spec));
  for (int from = 0; from < spec.size; ++from) {
    auto lft = std::make_shared<Lft>(top);
    for (int to = 0; to < spec.size; ++to) {
      const PortNum exit = LineExit(spec, from, to);
      lft->Set(shape.data.node(switches[to]).ports[0].lid, to == from ? PortNum(0) : exit);
      const Port& host = shape.data.port(shape.hosts[to]);
      for (int i = 0; i < host.lid_count(); ++i) {
        lft->Set(Lid(host.lid.value + i), to == from ? kLineHost : exit);
      }
    }
    shape.data.node(switches[from]).lft = std::move(lft);
  }
  if (spec.sharp) shape.AddAggregationNodes(spec.lmc);
  if (spec.dateline) AddDatelineSls(spec, shape);
  return shape;
}

absl::StatusOr<SimShape> BuildFatTree(const SimSpec& spec) {
  return FatTreeBuilder(spec.size).Build(spec);
}

}  // namespace ibaudit::sim
