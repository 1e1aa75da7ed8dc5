// Standard error, on which messages take turns with the progress display.
#pragma once

#include <chrono>
#include <cstdio>
#include <mutex>
#include <string>
#include <string_view>
#include <utility>

namespace commgauge {

// Any thread may call it.
class Console {
 public:
  // Whole lines, in one write, so that ranks do not interleave.
  void write(std::string_view lines) {
    const std::scoped_lock lock(mutex_);
    put(std::exchange(has_bar_, false) || is_shared_, lines);
  }

  // For a rank on whose terminal another rank may be drawing a bar.
  void share_terminal() {
    const std::scoped_lock lock(mutex_);
    is_shared_ = true;
  }

  // Between these two calls, other output is being written and no progress is shown.
  void hold() {
    const std::scoped_lock lock(mutex_);
    if (std::exchange(has_bar_, false)) put(true, "");
    ++holds_;
  }
  void release() {
    const std::scoped_lock lock(mutex_);
    --holds_;
    // More usually follows, and a launcher may not yet have passed on what was written.
    free_from_ = Clock::now() + std::chrono::seconds(2);
  }

  // A bar replaces the one before. Returns false if other output has the turn.
  bool show_progress(std::string_view text, bool is_bar) {
    const std::scoped_lock lock(mutex_);
    if (holds_ > 0 || Clock::now() < free_from_) return false;
    put(is_bar, text);
    has_bar_ = is_bar;
    return true;
  }

 private:
  using Clock = std::chrono::steady_clock;

  static void put(bool erases_line, std::string_view text) {
    std::fputs(std::string(erases_line ? "\r\033[K" : "").append(text).c_str(), stderr);
  }

  std::mutex mutex_;
  bool has_bar_ = false;
  bool is_shared_ = false;
  int holds_ = 0;
  Clock::time_point free_from_;
};

inline Console& console() {
  static Console one;
  return one;
}

// A message under the program's name. The text must be safe to print.
inline void write_message(const std::string& text) { console().write("commgauge: " + text + '\n'); }

}  // namespace commgauge
