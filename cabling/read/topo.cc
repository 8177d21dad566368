#include <optional>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "cabling/node_identity.h"
#include "cabling/read/ibnl.h"
#include "cabling/read/plan_readers.h"
#include "fabric/names.h"
#include "fabric/status_macros.h"
#include "formats/text/lines.h"

namespace ibaudit::cabling {
namespace {

// "TYPE NAME", perhaps with "CFG: ..." after it.
struct SectionLine {
  absl::string_view type;
  absl::string_view name;
  absl::string_view configuration;
};

std::optional<SectionLine> ParseSectionLine(absl::string_view line) {
  const auto words = PlanWords(line);
  if (words.size() < 2) return {};
  SectionLine section{words[0], words[1]};
  if (words.size() == 2) return section;
  if (!absl::StartsWithIgnoreCase(words[2], "CFG")) return {};
  section.configuration =
      absl::StripAsciiWhitespace(line.substr(words[2].data() + 3 - line.data()));
  if (!absl::ConsumePrefix(&section.configuration, ":")) return {};
  return section;
}

class TopoReader {
 public:
  TopoReader(SystemLibrary& library, PlanBuilder& builder) : library_(library), builder_(builder) {}

  absl::Status Read(const formats::NamedText& text) {
    section_.reset();
    formats::LineReader lines(text.name, text.bytes);
    while (const std::optional<formats::Line> line = lines.Next()) {
      place_ = {&text, line->number};
      GoTo(place_);
      RETURN_IF_ERROR(ReadLine(WithoutPlanComment(line->text)));
    }
    return lines.status();
  }

  absl::Status Build() {
    int64_t steps = kMaxAssemblySteps;
    for (System& system : systems_) {
      if (system.netlist == nullptr) continue;
      GoTo(system.place);
      ASSIGN_OR_RETURN(system.panel, AssembleSystem(*system.netlist, system.name, system.modifiers,
                                                    steps, builder_));
    }
    for (const Cable& cable : cables_) {
      GoTo(cable.place);
      ASSIGN_OR_RETURN(const Connector a, FindPort(systems_[cable.a], cable.a_port));
      ASSIGN_OR_RETURN(const Connector b, FindPort(systems_[cable.b], cable.b_port));
      // A port that can run faster than its peer does not make the link faster.
      const PlannedRate of_ports{.width = a.rate.width == b.rate.width ? a.rate.width : Width(),
                                 .speed = a.rate.speed == b.rate.speed ? a.rate.speed : Speed()};
      RETURN_IF_ERROR(builder_.Connect(a.end, b.end, RateOr(cable.rate, of_ports)));
    }
    return absl::OkStatus();
  }

 private:
  struct TextPlace {
    const formats::NamedText* text = nullptr;
    int64_t line = 0;
  };
  struct System {
    absl::string_view name;
    absl::string_view type;
    const Netlist* netlist = nullptr;
    TextPlace place;
    BoardModifiers modifiers;
    Connectors panel;
  };
  struct Cable {
    size_t a = 0;
    absl::string_view a_port;
    size_t b = 0;
    absl::string_view b_port;
    PlannedRate rate;
    TextPlace place;
  };

  void GoTo(TextPlace place) { builder_.At(place.text->name, place.line); }

  absl::Status ReadLine(absl::string_view line) {
    if (line.empty()) return absl::OkStatus();
    const auto arrow = SplitAtArrow(line);
    if (!arrow.ok()) return builder_.Error(arrow.status().message());
    if (*arrow) return ReadCable(**arrow);
    const std::optional<SectionLine> section = ParseSectionLine(line);
    if (!section) {
      return builder_.Error(
          "expected TYPE NAME [CFG: BOARD=MODIFIER,...] or PORT -> TYPE NAME PORT");
    }
    ASSIGN_OR_RETURN(section_, Mention(section->type, section->name));
    return Configure(systems_[*section_], section->configuration);
  }

  absl::Status ReadCable(const ArrowLine& arrow) {
    const auto far = PlanWords(arrow.after);
    if (arrow.before.empty() || far.size() != 3) {
      return builder_.Error("expected PORT -> TYPE NAME PORT");
    }
    if (!section_) return builder_.Error("a cable comes before the first TYPE NAME line");
    if (cables_.size() == kMaxPlanPorts) {
      return builder_.Error(
          absl::StrCat("more cable lines than the limit of ", FormatCount(kMaxPlanPorts)));
    }
    ASSIGN_OR_RETURN(const size_t other, Mention(far[0], far[1]));
    cables_.push_back({*section_, arrow.before, other, far[2], arrow.rate, place_});
    return absl::OkStatus();
  }

  absl::StatusOr<size_t> Mention(absl::string_view type, absl::string_view name) {
    ASSIGN_OR_RETURN(const Netlist* netlist, library_.Find(type));
    const auto [entry, added] = by_name_.try_emplace(NameKey(name), systems_.size());
    if (added) systems_.push_back({name, type, netlist, place_});
    if (systems_.size() > kMaxPlanNodes) {
      return builder_.Error(
          absl::StrCat("more systems than the limit of ", FormatCount(kMaxPlanNodes)));
    }
    const System& system = systems_[entry->second];
    if (system.netlist == netlist) return entry->second;
    return builder_.Error(absl::StrCat(name, " has the type ", type, " here, but ", system.type,
                                       " at ", system.place.text->name, ":", system.place.line));
  }

  absl::Status Configure(System& system, absl::string_view configuration) {
    for (const absl::string_view item :
         absl::StrSplit(configuration, ',', absl::SkipWhitespace())) {
      const std::vector<absl::string_view> parts = absl::StrSplit(item, '=');
      if (parts.size() != 2) return builder_.Error("expected CFG: BOARD=MODIFIER,...");
      system.modifiers[NameKey(parts[0])] = NameKey(parts[1]);
      system.place = place_;
    }
    return absl::OkStatus();
  }

  absl::StatusOr<Connector> FindPort(const System& system, absl::string_view port) {
    if (system.netlist == nullptr) return AddUndefinedPort(system, port);
    const auto found = system.panel.find(absl::AsciiStrToLower(port));
    if (found != system.panel.end()) return found->second;
    return builder_.Error(absl::StrCat(system.name, " (", system.type, ") has no port ", port,
                                       system.modifiers.empty() ? "" : " with this CFG"));
  }

  absl::StatusOr<Connector> AddUndefinedPort(const System& system, absl::string_view port) {
    if (absl::StartsWithIgnoreCase(port, "U1/")) port.remove_prefix(3);
    const bool numbered = ParsePlanPort(port).has_value();
    if (!numbered && !IsAdapterName(port.substr(0, port.find('/')))) {
      return builder_.Error(absl::StrCat(
          "no .ibnl file defines the type ", system.type, ", so ", system.name, " has no port ",
          port, ": give the definition's folder with --ibnl-dir or IBDM_IBNL_PATH"));
    }
    ASSIGN_OR_RETURN(const PlanEnd end, AddPlanEnd(builder_, {system.name, port}));
    if (numbered) RETURN_IF_ERROR(builder_.Label(end, port));
    return Connector{.end = end};
  }

  SystemLibrary& library_;
  PlanBuilder& builder_;
  TextPlace place_;
  std::optional<size_t> section_;
  std::vector<System> systems_;
  absl::flat_hash_map<std::string, size_t> by_name_;
  std::vector<Cable> cables_;
};

}  // namespace

bool IsTopoPlan(absl::string_view bytes) {
  formats::LineReader lines("", bytes.substr(0, formats::kMaxLineBytes));
  bool in_section = false;
  while (const std::optional<formats::Line> line = lines.Next()) {
    const absl::string_view text = WithoutPlanComment(line->text);
    if (text.empty()) continue;
    const size_t arrow = text.find("->");
    if (arrow != absl::string_view::npos &&
        (in_section || (PlanWords(text.substr(arrow + 2)).size() == 3 && text[0] != '['))) {
      return true;
    }
    const std::optional<SectionLine> section = ParseSectionLine(text);
    if (section && !section->configuration.empty()) return true;
    in_section = section.has_value();
  }
  return false;
}

absl::Status AddTopoPlans(absl::Span<const formats::NamedText> texts, SystemLibrary& library,
                          PlanBuilder& builder) {
  TopoReader reader(library, builder);
  for (const formats::NamedText& text : texts) RETURN_IF_ERROR(reader.Read(text));
  return reader.Build();
}

}  // namespace ibaudit::cabling
