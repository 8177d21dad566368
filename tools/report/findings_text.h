// Causes and findings as a person reads them, for any command's report.
//
//   error    forwarding loop for h3-1-1 (LID 134)                       124 pairs
//            agg3-1 port 5 -> core1-0 port 4 -> agg3-1
//            fix      make the SM sweep (kill -HUP for OpenSM); ...
//            suspect  agg3-1 entry 134 holds port 5, which leads no nearer; ...
//            hurts    h[0-2,4-7]-[0-3]-[0-3], h3-[0,2-3]-[0-3]

#pragma once

#include <functional>
#include <ostream>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "audit/causes/causes.h"
#include "audit/core/finding.h"

namespace ibaudit::report {

struct TextStyle {
  bool colour = false;
  // List every finding and cut no list. Otherwise the text is bounded, and names --all.
  bool all = false;
  // The flags that make another command read the same fabric, such as {"-i", "night.ibsnap"}.
  std::vector<std::string> source_arguments;
};

// Gives further lines for a finding, such as a command to run or its status since the last run.
using MoreDetails = std::function<std::vector<audit::Detail>(const audit::Finding&)>;

// "leaf1 port 5", or the name alone.
std::string PlaceText(const audit::Place& place);

// Cuts after a whole item where there is one, so that what is left of a hostlist still expands.
std::string ShortenedList(const std::string& list, const TextStyle& style);

// "and 12 more (--all shows them)".
std::string AndMore(size_t count);

// "FAIL  <summary>" and a newline. A `caution` takes the verdict's place, in a warning's colour.
void WriteVerdictLine(std::ostream& out, audit::Verdict verdict, absl::string_view summary,
                      const TextStyle& style, absl::string_view caution = "");

// `findings` are in report order. Each is preceded by an empty line.
void WriteFindings(std::ostream& out, absl::Span<const audit::Finding> findings,
                   const TextStyle& style, const MoreDetails& more = nullptr);

// The same for causes. With `style.all`, each is followed by its findings among `findings`, for
// which `more` is called too.
void WriteCauses(std::ostream& out, absl::Span<const audit::causes::Cause> causes,
                 absl::Span<const audit::Finding> findings, const TextStyle& style,
                 const MoreDetails& more = nullptr);

// A cause's summary, with its fix as the first detail.
audit::Finding Shown(const audit::causes::Cause& cause);

// The severity, the message and the pairs; and the lines below them.
void WriteHeading(std::ostream& out, const audit::Finding& finding, const TextStyle& style);
void WriteDetails(std::ostream& out, absl::Span<const audit::Detail> details);

// The table that closes a report: labels, with their texts in one column. An empty label continues
// the row before.
void WriteSummaryRows(std::ostream& out, absl::Span<const audit::Detail> rows);

// A row for each text, the first of them labelled.
void AddRows(const std::string& label, absl::Span<const std::string> texts,
             std::vector<audit::Detail>& rows);

// "2 errors, 1 warning", or "" if there are no findings.
std::string CountBySeverity(absl::Span<const audit::Finding> findings);

// The lines under a finding's message: its cycle, its suspects, its own details, and whom it hurts.
std::vector<audit::Detail> DetailsOf(const audit::Finding& finding, const TextStyle& style);

// `word`, quoted if a shell would read it as anything else.
std::string ShellWord(absl::string_view word);

}  // namespace ibaudit::report
