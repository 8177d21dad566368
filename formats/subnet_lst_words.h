// How a .lst file spells states and speeds, for its reader and its writer.

#pragma once

#include <array>
#include <utility>

#include "absl/strings/string_view.h"
#include "fabric/node.h"

namespace ibaudit::formats {

inline constexpr auto kLstStates =
    std::to_array<std::pair<PortState, absl::string_view>>({{PortState::kActive, "ACT"},
                                                            {PortState::kArmed, "ARM"},
                                                            {PortState::kInit, "INI"},
                                                            {PortState::kDown, "DWN"}});

inline constexpr auto kLstSpeeds =
    std::to_array<std::pair<Speed, absl::string_view>>({{Speed::kSdr, "2.5"},
                                                        {Speed::kDdr, "5"},
                                                        {Speed::kQdr, "10"},
                                                        {Speed::kFdr10, "FDR10"},
                                                        {Speed::kFdr, "14"},
                                                        {Speed::kEdr, "25"},
                                                        {Speed::kHdr, "50"},
                                                        {Speed::kNdr, "100"},
                                                        {Speed::kXdr, "200"}});

}  // namespace ibaudit::formats
