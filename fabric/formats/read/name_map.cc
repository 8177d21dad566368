// A node-name-map: lines of `0xGUID "name"`, and comments after `#`.

#include <utility>

#include "absl/strings/ascii.h"
#include "fabric/formats/input.h"
#include "fabric/formats/lines.h"
#include "fabric/formats/load.h"
#include "fabric/formats/read/cursor.h"
#include "fabric/status_macros.h"

namespace ibaudit {

absl::StatusOr<NodeNameMap> ParseNodeNameMap(const NamedText& text) {
  NodeNameMap names;
  LineReader lines(text.name, text.bytes);
  while (const std::optional<Line> line = lines.Next()) {
    Cursor at(line->text);
    if (at.done() || at.Take("#")) continue;
    Guid guid;
    Cursor first_word(at.Word());
    const bool has_guid = first_word.PrefixedHex(guid.value) && first_word.done();
    // infiniband-diags takes a name without quotes too.
    absl::string_view name = absl::StripAsciiWhitespace(at.rest().substr(0, at.rest().find('#')));
    if (!has_guid || name.empty() || (at.Take("\"") && !at.Until("\"", name))) {
      return absl::InvalidArgumentError(
          AtLine(text.name, line->number, "a node-name-map's line is 0xGUID \"name\""));
    }
    names.try_emplace(guid, name);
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

}  // namespace ibaudit
