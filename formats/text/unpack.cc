#include "formats/text/unpack.h"

#include <archive.h>
#include <archive_entry.h>
#include <iconv.h>
#include <zlib.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "fabric/names.h"
#include "fabric/status_macros.h"

namespace ibaudit::formats {
namespace {

using ArchiveHandle = std::unique_ptr<archive, int (*)(archive*)>;

// Compression and an archive within it are two layers, so that the first is read to its checksum.
enum class Packing : uint8_t { kNone, kGzip, kCompressed, kArchive };

ArchiveHandle NewArchiveHandle(Packing packing) {
  ArchiveHandle handle(archive_read_new(), archive_read_free);
  if (packing == Packing::kArchive) {
    archive_read_support_format_tar(handle.get());
    archive_read_support_format_zip_streamable(handle.get());
    return handle;
  }
  for (const auto support : {archive_read_support_filter_bzip2, archive_read_support_filter_xz,
                             archive_read_support_filter_zstd, archive_read_support_format_raw,
                             archive_read_support_format_empty}) {
    support(handle.get());
  }
  return handle;
}

Packing PackingOf(absl::string_view head) {
  // libarchive takes zeros for the end of a tar file.
  if (head.empty() || head.front() == '\0') return Packing::kNone;
  if (absl::StartsWith(head, "\x1F\x8B")) return Packing::kGzip;
  const auto opens = [&](const ArchiveHandle& handle) {
    return archive_read_open_memory(handle.get(), head.data(), head.size()) == ARCHIVE_OK;
  };
  // Raw bytes always open, so a failure is that of a filter that knew the start.
  const ArchiveHandle filters = NewArchiveHandle(Packing::kCompressed);
  if (!opens(filters) || archive_filter_count(filters.get()) > 1) return Packing::kCompressed;
  return opens(NewArchiveHandle(Packing::kArchive)) ? Packing::kArchive : Packing::kNone;
}

absl::Status CannotUnpack(const Input& input, const char* cause) {
  return absl::DataLossError(absl::StrCat(
      "cannot unpack ", input.name(), ": ",
      Printable(absl::StripAsciiWhitespace(cause != nullptr ? cause : "it is cut or damaged"))));
}

// Such as the "._name" that macOS puts beside each file.
bool IsHiddenMember(absl::string_view path) {
  return absl::StartsWith(path.substr(path.rfind('/') + 1), ".");
}

absl::StatusOr<std::string> Utf16AsUtf8(Input& input) {
  RETURN_IF_ERROR(input.LimitTo(std::min(input.max_bytes(), kMaxUtf16Bytes)));
  ASSIGN_OR_RETURN(std::string wide, input.ReadAll());
  std::string text(wide.size() / 2 * 3, '\0');
  char* from = wide.data();
  char* to = text.data();
  size_t left = wide.size();
  size_t room = text.size();
  iconv_t converter = iconv_open("UTF-8", "UTF-16");
  // A file that is cut within a character is read up to there, as any cut file is.
  const bool converted =
      iconv(converter, &from, &left, &to, &room) != static_cast<size_t>(-1) || errno == EINVAL;
  iconv_close(converter);
  if (!converted) {
    return absl::InvalidArgumentError(input.name() + " starts as UTF-16 does, but is not UTF-16");
  }
  text.resize(to - text.data());
  return text;
}

// libarchive does not check gzip's CRC, so one damaged bit would pass for a fault of the fabric.
// zlib does.
class GzipStream {
 public:
  explicit GzipStream(Input& input) : input_(input) { inflateInit2(&zlib_, 16 + MAX_WBITS); }
  ~GzipStream() { inflateEnd(&zlib_); }
  GzipStream(const GzipStream&) = delete;
  GzipStream& operator=(const GzipStream&) = delete;

  absl::StatusOr<size_t> Read(char* buffer, size_t size) {
    zlib_.next_out = reinterpret_cast<Bytef*>(buffer);
    zlib_.avail_out = size;
    while (zlib_.avail_out > 0) {
      if (zlib_.avail_in == 0) {
        ASSIGN_OR_RETURN(zlib_.avail_in, input_.Read(block_.data(), block_.size()));
        zlib_.next_in = reinterpret_cast<Bytef*>(block_.data());
        if (zlib_.avail_in == 0 && between_members_) break;
      }
      // Files that were joined with cat are several members, and a tape pads the last with zeros.
      if (between_members_ && *zlib_.next_in == 0) {
        ++zlib_.next_in;
        --zlib_.avail_in;
        continue;
      }
      const int result = inflate(&zlib_, Z_NO_FLUSH);
      if (result != Z_OK && result != Z_STREAM_END) return CannotUnpack(input_, zlib_.msg);
      between_members_ = result == Z_STREAM_END;
      if (between_members_) inflateReset(&zlib_);
    }
    return size - zlib_.avail_out;
  }

 private:
  Input& input_;
  std::vector<char> block_ = std::vector<char>(64 << 10);
  z_stream zlib_{};
  bool between_members_ = false;
};

// One layer of any other packing, read from start to end.
class ArchiveStream {
 public:
  ArchiveStream(Input& input, Packing packing)
      : input_(input), handle_(NewArchiveHandle(packing)) {}

  absl::Status Open() {
    const auto refill = [](archive*, void* self, const void** block) -> la_ssize_t {
      auto& stream = *static_cast<ArchiveStream*>(self);
      const auto got = stream.input_.Read(stream.block_.data(), stream.block_.size());
      stream.input_status_ = got.status();
      *block = stream.block_.data();
      return got.ok() ? static_cast<la_ssize_t>(*got) : ARCHIVE_FATAL;
    };
    const int result = archive_read_open(handle_.get(), this, nullptr, refill, nullptr);
    return result == ARCHIVE_OK ? absl::OkStatus() : Error();
  }

  // Null at the end.
  absl::StatusOr<archive_entry*> Next() {
    archive_entry* entry = nullptr;
    const int result = archive_read_next_header(handle_.get(), &entry);
    if (result == ARCHIVE_EOF) return nullptr;
    // A warning is about a name that the locale cannot show.
    if (result != ARCHIVE_OK && result != ARCHIVE_WARN) return Error();
    return entry;
  }

  absl::StatusOr<size_t> Read(char* buffer, size_t size) {
    size_t filled = 0;
    while (filled < size) {
      const la_ssize_t got = archive_read_data(handle_.get(), buffer + filled, size - filled);
      if (got < 0) return Error();
      if (got == 0) break;
      filled += got;
    }
    return filled;
  }

 private:
  absl::Status Error() const {
    if (!input_status_.ok()) return input_status_;
    return CannotUnpack(input_, archive_error_string(handle_.get()));
  }

  Input& input_;
  std::vector<char> block_ = std::vector<char>(64 << 10);
  absl::Status input_status_;
  ArchiveHandle handle_;
};

class Unpacker {
 public:
  Unpacker(const Input& outermost, FileVisitor visit) : outermost_(outermost), visit_(visit) {}

  absl::Status Visit(Input& input, bool is_member, int depth) {
    if (absl::StartsWith(input.head(), "\xFF\xFE") || absl::StartsWith(input.head(), "\xFE\xFF")) {
      ASSIGN_OR_RETURN(const std::string text, Utf16AsUtf8(input));
      Input converted(input.name(), text, input.written());
      return visit_(converted, is_member);
    }
    const Packing packing = PackingOf(input.head());
    if (packing == Packing::kNone) return visit_(input, is_member);
    if (depth == kDeepestPacking) return Beyond(absl::StrCat(depth, " layers of packing"));
    const auto visit_inflated = [&](auto& inflating) -> absl::Status {
      const auto read = [&](char* buffer, size_t size) {
        return Read(inflating, buffer, size, depth);
      };
      ASSIGN_OR_RETURN(Input inner, Input::OfStream(input.name(), read, input.written()));
      return Visit(inner, is_member, depth + 1);
    };
    if (packing == Packing::kGzip) {
      GzipStream gzip(input);
      return visit_inflated(gzip);
    }

    ArchiveStream stream(input, packing);
    RETURN_IF_ERROR(stream.Open());
    ASSIGN_OR_RETURN(archive_entry * entry, stream.Next());
    if (packing == Packing::kCompressed) {
      Input empty(input.name(), "");
      return entry == nullptr ? visit_(empty, is_member) : visit_inflated(stream);
    }
    while (entry != nullptr) {
      if (++members_ > kMostArchiveMembers) return Beyond(CountOf(kMostArchiveMembers, "file"));
      RETURN_IF_ERROR(VisitMember(stream, entry, input.name(), depth));
      ASSIGN_OR_RETURN(entry, stream.Next());
    }
    // The checksum of the compression lies beyond the archive's end.
    return Skip(0, [&](char* buffer, size_t size) { return input.Read(buffer, size); });
  }

 private:
  absl::Status VisitMember(ArchiveStream& stream, archive_entry* entry, const std::string& archive,
                           int depth) {
    if (archive_entry_filetype(entry) == AE_IFDIR) return absl::OkStatus();
    const char* const known_path = archive_entry_pathname(entry);
    const absl::string_view path =
        absl::StripPrefix(known_path != nullptr ? known_path : "?", "./");
    // A link has no bytes here. A sparse file, such as /var/log/lastlog, can claim terabytes.
    if (archive_entry_filetype(entry) != AE_IFREG || archive_entry_sparse_count(entry) > 0) {
      Input empty(absl::StrCat(archive, "/", path), "");
      return IsHiddenMember(path) ? absl::OkStatus() : visit_(empty, /*is_member=*/true);
    }
    uint64_t position = 0;
    const auto read = [&](char* buffer, size_t size) {
      absl::StatusOr<size_t> got = Read(stream, buffer, size, depth);
      position += got.value_or(0);
      return got;
    };
    // A zip file may tell a member's size only after its bytes.
    const uint64_t size = archive_entry_size(entry);
    if (size > outermost_.max_bytes()) return TooLarge();
    if (!IsHiddenMember(path)) {
      const absl::Time written = absl::FromTimeT(archive_entry_mtime(entry));
      ASSIGN_OR_RETURN(Input member,
                       Input::OfStream(absl::StrCat(archive, "/", path), read, written));
      RETURN_IF_ERROR(Visit(member, /*is_member=*/true, depth + 1));
    }
    return Skip(size - std::min(size, position), read);
  }

  // Reads to the end, which is known to be at least `promised` bytes away.
  absl::Status Skip(uint64_t promised, const Input::Source& read) {
    const uint64_t least = skipped_ + promised;
    for (size_t got = 1; got > 0; skipped_ += got) {
      if (std::max(skipped_, least) > kMostSkippedBytes) {
        return Beyond(absl::StrCat(kMostSkippedBytes >> 30, " GiB in files of no known format"));
      }
      ASSIGN_OR_RETURN(got, read(scratch_.data(), scratch_.size()));
    }
    return absl::OkStatus();
  }

  // Bytes count once for each layer that they pass, so each layer has a sum of its own.
  absl::StatusOr<size_t> Read(auto& stream, char* buffer, size_t size, int depth) {
    ASSIGN_OR_RETURN(const size_t got, stream.Read(buffer, size));
    unpacked_[depth] += got;
    if (unpacked_[depth] > outermost_.max_bytes()) return TooLarge();
    return got;
  }

  absl::Status TooLarge() const {
    return Beyond(FormatCount(outermost_.max_bytes() >> 20) + " MiB");
  }

  absl::Status Beyond(absl::string_view limit) const {
    return absl::OutOfRangeError(
        absl::StrCat(outermost_.name(), " unpacks to more than the limit of ", limit));
  }

  const Input& outermost_;
  FileVisitor visit_;
  std::array<uint64_t, kDeepestPacking> unpacked_{};
  uint64_t skipped_ = 0;
  int members_ = 0;
  std::vector<char> scratch_ = std::vector<char>(64 << 10);
};

}  // namespace

absl::Status Unpack(Input& input, FileVisitor visit) {
  return Unpacker(input, visit).Visit(input, /*is_member=*/false, /*depth=*/0);
}

absl::StatusOr<std::string> UnpackText(Input& input) {
  std::optional<std::string> text;
  const auto read = [&](Input& file, bool) -> absl::Status {
    if (text) {
      return absl::InvalidArgumentError(
          input.name() + " holds several files: give one, and save a spreadsheet as CSV");
    }
    RETURN_IF_ERROR(RequireText(file));
    ASSIGN_OR_RETURN(text, file.ReadAll());
    return absl::OkStatus();
  };
  RETURN_IF_ERROR(Unpack(input, read));
  return std::move(text).value_or("");
}

}  // namespace ibaudit::formats
