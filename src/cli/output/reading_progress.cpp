#include "cli/output/reading_progress.hpp"

#include <filesystem>
#include <mutex>

#include "cli/output/progress.hpp"
#include "commgauge/units.hpp"
#include "results/text.hpp"

namespace commgauge::cli {
namespace {

// Nothing if one of them is a pipe, or cannot be read.
std::optional<std::uintmax_t> size_of_inputs(const std::vector<std::string>& inputs) try {
  std::uintmax_t bytes = 0;
  for (const std::string& input : inputs) {
    if (input == "-") return std::nullopt;
    if (!std::filesystem::is_directory(input)) {
      bytes += std::filesystem::file_size(input);
      continue;
    }
    for (std::filesystem::recursive_directory_iterator entry(input), end; entry != end; ++entry) {
      if (entry->path().filename().string().starts_with('.')) {
        entry.disable_recursion_pending();
      } else if (entry->is_regular_file()) {
        bytes += entry->file_size();
      }
    }
  }
  return bytes;
} catch (const std::filesystem::filesystem_error&) {
  return std::nullopt;
}

std::string name_of_inputs(const std::vector<std::string>& inputs) {
  if (inputs.size() != 1) return count_of(inputs.size(), "input");
  return inputs[0] == "-" ? "standard input" : inputs[0];
}

class ReadingProgress final : public ReadObserver {
 public:
  void begin(const std::vector<std::string>& inputs) override {
    const std::scoped_lock lock(mutex_);
    if (depth_++ > 0) return;
    progress::begin("reading " + name_of_inputs(inputs));
    total_ = size_of_inputs(inputs).value_or(0);
    done_ = 0;
  }

  void advance(std::int64_t bytes) override {
    const std::scoped_lock lock(mutex_);
    if (depth_ == 0) return;
    done_ += bytes;
    if (total_ > 0) {
      progress::share_done(static_cast<double>(done_) / static_cast<double>(total_));
    } else if (done_ > 0) {
      progress::detail(format_memory(static_cast<Bytes>(done_)) + " read");
    }
  }

  void end() override {
    const std::scoped_lock lock(mutex_);
    if (--depth_ == 0) progress::begin(analysing);
  }

 private:
  std::mutex mutex_;
  int depth_ = 0;
  std::uintmax_t total_ = 0;
  std::int64_t done_ = 0;
};

}  // namespace

ReadObserver& reading_progress() {
  static ReadingProgress one;
  return one;
}

}  // namespace commgauge::cli
