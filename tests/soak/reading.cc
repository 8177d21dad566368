#include "tests/soak/reading.h"

#include <algorithm>
#include <bit>
#include <chrono>
#include <fstream>
#include <sstream>
#include <utility>

#include "absl/strings/str_cat.h"
#include "formats/write/writers.h"
#include "tools/sim/simulator.h"

namespace ibaudit::soak {
namespace {

PortSet ToPortSet(PortMask mask) { return {.words = {mask}}; }

PkeyTable KeysOfTenant(int tenant) {
  if (tenant == 0) return {.keys = {Pkey::Full(kDefaultPartition)}, .capacity = 8};
  return {.keys = {Pkey::Full(tenant), Pkey::Limited(kDefaultPartition)}, .capacity = 8};
}

void AddTables(const World& world, const WorldNode& from, Node& node, FabricData& data) {
  node.switch_info = {.lft_capacity = 1024, .mft_capacity = Mft::kBlockSize};
  auto lft = std::make_shared<Lft>(Lid(std::max<size_t>(from.table.size(), 1) - 1));
  auto adaptive = std::make_shared<AdaptiveTable>();
  for (int lid = 1; lid < std::ssize(from.table); ++lid) {
    lft->Set(Lid(lid), PortNum(from.table[lid]));
    if (from.choices[lid] == 0) continue;
    const PortSet ports = ToPortSet(from.choices[lid]);
    auto& groups = adaptive->groups;
    const size_t position =
        std::ranges::find(groups, ports, &AdaptiveTable::Group::ports) - groups.begin();
    if (position == groups.size()) groups.push_back({static_cast<uint16_t>(position), ports});
    adaptive->Set(Lid(lid), position);
  }
  auto mft = std::make_shared<Mft>(node.port_count());
  for (size_t group = 0; group < from.trees.size(); ++group) {
    for (const PortNum port : ToPortSet(from.trees[group]))
      mft->Add(Lid(kFirstMulticastLid + group), port);
  }
  node.lft = std::move(lft);
  node.mft = std::move(mft);
  if (world.adaptive) data.adaptive[node.guid] = std::move(adaptive);
}

void AddNode(const World& world, int index, FabricData& data) {
  const WorldNode& from = world.nodes[index];
  Node& node = data.node(data.AddNode(from.is_switch() ? NodeType::kSwitch : NodeType::kCa,
                                      Guid(from.guid), from.port_count(), from.name));
  if (from.kind == WorldNode::Kind::kSharp) node.device_id = 0xcf09;
  if (from.is_switch()) AddTables(world, from, node, data);
  auto pkeys = std::make_shared<PkeyTables>();
  for (int number = from.is_switch() ? 0 : 1; number <= from.port_count(); ++number) {
    const WorldPort& own = from.ports[number];
    Port& port = node.ports[number];
    if (!from.is_switch() || number == 0) {
      port.guid = Guid(from.guid + number);
      port.lid = Lid(own.lid);
      port.lmc = std::countr_zero<unsigned>(own.lid_count);
      port.sm_lid = Lid(own.lid == 0 ? 0 : world.port(world.manager).lid);
      port.capability_mask = sim::kSimSlMapping | sim::kSimExtendedSpeeds;
      (*pkeys)[PortNum(number)] = KeysOfTenant(own.tenant);
    } else if (world.tenants > 0 && own.cable &&
               world.nodes[own.cable->node].kind == WorldNode::Kind::kHost) {
      (*pkeys)[PortNum(number)] = KeysOfTenant(world.port(*own.cable).enforced_tenant);
    }
  }
  node.pkeys = std::move(pkeys);
}

// A node of the subnet, other than the manager's.
int PickNode(const World& world, bool only_switches, SimRandom& random) {
  const std::vector<bool> subnet = world.Subnet();
  std::vector<int> nodes;
  for (int node = 0; node < world.size(); ++node) {
    if (subnet[node] && node != world.manager.node &&
        (!only_switches || world.nodes[node].is_switch())) {
      nodes.push_back(node);
    }
  }
  return random.Pick(nodes);
}

Reading ReadLive(const World& world, Damage damage, bool sa_key, SimRandom& random) {
  using sim::SimAttribute;
  const Fabric fabric = ToFabric(world, world.Subnet());
  sim::SimSpec spec{.seed = random.Next()};
  sim::SimModel& model = spec.model;
  sim::SimScript script;
  std::string story;
  if (damage == Damage::kLightLoss || damage == Damage::kHeavyLoss) {
    const size_t tenths =
        damage == Damage::kLightLoss ? 1 + random.Below(20) : 30 + random.Below(120);
    model.loss = static_cast<double>(tenths) / 1000;
    story = absl::StrCat("each switch loses ", 100 * model.loss, "% of MADs each way");
  }
  if (damage == Damage::kHeavyLoss) {
    for (double* chance : {&model.vanished, &model.late, &model.duplicated, &model.reordered,
                           &model.busy, &model.malformed}) {
      if (random.Chance(0.4)) *chance = 0.05;
    }
  }
  for (size_t mutes = damage == Damage::kMute ? 1 + random.Below(2) : 0; mutes > 0; --mutes) {
    const WorldNode& node = world.nodes[PickNode(world, random.Chance(0.4), random)];
    sim::SimMute& mute = script.mutes.emplace_back();
    mute.node = *fabric.FindNode(Guid(node.guid));
    if (random.Chance(0.6)) {
      constexpr std::array kAttributes = {SimAttribute::kNodeDescription,
                                          SimAttribute::kPortInfo,
                                          SimAttribute::kPkeyTable,
                                          SimAttribute::kSlToVl,
                                          SimAttribute::kSwitchInfo,
                                          SimAttribute::kLft,
                                          SimAttribute::kMft};
      mute.attribute = kAttributes[random.Below(node.is_switch() ? kAttributes.size() : 3)];
    }
    absl::StrAppend(&story, node.name, " is mute");
    if (mute.attribute) absl::StrAppend(&story, " for attribute 0x", absl::Hex(*mute.attribute));
    story += "; ";
  }
  // The deadline is virtual, and ends a sweep that would hang.
  scheduler::SweepOptions sweep{.deadline = std::chrono::hours(1)};
  sweep.origin = Origin::Kind::kSimulated;
  if (sa_key) sweep.sa.key = model.sa_key;
  return {app::MakeLiveSource({std::make_unique<sim::Simulator>(fabric, spec, std::move(script)),
                               std::move(sweep)}),
          story};
}

using Files = std::vector<std::pair<std::string, std::string>>;

Files RunDiags(const World& world, Way way, SimRandom& random, std::string& story) {
  std::vector<int> mute;
  std::array failing = {-1, -1};
  if (way.damage == Damage::kErrorLines && random.Chance(0.6)) {
    mute = {PickNode(world, random.Chance(0.4), random)};
    story = world.nodes[mute[0]].name + " is mute";
  } else if (way.damage == Damage::kErrorLines) {
    const int node = PickNode(world, /*only_switches=*/true, random);
    failing[random.Chance(0.3) ? 1 : 0] = node;
    story = absl::StrCat("a block of ", world.nodes[node].name, " gets no answer");
  }
  // A node may be mute for one program and answer the next.
  const auto run = [&] { return Diags(world, random.Chance(0.8) ? mute : std::vector<int>()); };
  Files files;
  const bool one_line = random.Chance(0.5);
  files.emplace_back("topology", way.medium == Medium::kIbnetdiscover ? run().Ibnetdiscover()
                                                                      : run().Iblinkinfo(one_line));
  files.emplace_back("dump_fts", run().DumpFts(failing[0], random));
  files.emplace_back("dump_fts-M", run().DumpMulticastFts(failing[1]));
  if (random.Chance(0.7)) return files;
  return {{"capture", files[0].second + files[1].second + files[2].second}};
}

Files WriteDumps(const World& world, Medium medium, SimRandom& random) {
  const Fabric fabric = ToFabric(world, world.Subnet());
  Files files;
  const auto add = [&](const char* name, auto write) {
    std::ostringstream out;
    write(fabric, out);
    files.emplace_back(name, out.str());
  };
  if (medium == Medium::kDbCsv) {
    add("ibdiagnet2.db_csv", formats::WriteDbCsv);
    add("ibdiagnet2.far", formats::WriteFar);
  } else {
    add("subnet.lst", formats::WriteSubnetLst);
    if (random.Chance(0.8)) {
      add("routes.fdbs", formats::WriteFdbs);
    } else {
      add("opensm-lfts.dump", formats::WriteLfts);
    }
  }
  add("routes.mcfdbs", formats::WriteMcfdbs);
  return files;
}

}  // namespace

Fabric ToFabric(const World& world, const std::vector<bool>& shown) {
  FabricData data;
  data.origin.kind = Origin::Kind::kSimulated;
  std::vector<NodeId> ids(world.size());
  for (int node = 0; node < world.size(); ++node) {
    ids[node] = NodeId(data.nodes.size());
    if (shown[node]) AddNode(world, node, data);
  }
  const auto ref = [&](End end) { return PortRef{ids[end.node], PortNum(end.port)}; };
  for (int node = 0; node < world.size(); ++node) {
    for (End end{node, 1}; shown[node] && end.port <= world.nodes[node].port_count(); ++end.port) {
      const std::optional<End> far = world.Link(end);
      if (!far || !shown[far->node]) continue;
      Port& port = data.port(ref(end));
      port.peer = ref(*far);
      port.state = world.port(end).active ? PortState::kActive : PortState::kInit;
      port.width = Width::k4x;
      port.speed = Speed::kEdr;
      port.operational_vls = 8;
    }
  }
  data.origin.local_port = ref(world.manager);
  Port& manager = data.port(ref(world.manager));
  manager.capability_mask |= sim::kSimIsSm;
  data.managers = {{.port_guid = manager.guid, .state = SubnetManager::State::kMaster}};
  for (size_t i = 0; i < world.groups.size(); ++i) {
    if (world.groups[i].empty()) continue;
    MulticastGroup& group = data.groups[Lid(kFirstMulticastLid + i)];
    group.sl = 0;
    group.members.emplace();
    for (const End member : world.groups[i])
      group.members->push_back({Guid(world.nodes[member.node].guid + member.port)});
  }
  return Fabric(std::move(data));
}

Reading ReadWorld(const World& world, Way way, bool sa_key, const std::string& folder,
                  SimRandom& random) {
  if (way.medium == Medium::kLive) return ReadLive(world, way.damage, sa_key, random);
  std::string story;
  Files files = way.medium >= Medium::kLst ? WriteDumps(world, way.medium, random)
                                           : RunDiags(world, way, random, story);
  bool mcfdbs_is_cut = false;
  if (way.damage == Damage::kCut) {
    auto& [name, text] = files[random.Below(files.size())];
    size_t size = random.Below(text.size());
    // A cut between two lines leaves less of a trace.
    if (random.Chance(0.5)) size = text.rfind('\n', size) + 1;
    story = absl::StrCat(name, " is cut to ", size, " of ", text.size(), " bytes");
    text.resize(size);
    mcfdbs_is_cut = name.ends_with(".mcfdbs");
  }
  app::SourceOptions options;
  for (const auto& [name, text] : files) {
    options.inputs.push_back(absl::StrCat(folder, "/", name));
    std::ofstream(options.inputs.back()) << text;
  }
  return {app::OpenSource(options).value(), story, mcfdbs_is_cut};
}

}  // namespace ibaudit::soak
