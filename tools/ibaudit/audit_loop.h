// The one loop that joins reading and auditing. On a live source it reads the lanes and members
// that the audit asks for, and reads the evidence for each error a second time, because an SM may
// be rewriting the tables. Every part of it is bounded.
//
//   ASSIGN_OR_RETURN(Fabric fabric, source.Read({}));
//   ASSIGN_OR_RETURN(AuditedFabric audited, AuditUntilSettled(source, fabric, {}, options));

#pragma once

#include "absl/status/statusor.h"
#include "audit/audit.h"
#include "fabric/fabric.h"
#include "tools/ibaudit/source.h"

namespace ibaudit {

// `result` is always Audit(fabric, options), so a snapshot of `fabric` replays to the same
// findings.
struct AuditedFabric {
  Fabric fabric;
  AuditResult result;
  double audit_seconds = 0;  // over all rounds
};

// `fabric` came from source.Read(scope), which is called again if the fabric turns out to have
// changed. What never reads the same twice is marked unread, so that no error rests on it.
absl::StatusOr<AuditedFabric> AuditUntilSettled(Source& source, Fabric fabric,
                                                const SweepScope& scope,
                                                const AuditOptions& options);

// Whether the sweep asked the SA for multicast members. A snapshot shows it, so a replay needs no
// key.
bool AskedForMembers(const Fabric& fabric);

}  // namespace ibaudit
