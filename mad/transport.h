// The edge of the system: MADs out, MADs in, and a clock. It is what the kernel's umad device
// gives and no more, so that a simulator can stand behind it. One thread uses it at a time.
//
//   RETURN_IF_ERROR(transport.Send({.timeout = 200ms}, request));
//   ASSIGN_OR_RETURN(std::optional<Arrival> arrival, transport.Receive(MadClass::kSmp, 1s));
//   if (arrival && !arrival->timed_out) Use(arrival->mad);

#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "mad/mad.h"

namespace ibaudit::mad {

using Nanos = std::chrono::nanoseconds;

struct Envelope {
  MadClass mad_class = MadClass::kSmp;
  // The timeout of the one attempt: retries are the caller's. At zero the reply is discarded.
  std::chrono::milliseconds timeout{0};
  // Where the SA or the performance agent is. SMPs carry their own route.
  uint16_t lid = 0;
  uint8_t sl = 0;
};

struct Arrival {
  // No reply came in time. `mad` is then the request's first 24 bytes; any more mean nothing.
  bool timed_out = false;
  // The bytes last until the next Receive(). Only the low 32 bits of its transaction ID are as
  // sent. An SA table is one header and all records, of any length; where RMPP is missing it is cut
  // to 256.
  MadBytes mad;
};

class Transport {
 public:
  virtual ~Transport() = default;

  // The local port, for people: "mlx5_0 port 1".
  virtual std::string name() const = 0;
  // The local port's GUID, or zero. It selects the M_Key before anything has answered.
  virtual uint64_t port_guid() const { return 0; }

  // A request normally leads to one Arrival of its class, in any order; some lead to none.
  // It is an error to repeat a pending transaction ID, to route over more than 63 hops, or to leave
  // a CA by another port than the local one.
  virtual absl::Status Send(const Envelope& envelope, const Mad& request) = 0;

  // The next arrival of that class, or nothing once `wait` has passed or a signal has come.
  virtual absl::StatusOr<std::optional<Arrival>> Receive(MadClass mad_class, Nanos wait) = 0;

  // A monotonic time, from any origin. A simulator's clock moves only within Send() and Receive().
  virtual Nanos Now() = 0;
};

}  // namespace ibaudit::mad
