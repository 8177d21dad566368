// The calls into libibumad, with its own arguments, return codes and errno, so that tests can put a
// fake of the kernel in its place.

#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "mad/local_port.h"

namespace ibaudit::mad {

class UmadLibrary {
 public:
  virtual ~UmadLibrary() = default;

  // By device name, then by number.
  virtual std::vector<LocalPort> ListPorts();
  virtual int OpenPort(const std::string& device, int number);
  virtual void ClosePort(int port);
  // For replies only: a method mask could collide with that of an SM on this port.
  virtual int Register(int port, int mad_class, int class_version, int rmpp_version);
  // Of what precedes the MAD in a buffer. It grows when the first port is opened.
  virtual size_t HeaderSize();

  // Without retries by the kernel.
  virtual int Send(int port, int agent, void* buffer, int length, int timeout_ms);
  // Never waits.
  virtual int Receive(int port, void* buffer, int* length);
  virtual int Poll(int port, int timeout_ms);
};

}  // namespace ibaudit::mad
