// Where events happened: the ports and switches that each accounts for, before any finding is given
// to it. Better evidence comes first, and a port keeps the first event that claims it.

#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/types/span.h"
#include "audit/causes/causes.h"

namespace ibaudit::audit::causes {

struct Site {
  std::string id;
  // Its `fix` is the repair alone, without what the SM must do first.
  Event event;
  // Plugs are in the wrong ports, which therefore work. At any other site they carry nothing.
  bool misplaced = false;
  // It is a what-if's, and has not happened.
  bool planned = false;
};

class Sites {
 public:
  // Returns the position of the site, which is added unless one has its id.
  int Add(Site site);
  // A place without a port claims the whole node.
  void Claim(const Place& place, int site);

  // The site that claims the port, or else its node.
  std::optional<int> At(const Place& place) const;
  // The site of each claimed port of a switch, and the one that claims it whole.
  absl::Span<const int> Around(Guid node) const;

  Site& operator[](int site) { return sites_[site]; }
  const Site& operator[](int site) const { return sites_[site]; }
  int size() const { return static_cast<int>(sites_.size()); }

 private:
  std::vector<Site> sites_;
  absl::flat_hash_map<std::string, int> by_id_;
  absl::flat_hash_map<std::pair<Guid, PortNum>, int> claims_;  // a whole node as its port 0
  absl::flat_hash_map<Guid, std::vector<int>> by_switch_;
};

Sites FindSites(const routing::Routing& routing, const Hindsight& hindsight,
                absl::Span<const Finding> findings);

// The id of an event at `places`, in whatever order they are.
std::string EventId(absl::string_view kind, std::vector<Place> places,
                    absl::string_view qualifier = "");

}  // namespace ibaudit::audit::causes
