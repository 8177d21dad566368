#include "tools/ibaudit/output.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <set>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_cat.h"
#include "fabric/formats/load.h"
#include "fabric/names.h"
#include "fabric/status_macros.h"
#include "tools/ibaudit/source.h"

namespace ibaudit {
namespace {

absl::Status CannotWrite(const std::string& path) {
  return absl::UnavailableError(
      absl::StrCat("cannot write ", Printable(path), ": ", std::strerror(errno)));
}

// errno cannot tell, as much may have run since the write that failed.
bool IsAbandonedPipe(const std::ostream& out) {
  pollfd standard_output{.fd = STDOUT_FILENO};
  return &out == &std::cout && poll(&standard_output, 1, 0) == 1 &&
         (standard_output.revents & POLLERR) != 0;
}

absl::Status WriteStream(std::ostream& out, const std::string& name,
                         absl::FunctionRef<void(std::ostream&)> write) {
  if (out) write(out);
  // A reader that has seen enough, such as head, does not change the verdict.
  if (!out.flush() && errno != EPIPE && !IsAbandonedPipe(out)) return CannotWrite(name);
  return absl::OkStatus();
}

mode_t ModeForNewFiles() {
  const mode_t mask = umask(0);
  umask(mask);
  return 0666 & ~mask;
}

absl::StatusOr<std::vector<std::string>> InputFiles(const SourceOptions& source,
                                                    const std::vector<std::string>& others) {
  ASSIGN_OR_RETURN(std::vector<std::string> inputs, ListFabricFiles(source.inputs));
  inputs.insert(inputs.end(), {source.node_name_map, source.path_sl, source.live.guid2mkey,
                               source.live.neighbors});
  for (const std::string& other : others) {
    ASSIGN_OR_RETURN(const std::vector<std::string> more, ListFabricFiles({other}));
    inputs.insert(inputs.end(), more.begin(), more.end());
  }
  return inputs;
}

}  // namespace

absl::Status WriteOutput(const std::string& path, absl::FunctionRef<void(std::ostream&)> write) {
  if (path == "-") return WriteStream(std::cout, "standard output", write);

  struct stat old {};
  const bool exists = stat(path.c_str(), &old) == 0;
  if (exists && !S_ISREG(old.st_mode)) {
    // A rename would replace the device or pipe itself.
    std::ofstream out(path, std::ios::binary);
    return WriteStream(out, path, write);
  }

  const std::string target = exists ? std::filesystem::canonical(path).string() : path;
  std::string temporary = target + ".tmp-XXXXXX";
  const int descriptor = mkostemp(temporary.data(), O_CLOEXEC);
  if (descriptor < 0) return CannotWrite(path);
  const absl::Cleanup remove_temporary = [&] {
    close(descriptor);
    unlink(temporary.c_str());
  };
  std::ofstream out(temporary, std::ios::binary);
  RETURN_IF_ERROR(WriteStream(out, path, write));
  if (fchmod(descriptor, exists ? old.st_mode & 0777 : ModeForNewFiles()) != 0 ||
      fsync(descriptor) != 0 || rename(temporary.c_str(), target.c_str()) != 0) {
    return CannotWrite(path);
  }
  return absl::OkStatus();
}

absl::Status CheckOutputPaths(const std::vector<OutputFile>& files, const SourceOptions& source,
                              const std::vector<std::string>& others) {
  const auto names_a_file = [](const OutputFile& file) {
    return !file.path.empty() && file.path != "-";
  };
  std::vector<std::string> inputs;
  if (std::ranges::any_of(files, names_a_file)) {
    ASSIGN_OR_RETURN(inputs, InputFiles(source, others));
  }
  const auto resolved = [](const std::string& path) {
    std::error_code error;
    const auto real = std::filesystem::weakly_canonical(std::filesystem::absolute(path), error);
    return error ? path : real.string();
  };
  std::set<std::string> taken;
  for (const std::string& input : inputs) {
    if (!input.empty() && input != "-") taken.insert(resolved(input));
  }
  for (const OutputFile& file : files) {
    if (file.path.empty() || file.path == "/dev/null") continue;
    if (taken.insert(resolved(file.path)).second) continue;
    if (file.path == "-") {
      return absl::InvalidArgumentError("only one output can go to standard output");
    }
    return absl::InvalidArgumentError(absl::StrCat("will not write ", Printable(file.path),
                                                   ": it is also an input or another output"));
  }
  return absl::OkStatus();
}

absl::Status WriteOutputs(const std::vector<OutputFile>& files,
                          absl::FunctionRef<void(std::ostream&)> write_text) {
  absl::Status status;
  bool text_replaced = false;
  for (const OutputFile& file : files) {
    if (!file.path.empty()) status.Update(WriteOutput(file.path, file.write));
    text_replaced |= file.path == "-";
  }
  if (!text_replaced) status.Update(WriteOutput("-", write_text));
  return status;
}

bool UseColour() {
  const char* no_colour = std::getenv("NO_COLOR");
  return isatty(STDOUT_FILENO) == 1 && (no_colour == nullptr || *no_colour == '\0');
}

}  // namespace ibaudit
