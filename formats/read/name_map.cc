#include "formats/read/name_map.h"

#include <utility>

#include "absl/strings/ascii.h"
#include "fabric/status_macros.h"
#include "formats/read/cursor.h"
#include "formats/read/format_reader.h"
#include "formats/text/input.h"
#include "formats/text/lines.h"

namespace ibaudit::formats {
namespace {

// infiniband-diags takes a name without quotes too, but only quotes tell a map from other files.
bool AddNodeName(absl::string_view line, bool needs_quotes, NodeNameMap& names) {
  Cursor at(line);
  Guid guid;
  if (!at.PrefixedHex(guid.value)) return false;
  absl::string_view name;
  if (at.Take("\"")) {
    if (!at.Until("\"", name) || (needs_quotes && !at.done() && !at.Take("#"))) return false;
  } else {
    name = absl::StripAsciiWhitespace(at.rest().substr(0, at.rest().find('#')));
    if (needs_quotes || name.empty() || !absl::ascii_isblank(name.data()[-1])) return false;
  }
  names.try_emplace(guid, name);
  return true;
}

class NameMapReader : public FormatReader {
 public:
  explicit NameMapReader(FileContents& file) : names_(file.names) {}

  bool Read(const Line& line) override {
    return AddNodeName(line.text, /*needs_quotes=*/true, names_);
  }

 private:
  NodeNameMap& names_;
};

}  // namespace

std::unique_ptr<FormatReader> NewNameMapReader(FileContents& file) {
  return std::make_unique<NameMapReader>(file);
}

absl::StatusOr<NodeNameMap> ParseNodeNameMap(const NamedText& text) {
  NodeNameMap names;
  LineReader lines(text.name, text.bytes);
  while (const std::optional<Line> line = lines.Next()) {
    if (line->text.empty() || line->text.front() == '#') continue;
    if (!AddNodeName(line->text, /*needs_quotes=*/false, names)) {
      return absl::InvalidArgumentError(
          AtLine(text.name, line->number,
                 "a node-name-map's line is 0xGUID \"name\", and this one is " +
                     QuoteLine(text.name, line->text)));
    }
  }
  RETURN_IF_ERROR(lines.status());
  return names;
}

absl::StatusOr<NodeNameMap> LoadNodeNameMap(const std::string& path) {
  ASSIGN_OR_RETURN(const std::string bytes, ReadTextFile(path, /*max_bytes=*/256 << 20));
  return ParseNodeNameMap({path, bytes});
}

Fabric WithNodeNames(const Fabric& fabric, const NodeNameMap& names) {
  FabricData data = fabric.data();
  for (Node& node : data.nodes) {
    if (const auto found = names.find(node.guid); found != names.end()) node.label = found->second;
  }
  return Fabric(std::move(data));
}

}  // namespace ibaudit::formats
