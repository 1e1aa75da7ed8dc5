#include "formats/archive/archives.hpp"

#include <archive.h>
#include <archive_entry.h>

#include <istream>
#include <memory>

#include "commgauge/error.hpp"

namespace commgauge {
namespace {

constexpr std::size_t block_bytes = std::size_t{1} << 16U;

// What the archives inside one input share. Streams swallow exceptions, so `error` carries one.
struct Budget {
  ArchiveLimits limits;
  ArchiveLimits used{0, 0, 0};
  std::string error;
};

class Archive final : public std::streambuf {
 public:
  Archive(std::istream& in, const std::string& name, Budget& budget)
      : in_(in), name_(name), budget_(budget) {
    if (budget.used.depth++ == 0) budget = {budget.limits, {0, 0, 1}};
  }
  Archive(const Archive&) = delete;
  Archive& operator=(const Archive&) = delete;
  ~Archive() override { --budget_.used.depth; }

  void read(const TakeFile& take) {
    if (budget_.used.depth > budget_.limits.depth)
      refuse(fmt::format("archives may nest {} deep", budget_.limits.depth));
    for (const auto support :
         {archive_read_support_filter_gzip, archive_read_support_filter_zstd,
          archive_read_support_filter_xz, archive_read_support_filter_bzip2,
          archive_read_support_format_tar, archive_read_support_format_zip_streamable,
          archive_read_support_format_empty, archive_read_support_format_raw}) {
      support(archive_.get());
    }
    if (archive_read_open(archive_.get(), this, nullptr, read_block, nullptr) < ARCHIVE_WARN)
      note_damage();
    while (archive_entry* entry = next_entry()) {
      const bool is_raw = archive_format(archive_.get()) == ARCHIVE_FORMAT_RAW;
      const char* const path = archive_entry_pathname(entry);
      std::istream file(this);
      if (archive_entry_filetype(entry) == AE_IFREG && archive_entry_hardlink(entry) == nullptr)
        take(file, is_raw ? "" : path == nullptr ? "?" : path);
      // What the reader left has to be unpacked too, to reach the next file.
      while (!is_raw && fill()) {
      }
    }
  }

 private:
  static la_ssize_t read_block(archive* /*archive*/, void* self, const void** data) {
    Archive& own = *static_cast<Archive*>(self);
    own.in_.read(own.packed_.data(), block_bytes);
    *data = own.packed_.data();
    return own.in_.gcount();
  }

  archive_entry* next_entry() {
    archive_entry* entry = nullptr;
    const int status =
        has_failed() ? ARCHIVE_EOF : archive_read_next_header(archive_.get(), &entry);
    if (status < ARCHIVE_WARN || status == ARCHIVE_RETRY) note_damage();
    if (!has_failed() && status != ARCHIVE_EOF) {
      if (++budget_.used.files > budget_.limits.files)
        refuse(fmt::format("an archive may hold {} files", budget_.limits.files));
      if (static_cast<Bytes>(archive_entry_size(entry)) > budget_.limits.bytes - budget_.used.bytes)
        refuse_size();
    }
    if (has_failed()) throw InputError(damage_.empty() ? budget_.error : damage_);
    setg(nullptr, nullptr, nullptr);
    return status == ARCHIVE_EOF ? nullptr : entry;
  }

  bool fill() {
    const la_ssize_t count =
        has_failed() ? 0 : archive_read_data(archive_.get(), unpacked_.data(), block_bytes);
    if (count < 0) note_damage();
    if (count <= 0) return false;
    budget_.used.bytes += static_cast<Bytes>(count);
    if (budget_.used.bytes > budget_.limits.bytes) refuse_size();
    setg(unpacked_.data(), unpacked_.data(), unpacked_.data() + count);
    return true;
  }

  int_type underflow() override {
    return fill() ? traits_type::to_int_type(*gptr()) : traits_type::eof();
  }

  [[nodiscard]] bool has_failed() const { return !damage_.empty() || !budget_.error.empty(); }

  void note_damage() {
    const char* const why = archive_error_string(archive_.get());
    damage_ = fmt::format("{} cannot be unpacked: {}; copy it again", name_,
                          why == nullptr ? "it is damaged" : why);
  }

  void refuse(std::string_view limit) {
    budget_.error = fmt::format("{}: {}; unpack it, and give the files", name_, limit);
  }
  void refuse_size() {
    refuse(fmt::format("an archive may unpack to {}", format_memory(budget_.limits.bytes)));
  }

  std::istream& in_;
  const std::string& name_;
  Budget& budget_;
  std::string damage_;
  std::string packed_ = std::string(block_bytes, '\0');
  std::string unpacked_ = std::string(block_bytes, '\0');
  std::unique_ptr<archive, int (*)(archive*)> archive_{archive_read_new(), archive_read_free};
};

}  // namespace

Unpack unpacker(ArchiveLimits limits) {
  return [budget = std::make_shared<Budget>(Budget{limits})](
             std::istream& in, const std::string& name, const TakeFile& take) {
    Archive(in, name, *budget).read(take);
  };
}

}  // namespace commgauge
