// Which environment variables belong in a result file.
#pragma once

#include <string_view>

namespace commgauge {

// True for the settings of communication libraries, unless the name suggests a secret. Which
// values are kept is for redact() to say.
bool is_recorded_setting(std::string_view name);

}  // namespace commgauge
