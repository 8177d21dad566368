#include "mad/umad_library.h"

#include <infiniband/umad.h>

#include <algorithm>
#include <tuple>

namespace ibaudit::mad {
namespace {

LocalPort DescribePort(const umad_port_t& port) {
  return {.device = port.ca_name,
          .number = port.portnum,
          .link_layer = port.link_layer,
          .state = static_cast<int>(port.state),
          .physical_state = static_cast<int>(port.phys_state),
          .capability_mask = be32toh(port.capmask),
          .guid = be64toh(port.port_guid),
          .pkeys = {port.pkeys, port.pkeys + port.pkeys_size}};
}

}  // namespace

std::vector<LocalPort> UmadLibrary::ListPorts() {
  std::vector<LocalPort> ports;
  umad_device_node* devices = umad_get_ca_device_list();
  for (const umad_device_node* device = devices; device != nullptr; device = device->next) {
    umad_ca_t adapter{};
    if (umad_get_ca(device->ca_name, &adapter) < 0) continue;
    for (const umad_port_t* port : adapter.ports) {
      if (port != nullptr) ports.push_back(DescribePort(*port));
    }
    umad_release_ca(&adapter);
  }
  umad_free_ca_device_list(devices);
  std::sort(ports.begin(), ports.end(), [](const LocalPort& a, const LocalPort& b) {
    return std::tie(a.device, a.number) < std::tie(b.device, b.number);
  });
  return ports;
}

int UmadLibrary::OpenPort(const std::string& device, int number) {
  return umad_open_port(device.c_str(), number);
}

void UmadLibrary::ClosePort(int port) { umad_close_port(port); }

int UmadLibrary::Register(int port, int mad_class, int class_version, int rmpp_version) {
  return umad_register(port, mad_class, class_version, rmpp_version, nullptr);
}

size_t UmadLibrary::HeaderSize() { return umad_size(); }

int UmadLibrary::Send(int port, int agent, void* buffer, int length, int timeout_ms) {
  return umad_send(port, agent, buffer, length, timeout_ms, /*retries=*/0);
}

int UmadLibrary::Receive(int port, void* buffer, int* length) {
  return umad_recv(port, buffer, length, /*timeout_ms=*/0);
}

int UmadLibrary::Poll(int port, int timeout_ms) { return umad_poll(port, timeout_ms); }

}  // namespace ibaudit::mad
