// Unpacks gzip with zlib. libarchive can too, but ignores the checksum.
#pragma once

#include <zlib.h>

#include <istream>
#include <string>

namespace commgauge {

inline constexpr int gzip_first_byte = 0x1f;
// They may be a stream whose header is damaged, so the file may have more rows than were read.
inline constexpr const char* stray_bytes = "there is extra data after the compressed data";

class Gunzip final : public std::streambuf {
 public:
  explicit Gunzip(std::istream& packed);
  Gunzip(const Gunzip&) = delete;
  Gunzip& operator=(const Gunzip&) = delete;
  ~Gunzip() override { inflateEnd(&stream_); }

  // Why it ended early, if it did. The checksum comes last, so ask once all is read.
  [[nodiscard]] const std::string& damage() const { return damage_; }

 private:
  int_type underflow() override;
  bool has_input();

  std::istream& packed_;
  z_stream stream_{};
  bool is_inside_member_ = false;
  std::string damage_;
  std::string input_;
  std::string output_;
};

}  // namespace commgauge
