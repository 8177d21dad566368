#include "audit/core/extent.h"

#include <algorithm>
#include <array>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "audit/core/places.h"
#include "fabric/hostlist.h"
#include "fabric/names.h"

namespace ibaudit::audit {
namespace {

// Waiver files and histories store these names.
constexpr std::array<std::pair<absl::string_view, std::optional<uint64_t> Extent::*>, 6>
    kCountTerms = {{{"pairs", &Extent::pairs},
                    {"switch-pairs", &Extent::host_switch_pairs},
                    {"groups", &Extent::groups},
                    {"lids", &Extent::lids},
                    {"places", &Extent::places},
                    {"size", &Extent::magnitude}}};
constexpr std::array<std::pair<absl::string_view, std::string Extent::*>, 4> kListTerms = {
    {{"to", &Extent::destinations},
     {"to-guids", &Extent::destination_guids},
     {"from", &Extent::sources},
     {"of", &Extent::aspects}}};
constexpr absl::string_view kSeverityTerm = "severity";

// GUIDs do not fold into ranges, so a longer list would not fit a line.
constexpr size_t kMaxGuidsInAnExtent = 64;

// One word without braces or quotes. Empty where HostLister gave a count in place of the list.
std::string HostlistWord(const std::string& list) {
  if (HostLister::IsCount(list)) return "";
  return absl::StrReplaceAll(list, {{", ", ","}, {" ", "_"}, {"{", "_"}, {"}", "_"}, {"\"", "_"}});
}

// Names the destinations that a hostlist cannot: switches, and adapters with a shared description.
class NamelessDestinations {
 public:
  explicit NamelessDestinations(const Fabric& fabric) : fabric_(fabric) {}

  std::string GuidsOf(const Finding& finding) {
    std::vector<Guid> guids;
    for (const Lid lid : finding.lids) {
      for (const PortRef owner : fabric_.Owners(lid)) {
        const Node& node = fabric_.node(owner.node);
        if (fabric_.IsHost(owner.node) ? !SharesItsName(node) : finding.pairs > 0) continue;
        if (std::ranges::count(guids, node.guid) == 0) guids.push_back(node.guid);
        if (guids.size() > kMaxGuidsInAnExtent) return "";
      }
    }
    std::ranges::sort(guids);
    return absl::StrJoin(guids, ",", [](std::string* out, Guid guid) {
      absl::StrAppend(out, "0x", absl::Hex(guid.value));
    });
  }

 private:
  bool SharesItsName(const Node& node) {
    if (uses_.empty()) {
      for (const Node& other : fabric_.nodes()) ++uses_[other.description];
    }
    return !node.description.empty() && uses_[node.description] > 1;
  }

  const Fabric& fabric_;
  absl::flat_hash_map<absl::string_view, int> uses_;  // of each description
};

Extent ExtentOf(const Finding& finding, NamelessDestinations& nameless) {
  Extent extent{.severity = finding.severity,
                .destinations = HostlistWord(finding.destinations),
                .sources = HostlistWord(finding.sources),
                .aspects = HostlistWord(finding.aspects)};
  const size_t groups = std::ranges::count_if(finding.lids, [](Lid l) { return IsMulticast(l); });
  if (groups > 0) extent.groups = groups;
  if (finding.pairs + finding.host_switch_pairs > 0) {
    extent.pairs = finding.pairs;
    extent.host_switch_pairs = finding.host_switch_pairs;
    extent.destination_guids = nameless.GuidsOf(finding);
  } else if (finding.lids.size() > groups && finding.severity != Severity::kNote) {
    // The LIDs of a note hurt nobody, and come and go with virtual machines.
    extent.lids = finding.lids.size() - groups;
  }
  // Places that make up the id cannot change under it, and a longer cycle is no worse a loop.
  if (!finding.places.empty() && !finding.scope &&
      NewFinding(finding.kind, finding.severity, finding.places).id != finding.id) {
    extent.places = finding.places.size();
  }
  if (finding.magnitude > 0) extent.magnitude = finding.magnitude;
  return extent;
}

// The names of `list` that `limit` lacks, as a hostlist.
std::string NamesBeyond(const std::string& limit, const std::string& list) {
  if (limit.empty() || limit == list) return "";
  const std::vector<std::string> covered = ExpandHostlist(limit);
  const absl::flat_hash_set<absl::string_view> is_covered(covered.begin(), covered.end());
  std::vector<std::string> names = ExpandHostlist(list);
  std::erase_if(names, [&](const std::string& name) { return is_covered.contains(name); });
  return Hostlist(std::move(names));
}

bool IsTermName(absl::string_view name) {
  const auto has_it = [&](const auto& term) { return absl::EqualsIgnoreCase(name, term.first); };
  return absl::EqualsIgnoreCase(name, kSeverityTerm) || std::ranges::any_of(kCountTerms, has_it) ||
         std::ranges::any_of(kListTerms, has_it);
}

bool ReadTerm(absl::string_view term, Extent& extent) {
  const std::pair<absl::string_view, absl::string_view> parts =
      absl::StrSplit(term, absl::MaxSplits('=', 1));
  const std::string name = absl::AsciiStrToLower(parts.first);
  const absl::string_view value = parts.second;
  for (const auto& [known, count] : kCountTerms) {
    if (name == known) return absl::SimpleAtoi(value, &(extent.*count).emplace());
  }
  for (const auto& [known, list] : kListTerms) {
    if (name != known) continue;
    extent.*list = Printable(value);
    return !value.empty();
  }
  for (const Severity severity : {Severity::kError, Severity::kWarning, Severity::kNote}) {
    if (name != kSeverityTerm || !absl::EqualsIgnoreCase(value, Name(severity))) continue;
    extent.severity = severity;
    return true;
  }
  return false;
}

}  // namespace

void MeasureExtents(const Fabric& fabric, std::vector<Finding>& findings) {
  NamelessDestinations nameless(fabric);
  for (Finding& finding : findings) finding.extent = ExtentOf(finding, nameless);
}

std::string Growth(const Extent& limit, const Extent& extent) {
  std::vector<std::string> ways;
  if (limit.severity && extent.severity && extent.severity < limit.severity) {
    ways.push_back(absl::StrCat(Name(*limit.severity), " -> ", Name(*extent.severity)));
  }
  for (const auto& [name, count] : kCountTerms) {
    const std::optional<uint64_t>& was = limit.*count;
    const std::optional<uint64_t>& is = extent.*count;
    if (!was || !is || *is <= *was) continue;
    ways.push_back(absl::StrCat(name, " ", FormatCount(*was), " -> ", FormatCount(*is)));
  }
  for (const auto& [name, list] : kListTerms) {
    const std::string others = NamesBeyond(limit.*list, extent.*list);
    if (!others.empty()) ways.push_back(absl::StrCat("now also ", name, " ", others));
  }
  return absl::StrJoin(ways, "; ");
}

void CompleteExtent(const Extent& from, Extent& limit) {
  if (!limit.severity) limit.severity = from.severity;
  for (const auto& [name, count] : kCountTerms) {
    if (!(limit.*count)) limit.*count = from.*count;
  }
  for (const auto& [name, list] : kListTerms) {
    if ((limit.*list).empty()) limit.*list = from.*list;
  }
}

std::string FormatExtent(const Extent& extent) {
  std::vector<std::string> terms;
  if (extent.severity) terms.push_back(absl::StrCat(kSeverityTerm, "=", Name(*extent.severity)));
  for (const auto& [name, count] : kCountTerms) {
    if (const auto& value = extent.*count) terms.push_back(absl::StrCat(name, "=", *value));
  }
  for (const auto& [name, list] : kListTerms) {
    if (!(extent.*list).empty()) terms.push_back(absl::StrCat(name, "=", extent.*list));
  }
  return absl::StrCat("{", absl::StrJoin(terms, " "), "}");
}

bool StartsWithExtent(absl::string_view text) {
  const size_t equals = text.find('=');
  return absl::StartsWith(text, "{") && equals != absl::string_view::npos &&
         IsTermName(absl::StripAsciiWhitespace(text.substr(1, equals - 1)));
}

absl::StatusOr<Extent> ConsumeExtent(absl::string_view& text) {
  const size_t end = text.find('}');
  if (!absl::StartsWith(text, "{") || end == absl::string_view::npos) {
    return absl::InvalidArgumentError("the extent must stand between { and }, on one line");
  }
  Extent extent;
  for (const absl::string_view term :
       absl::StrSplit(text.substr(1, end - 1), absl::ByAnyChar(" \t"), absl::SkipEmpty())) {
    if (ReadTerm(term, extent)) continue;
    return absl::InvalidArgumentError(absl::StrCat(
        "\"", Printable(term), "\" is no term of an extent, such as pairs=12 or to=gpu[01-04]"));
  }
  text.remove_prefix(end + 1);
  return extent;
}

}  // namespace ibaudit::audit
