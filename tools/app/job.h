// A check that is limited to a job.
//
//   ASSIGN_OR_RETURN(const std::vector<std::string> names, LoadHostlist("gpu[01-64]"));
//   const Job job = FindJob(fabric, names);
//   const Routing routing = Routing(fabric).Within(job.HostPorts(fabric));
//   AuditResult audit = Audit(routing);
//   AddMissingHosts(fabric, job.missing, audit.findings, audit.coverage);
//   KeepToJob(job, routing, audit);

#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "audit/change/finding_changes.h"
#include "audit/change/what_if.h"
#include "audit/checks/audit.h"
#include "fabric/hosts.h"
#include "tools/app/run_state.h"

namespace ibaudit::app {

// The names of a hostlist, or after "@" those in a file, which may have # comments. None for "".
absl::StatusOr<std::vector<std::string>> LoadHostlist(const std::string& argument);
// The file that LoadHostlist() would read, or "".
std::string HostlistFile(const std::string& argument);

// Adds the finding that lists the names that no host has.
void AddMissingHosts(const Fabric& fabric, absl::Span<const std::string> missing,
                     std::vector<audit::Finding>& findings, audit::Coverage& coverage);

// Both drop the findings that are neither about the job's hosts, nor on the routes between them,
// nor able to stall the whole fabric. `routing` is the job's.
void KeepToJob(const Job& job, const routing::Routing& routing,
               std::vector<audit::Finding>& findings);
void KeepToJob(const Job& job, const routing::Routing& routing, audit::checks::AuditResult& audit);

// `job`, which `names` gave in `whole`, in what is left of that fabric. Only the job's own ports
// stay among those that are cut off, and a host that went with the parts is not missing.
Job JobAfter(audit::change::WhatIf& what_if, const Fabric& whole, const Job& job,
             absl::Span<const std::string> names);

// What a history stores to tell one job's runs from others: the same text for the same names.
std::string ScopeOf(absl::Span<const std::string> names);
// Drops from `last` the names that another list was missing.
void ForgetOtherJob(absl::Span<const std::string> names, RunState& last);
// A run over other hosts than the last cannot tell that a finding is gone.
void ConfirmNoFix(audit::change::FindingChanges& changes);

}  // namespace ibaudit::app
