// The bytes of a file, of standard input or of a string, read once from start to end.
//
//   ASSIGN_OR_RETURN(std::string text, ReadTextFile(path, /*max_bytes=*/256 << 20));
//
// Files are read and never mapped: an SM may cut its dump short while we are in the middle of it.

#pragma once

#include <cstdint>
#include <cstdio>
#include <memory>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/time/time.h"

namespace ibaudit::formats {

inline constexpr uint64_t kMaxInputBytes = uint64_t{128} << 30;

class Input {
 public:
  // "-" is standard input.
  static absl::StatusOr<Input> Open(const std::string& path, uint64_t max_bytes = kMaxInputBytes);
  // `bytes` must outlive the Input.
  Input(absl::string_view name, absl::string_view bytes);

  // The name that messages use, which is printable.
  const std::string& name() const { return name_; }
  // The first 64 KiB of a file, or all of a string, whatever was read since.
  absl::string_view head() const { return file_ ? absl::string_view(head_) : memory_; }
  // When a file was last written. Unset for a pipe or a string.
  std::optional<absl::Time> written() const { return written_; }
  // Makes more than `max_bytes` an error, at once where the size is known.
  absl::Status LimitTo(uint64_t max_bytes);

  // Fills `buffer`, and returns less than `size` only at the end.
  absl::StatusOr<size_t> Read(char* buffer, size_t size);
  absl::StatusOr<std::string> ReadAll();

 private:
  absl::StatusOr<size_t> ReadFromFile(char* buffer, size_t size);
  absl::Status TooLarge() const;

  std::string name_;
  absl::string_view memory_;
  std::shared_ptr<std::FILE> file_;
  std::string head_;
  std::optional<absl::Time> written_;
  uint64_t size_;  // 0 for a pipe
  uint64_t position_ = 0;
  uint64_t max_bytes_ = kMaxInputBytes;
};

// False for the start of UTF-16, an archive or other binary data.
bool IsText(absl::string_view head);

// An error that says what to do with an input that is not text.
absl::Status RequireText(const Input& input);

// The PlainText() of a whole file, or of standard input for "-".
absl::StatusOr<std::string> ReadTextFile(const std::string& path, uint64_t max_bytes);

}  // namespace ibaudit::formats
