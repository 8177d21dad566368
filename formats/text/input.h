// The bytes of a file, a stream or a string, read once from start to end.
//
//   ASSIGN_OR_RETURN(std::string text, ReadTextFile(path, /*max_bytes=*/256 << 20));
//
// Files are read and never mapped: an SM may cut its dump short while we are in the middle of it.

#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/time/time.h"

namespace ibaudit::formats {

inline constexpr uint64_t kMaxInputBytes = uint64_t{128} << 30;
inline constexpr size_t kInputHeadBytes = 64 << 10;

struct NamedText {
  std::string name;
  absl::string_view bytes;
};

class Input {
 public:
  // "-" is standard input.
  static absl::StatusOr<Input> Open(const std::string& path, uint64_t max_bytes = kMaxInputBytes);
  // Fills a buffer as Read() does.
  using Source = std::function<absl::StatusOr<size_t>(char* buffer, size_t size)>;
  static absl::StatusOr<Input> OfStream(absl::string_view name, Source source,
                                        std::optional<absl::Time> written);
  // `bytes` must outlive the Input.
  Input(absl::string_view name, absl::string_view bytes, std::optional<absl::Time> written = {});

  // The name that messages use, which is printable.
  const std::string& name() const { return name_; }
  // The first 64 KiB of a file, or all of a string, whatever was read since.
  absl::string_view head() const { return source_ ? absl::string_view(head_) : memory_; }
  // When a file was last written. Unset for a pipe or a string.
  std::optional<absl::Time> written() const { return written_; }
  // Whether nothing tells beforehand that the input has an end: a pipe, or a packed file.
  bool is_stream() const { return source_ && size_ == 0; }
  uint64_t max_bytes() const { return max_bytes_; }

  // Makes more than `max_bytes` an error, at once where the size is known.
  absl::Status LimitTo(uint64_t max_bytes);

  // Fills `buffer`, and returns less than `size` only at the end.
  absl::StatusOr<size_t> Read(char* buffer, size_t size);
  absl::StatusOr<std::string> ReadAll();

 private:
  absl::Status ReadHead();
  absl::Status TooLarge() const;

  std::string name_;
  absl::string_view memory_;
  Source source_;
  std::string head_;
  std::optional<absl::Time> written_;
  uint64_t size_;  // 0 for a stream
  uint64_t position_ = 0;
  uint64_t max_bytes_ = kMaxInputBytes;
};

// False for the start of binary data.
bool IsText(absl::string_view head);

// An error that says what to do with an input that is not text.
absl::Status RequireText(const Input& input);

// The PlainText() of a whole file, or of standard input for "-", unpacked if need be.
absl::StatusOr<std::string> ReadTextFile(const std::string& path, uint64_t max_bytes);

}  // namespace ibaudit::formats
