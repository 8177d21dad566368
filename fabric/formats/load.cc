#include "fabric/formats/load.h"

namespace ibaudit {

absl::StatusOr<Fabric> LoadFabricFiles(const std::vector<std::string>&, const LoadOptions&) {
  return absl::UnimplementedError("this build reads no files");
}

absl::StatusOr<Fabric> LoadFabricTexts(const std::vector<NamedText>&, const LoadOptions&) {
  return absl::UnimplementedError("this build reads no files");
}

absl::StatusOr<Fabric> WithPathSlFile(const Fabric&, const std::string&) {
  return absl::UnimplementedError("this build reads no files");
}

}  // namespace ibaudit
