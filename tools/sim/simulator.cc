#include "tools/sim/simulator.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "fabric/status_macros.h"
#include "tools/sim/agent.h"

namespace ibaudit::sim {
namespace {

using mad::MadClass;
using mad::Nanos;

uint32_t LowTransactionId(const uint8_t* mad) { return GetField(mad, 12, 4); }

// What is wrong with a request that the kernel would still send, or null.
const char* FlawOf(const mad::Envelope& envelope, const uint8_t* mad) {
  if (envelope.timeout.count() <= 0) return "no timeout, so the kernel discards the reply";
  if (GetField(mad, 8, 4) != 0) return "the upper half of the transaction ID in use";
  if (envelope.mad_class == MadClass::kSa) {
    if (GetField(mad, 0, 3) != 0x010302) return "a wrong version or class";
    if (mad[3] != 0x01 && mad[3] != 0x12) return "a method other than Get and GetTable";
    const bool lists_groups = GetField(mad, 16, 2) == 0x38;
    return GetField(mad, 48, 8) == 0 && !lists_groups ? "an SA query for everything" : nullptr;
  }
  if (envelope.mad_class == MadClass::kPerformance) {
    if (GetField(mad, 0, 3) != 0x010401) return "a wrong version or class";
    return mad[3] != 0x01 ? "a method other than Get" : nullptr;
  }
  if (GetField(mad, 0, 3) != 0x018101) return "a wrong version or class";
  if (mad[3] != 0x01) return "a method other than Get";
  if (GetField(mad, 4, 3) != 0) return "a status, direction or hop pointer in a request";
  return GetField(mad, 32, 4) != 0xFFFFFFFF ? "a directed route without permissive LIDs" : nullptr;
}

}  // namespace

Simulator::Simulator(Fabric fabric, const SimSpec& spec, SimScript script)
    : name_(spec.text),
      model_(spec.model),
      host_time_(absl::ToChronoNanoseconds(model_.host_time)),
      network_(std::move(fabric), spec, std::move(script)),
      random_(spec.seed, SimRandom::Stream::kReplies) {}

absl::StatusOr<bool> Simulator::Admit(const mad::Envelope& envelope, const mad::Mad& request) {
  const auto refuse = [&](absl::string_view why) {
    network_.stats.Breach(why);
    return absl::InvalidArgumentError(absl::StrCat("the simulated kernel refuses ", why));
  };
  if (envelope.mad_class == MadClass::kSmp && request[7] > 0) {
    const PortNum local = network_.local_port().port;
    if (request[7] > 63) return refuse("a route of more than 63 hops");
    if (local.value != 0 && request[129] != local.value) {
      return refuse("a route that does not start at the local port");
    }
  }
  const ReceiveQueue& queue = queues_[static_cast<int>(envelope.mad_class)];
  const uint32_t id = LowTransactionId(request.data());
  if (queue.pending.contains(id) || queue.lingering == id) {
    return refuse("a transaction ID that is still pending");
  }
  const char* flaw = FlawOf(envelope, request.data());
  if (flaw != nullptr) network_.stats.Breach(flaw);
  return flaw == nullptr;
}

uint32_t Simulator::NewBuffer(mad::MadBytes content) {
  if (free_buffers_.empty()) {
    free_buffers_.push_back(buffers_.size());
    buffers_.emplace_back();
  }
  const uint32_t buffer = free_buffers_.back();
  free_buffers_.pop_back();
  buffers_[buffer].assign(content.begin(), content.end());
  return buffer;
}

absl::Status Simulator::Send(const mad::Envelope& envelope, const mad::Mad& request) {
  ASSIGN_OR_RETURN(const bool sound, Admit(envelope, request));
  now_ += host_time_;
  if (envelope.timeout.count() <= 0 || random_.Chance(model_.vanished)) return absl::OkStatus();

  const uint32_t buffer = NewBuffer(request);
  std::vector<uint8_t>& mad = buffers_[buffer];
  PutField(mad.data(), 8, 4, 0xA6E47);  // the kernel's number for its client
  std::optional<Nanos> arrival;
  if (sound && envelope.mad_class == MadClass::kSmp) {
    arrival = network_.CarrySmp(now_, mad);
  } else if (sound && envelope.mad_class == MadClass::kSa) {
    arrival = network_.CarryQuery(now_, Lid(envelope.lid), mad);
  } else if (sound) {
    arrival = network_.CarryCounterQuery(now_, Lid(envelope.lid), mad);
  }

  if (arrival) Spoil(envelope.mad_class, mad);
  Deliver(envelope, request, buffer, arrival);
  return absl::OkStatus();
}

// The data of a spoilt reply is noise. Something else always gives it away, as the link's checksums
// rule out damage that nothing shows.
void Simulator::Spoil(MadClass mad_class, std::vector<uint8_t>& reply) {
  const bool busy = random_.Chance(model_.busy);
  if (!busy && !random_.Chance(model_.malformed)) return;
  const bool smp = mad_class == MadClass::kSmp;
  const size_t data_end = std::min<size_t>(reply.size(), 128);
  for (size_t i = 64; i < data_end; ++i) reply[i] = random_.Next();
  if (busy) {
    reply[5] = 1;
    return;
  }
  switch (random_.Below(smp ? 5 : 3)) {
    case 0:
      reply.resize(24 + random_.Below(smp ? 104 : 32));
      break;
    case 1:
      reply[3] = 0x05;  // Trap
      break;
    case 2:
      reply[17] ^= 1 + random_.Below(7);  // another attribute
      break;
    case 3:
      if (GetField(reply.data(), 16, 2) == static_cast<int>(SimAttribute::kNodeInfo)) {
        PutField(reply.data(), 64 + 12, 8, 0);  // no GUID
        break;
      }
      [[fallthrough]];
    default:
      reply[23] ^= 1;  // another block or port
  }
}

void Simulator::Deliver(const mad::Envelope& envelope, const mad::Mad& request, uint32_t buffer,
                        std::optional<Nanos> arrival) {
  using Kind = Event::Kind;
  ReceiveQueue& queue = queues_[static_cast<int>(envelope.mad_class)];
  const Nanos expiry = now_ + envelope.timeout;
  const auto a_while = [&] { return Nanos(std::chrono::microseconds(1 + random_.Below(2000))); };
  bool answered = arrival.has_value();
  Nanos time = arrival.value_or(expiry);
  if (answered && random_.Chance(model_.reordered)) time += a_while();
  if (answered && random_.Chance(model_.duplicated)) {
    queue.events.push({time + a_while(), NewBuffer(buffers_[buffer]), Kind::kStray});
  }
  if (answered && random_.Chance(model_.late)) {
    queue.events.push({expiry + a_while(), NewBuffer(buffers_[buffer]), Kind::kStray});
    answered = false;
  }
  // No timer runs for an SMP to the local node.
  if (!answered && envelope.mad_class == MadClass::kSmp && request[7] == 0) {
    free_buffers_.push_back(buffer);
    return;
  }
  queue.pending.insert(LowTransactionId(request.data()));
  if (answered && time <= expiry) {
    queue.events.push({time, buffer, Kind::kReply});
  } else {
    buffers_[buffer].assign(request.begin(), request.begin() + 24);
    queue.events.push({expiry, buffer, Kind::kTimeout});
  }
}

absl::StatusOr<std::optional<mad::Arrival>> Simulator::Receive(MadClass mad_class, Nanos wait) {
  if (lent_buffer_) free_buffers_.push_back(*std::exchange(lent_buffer_, std::nullopt));
  ReceiveQueue& queue = queues_[static_cast<int>(mad_class)];
  queue.lingering.reset();
  wait = std::clamp<Nanos>(wait, Nanos(0), std::chrono::hours(24));
  if (queue.events.empty() || queue.events.top().time > now_ + wait) {
    now_ += wait;
    return std::nullopt;
  }
  const Event event = queue.events.top();
  queue.events.pop();
  now_ = std::max(now_, event.time);
  lent_buffer_ = event.buffer;
  const std::vector<uint8_t>& mad = buffers_[event.buffer];
  if (event.kind != Event::Kind::kStray) {
    queue.lingering = LowTransactionId(mad.data());
    queue.pending.erase(*queue.lingering);
  }
  return mad::Arrival{.timed_out = event.kind == Event::Kind::kTimeout, .mad = mad};
}

absl::StatusOr<std::unique_ptr<Simulator>> OpenSimulator(absl::string_view spec) {
  ASSIGN_OR_RETURN(const SimSpec parsed, ParseSimSpec(spec));
  ASSIGN_OR_RETURN(Fabric fabric, BuildSimFabric(parsed));
  ASSIGN_OR_RETURN(SimScript script, DrawSimScript(fabric, parsed));
  return std::make_unique<Simulator>(std::move(fabric), parsed, std::move(script));
}

}  // namespace ibaudit::sim
