// The parts of CheckHealth().

#pragma once

#include <vector>

#include "audit/finding.h"
#include "audit/health/port_survey.h"
#include "fabric/fabric.h"

namespace ibaudit::health {

using Findings = std::vector<Finding>;

void FindUnread(const Fabric& fabric, const PortSurvey& survey, Findings& findings);

void FindDuplicateGuids(const Fabric& fabric, Findings& findings);
void FindDuplicateLids(const Fabric& fabric, Findings& findings);
void FindPortsWithoutLid(const Fabric& fabric, const PortSurvey& survey, Findings& findings);
void FindRepeatedNames(const Fabric& fabric, Findings& findings);

void CheckManagers(const Fabric& fabric, const PortSurvey& survey, Findings& findings);

void FindStuckPorts(const Fabric& fabric, const PortSurvey& survey, Findings& findings);
void FindSlowLinks(const Fabric& fabric, const PortSurvey& survey, Findings& findings);
void FindPortStateChanges(const Fabric& fabric, Findings& findings);
void FindFewUplinks(const Fabric& fabric, Findings& findings);

}  // namespace ibaudit::health
