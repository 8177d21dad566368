// Gives a sweep arbitrary replies. Bytes that were random through and through would end at the
// first header check, so the input is a list of edits to what a simulated fabric answers.

#pragma once

#include <fuzzer/FuzzedDataProvider.h>

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "fabric/status_macros.h"
#include "mad/transport.h"

namespace ibaudit {

class SpoiledTransport final : public mad::Transport {
 public:
  SpoiledTransport(mad::Transport& sound, FuzzedDataProvider& edits)
      : sound_(sound), edits_(edits) {}

  std::string name() const override { return sound_.name(); }
  mad::Nanos Now() override { return sound_.Now(); }
  // A sweep that was lied to about its own port breaks the kernel's rules, and gets an error.
  absl::Status Send(const mad::Envelope& envelope, const mad::Mad& request) override {
    return sound_.Send(envelope, request);
  }

  absl::StatusOr<std::optional<mad::Arrival>> Receive(mad::MadClass mad_class,
                                                      mad::Nanos wait) override {
    ASSIGN_OR_RETURN(std::optional<mad::Arrival> arrival, sound_.Receive(mad_class, wait));
    if (!arrival || edits_.remaining_bytes() == 0 || untouched_-- > 0) return arrival;
    untouched_ = edits_.ConsumeIntegralInRange(0, 40);
    reply_.assign(arrival->mad.begin(), arrival->mad.end());
    const int edit = edits_.ConsumeIntegralInRange(0, 9);
    if (edit == 0) return std::nullopt;
    if (edit == 1) arrival->timed_out = !arrival->timed_out;
    if (edit == 2) reply_.resize(edits_.ConsumeIntegralInRange(0, 400));
    if (edit == 3) Overwrite(0, edits_.ConsumeIntegralInRange(0, 256));
    if (edit == 4) Overwrite(edits_.ConsumeIntegralInRange(0, 63), 1);
    if (edit >= 5) Overwrite(edits_.ConsumeIntegralInRange(56, 127), edit == 5 ? 8 : 1);
    arrival->mad = reply_;
    return arrival;
  }

 private:
  void Overwrite(size_t offset, size_t count) {
    if (offset >= reply_.size()) return;
    edits_.ConsumeData(&reply_[offset], std::min(count, reply_.size() - offset));
  }

  mad::Transport& sound_;
  FuzzedDataProvider& edits_;
  int untouched_ = 0;
  std::vector<uint8_t> reply_;
};

}  // namespace ibaudit
