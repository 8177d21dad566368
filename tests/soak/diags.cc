// Diags: the output of infiniband-diags 44, with its error lines and its known faults.

#include <algorithm>
#include <sstream>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "formats/write/writers.h"
#include "tests/soak/reading.h"

namespace ibaudit::soak {

Diags::Diags(const World& world, const std::vector<int>& mute)
    : world_(world), found_(world.size()), order_({world.manager.node}), routes_(world.size()) {
  found_[world.manager.node] = true;
  routes_[world.manager.node] = "DR path slid 0; dlid 0; 0";
  for (size_t i = 0; i < order_.size(); ++i) {
    const int node = order_[i];
    for (int port = 1; port <= world.nodes[node].port_count(); ++port) {
      const std::optional<End> far = world.Link({node, port});
      if (!world.nodes[node].is_switch() && End{node, port} != world.manager) continue;
      if (!far || found_[far->node]) continue;
      const std::string route = absl::StrCat(routes_[node], ",", port);
      if (std::ranges::count(mute, far->node) > 0) {
        absl::StrAppend(&errors_, "./libibnetdisc/query_smp.c:186; umad (", route,
                        " Attr 0x11:0) bad status 110; Connection timed out\n");
        continue;
      }
      found_[far->node] = true;
      routes_[far->node] = route;
      order_.push_back(far->node);
    }
  }
  std::ranges::reverse(order_);
}

std::string Diags::Ibnetdiscover() const {
  std::ostringstream out;
  formats::WriteTopology(ToFabric(world_, found_), out);
  return errors_ + out.str();
}

std::string Diags::LinkLine(End end, bool one_line) const {
  const auto guid = [&](End of) {
    const WorldNode& node = world_.nodes[of.node];
    return absl::StrFormat("0x%016x", node.guid + (node.is_switch() ? 0 : of.port));
  };
  const auto address = [&](End of) {
    const int lid = world_.port(world_.nodes[of.node].is_switch() ? End{of.node} : of).lid;
    return absl::StrFormat("%6d %4d[  ]", lid, of.port);
  };
  const WorldNode& node = world_.nodes[end.node];
  const std::optional<End> far = world_.Link(end);
  const bool seen = far && found_[far->node];
  if (!node.is_switch() && !seen && end != world_.manager) return "";
  std::string line = node.is_switch() ? "      " : absl::StrCat("      ", guid(end), " ");
  if (one_line) line = absl::StrFormat("%s \"%30s\" ", guid(end), node.name);
  const char* up = world_.port(end).active ? "4X      25.78125 Gbps Active/  LinkUp"
                                           : "4X      25.78125 Gbps Initialize/  LinkUp";
  absl::StrAppend(&line, address(end), " ==( ", far ? up : "               Down/ Polling",
                  ")==>  ");
  if (!seen) return line + "           [  ] \"\" ( )\n";
  return absl::StrCat(line, one_line ? guid(*far) + " " : "", address(*far), " \"",
                      world_.nodes[far->node].name, "\" ( )\n");
}

std::string Diags::Iblinkinfo(bool one_line) const {
  std::string text = errors_;
  for (const int index : order_) {
    const WorldNode& node = world_.nodes[index];
    if (!one_line) {
      text += node.is_switch() ? absl::StrFormat("Switch: 0x%016x %s:\n", node.guid, node.name)
                               : absl::StrCat("CA: ", node.name, ":\n");
    }
    for (int port = 1; port <= node.port_count(); ++port) text += LinkLine({index, port}, one_line);
  }
  return text;
}

std::string Diags::TableHeader(int node) const {
  return absl::StrFormat(" of switch %s guid 0x%016x (%s):\n", routes_[node],
                         world_.nodes[node].guid, world_.nodes[node].name);
}

std::string Diags::BlockError(int node, const char* table, int block) const {
  return absl::StrFormat(
      "SubnGet(%s) failed on switch '%s' %s Node GUID 0x%x SMA LID %d; MAD status 0x0 AM 0x%x\n",
      table, world_.nodes[node].name, routes_[node], world_.nodes[node].guid,
      world_.port({node}).lid, block);
}

std::string Diags::DumpFts(int failing, SimRandom& random) const {
  constexpr int kBlock = 64;
  std::string text = errors_;
  for (const int index : order_) {
    const WorldNode& node = world_.nodes[index];
    if (!node.is_switch()) continue;
    const int top = std::max(0, static_cast<int>(node.table.size()) - 1);
    // A top LID that begins a block is left out.
    const int blocks = (top + kBlock - 1) / kBlock;
    const int failed = index == failing && top > 0 ? static_cast<int>(random.Below(blocks)) : -1;
    if (failed >= 0) text += BlockError(index, "LFT", failed);
    absl::StrAppendFormat(&text, "Unicast lids [0x0-0x%x]%s", top, TableHeader(index));
    text += "  Lid  Out   Destination\n       Port     Info \n";
    int rows = 0;
    for (int lid = 0; lid <= top && lid < blocks * kBlock; ++lid) {
      int port = node.Entry(lid);
      // After a failed read, the buffer holds zeros or the block before.
      if (lid / kBlock == failed) port = failed == 0 ? 0 : node.Entry(lid - kBlock);
      if (port > node.port_count()) continue;
      absl::StrAppendFormat(&text, "0x%04x %03d \n", lid, port);
      ++rows;
    }
    absl::StrAppend(&text, rows, " valid lids dumped \n");
  }
  return text;
}

std::string Diags::DumpMulticastFts(int failing) const {
  std::string text = errors_;
  for (const int index : order_) {
    const WorldNode& node = world_.nodes[index];
    if (!node.is_switch()) continue;
    if (index == failing) text += BlockError(index, "MFT", 0);
    absl::StrAppend(&text, "Multicast mlids [0xc000-0xc01f]", TableHeader(index),
                    " MLid       Port Mask\n");
    int rows = 0;
    for (size_t group = 0; index != failing && group < node.trees.size(); ++group) {
      const PortMask mask = node.trees[group];
      if (mask == 0) continue;
      absl::StrAppendFormat(&text, "0x%04x      %04x", kFirstMulticastLid + group, mask & 0xFFFF);
      if (node.port_count() >= 16) absl::StrAppendFormat(&text, "%04x", mask >> 16);
      text += "\n";
      ++rows;
    }
    absl::StrAppend(&text, rows, " valid mlids dumped \n");
  }
  return text;
}

}  // namespace ibaudit::soak
