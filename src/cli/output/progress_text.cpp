#include "cli/output/progress_text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "results/text.hpp"

namespace commgauge::cli {
namespace {

// Work that is still going is never at 100%.
int percent_done(double share) { return std::clamp(static_cast<int>(100 * share), 0, 99); }

std::string time_text(const WorkStatus& status) {
  const Outlook& outlook = status.outlook;
  if (outlook.left_s) {
    return fmt::format("{} {} left", outlook.is_limit ? "up to" : "about",
                       format_duration(std::ceil(*outlook.left_s)));
  }
  return fmt::format("{} so far{}", format_duration(status.spent_s),
                     outlook.is_over_budget ? ", over budget" : "");
}

// Only for these characters is the width on a terminal certain.
std::string as_ascii(std::string_view text) {
  std::string ascii;
  for (const char byte : printable(text)) {
    const auto code = static_cast<unsigned char>(byte);
    const bool continues_character = (code & 0xc0U) == 0x80;
    if (!continues_character) ascii += code < 0x20 || code > 0x7e ? '?' : byte;
  }
  return ascii;
}

std::string bar_text(const WorkStatus& status, std::size_t width) {
  if (const auto& holdup = status.holdup) {
    return fmt::format("Stuck for {}, timeout in {}: {}", format_duration(holdup->waited_s),
                       format_duration(holdup->timeout_in_s), holdup->what);
  }
  std::string text;
  if (const auto share = status.outlook.share) {
    const int percent = percent_done(*share);
    const std::size_t cells = width >= 100 ? 20 : width >= 60 ? 10 : 0;
    const std::string done(cells * static_cast<std::size_t>(percent) / 100, '#');
    if (cells > 0) text = fmt::format("[{:-<{}}] ", done, cells);
    text += fmt::format("{:2}%, ", percent);
  }
  return fmt::format("{}{}: {}", text, time_text(status), status.stage);
}

}  // namespace

std::string stage_with_detail(const std::string& stage, const std::string& detail) {
  if (detail.empty()) return stage;
  const std::size_t last_word = stage.rfind(' ') + 1;
  return detail.starts_with(stage.substr(last_word)) ? stage.substr(0, last_word) + detail
                                                     : stage + ", " + detail;
}

std::string format_duration(double seconds) {
  const long whole = std::lround(std::clamp(seconds, 0.0, 1e9));
  if (whole < 60) return fmt::format("{} s", whole);
  if (whole < 600 && whole % 60 != 0) return fmt::format("{} min {} s", whole / 60, whole % 60);
  const long minutes = (whole + 30) / 60;
  if (minutes < 60) return fmt::format("{} min", minutes);
  return fmt::format("{} h {} min", minutes / 60, minutes % 60);
}

std::string progress_line(const WorkStatus& status) {
  std::string text;
  if (const auto& holdup = status.holdup) {
    text =
        fmt::format("stuck for {}, {}; the run times out in {}", format_duration(holdup->waited_s),
                    holdup->what, format_duration(holdup->timeout_in_s));
  } else {
    const auto share = status.outlook.share;
    text = fmt::format("{}: {}{}", status.stage,
                       share ? fmt::format("{}% done, ", percent_done(*share)) : "",
                       time_text(status));
  }
  return "commgauge: " + printable(text) + '\n';
}

std::string progress_bar(const WorkStatus& status, std::size_t width) {
  constexpr std::string_view cut = "...";
  std::string text = as_ascii(bar_text(status, width));
  if (text.size() > width && width > cut.size())
    text.replace(width - cut.size(), std::string::npos, cut);
  text.resize(width, ' ');
  return text;
}

}  // namespace commgauge::cli
