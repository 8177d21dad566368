// Some formats give no node GUIDs, and their readers fill the gap. What they fill in says nothing
// about which hardware a node is.

#pragma once

#include "fabric/node.h"

namespace ibaudit::cabling {

// Whether the source gave no vendor or device. `ibnetdiscover -p` gives neither, and with them it
// lacks port counts and node GUIDs.
bool LacksNodeInfo(const Node& node);

// Whether the node's GUIDs were counted, as for an ibsim file that has no GUIDs or LIDs.
bool HasCountedGuids(const Node& node);

// Whether an adapter goes by a port's GUID for want of its own.
bool BorrowsPortGuid(const Node& node);

}  // namespace ibaudit::cabling
