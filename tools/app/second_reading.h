// Holds errors to a second reading. An SM rewrites tables block by block, so one sweep can see a
// mix that never existed; what reads the same twice did exist, all at once, between the readings.
//
//   ReadList list = ledger.TakeUnsettled(result.findings);
//   SecondReading second = CompareReadings(fabric, ReadAgain(list), list);

#pragma once

#include <optional>

#include "absl/container/btree_set.h"
#include "absl/types/span.h"
#include "audit/core/finding.h"
#include "fabric/fabric.h"
#include "fabric/read_list.h"

namespace ibaudit::app {

struct SecondReading {
  // Something was read twice, with different values.
  bool changed = false;
  // The first reading, with all that changed or got no second answer marked unread. Unset if
  // everything was confirmed.
  std::optional<Fabric> without_unconfirmed;
};

// `fabric` without the SL2VL maps of `list`. A map that gets no answer keeps its old value, so only
// a second reading that starts from this can tell silence from agreement.
Fabric ForgetTurns(const Fabric& fabric, const ReadList& list);

// Compares the blocks, ports, P_Key tables and turns of `list`. The fabrics have the same NodeIds.
SecondReading CompareReadings(const Fabric& first, const Fabric& second, const ReadList& list);

// Remembers which evidence of one sweep has been dealt with.
class EvidenceLedger {
 public:
  // The evidence for the errors among `findings` that no earlier call returned.
  ReadList TakeUnsettled(absl::Span<const audit::Finding> findings);

  // For when there is to be no more reading: marks `list` unread, and with it every block not yet
  // settled of the LFTs that it names, so that errors cannot come back one block at a time.
  Fabric GiveUpOn(const Fabric& fabric, ReadList list);

 private:
  absl::btree_set<BlockRef> lft_blocks_;
  absl::btree_set<BlockRef> mft_blocks_;
  absl::btree_set<PortRef> ports_;
  absl::btree_set<PortRef> pkey_tables_;
  absl::btree_set<Turn> turns_;
};

}  // namespace ibaudit::app
