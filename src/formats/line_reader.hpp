// Lines of a user's text file, with their numbers for error messages.
#pragma once

#include <fmt/format.h>

#include <istream>
#include <optional>
#include <string>

#include "commgauge/error.hpp"

namespace commgauge {

class LineReader {
 public:
  static constexpr std::size_t longest_line = 1 << 20;

  LineReader(std::istream& in, std::string name, std::size_t lines_read = 0)
      : in_(*in.rdbuf()), name_(std::move(name)), number_(lines_read) {}

  // Valid until the next call. LF, CRLF and CR all end a line, and a no-break space is a space.
  std::optional<std::string_view> next() {
    constexpr int end = std::istream::traits_type::eof();
    if (in_.sgetc() == end) return std::nullopt;
    ++number_;
    line_.clear();
    int c = in_.sbumpc();
    for (; c != end && c != '\n' && c != '\r'; c = in_.sbumpc()) {
      if (line_.size() == longest_line) fail("it is longer than 1 MiB");
      if (c == 0xa0 && line_.ends_with('\xc2')) {
        line_.back() = ' ';
      } else {
        line_.push_back(static_cast<char>(c));
      }
    }
    if (c == '\r' && in_.sgetc() == '\n') in_.sbumpc();
    return line_;
  }

  [[noreturn]] void fail(std::string_view why) const {
    throw InputError(fmt::format("{}, line {}: {}", name_, number_, why));
  }

 private:
  std::streambuf& in_;
  std::string name_;
  std::size_t number_;
  std::string line_;
};

}  // namespace commgauge
