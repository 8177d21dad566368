// The files inside an input: gzip, bzip2, xz and zstd, tar and zip, in any nesting, and UTF-16 as
// UTF-8. It all streams through memory, and nothing is written to disk.
//
//   RETURN_IF_ERROR(Unpack(input, [&](Input& file, bool is_member) { return Use(file); }));

#pragma once

#include <cstdint>
#include <string>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "formats/text/input.h"

namespace ibaudit::formats {

// These limits stop an input that inflates without end. Its own limit holds for the sum of what it
// unpacks to.
inline constexpr int kDeepestPacking = 6;
inline constexpr int kMostArchiveMembers = 100'000;
inline constexpr uint64_t kMostSkippedBytes = uint64_t{8} << 30;
inline constexpr uint64_t kMaxUtf16Bytes = uint64_t{1} << 30;

// `is_member` says that the file is one of an archive's, and named "bundle.tgz/path". It is false
// for a file that is only compressed, or not packed at all. The visitor need not read the file.
using FileVisitor = absl::FunctionRef<absl::Status(Input& file, bool is_member)>;

// Visits the files in order, but for hidden ones, and stops at the first error.
absl::Status Unpack(Input& input, FileVisitor visit);

// All the bytes of the one file that the input holds. It is an error if that is not text, or if
// there are several.
absl::StatusOr<std::string> UnpackText(Input& input);

}  // namespace ibaudit::formats
