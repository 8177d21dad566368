// Writes a fabric in the formats of other programs, byte for byte as they do where the model has
// what it takes. What is unread is left out, and marked by a comment. The caller checks `out`.

#pragma once

#include <ostream>
#include <string>

#include "fabric/fabric.h"
#include "fabric/gaps.h"

namespace ibaudit::formats {

// opensm-lfts.dump, which `opensm -R file -U` loads.
void WriteLfts(const Fabric& fabric, std::ostream& out);
// dump_fts -M.
void WriteMfts(const Fabric& fabric, std::ostream& out);
// opensm.fdbs, opensm.mcfdbs and opensm-subnet.lst, which ibdmchk reads.
void WriteFdbs(const Fabric& fabric, std::ostream& out);
void WriteMcfdbs(const Fabric& fabric, std::ostream& out);
void WriteSubnetLst(const Fabric& fabric, std::ostream& out);
// ibnetdiscover.
void WriteTopology(const Fabric& fabric, std::ostream& out);
// WriteTopology(), with a host first and nothing that ibsim would misread.
void WriteIbsimNet(const Fabric& fabric, std::ostream& out);
// ibdiagnet2.db_csv, with no M_Key column, and ibdiagnet2.far. Every adaptive entry is written as
// Free, and one whose group is unread with a state that reads back as unread.
void WriteDbCsv(const Fabric& fabric, std::ostream& out);
void WriteFar(const Fabric& fabric, std::ostream& out);
// What WriteFar() has to leave unread.
Gaps FarGaps(const Fabric& fabric);
// opensm-sl2vl.dump.
void WriteSlToVl(const Fabric& fabric, std::ostream& out);
// opensm-lid-matrix.dump, with rows for the LIDs of hosts too.
void WriteLidMatrix(const Fabric& fabric, std::ostream& out);
// One line for each GUIDInfo block.
void WriteGuidTables(const Fabric& fabric, std::ostream& out);

}  // namespace ibaudit::formats
