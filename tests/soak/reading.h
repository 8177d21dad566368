// The ways in which ibaudit gets to see a world: through the simulator, or through files.

#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "fabric/fabric.h"
#include "tests/soak/world.h"
#include "tools/app/source.h"

namespace ibaudit::soak {

enum class Medium : uint8_t { kLive, kIbnetdiscover, kIblinkinfo, kLst, kDbCsv };
inline constexpr std::array kMediumNames = {"live", "ibnetdiscover", "iblinkinfo", ".lst",
                                            "db_csv"};

enum class Damage : uint8_t { kNone, kLightLoss, kHeavyLoss, kMute, kCut, kErrorLines };
inline constexpr std::array kDamageNames = {"whole",      "light loss", "heavy loss",
                                            "mute nodes", "cut",        "error lines"};

struct Way {
  Medium medium = Medium::kLive;
  Damage damage = Damage::kNone;
  friend auto operator<=>(Way, Way) = default;
};

struct Reading {
  std::unique_ptr<app::Source> source;
  std::string story;
  // An .mcfdbs has no last line and omits idle switches, so a cut need not show.
  bool mcfdbs_is_cut = false;
};

// Files are written to `folder`, which exists. With `sa_key`, the SA names the members of groups.
Reading ReadWorld(const World& world, Way way, bool sa_key, const std::string& folder,
                  SimRandom& random);

// The nodes of the world that are `shown`, and the cables between them.
Fabric ToFabric(const World& world, const std::vector<bool>& shown);

// What infiniband-diags print with 2>&1. Each sweeps the world anew, and `mute` nodes do not
// answer.
class Diags {
 public:
  Diags(const World& world, const std::vector<int>& mute);

  std::string Ibnetdiscover() const;
  std::string Iblinkinfo(bool one_line) const;
  // One block of the switch `failing`, if there is such a switch, gets no answer.
  std::string DumpFts(int failing, SimRandom& random) const;
  std::string DumpMulticastFts(int failing) const;

 private:
  std::string LinkLine(End end, bool one_line) const;
  std::string TableHeader(int node) const;
  std::string BlockError(int node, const char* table, int block) const;

  const World& world_;
  std::vector<bool> found_;
  std::vector<int> order_;           // the last found first, as the programs list them
  std::vector<std::string> routes_;  // by node
  std::string errors_;
};

}  // namespace ibaudit::soak
