// A switch's adaptive routing: for each LID, the group of ports that a packet may take besides the
// static port of the LFT.
//
//   AdaptiveTable table;
//   table.groups.push_back({.number = 7, .ports = uplinks});
//   table.Set(Lid(26), table.groups.size() - 1);
#pragma once

#include <cstdint>
#include <vector>

#include "fabric/port_set.h"

namespace ibaudit {

struct AdaptiveTable {
  // Two positions in `groups` have a fixed meaning and no ports.
  static constexpr uint16_t kStatic = 0;
  static constexpr uint16_t kUnread = 1;

  struct Group {
    uint16_t number = 0;  // as the switch knows it
    PortSet ports;        // over all sub-groups

    friend bool operator==(const Group&, const Group&) = default;
  };

  std::vector<Group> groups = {{}, {}};
  // By LID: a position in `groups`. LIDs past the end are static, so where the LFT is unread there,
  // it alone says so.
  std::vector<uint16_t> entries;

  void Set(Lid lid, size_t group) {
    if (lid.value >= entries.size()) entries.resize(lid.value + 1, kStatic);
    entries[lid.value] = static_cast<uint16_t>(group);
  }
  uint16_t Lookup(Lid lid) const {
    return lid.value < entries.size() ? entries[lid.value] : kStatic;
  }

  friend bool operator==(const AdaptiveTable&, const AdaptiveTable&) = default;
};

}  // namespace ibaudit
