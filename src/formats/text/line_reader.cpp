#include "formats/text/line_reader.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "commgauge/error.hpp"

namespace commgauge {

bool LineReader::refill() {
  block_.resize(std::size_t{1} << 16U);
  in_.read(block_.data(), static_cast<std::streamsize>(block_.size()));
  rest_ = {block_.data(), static_cast<std::size_t>(in_.gcount())};
  return !rest_.empty();
}

std::optional<std::string_view> LineReader::next() {
  if (rest_.empty() && !refill()) return std::nullopt;
  if (after_return_ && rest_.front() == '\n') rest_.remove_prefix(1);
  if (rest_.empty() && !refill()) return std::nullopt;
  ++number_;
  line_.clear();
  is_whole_ = false;
  while (!is_whole_ && (!rest_.empty() || refill())) {
    // A short stretch at a time, so that a file without LF is not searched to its end for each
    // line.
    const std::string_view stretch = rest_.substr(0, 256);
    const std::size_t feed = std::min(stretch.find('\n'), stretch.size());
    const std::size_t end = std::min(stretch.substr(0, feed).find('\r'), feed);
    line_ += stretch.substr(0, end);
    if (line_.size() > longest_line) fail("it is longer than 1 MiB");
    is_whole_ = end < stretch.size();
    after_return_ = end < feed;
    rest_.remove_prefix(end + (is_whole_ ? 1 : 0));
  }
  std::size_t kept = std::min(line_.find("\xc2\xa0"), line_.size());
  for (std::size_t i = kept; i < line_.size(); ++i) {
    const bool is_space = line_[i] == '\xc2' && line_[i + 1] == '\xa0';
    line_[kept++] = is_space ? ' ' : line_[i];
    i += is_space ? 1 : 0;
  }
  line_.resize(kept);
  return line_;
}

void LineReader::fail(std::string_view why) const {
  throw InputError(fmt::format("{}, line {}: {}", name_, number_, why));
}

}  // namespace commgauge
