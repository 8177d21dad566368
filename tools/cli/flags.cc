#include "tools/cli/flags.h"

#include <unistd.h>

#include <CLI/CLI.hpp>
#include <cerrno>
#include <chrono>
#include <cstdlib>
#include <iostream>
#include <string>

#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "fabric/names.h"
#include "fabric/status_macros.h"
#include "formats/text/input.h"
#include "tools/app/ibdiag_conf.h"
#include "tools/sim/spec.h"

namespace ibaudit::cli {
namespace {

// The heading in --help of the flags that steer a sweep.
constexpr char kLiveFlags[] = "Live fabric";
constexpr char kWipeLine[] = "\r\033[K";

// Reads the file that $IBAUDIT_IBDIAG_CONF names, or else /etc/infiniband-diags/ibdiag.conf, which
// may be missing or closed to this user.
absl::StatusOr<app::IbdiagConf> LoadIbdiagConf() {
  const char* path = std::getenv("IBAUDIT_IBDIAG_CONF");
  if (path == nullptr || *path == '\0') {
    path = "/etc/infiniband-diags/ibdiag.conf";
    if (access(path, R_OK) != 0) {
      if (errno == EACCES) std::cerr << "ibaudit: going without " << path << ": no permission\n";
      return app::IbdiagConf();
    }
  }
  ASSIGN_OR_RETURN(const std::string text, formats::ReadTextFile(path, /*max_bytes=*/1 << 20));
  return app::ParseIbdiagConf(path, text);
}

class ProgressLine {
 public:
  void operator()(const scheduler::SweepProgress& progress) {
    const Clock::time_point now = Clock::now();
    if (now < next_) return;
    next_ = now + kInterval;
    std::cerr << kWipeLine + CountOf(progress.nodes, "node") + ", " +
                     CountOf(progress.answered, "reply", "replies") + ", " +
                     FormatCount(progress.waiting) + " queued, " +
                     CountOf(progress.retries, "retry", "retries");
  }

 private:
  using Clock = std::chrono::steady_clock;
  static constexpr std::chrono::milliseconds kInterval{200};

  Clock::time_point next_ = Clock::now() + kInterval;
};

void AddLiveFlags(CLI::App& app, app::LiveOptions& options, bool asks_sa) {
  const auto add = [&](const char* names, auto& value, const char* type, const char* help) {
    return app.add_option(names, value, help)->type_name(type)->group(kLiveFlags);
  };
  const auto between = [](int low, int high) { return CLI::Range(low, high).description(""); };
  add("-C,--Ca", options.port.device, "NAME", "Use this adapter");
  add("-P,--Port", options.port.number, "N", "Use this port")->check(between(0, kMaxPorts));
  add("-t,--timeout", options.timeout_ms, "MS", "Wait this long for a reply")
      ->check(between(1, app::kLongestTimeoutMs))
      ->capture_default_str();
  add("--window", options.window, "N", "Keep N requests in flight (default: 8 to 64, adapting)")
      ->check(between(1, scheduler::WindowOptions::kLargestFixedSize));
  add("--deadline", options.deadline, "TIME",
      "Stop reading after this long: 30, 500ms, 2m (or $IBAUDIT_DEADLINE)");
  add("-y,--m_key,--m-key", options.m_key, "KEY", "The fabric's M_Key (or $IBAUDIT_M_KEY)");
  auto* guid2mkey = add("--guid2mkey", options.guid2mkey, "FILE", "OpenSM's M_Key for each port");
  add("--neighbors", options.neighbors, "FILE", "OpenSM's list of cables, to choose among those")
      ->needs(guid2mkey);
  if (!asks_sa) return;
  add("--sa-key,--sa_key", options.sa_key, "KEY",
      "The SA's key, which multicast members need (or $IBAUDIT_SA_KEY)");
  add("--max-sa-queries", options.max_sa_queries, "N", "Ask the SA no more than this")
      ->check(between(0, 1'000'000'000))
      ->capture_default_str();
}

}  // namespace

void ApplyLiveDefaults(const CLI::App& app, const app::IbdiagConf& conf,
                       app::LiveOptions& options) {
  const auto is_open = [&](const char* flag) {
    const CLI::Option* option = app.get_option_no_throw(flag);
    return option != nullptr && option->empty();
  };
  const auto fill = [&](const char* flag, const char* variable, uint64_t set, std::string& value) {
    if (!is_open(flag)) return;
    if (const char* text = std::getenv(variable)) value = text;
    if (value.empty() && set != 0) value = absl::StrCat(set);
  };
  fill("--deadline", "IBAUDIT_DEADLINE", 0, options.deadline);
  fill("-y", "IBAUDIT_M_KEY", conf.m_key, options.m_key);
  fill("--sa-key", "IBAUDIT_SA_KEY", conf.sa_key, options.sa_key);
  if (is_open("-C")) options.port.device = conf.device;
  if (is_open("-P")) options.port.number = static_cast<int>(conf.port);
  if (is_open("-t") && conf.timeout_ms != 0) options.timeout_ms = static_cast<int>(conf.timeout_ms);
}

void AddSourceFlags(CLI::App& app, app::SourceOptions& options, SourceUse use) {
  const std::string group = use.reads_files ? "Fabric (live unless files or --sim are given)"
                                            : "Fabric (live unless --sim is given)";
  if (use.reads_files) {
    app.add_option("-i,--input", options.inputs,
                   "A snapshot, a dump file or a folder of them; may be repeated")
        ->type_name("PATH")
        ->allow_extra_args(false)
        ->group(group);
    AddNumberFlag(app, "--lmc", options.lmc, 0, 7, "The hosts' LMC, where files do not give it")
        ->group(group);
    AddNumberFlag(app, "--threads", options.threads, 1, 4096,
                  "Use at most N threads (default: one a core)");
  }
  if (use.takes_paths) {
    // Declared after -i, whose values would otherwise replace these.
    const auto add = [&options](const std::vector<std::string>& paths) {
      options.inputs.insert(options.inputs.end(), paths.begin(), paths.end());
    };
    app.add_option_function<std::vector<std::string>>(
           "PATH", add, "Snapshots, dump files or folders, as with -i")
        ->type_name("");
  }
  app.add_option("--sim", options.sim, "The built-in simulator, such as fat-tree:8")
      ->type_name("SPEC")
      ->group(group);
  app.add_option("--node-name-map", options.node_name_map, "Names for nodes, by GUID")
      ->type_name("FILE")
      ->group(group);
  AddLiveFlags(app, options.live, use.asks_sa);
}

SourceKind KindOf(const app::SourceOptions& options) {
  if (!options.inputs.empty()) return SourceKind::kFiles;
  return options.sim.empty() ? SourceKind::kFabric : SourceKind::kSimulator;
}

app::SourceOptions SourceOfOperand(app::SourceOptions shared, absl::string_view operand) {
  shared.inputs.clear();
  shared.sim.clear();
  if (absl::string_view spec = operand; absl::ConsumePrefix(&spec, "sim:") && !spec.empty()) {
    shared.sim = std::string(spec);
  } else if (operand != "live") {
    shared.inputs = {std::string(operand)};
  }
  return shared;
}

absl::Status SettleSourceFlags(const CLI::App& app, app::SourceOptions& options,
                               std::set<SourceKind> kinds) {
  if (kinds.empty()) kinds = {KindOf(options)};
  const bool real = kinds.contains(SourceKind::kFabric);
  const bool sweeps = real || kinds.contains(SourceKind::kSimulator);
  for (const CLI::Option* flag : app.get_options()) {
    if (flag->empty()) continue;
    const auto refuse = [&](const char* why) {
      return absl::InvalidArgumentError(absl::StrCat(flag->get_name(), " would be ignored: ", why));
    };
    if (!sweeps && flag->get_group() == kLiveFlags) return refuse("files are not swept");
    if (!real && (flag->check_name("-C") || flag->check_name("-P"))) {
      return refuse("the simulator uses no local port");
    }
    if (!kinds.contains(SourceKind::kFiles) && flag->check_name("--lmc")) {
      return refuse("a sweep reads each port's LMC");
    }
  }
  // This machine's port and keys are not the simulator's.
  ASSIGN_OR_RETURN(const app::IbdiagConf conf, real ? LoadIbdiagConf() : app::IbdiagConf());
  if (sweeps) ApplyLiveDefaults(app, conf, options.live);
  if (isatty(STDERR_FILENO) == 1) {
    options.live.on_progress = ProgressLine();
    options.live.on_read_end = [] { std::cerr << kWipeLine; };
  }
  return absl::OkStatus();
}

std::vector<std::string> SourceArguments(const app::SourceOptions& options) {
  std::vector<std::string> arguments;
  const auto add = [&](const char* flag, const std::string& value) {
    if (!value.empty()) arguments.insert(arguments.end(), {flag, value});
  };
  for (const std::string& input : options.inputs) add("-i", input);
  if (const auto spec = sim::ParseSimSpec(options.sim); spec.ok()) add("--sim", spec->text);
  add("-C", options.live.port.device);
  if (options.live.port.number != 0) add("-P", absl::StrCat(options.live.port.number));
  add("--guid2mkey", options.live.guid2mkey);
  add("--neighbors", options.live.neighbors);
  add("--node-name-map", options.node_name_map);
  if (options.lmc) add("--lmc", absl::StrCat(*options.lmc));
  return arguments;
}

void AddPlanFlags(CLI::App& app, const std::string& name, const std::string& description,
                  app::PlanOptions& options) {
  CLI::Option* plan = app.add_option(name, options.paths, description);
  if (plan->get_positional()) {
    plan->type_name("")->required();
  } else {
    plan->type_name("FILE")->allow_extra_args(false)->group("Plan");
  }
  app.add_option("--ibnl-dir", options.ibnl_folders, "Look here first for .ibnl definitions")
      ->type_name("DIR")
      ->allow_extra_args(false)
      ->needs(plan)
      ->group("Plan");
  app.add_option("--anchor", options.anchors, "Pair a planned port with a port or node GUID")
      ->type_name("NAME:PORT=GUID")
      ->allow_extra_args(false)
      ->needs(plan)
      ->group("Plan");
}

std::vector<std::string> PlanArguments(const app::PlanOptions& options) {
  std::vector<std::string> arguments;
  const auto add = [&](const char* flag, const std::vector<std::string>& values) {
    for (const std::string& value : values) arguments.insert(arguments.end(), {flag, value});
  };
  add("--plan", options.paths);
  add("--ibnl-dir", options.ibnl_folders);
  add("--anchor", options.anchors);
  return arguments;
}

CLI::Option* AddReportFile(CLI::App& app, const char* flag, std::string& path, const char* help) {
  return app.add_option(flag, path, help)->type_name("FILE")->group(kReportFlags);
}

void AddAllFlag(CLI::App& app, bool& all, const char* help) {
  app.add_flag("--all", all, help)->group(kReportFlags);
}

void AddCounterFlags(CLI::App& app, app::CounterOptions& options, const std::string& group) {
  app.add_flag("--counters", options.read,
               "Read port counters, and report cables whose errors grow")
      ->group(group);
  const auto set_over = [&options](const std::string& text) {
    options.read = true;
    const bool parsed =
        absl::ParseDuration(text, &options.over) || absl::ParseDuration(text + "s", &options.over);
    if (!parsed || options.over <= absl::ZeroDuration() || options.over > absl::Hours(24)) {
      throw CLI::ValidationError("--counters-over",
                                 "takes a time of up to a day, such as 30s or 5m");
    }
  };
  app.add_option_function<std::string>("--counters-over", set_over,
                                       "Read port counters twice, this long apart")
      ->type_name("TIME")
      ->group(kLiveFlags);
}

CLI::Option* AddSlFlag(CLI::App& app, std::optional<int>& sl) {
  return AddNumberFlag(app, "--sl", sl, 0, kServiceLevels - 1,
                       "Take it that all traffic uses SL N");
}

CLI::Option* AddHostsFlag(CLI::App& app, std::string& hosts, const std::string& about) {
  return app.add_option("--hosts", hosts, about + ": a Slurm hostlist, or @FILE")
      ->type_name("LIST");
}

CLI::Option* AddFailOnFlag(CLI::App& app, audit::Severity& fail_on) {
  const auto set = [&fail_on](const std::string& word) {
    fail_on = word == "warning" ? audit::Severity::kWarning : audit::Severity::kError;
  };
  return app
      .add_option_function<std::string>("--fail-on", set,
                                        "The least severity that fails (default: error)")
      ->type_name("error|warning")
      ->check(CLI::IsMember({"error", "warning"}).description(""));
}

}  // namespace ibaudit::cli
