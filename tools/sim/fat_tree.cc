// With H = K / 2, each of K pods has H leaves and H aggs, and each of H planes has H cores.
// agg<pod>-<plane> is cabled to every leaf of its pod and every core of its plane. Leaves and aggs
// face down with their first H ports.
//
// Switches of one level and plane differ only in the entries for what hangs below them, so each
// table is a patched copy of a shared one.

#include <memory>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "fabric/status_macros.h"
#include "tools/sim/shapes.h"

namespace ibaudit::sim {
namespace {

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

absl::StatusOr<SimShape> BuildFatTree(const SimSpec& spec) {
  return FatTreeBuilder(spec.size).Build(spec);
}

}  // namespace ibaudit::sim
