#include "tests/support/run.h"

#include <fcntl.h>
#include <gtest/gtest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <system_error>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"

namespace ibaudit {
namespace {

std::vector<std::string> EnvironmentWith(std::map<std::string, std::string> variables) {
  for (char** entry = environ; *entry != nullptr; ++entry) {
    variables.insert(
        std::pair<std::string, std::string>(absl::StrSplit(*entry, absl::MaxSplits('=', 1))));
  }
  std::vector<std::string> entries;
  entries.reserve(variables.size());
  for (const auto& [name, value] : variables) entries.push_back(absl::StrCat(name, "=", value));
  return entries;
}

std::vector<char*> NullTerminated(const std::vector<std::string>& strings) {
  std::vector<char*> pointers(strings.size() + 1);
  for (size_t i = 0; i < strings.size(); ++i) pointers[i] = const_cast<char*>(strings[i].c_str());
  return pointers;
}

bool RedirectToFile(int descriptor, const std::string& path) {
  return dup2(open(path.c_str(), O_RDWR | O_CLOEXEC), descriptor) == descriptor;
}

}  // namespace

nlohmann::json RunResult::Json() const {
  if (nlohmann::json::accept(out)) return nlohmann::json::parse(out);
  ADD_FAILURE() << "standard output is not JSON: " << *this;
  return nullptr;
}

std::ostream& operator<<(std::ostream& out, const RunResult& run) {
  return out << "exit " << run.exit_code << "\n--- stdout\n"
             << run.out.substr(0, 8000) << "--- stderr\n"
             << run.err.substr(0, 8000);
}

RunResult RunProgram(const std::vector<std::string>& command, const RunOptions& options) {
  const TempDir streams;
  const std::string in = streams.Write("in", options.input);
  const std::string out = streams.Write("out", "");
  const std::string err = streams.Write("err", "");
  const std::vector<std::string> environment = EnvironmentWith(options.env);
  const std::vector<char*> argv = NullTerminated(command);
  const std::vector<char*> envp = NullTerminated(environment);

  const pid_t child = fork();
  if (child < 0) throw std::system_error(errno, std::generic_category(), "fork");
  if (child == 0) {
    if (RedirectToFile(STDIN_FILENO, in) && RedirectToFile(STDOUT_FILENO, out) &&
        RedirectToFile(STDERR_FILENO, err) &&
        (options.directory.empty() || chdir(options.directory.c_str()) == 0)) {
      alarm(options.timeout_seconds);
      execvpe(argv[0], argv.data(), envp.data());
    }
    _exit(127);
  }
  int status = 0;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  return {.exit_code = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status),
          .out = ReadFile(out),
          .err = ReadFile(err)};
}

RunResult RunIbaudit(std::vector<std::string> arguments, const RunOptions& options) {
  arguments.insert(arguments.begin(), IbauditPath());
  return RunProgram(arguments, options);
}

std::string ReadFile(const std::string& path) {
  const std::ifstream file(path, std::ios::binary);
  EXPECT_TRUE(file) << "cannot read " << path;
  std::ostringstream content;
  content << file.rdbuf();
  return content.str();
}

void WriteFile(const std::string& path, absl::string_view content) {
  std::filesystem::create_directories(std::filesystem::absolute(path).parent_path());
  std::ofstream file(path, std::ios::binary);
  EXPECT_TRUE(file << content << std::flush) << "cannot write " << path;
}

TempDir::TempDir() : path_(std::filesystem::temp_directory_path() / "ibaudit-test-XXXXXX") {
  if (mkdtemp(path_.data()) == nullptr) {
    throw std::system_error(errno, std::generic_category(), path_);
  }
}

TempDir::~TempDir() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

std::string TempDir::Path(absl::string_view name) const { return absl::StrCat(path_, "/", name); }

std::string TempDir::Write(absl::string_view name, absl::string_view content) const {
  WriteFile(Path(name), content);
  return Path(name);
}

}  // namespace ibaudit
