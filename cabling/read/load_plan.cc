#include "cabling/read/load_plan.h"

#include <glob.h>

#include <algorithm>
#include <cstdlib>
#include <deque>
#include <filesystem>
#include <system_error>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "cabling/plan_builder.h"
#include "cabling/read/ibnl.h"
#include "cabling/read/plan_readers.h"
#include "fabric/names.h"
#include "fabric/status_macros.h"
#include "formats/text/input.h"
#include "formats/text/lines.h"
#include "formats/text/unpack.h"

namespace ibaudit::cabling {
namespace {

using formats::NamedText;

// An .ibnl file's boards look like a .topo file's sections, so only the whole file tells which it
// is.
enum class PlanFormat : uint8_t { kIbdm, kCsv, kFabric };

PlanFormat PlanFormatOf(absl::string_view bytes) {
  if (!formats::IsText(bytes)) return PlanFormat::kFabric;
  const std::string head = formats::PlainText(bytes.substr(0, 64 << 10));
  // The LINKS of a db_csv have the titles of a table of cables.
  if (absl::StrContains(head, "START_NODES")) return PlanFormat::kFabric;
  if (IsCsvPlan(head)) return PlanFormat::kCsv;
  return IsNetlist(head) || IsTopoPlan(head) ? PlanFormat::kIbdm : PlanFormat::kFabric;
}

// Snapshots and dumps with tables may be far larger than any plan, and are read as streams. A pipe
// cannot be looked at first.
absl::StatusOr<bool> IsFabricPath(const std::string& path) {
  std::error_code ignored;
  if (std::filesystem::is_directory(path, ignored)) return true;
  if (!std::filesystem::is_regular_file(path, ignored)) return false;
  ASSIGN_OR_RETURN(formats::Input input, formats::Input::Open(path));
  int plans = 0;
  const auto look = [&](const formats::Input& file, bool) {
    const bool is_only_plan = PlanFormatOf(file.head()) != PlanFormat::kFabric && ++plans == 1;
    return is_only_plan ? absl::OkStatus() : absl::CancelledError();
  };
  return !formats::Unpack(input, look).ok();
}

class PlanLoader {
 public:
  absl::Status AddText(const NamedText& saved) {
    formats::Input input(saved.name, saved.bytes);
    RETURN_IF_ERROR(input.LimitTo(kMaxPlanFileBytes));
    const absl::StatusOr<std::string> bytes = formats::UnpackText(input);
    const PlanFormat format = bytes.ok() ? PlanFormatOf(*bytes) : PlanFormat::kFabric;
    if (absl::IsOutOfRange(bytes.status())) return bytes.status();
    if (format == PlanFormat::kFabric) {
      return AddKnownGood(saved.name, formats::LoadFabricTexts({saved}));
    }
    const NamedText text{saved.name, contents_.emplace_back(formats::PlainText(*bytes))};
    if (format == PlanFormat::kCsv) {
      tables_.push_back(text);
    } else if (IsNetlist(text.bytes)) {
      library_.Add(text);
    } else {
      topos_.push_back(text);
    }
    return absl::OkStatus();
  }

  absl::Status AddFile(const std::string& path) {
    ASSIGN_OR_RETURN(const bool is_fabric, IsFabricPath(path));
    if (is_fabric) return AddKnownGood(path, formats::LoadFabricFiles({path}));
    ASSIGN_OR_RETURN(formats::Input input, formats::Input::Open(path, kMaxPlanFileBytes));
    ASSIGN_OR_RETURN(const std::string bytes, input.ReadAll());
    return AddText({input.name(), bytes});
  }

  absl::Status AddDefinitionsIn(const std::string& folder) {
    ASSIGN_OR_RETURN(const std::vector<std::string> paths, ListIbnlFiles(folder));
    if (topos_.empty()) return absl::OkStatus();
    for (const std::string& path : paths) {
      ASSIGN_OR_RETURN(const std::string bytes, formats::ReadTextFile(path, kMaxPlanFileBytes));
      library_.Add({path, bytes});
    }
    return absl::OkStatus();
  }

  // Tables come last, since they may use the front-panel names of a system in a .topo file.
  absl::StatusOr<Plan> Finish() && {
    RETURN_IF_ERROR(AddTopoPlans(topos_, library_, builder_));
    for (const NamedText& table : tables_) RETURN_IF_ERROR(AddCsvPlan(table, builder_));
    Plan plan = std::move(builder_).Finish();
    if (!plan.cables.empty()) return plan;
    if (!plan.conflicts.empty()) return absl::InvalidArgumentError(plan.conflicts[0]);
    return absl::InvalidArgumentError(absl::StrCat(
        "the plan has no cables", plan.files.empty() ? "" : ": ", absl::StrJoin(plan.files, ", ")));
  }

 private:
  absl::Status AddKnownGood(const std::string& name, const absl::StatusOr<Fabric>& fabric) {
    builder_.At(name, 0);
    if (!fabric.ok()) {
      return absl::InvalidArgumentError(absl::StrCat(
          Printable(name),
          " is no .topo plan, and no CSV with the columns StartDevice, StartPort, EndDevice and "
          "EndPort (save a spreadsheet as CSV). As a known-good fabric: ",
          fabric.status().message()));
    }
    for (const Remark& remark : fabric->data().remarks) {
      if (remark.kind == Remark::Kind::kUnread) builder_.Remark(remark.text);
    }
    return builder_.AddFabric(*fabric);
  }

  PlanBuilder builder_;
  SystemLibrary library_;
  std::deque<std::string> contents_;
  std::vector<NamedText> topos_;
  std::vector<NamedText> tables_;
};

}  // namespace

std::vector<std::string> IbnlFolders(std::vector<std::string> given) {
  const char* const variable = std::getenv("IBDM_IBNL_PATH");
  for (const absl::string_view folder : absl::StrSplit(variable == nullptr ? "" : variable,
                                                       absl::ByAnyChar(":,"), absl::SkipEmpty())) {
    std::error_code ignored;
    if (std::filesystem::is_directory(std::string(folder), ignored)) given.emplace_back(folder);
  }
  glob_t installed{};
  if (glob("/usr/{lib/*-linux-*,lib,lib64}/ibdm*/ibnl/", GLOB_BRACE, nullptr, &installed) == 0) {
    given.insert(given.end(), installed.gl_pathv, installed.gl_pathv + installed.gl_pathc);
  }
  globfree(&installed);
  return given;
}

absl::StatusOr<std::vector<std::string>> ListIbnlFiles(const std::string& folder) {
  std::error_code error;
  std::vector<std::string> paths;
  for (std::filesystem::directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error)) {
    if (entry->path().extension() == ".ibnl") paths.push_back(entry->path());
  }
  if (error) {
    return absl::NotFoundError(
        absl::StrCat("cannot read the folder ", Printable(folder), ": ", error.message()));
  }
  std::ranges::sort(paths);
  return paths;
}

absl::StatusOr<Plan> LoadPlanFiles(const std::vector<std::string>& paths,
                                   const std::vector<std::string>& ibnl_folders) {
  PlanLoader loader;
  for (const std::string& path : paths) RETURN_IF_ERROR(loader.AddFile(path));
  for (const std::string& folder : ibnl_folders) RETURN_IF_ERROR(loader.AddDefinitionsIn(folder));
  return std::move(loader).Finish();
}

absl::StatusOr<Plan> LoadPlanTexts(const std::vector<NamedText>& texts) {
  PlanLoader loader;
  for (const NamedText& text : texts) RETURN_IF_ERROR(loader.AddText(text));
  return std::move(loader).Finish();
}

}  // namespace ibaudit::cabling
