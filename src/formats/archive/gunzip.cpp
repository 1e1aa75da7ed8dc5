#include "formats/archive/gunzip.hpp"

namespace commgauge {
namespace {

constexpr uInt gunzip_block_bytes = 1U << 16U;
constexpr int gzip_window_bits = 16 + MAX_WBITS;

}  // namespace

Gunzip::Gunzip(std::istream& packed)
    : packed_(packed), input_(gunzip_block_bytes, '\0'), output_(gunzip_block_bytes, '\0') {
  if (inflateInit2(&stream_, gzip_window_bits) != Z_OK) throw std::bad_alloc();
}

bool Gunzip::has_input() {
  if (stream_.avail_in > 0) return true;
  stream_.next_in = reinterpret_cast<Bytef*>(input_.data());
  stream_.avail_in = static_cast<uInt>(packed_.read(input_.data(), gunzip_block_bytes).gcount());
  return stream_.avail_in > 0;
}

// A file may hold several members in a row, and tapes pad it with zeros.
Gunzip::int_type Gunzip::underflow() {
  stream_.next_out = reinterpret_cast<Bytef*>(output_.data());
  stream_.avail_out = gunzip_block_bytes;
  while (stream_.avail_out > 0 && damage_.empty()) {
    if (!has_input() && !is_inside_member_) break;
    if (!is_inside_member_ && *stream_.next_in == 0) {
      ++stream_.next_in;
      --stream_.avail_in;
      continue;
    }
    if (!is_inside_member_ && *stream_.next_in != gzip_first_byte) {
      damage_ = stray_bytes;
      break;
    }
    const int status = inflate(&stream_, Z_NO_FLUSH);
    is_inside_member_ = status != Z_STREAM_END;
    if (status == Z_STREAM_END) {
      inflateReset(&stream_);
    } else if (status != Z_OK) {
      damage_ = stream_.msg == nullptr ? "it is cut off" : stream_.msg;
    }
  }
  setg(output_.data(), output_.data(), reinterpret_cast<char*>(stream_.next_out));
  return gptr() == egptr() ? traits_type::eof() : traits_type::to_int_type(*gptr());
}

}  // namespace commgauge
