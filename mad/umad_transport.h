// The Transport to a real fabric, through the kernel's umad device.
//
//   ASSIGN_OR_RETURN(auto transport, OpenUmadTransport({.device = "mlx5_0"}));

#pragma once

#include <memory>

#include "absl/status/statusor.h"
#include "mad/local_port.h"
#include "mad/transport.h"
#include "mad/umad_library.h"

namespace ibaudit::mad {

// The error says what to do about a missing port, module or permission.
absl::StatusOr<std::unique_ptr<Transport>> OpenUmadTransport(
    const PortWish& wish, std::shared_ptr<UmadLibrary> library = std::make_shared<UmadLibrary>());

}  // namespace ibaudit::mad
