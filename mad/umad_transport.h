// The Transport to a real fabric, through the kernel's umad device.
//
//   ASSIGN_OR_RETURN(auto transport, OpenUmadTransport({.device = "mlx5_0"}));

#pragma once

#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "mad/local_port.h"
#include "mad/transport.h"

namespace ibaudit::mad {

// The calls into libibumad, with its own arguments, return codes and errno, so that tests can put a
// fake of the kernel in its place.
class UmadLibrary {
 public:
  virtual ~UmadLibrary() = default;

  // ListPorts() sorts by device name, then by number.
  virtual std::vector<LocalPort> ListPorts();
  virtual int OpenPort(const std::string& device, int number);
  virtual void ClosePort(int port);
  // Register() is for replies only: a method mask could collide with that of an SM on this port.
  virtual int Register(int port, int mad_class, int class_version, int rmpp_version);
  // The size of what precedes the MAD in a buffer. It grows when the first port is opened.
  virtual size_t HeaderSize();

  // Send() asks for no retries by the kernel, and Receive() never waits.
  virtual int Send(int port, int agent, void* buffer, int length, int timeout_ms);
  virtual int Receive(int port, void* buffer, int* length);
  virtual int Poll(int port, int timeout_ms);
};

// Opens a local port. The error says what to do about a missing port, module or permission.
absl::StatusOr<std::unique_ptr<Transport>> OpenUmadTransport(
    const PortFilter& filter,
    std::shared_ptr<UmadLibrary> library = std::make_shared<UmadLibrary>());

}  // namespace ibaudit::mad
