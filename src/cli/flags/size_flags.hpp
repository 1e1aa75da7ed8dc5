// --sizes, and nccl-tests' -b -e -f -i.
#pragma once

#include "cli/flags/flags.hpp"

namespace commgauge::cli {

class SizeFlags {
 public:
  void declare(Flags& flags, const std::string& help);

  [[nodiscard]] bool given() const { return !listed_.empty() || has_range(); }
  [[nodiscard]] bool is_list() const { return !listed_.empty(); }
  // Ascending. With no flag at all, 8 bytes to 128 MiB in steps of four.
  [[nodiscard]] std::vector<Bytes> sizes() const;
  // The same, but a list keeps its order and its repeats.
  [[nodiscard]] std::vector<Bytes> sizes_as_given() const {
    return is_list() && !has_range() ? listed_ : sizes();
  }

 private:
  [[nodiscard]] bool has_range() const { return first_ || last_ || factor_ || step_; }

  std::vector<Bytes> listed_;
  std::optional<Bytes> first_;
  std::optional<Bytes> last_;
  std::optional<Bytes> factor_;
  std::optional<Bytes> step_;
};

}  // namespace commgauge::cli
