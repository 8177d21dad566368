#include "tools/cli/output.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <fstream>
#include <iostream>

#include "tools/app/replace_file.h"

namespace ibaudit::cli {
namespace {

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
  if (!out.flush() && errno != EPIPE && !IsAbandonedPipe(out)) return app::CannotWrite(name);
  return absl::OkStatus();
}

bool IsOpenAs(int descriptor, const struct stat& file) {
  struct stat opened {};
  return fstat(descriptor, &opened) == 0 && opened.st_dev == file.st_dev &&
         opened.st_ino == file.st_ino;
}

// The stream that the shell has sent to the file `path`, if any. With ">>log", /dev/stdout is such
// a path, and replacing it would lose the log.
std::ostream* RedirectedStream(const std::string& path) {
  struct stat file {};
  if (stat(path.c_str(), &file) != 0 || !S_ISREG(file.st_mode)) return nullptr;
  if (IsOpenAs(STDOUT_FILENO, file)) return &std::cout;
  return IsOpenAs(STDERR_FILENO, file) ? &std::cerr : nullptr;
}

}  // namespace

absl::Status WriteOutput(const std::string& path, absl::FunctionRef<void(std::ostream&)> write) {
  if (path == "-") return WriteStream(std::cout, "standard output", write);
  if (std::ostream* stream = RedirectedStream(path)) return WriteStream(*stream, path, write);

  struct stat old {};
  const bool exists = stat(path.c_str(), &old) == 0;
  if (!exists && errno != ENOENT) return app::CannotWrite(path);
  if (exists && !S_ISREG(old.st_mode)) {
    // A rename would replace the device or pipe itself.
    std::ofstream out(path, std::ios::binary);
    return WriteStream(out, path, write);
  }
  return app::ReplaceFile(path, write);
}

absl::Status WriteOutputs(const std::vector<OutputFile>& files,
                          absl::FunctionRef<void(std::ostream&)> write_text) {
  absl::Status status;
  bool text_replaced = false;
  for (const OutputFile& file : files) {
    if (!file.path.empty()) status.Update(WriteOutput(file.path, file.write));
    text_replaced |= file.path == "-" || RedirectedStream(file.path) == &std::cout;
  }
  if (!text_replaced) status.Update(WriteOutput("-", write_text));
  return status;
}

bool UseColour() {
  const char* no_colour = std::getenv("NO_COLOR");
  return isatty(STDOUT_FILENO) == 1 && (no_colour == nullptr || *no_colour == '\0');
}

}  // namespace ibaudit::cli
