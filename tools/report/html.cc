#include <sstream>
#include <string>

#include "absl/strings/str_replace.h"
#include "fabric/names.h"
#include "page_files.h"
#include "tools/report/exports.h"
#include "tools/report/page_data.h"

namespace ibaudit {
namespace {

constexpr size_t kMaxPlainTextBytes = 60'000;

std::string HtmlText(absl::string_view text) {
  return absl::StrReplaceAll(text,
                             {{"&", "&amp;"}, {"<", "&lt;"}, {">", "&gt;"}, {"\"", "&quot;"}});
}

}  // namespace

void WriteHtml(std::ostream& out, const CheckReport& report) {
  // For mail readers, which run no script.
  std::ostringstream text;
  WriteCheckText(text, report, {});
  // One pass, so that a name which looks like a slot is not filled in turn.
  out << absl::StrReplaceAll(kPageHtml,
                             {{"{{VERDICT}}", Name(report.verdict)},
                              {"{{HEADLINE}}", HtmlText(Printable(Headline(report)))},
                              {"{{TEXT}}", HtmlText(text.str().substr(0, kMaxPlainTextBytes))},
                              {"{{STYLE}}", kPageStyle},
                              {"{{SCRIPT}}", kPageScript},
                              {"{{DATA}}", PageData(report)}});
}

}  // namespace ibaudit
