// Lines of a user's text file, with their numbers for error messages.
#pragma once

#include <istream>
#include <optional>
#include <string>
#include <string_view>

namespace commgauge {

class LineReader {
 public:
  static constexpr std::size_t longest_line = 1 << 20;

  LineReader(std::istream& in, std::string name) : in_(in), name_(std::move(name)) {}

  // Valid until the next call. LF, CRLF and CR all end a line, and a no-break space is a space.
  std::optional<std::string_view> next();

  [[nodiscard]] std::size_t number() const { return number_; }
  // False only for a last line that has no line end, and so may have been cut.
  [[nodiscard]] bool is_whole() const { return is_whole_; }

  [[noreturn]] void fail(std::string_view why) const;

 private:
  bool refill();

  std::istream& in_;
  std::string name_;
  std::size_t number_ = 0;
  std::string block_;
  std::string_view rest_;
  std::string line_;
  bool is_whole_ = true;
  bool after_return_ = false;
};

}  // namespace commgauge
