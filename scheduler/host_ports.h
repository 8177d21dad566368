// A sweep reads each port of a host as a node of its own. This makes adapters of them.

#pragma once

#include "fabric/fabric_data.h"

namespace ibaudit::scheduler {

// Joins the CA and router nodes that have one GUID, different ports and no different description.
// The outcome does not depend on the order of the nodes. A port that has lost its cable is dropped.
FabricData JoinHostPorts(FabricData data);

}  // namespace ibaudit::scheduler
