// The files in tests/data/formats: what OpenSM and infiniband-diags wrote for the file `net` there,
// with LMC 1 and two multicast groups. LIDs are in brackets.
//
//   h0 (2) - a (4) - b (5) - c (6) - h2 (14)      h1 (8) - b      dual (10) - a, dual (12) - b

#pragma once

#include <gtest/gtest.h>

#include <map>
#include <ostream>
#include <sstream>
#include <string>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "audit/checks/audit.h"
#include "formats/load.h"
#include "tests/support/run.h"

namespace ibaudit::formats {

inline const std::string kSampleFolder = SourcePath("tests/data/formats");

// By name.
using Texts = std::map<std::string, std::string>;

inline std::string Sample(const std::string& name) {
  return ReadFile(absl::StrCat(kSampleFolder, "/", name));
}

inline Texts Samples(const std::vector<std::string>& names) {
  Texts texts;
  for (const std::string& name : names) texts[name] = Sample(name);
  return texts;
}

// Between them these use every reader of topologies and forwarding tables.
inline std::vector<Texts> SampleSets() {
  return {Samples({"opensm-subnet.lst", "opensm.fdbs", "opensm.mcfdbs"}),
          Samples({"ibnetdiscover.txt", "dump_fts.txt", "dump_fts-M.txt"}),
          Samples({"ibnetdiscover-p.txt", "dump_fts-n.txt", "dump_fts-n-M.txt"}),
          Samples({"ibnetdiscover-g-full.txt", "opensm-lfts.dump", "opensm.mcfdbs"})};
}

inline absl::StatusOr<Fabric> TryLoad(const Texts& texts, const LoadOptions& options = {}) {
  std::vector<NamedText> named;
  for (const auto& [name, bytes] : texts) named.push_back({name, bytes});
  return LoadFabricTexts(named, options);
}

inline std::string LoadError(const Texts& texts, const LoadOptions& options = {}) {
  return std::string(TryLoad(texts, options).status().message());
}

using Writer = void (*)(const Fabric&, std::ostream&);

inline std::string Written(Writer write, const Fabric& fabric) {
  std::ostringstream out;
  write(fabric, out);
  return out.str();
}

// Changes the first `from`.
inline void Edit(std::string& text, const std::string& from, const std::string& to) {
  const size_t at = text.find(from);
  ASSERT_NE(at, std::string::npos) << from;
  text.replace(at, from.size(), to);
}

inline std::string WithoutLines(absl::string_view text, absl::string_view that_hold) {
  std::string rest;
  for (const absl::string_view line : absl::StrSplit(text, '\n')) {
    if (!absl::StrContains(line, that_hold)) absl::StrAppend(&rest, line, "\n");
  }
  return rest;
}

struct Checked {
  explicit Checked(Fabric loaded) : fabric(std::move(loaded)) {}
  explicit Checked(const Texts& texts, const LoadOptions& options = {})
      : Checked(TryLoad(texts, options).value()) {}

  uint64_t Pairs(routing::Outcome outcome) const { return audit.unicast.host_pairs[outcome]; }
  std::string Messages() const {
    std::string all;
    for (const audit::Finding& finding : audit.findings)
      absl::StrAppend(&all, finding.message, "\n");
    return all;
  }
  // Incomplete, with no broken pair, and with this in a message.
  testing::AssertionResult BlamesTheFile(absl::string_view words) const {
    if (verdict == audit::Verdict::kIncomplete && audit.unicast.host_pairs.broken() == 0 &&
        audit.unicast.host_switch_pairs.broken() == 0 && absl::StrContains(Messages(), words)) {
      return testing::AssertionSuccess();
    }
    return testing::AssertionFailure() << Name(verdict) << "\n" << Messages();
  }

  Fabric fabric;
  audit::checks::AuditResult audit = audit::checks::Audit(fabric);
  audit::Verdict verdict = audit::Judge(audit.findings);
};

}  // namespace ibaudit::formats
