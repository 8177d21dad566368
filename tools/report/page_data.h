// What the page's script reads. page/common.js gives its shape.

#pragma once

#include <string>

#include "tools/report/check_report.h"

namespace ibaudit {

// JSON without "<", so that it can stand in a script element. Its size is bounded.
std::string PageData(const CheckReport& report);

}  // namespace ibaudit
