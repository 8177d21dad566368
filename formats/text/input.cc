#include "formats/text/input.h"

#include <sys/stat.h>

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <memory>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "fabric/names.h"
#include "fabric/status_macros.h"
#include "formats/text/lines.h"
#include "formats/text/unpack.h"

namespace ibaudit::formats {
namespace {

absl::Status CannotReadInput(const std::string& name) {
  return absl::NotFoundError(absl::StrCat("cannot read ", name, ": ", std::strerror(errno)));
}

}  // namespace

Input::Input(absl::string_view name, absl::string_view bytes, std::optional<absl::Time> written)
    : name_(Printable(name)), memory_(bytes), written_(written), size_(bytes.size()) {}

absl::StatusOr<Input> Input::Open(const std::string& path, uint64_t max_bytes) {
  Input input(path == "-" ? "standard input" : path, "");
  std::shared_ptr<std::FILE> file;
  if (path == "-") {
    file.reset(stdin, [](std::FILE*) {});
  } else if (std::FILE* opened = std::fopen(path.c_str(), "rbe")) {
    file.reset(opened, std::fclose);
  } else {
    return CannotReadInput(input.name_);
  }
  struct stat status {};
  if (fstat(fileno(file.get()), &status) != 0) return CannotReadInput(input.name_);
  input.size_ = status.st_size;
  if (S_ISREG(status.st_mode)) input.written_ = absl::FromTimeT(status.st_mtime);
  input.source_ = [file, name = input.name_](char* buffer, size_t size) -> absl::StatusOr<size_t> {
    if (std::feof(file.get()) != 0) return 0;
    const size_t got = std::fread(buffer, 1, size, file.get());
    if (std::ferror(file.get()) != 0) return CannotReadInput(name);
    return got;
  };
  RETURN_IF_ERROR(input.LimitTo(max_bytes));
  RETURN_IF_ERROR(input.ReadHead());
  return input;
}

absl::StatusOr<Input> Input::OfStream(absl::string_view name, Source source,
                                      std::optional<absl::Time> written) {
  Input input(name, "", written);
  input.source_ = std::move(source);
  RETURN_IF_ERROR(input.ReadHead());
  return input;
}

absl::Status Input::ReadHead() {
  head_.resize(kInputHeadBytes);
  ASSIGN_OR_RETURN(const size_t size, source_(head_.data(), kInputHeadBytes));
  head_.resize(size);
  return absl::OkStatus();
}

absl::Status Input::LimitTo(uint64_t max_bytes) {
  max_bytes_ = max_bytes;
  return size_ > max_bytes_ ? TooLarge() : absl::OkStatus();
}

absl::StatusOr<size_t> Input::Read(char* buffer, size_t size) {
  size_t filled = position_ < head().size() ? head().copy(buffer, size, position_) : 0;
  if (source_ && filled < size) {
    ASSIGN_OR_RETURN(const size_t more, source_(buffer + filled, size - filled));
    filled += more;
  }
  position_ += filled;
  if (position_ > max_bytes_) return TooLarge();
  return filled;
}

absl::StatusOr<std::string> Input::ReadAll() {
  std::string bytes;
  bytes.reserve(size_ + kInputHeadBytes);
  for (size_t got = kInputHeadBytes; got == kInputHeadBytes;) {
    const size_t before = bytes.size();
    bytes.resize(before + kInputHeadBytes);
    ASSIGN_OR_RETURN(got, Read(&bytes[before], kInputHeadBytes));
    bytes.resize(before + got);
  }
  return bytes;
}

absl::Status Input::TooLarge() const {
  return absl::OutOfRangeError(
      absl::StrCat(name_, " is larger than the limit of ", FormatCount(max_bytes_ >> 20), " MiB"));
}

bool IsText(absl::string_view head) { return !absl::StrContains(head.substr(0, 32), '\0'); }

absl::Status RequireText(const Input& input) {
  if (IsText(input.head())) return absl::OkStatus();
  return absl::InvalidArgumentError(absl::StrCat(
      input.name(),
      " is not UTF-8 text, UTF-16 with a byte-order mark, or gzip, bzip2, xz, zstd, tar or zip"));
}

absl::StatusOr<std::string> ReadTextFile(const std::string& path, uint64_t max_bytes) {
  ASSIGN_OR_RETURN(Input input, Input::Open(path, max_bytes));
  ASSIGN_OR_RETURN(const std::string bytes, UnpackText(input));
  return PlainText(bytes);
}

}  // namespace ibaudit::formats
