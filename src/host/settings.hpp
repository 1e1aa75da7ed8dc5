// Which environment variables belong in a result file.
#pragma once

#include <string_view>

namespace commgauge {

// True for the settings of communication libraries, unless they may hold a secret.
bool is_recorded_setting(std::string_view name, std::string_view value);

}  // namespace commgauge
