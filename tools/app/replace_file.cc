#include "tools/app/replace_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstring>
#include <fstream>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_cat.h"
#include "fabric/names.h"
#include "tools/app/interrupt.h"

namespace ibaudit::app {
namespace {

mode_t ModeForNewFiles() {
  const mode_t mask = umask(0);
  umask(mask);
  return 0666 & ~mask;
}

}  // namespace

absl::Status CannotWrite(const std::string& path) {
  return absl::UnavailableError(
      absl::StrCat("cannot write ", Printable(path), ": ", std::strerror(errno)));
}

std::filesystem::path FollowLinks(std::filesystem::path path) {
  constexpr int kMostLinks = 40;  // as in the kernel, which then refuses the path
  std::error_code no_link;
  for (int i = 0; i < kMostLinks; ++i) {
    const std::filesystem::path target = read_symlink(path, no_link);
    if (no_link) break;
    path = path.parent_path() / target;
  }
  return path;
}

absl::Status ReplaceFile(const std::string& path, absl::FunctionRef<void(std::ostream&)> write) {
  struct stat old {};
  const bool exists = stat(path.c_str(), &old) == 0;
  const std::string target = FollowLinks(path);
  std::string temporary = target + ".tmp-XXXXXX";
  const TemporaryFileGuard remove_temporary(temporary);
  const int descriptor = mkostemp(temporary.data(), O_CLOEXEC);
  if (descriptor < 0) return CannotWrite(path);
  const absl::Cleanup close_temporary = [&] { close(descriptor); };
  std::ofstream out(temporary, std::ios::binary);
  if (out) write(out);
  if (!out.flush() || fchmod(descriptor, exists ? old.st_mode & 0777 : ModeForNewFiles()) != 0 ||
      fsync(descriptor) != 0 || rename(temporary.c_str(), target.c_str()) != 0) {
    return CannotWrite(path);
  }
  return absl::OkStatus();
}

}  // namespace ibaudit::app
