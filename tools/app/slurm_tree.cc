#include "tools/app/slurm_tree.h"

#include <algorithm>
#include <utility>

#include "absl/container/btree_map.h"
#include "absl/container/btree_set.h"
#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "audit/routing/tiers.h"
#include "fabric/hostlist.h"
#include "fabric/hosts.h"
#include "fabric/names.h"

namespace ibaudit::app {
namespace {

// By NodeId. A switch goes by its GUID if its name is shared or cannot be made plain.
std::vector<std::string> SlurmSwitchNames(const Fabric& fabric) {
  std::vector<std::string> names(fabric.nodes().size());
  absl::flat_hash_map<std::string, int> uses;
  for (const NodeId id : fabric.switches()) {
    std::string& name = names[id.value] = NodeName(fabric.node(id));
    if (IsFactoryName(name)) name.clear();
    std::ranges::replace_if(
        name, [](char c) { return !absl::ascii_isalnum(c) && c != '-' && c != '.'; }, '_');
    ++uses[absl::AsciiStrToLower(name)];
  }
  for (const NodeId id : fabric.switches()) {
    std::string& name = names[id.value];
    if (IsSlurmName(name) && uses[absl::AsciiStrToLower(name)] == 1) continue;
    const std::string guid = FormatGuid(fabric.node(id).guid);
    name = absl::StrCat(IsSlurmName(absl::StrCat(name, "-", guid)) ? name : "switch", "-", guid);
  }
  return names;
}

// Builds the tree level by level. An item is a host, or past those, one of the tree's switches.
class SlurmTreeBuilder {
 public:
  explicit SlurmTreeBuilder(const Fabric& fabric)
      : fabric_(fabric),
        hosts_(fabric),
        names_(SlurmSwitchNames(fabric)),
        parent_(hosts_.all().size(), kNoItem),
        item_of_switch_(fabric.nodes().size(), kNoItem) {}

  SlurmTree Build() && {
    AddLeaves();
    const routing::Tiers tiers(fabric_);
    for (int tier = 1; tier < tiers.count(); ++tier) AddTier(tiers, tier);
    JoinRoots();
    for (SlurmSwitch& added : tree_.switches) {
      for (auto* names : {&added.twins, &added.hosts, &added.switches})
        std::ranges::sort(*names, NameBefore);
    }
    std::ranges::sort(tree_.switches, [](const SlurmSwitch& a, const SlurmSwitch& b) {
      return a.level != b.level ? a.level < b.level : NameBefore(a.name, b.name);
    });
    return std::move(tree_);
  }

 private:
  static constexpr int kNoItem = -1;
  // The items that are cabled to each switch from below.
  using Level = absl::btree_map<NodeId, absl::btree_set<int>>;

  bool IsHostItem(int item) const { return item < std::ssize(hosts_.all()); }
  SlurmSwitch& entry(int item) { return tree_.switches[item - hosts_.all().size()]; }
  int Root(int item) const {
    while (parent_[item] != kNoItem) item = parent_[item];
    return item;
  }

  int AddEntry(const std::string& wish) {
    std::string name = wish;
    for (int nth = 2; !taken_.insert(absl::AsciiStrToLower(name)).second; ++nth)
      name = absl::StrCat(wish, "_", nth);
    tree_.switches.push_back({std::move(name)});
    parent_.push_back(kNoItem);
    return static_cast<int>(parent_.size()) - 1;
  }

  void Adopt(int parent, int child) {
    parent_[child] = parent;
    if (IsHostItem(child)) return entry(parent).hosts.push_back(hosts_.all()[child].name);
    entry(parent).switches.push_back(entry(child).name);
    entry(parent).level = std::max(entry(parent).level, entry(child).level + 1);
  }

  // The fullest switches go first. One that shares most of its items with an earlier one is its
  // twin, so a missing or stray cable neither splits a group nor joins two.
  void AddLevel(const Level& level) {
    std::vector<NodeId> order;
    for (const auto& [id, items] : level) order.push_back(id);
    std::ranges::stable_sort(order, [&](NodeId a, NodeId b) {
      if (level.at(a).size() != level.at(b).size()) return level.at(a).size() > level.at(b).size();
      return NameBefore(names_[a.value], names_[b.value]);
    });
    for (const NodeId id : order) {
      absl::btree_map<int, size_t> placed;
      std::vector<int> loose;
      for (const int item : level.at(id)) {
        if (parent_[item] == kNoItem) {
          loose.push_back(item);
        } else {
          ++placed[parent_[item]];
        }
      }
      const auto most = std::ranges::max_element(placed, {}, [](auto& p) { return p.second; });
      int& own = item_of_switch_[id.value];
      if (most != placed.end() && most->second >= loose.size()) {
        own = most->first;
        entry(own).twins.push_back(names_[id.value]);
      } else if (loose.size() == 1 && !IsHostItem(loose[0])) {
        own = loose[0];
        continue;
      } else {
        own = AddEntry(names_[id.value]);
      }
      for (const int item : loose) Adopt(own, item);
    }
  }

  void AddLeaves() {
    Level level;
    for (int index = 0; index < std::ssize(hosts_.all()); ++index) {
      const Host& host = hosts_.all()[index];
      bool listed = false;
      for (const Host::RailPort& end : host.ports) {
        const NodeId leaf = fabric_.port(end.port).peer->node;
        if (!host.has_usable_name || !fabric_.node(leaf).is_switch()) continue;
        level[leaf].insert(index);
        listed = true;
      }
      for (size_t i = 0; !listed && i < host.ports.size(); ++i)
        tree_.left_out.push_back(audit::At(fabric_, host.ports[i].port));
    }
    AddLevel(level);
  }

  // A spine's own hosts hang below it like a leaf's, since Slurm takes no switch with both.
  void AddTier(const routing::Tiers& tiers, int tier) {
    Level level;
    const auto add = [&](NodeId id, NodeId below) {
      const int item = item_of_switch_[below.value];
      if (item != kNoItem) level[id].insert(Root(item));
    };
    for (const NodeId id : fabric_.switches()) {
      if (tiers.of(id) != tier) continue;
      add(id, id);
      for (const Port& port : fabric_.node(id).ports) {
        if (port.peer && tiers.of(port.peer->node) == tier - 1) add(id, port.peer->node);
      }
    }
    AddLevel(level);
  }

  // Slurm runs no job across two trees, yet a torus or a dragonfly has no switch above the others.
  void JoinRoots() {
    std::vector<bool> seen(fabric_.nodes().size());
    for (const NodeId first : fabric_.switches()) {
      absl::btree_set<int> roots;
      for (std::vector<NodeId> stack = {first}; !stack.empty();) {
        const NodeId id = stack.back();
        stack.pop_back();
        if (seen[id.value] || !fabric_.node(id).is_switch()) continue;
        seen[id.value] = true;
        if (item_of_switch_[id.value] != kNoItem) roots.insert(Root(item_of_switch_[id.value]));
        for (const Port& port : fabric_.node(id).ports) {
          if (port.peer) stack.push_back(port.peer->node);
        }
      }
      if (roots.size() < 2) continue;
      const int top = AddEntry("fabric");
      for (const int root : roots) Adopt(top, root);
    }
  }

  const Fabric& fabric_;
  Hosts hosts_;
  std::vector<std::string> names_;
  absl::flat_hash_set<std::string> taken_;
  std::vector<int> parent_;          // by item
  std::vector<int> item_of_switch_;  // by NodeId: the highest item that stands for it
  SlurmTree tree_;
};

}  // namespace

SlurmTree BuildSlurmTree(const Fabric& fabric) { return SlurmTreeBuilder(fabric).Build(); }

}  // namespace ibaudit::app
