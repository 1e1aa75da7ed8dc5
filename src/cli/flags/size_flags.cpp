#include "cli/flags/size_flags.hpp"

#include <algorithm>

namespace commgauge::cli {
namespace {

constexpr std::size_t most_sizes = 10'000;

}  // namespace

void SizeFlags::declare(Flags& flags, const std::string& help) {
  flags.value("--sizes", "LIST", help, [&](const std::string& list) {
    for (const std::string& item : split_list(list)) listed_.push_back(parse_size(item));
  });
  flags.value("-b,--minbytes", "SIZE", "The first size of a range (8)",
              [&](const std::string& text) { first_ = parse_size(text); });
  flags.value("-e,--maxbytes", "SIZE", "The last size of a range (128M)",
              [&](const std::string& text) { last_ = parse_size(text); });
  flags.value("-f,--stepfactor", "N", "Multiply each size of the range by this (2)",
              [&](const std::string& text) { factor_ = parse_count<Bytes>(text, 1, mebibyte); });
  flags.value("-i,--stepbytes", "SIZE", "Add this to each size instead",
              [&](const std::string& text) { step_ = parse_size(text); });
}

std::vector<Bytes> SizeFlags::sizes() const {
  if (is_list() && has_range()) throw InputError("give either --sizes or -b, -e, -f and -i");
  std::vector<Bytes> sizes = listed_;
  if (is_list()) {
    std::ranges::sort(sizes);
    sizes.erase(std::unique(sizes.begin(), sizes.end()), sizes.end());
    return sizes;
  }
  const Bytes first = first_.value_or(std::min<Bytes>(8, last_.value_or(8)));
  const Bytes last = last_.value_or(std::max(first, 128 * mebibyte));
  if (first > last) {
    throw InputError(
        fmt::format("-b {} is above -e {}; swap them", format_size(first), format_size(last)));
  }
  // As in nccl-tests, a factor above 1 wins over a step, and -f 1 alone steps by 1M.
  const Bytes factor = factor_.value_or(step_ ? 1 : has_range() ? 2 : 4);
  for (Bytes size = first; size <= last;
       size = factor > 1 ? size * factor : size + step_.value_or(mebibyte)) {
    if (sizes.size() == most_sizes) {
      throw InputError(fmt::format("the range has over {} sizes; raise -i, or use -f", most_sizes));
    }
    sizes.push_back(size);
  }
  return sizes;
}

}  // namespace commgauge::cli
