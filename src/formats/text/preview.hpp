#pragma once

#include <istream>
#include <string>

#include "commgauge/formats.hpp"

namespace commgauge {

// Shows the start of a stream without using it up, which a pipe would not allow.
class Preview final : public std::streambuf {
 public:
  explicit Preview(std::istream& source, ReadObserver* observer = nullptr)
      : source_(source), observer_(observer), block_(std::size_t{1} << 18U, '\0') {
    fill();
    // Editors and spreadsheets start UTF-8 with a mark that no format has a place for.
    if (start().starts_with("\xef\xbb\xbf")) gbump(3);
  }

  [[nodiscard]] std::string_view start() const { return {gptr(), egptr()}; }

 private:
  void fill() {
    source_.read(block_.data(), static_cast<std::streamsize>(block_.size()));
    setg(block_.data(), block_.data(), block_.data() + source_.gcount());
    move_to(place_ + source_.gcount());
  }

  void move_to(std::int64_t place) {
    if (observer_ != nullptr) observer_->advance(place - place_);
    place_ = place;
  }

  int_type underflow() override {
    fill();
    return start().empty() ? traits_type::eof() : traits_type::to_int_type(*gptr());
  }

  // As far as the source can.
  pos_type seekoff(off_type offset, std::ios::seekdir from, std::ios::openmode /*mode*/) override {
    if (from == std::ios::cur) offset -= egptr() - gptr();
    const pos_type place = source_.rdbuf()->pubseekoff(offset, from, std::ios::in);
    if (place < 0) return place;
    move_to(place);
    source_.clear();
    setg(nullptr, nullptr, nullptr);
    return place;
  }
  pos_type seekpos(pos_type place, std::ios::openmode mode) override {
    return seekoff(place, std::ios::beg, mode);
  }

  std::istream& source_;
  ReadObserver* observer_;
  std::int64_t place_ = 0;  // in the source
  std::string block_;
};

}  // namespace commgauge
