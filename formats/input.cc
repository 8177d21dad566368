#include "formats/input.h"

#include <sys/stat.h>

#include <cerrno>
#include <cstring>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "fabric/names.h"
#include "fabric/status_macros.h"
#include "formats/lines.h"

namespace ibaudit::formats {
namespace {

constexpr size_t kInputHeadBytes = 64 << 10;

absl::Status CannotReadInput(const std::string& name) {
  return absl::NotFoundError(absl::StrCat("cannot read ", name, ": ", std::strerror(errno)));
}

}  // namespace

Input::Input(absl::string_view name, absl::string_view bytes)
    : name_(Printable(name)), memory_(bytes), size_(bytes.size()) {}

absl::StatusOr<Input> Input::Open(const std::string& path, uint64_t max_bytes) {
  Input input(path == "-" ? "standard input" : path, "");
  if (path == "-") {
    input.file_.reset(stdin, [](std::FILE*) {});
  } else if (std::FILE* file = std::fopen(path.c_str(), "rbe")) {
    input.file_.reset(file, std::fclose);
  } else {
    return CannotReadInput(input.name_);
  }
  struct stat status {};
  if (fstat(fileno(input.file_.get()), &status) != 0) return CannotReadInput(input.name_);
  input.size_ = status.st_size;
  if (S_ISREG(status.st_mode)) input.written_ = absl::FromTimeT(status.st_mtime);
  RETURN_IF_ERROR(input.LimitTo(max_bytes));

  input.head_.resize(kInputHeadBytes);
  ASSIGN_OR_RETURN(const size_t size, input.ReadFromFile(input.head_.data(), kInputHeadBytes));
  input.head_.resize(size);
  return input;
}

absl::Status Input::LimitTo(uint64_t max_bytes) {
  max_bytes_ = max_bytes;
  return size_ > max_bytes_ ? TooLarge() : absl::OkStatus();
}

absl::StatusOr<size_t> Input::Read(char* buffer, size_t size) {
  size_t filled = position_ < head().size() ? head().copy(buffer, size, position_) : 0;
  if (file_ && filled < size) {
    ASSIGN_OR_RETURN(const size_t more, ReadFromFile(buffer + filled, size - filled));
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

absl::StatusOr<size_t> Input::ReadFromFile(char* buffer, size_t size) {
  if (std::feof(file_.get()) != 0) return 0;
  const size_t got = std::fread(buffer, 1, size, file_.get());
  if (std::ferror(file_.get()) != 0) return CannotReadInput(name_);
  return got;
}

absl::Status Input::TooLarge() const {
  return absl::OutOfRangeError(
      absl::StrCat(name_, " is larger than the limit of ", FormatCount(max_bytes_ >> 20), " MiB"));
}

bool IsText(absl::string_view head) { return !absl::StrContains(head.substr(0, 32), '\0'); }

absl::Status RequireText(const Input& input) {
  if (IsText(input.head())) return absl::OkStatus();
  return absl::InvalidArgumentError(
      absl::StrCat(input.name(),
                   " is not UTF-8 text: unpack an archive, save a spreadsheet as CSV, or convert "
                   "UTF-16 with iconv -f UTF-16 -t UTF-8"));
}

absl::StatusOr<std::string> ReadTextFile(const std::string& path, uint64_t max_bytes) {
  ASSIGN_OR_RETURN(Input input, Input::Open(path, max_bytes));
  RETURN_IF_ERROR(RequireText(input));
  ASSIGN_OR_RETURN(const std::string bytes, input.ReadAll());
  return PlainText(bytes);
}

}  // namespace ibaudit::formats
