// Lines of a user's text file, with their numbers for error messages.
#pragma once

#include <fmt/format.h>

#include <istream>
#include <optional>
#include <string>
#include <vector>

#include "commgauge/error.hpp"

namespace commgauge {

class LineReader {
 public:
  static constexpr std::size_t longest_line = 1 << 20;

  LineReader(std::istream& in, std::string name, std::size_t lines_read = 0)
      : in_(in), name_(std::move(name)), number_(lines_read) {}

  // Valid until the next call. It has no line ending.
  std::optional<std::string_view> next() {
    in_.getline(buffer_.data(), static_cast<std::streamsize>(buffer_.size()));
    if (in_.bad()) throw InputError(fmt::format("cannot read {} as a file", name_));
    if (in_.gcount() == 0) return std::nullopt;
    ++number_;
    if (in_.fail()) fail("it is longer than 1 MiB");
    std::string_view line(buffer_.data(),
                          static_cast<std::size_t>(in_.gcount()) - (in_.eof() ? 0 : 1));
    if (line.ends_with('\r')) line.remove_suffix(1);
    return line;
  }

  [[noreturn]] void fail(std::string_view why) const {
    throw InputError(fmt::format("{}, line {}: {}", name_, number_, why));
  }

 private:
  std::istream& in_;
  std::string name_;
  std::size_t number_;
  std::vector<char> buffer_ = std::vector<char>(longest_line + 1);
};

}  // namespace commgauge
