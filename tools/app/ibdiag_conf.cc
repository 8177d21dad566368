#include "tools/app/ibdiag_conf.h"

#include <optional>
#include <tuple>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "fabric/ids.h"
#include "fabric/status_macros.h"
#include "formats/text/conventions.h"
#include "formats/text/lines.h"

namespace ibaudit::app {
absl::StatusOr<IbdiagConf> ParseIbdiagConf(absl::string_view name, absl::string_view text) {
  IbdiagConf conf;
  const std::tuple<absl::string_view, uint64_t*, uint64_t> numbers[] = {
      {"Port", &conf.port, kMaxPorts},
      {"timeout", &conf.timeout_ms, kLongestTimeoutMs},
      {"m_key", &conf.m_key, UINT64_MAX},
      {"sa_key", &conf.sa_key, UINT64_MAX}};
  formats::LineReader lines(name, text);
  while (const std::optional<formats::Line> line = lines.Next()) {
    std::pair<std::string, std::string> parts =
        absl::StrSplit(line->text.substr(0, line->text.find('#')), absl::MaxSplits('=', 1));
    auto& [setting, value] = parts;
    absl::StripAsciiWhitespace(&setting);
    absl::StripAsciiWhitespace(&value);
    if (value.empty()) continue;
    if (setting == "CA") conf.device = value;
    for (const auto& [known, target, most] : numbers) {
      if (setting != known) continue;
      const std::optional<uint64_t> number = formats::ParseConfNumber(value);
      if (!number || *number > most) {
        return absl::InvalidArgumentError(
            formats::AtLine(name, line->number,
                            absl::StrCat(known, " takes a number up to ",
                                         most == UINT64_MAX ? "64 bits" : absl::StrCat(most),
                                         ", in decimal or in hex after 0x")));
      }
      *target = *number;
    }
  }
  RETURN_IF_ERROR(lines.status());
  return conf;
}

}  // namespace ibaudit::app
