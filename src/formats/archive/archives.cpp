#include "formats/archive/archives.hpp"

#include <archive.h>
#include <archive_entry.h>

#include <memory>
#include <sstream>

#include "commgauge/error.hpp"
#include "formats/archive/gunzip.hpp"
#include "formats/unread.hpp"

namespace commgauge {
namespace {

constexpr std::size_t block_bytes = std::size_t{1} << 16U;
constexpr std::size_t most_header_bytes = 4096;

// What the archives inside one input share. Streams swallow exceptions, so `error` carries one.
struct Budget {
  ArchiveLimits limits;
  ArchiveLimits used{0, 0, 0};
  std::string error;
};

// libarchive reads a zip from its last end record, and so only the last of several that were
// joined. That record gives the size and place of the list before it, and the size of the comment
// after it.
bool is_one_zip(std::streambuf& file) {
  constexpr std::size_t record_bytes = 22;
  constexpr std::size_t zip64_locator_bytes = 20;
  const auto size = static_cast<std::size_t>(file.pubseekoff(0, std::ios::end, std::ios::in));
  std::string tail(std::min(size, 2 * block_bytes), '\0');
  file.pubseekoff(-std::ssize(tail), std::ios::end, std::ios::in);
  file.sgetn(tail.data(), std::ssize(tail));
  const std::size_t record = tail.rfind("PK\5\6");
  if (record == absent || record + record_bytes > tail.size()) return false;
  const auto number = [&](std::size_t place, std::size_t bytes) {
    std::size_t value = 0;
    while (bytes-- > 0)
      value = value << 8U | static_cast<unsigned char>(tail[record + place + bytes]);
    return value;
  };
  const bool is_zip64 =
      record >= zip64_locator_bytes && tail.compare(record - zip64_locator_bytes, 4, "PK\6\7") == 0;
  return tail.find_first_not_of('\0', record + record_bytes + number(20, 2)) == absent &&
         (is_zip64 || number(12, 4) + number(16, 4) == size - tail.size() + record);
}

// One pass over an archive. As a stream buffer, it gives the file that the pass has come to.
class Archive final : public std::streambuf {
 public:
  Archive(std::istream& in, const std::string& name, Budget& budget)
      : source_(in.rdbuf()), name_(name), budget_(budget) {
    ++budget.used.depth;
    if (in.peek() == gzip_first_byte) source_ = &gunzip_.emplace(in);
  }
  Archive(const Archive&) = delete;
  Archive& operator=(const Archive&) = delete;
  ~Archive() override { --budget_.used.depth; }

  // Throws InputError if it is damaged or past a limit, which may show only after the last file.
  void read(const TakeFile& take) {
    if (budget_.used.depth > budget_.limits.depth)
      refuse(fmt::format("archives may nest {} deep", budget_.limits.depth));
    open();
    while (archive_entry* entry = next_entry()) {
      const char* const path = archive_entry_pathname(entry);
      std::istream file(this);
      if (archive_entry_filetype(entry) == AE_IFREG && archive_entry_hardlink(entry) == nullptr)
        take(file, is_raw() ? "" : path == nullptr ? "?" : path);
      while (fill()) {
      }
    }
  }

  // Of the file at hand, without using it up.
  std::string_view start() {
    sgetc();
    return {gptr(), egptr()};
  }

 private:
  void open() {
    // One kind of compression in each pass, so that each is checked to its end.
    const int_type first = source_->sgetc();
    const auto filter = first == 'B'    ? archive_read_support_filter_bzip2
                        : first == 0xfd ? archive_read_support_filter_xz
                                        : archive_read_support_filter_zstd;
    for (const auto support :
         {filter, archive_read_support_format_tar, archive_read_support_format_zip,
          archive_read_support_format_empty, archive_read_support_format_raw}) {
      support(archive_.get());
    }
    // Else it stops at tar's end mark, before the checksum of what packs it.
    archive_read_set_options(archive_.get(), "tar:read_concatenated_archives");
    // Only the list at its end shows that a zip has all of its files.
    if (can_seek()) archive_read_set_seek_callback(archive_.get(), seek);
    if (archive_read_open(archive_.get(), this, nullptr, read_block, nullptr) < ARCHIVE_WARN)
      note_damage();
  }

  static la_ssize_t read_block(archive* reader, void* self, const void** data) {
    Archive& own = *static_cast<Archive*>(self);
    // What lies between the files is in no file's count.
    const ArchiveLimits& limits = own.budget_.limits;
    if (std::cmp_greater(archive_filter_bytes(reader, 0),
                         limits.bytes + limits.files * most_header_bytes + block_bytes)) {
      own.refuse_size();
      return ARCHIVE_FATAL;
    }
    *data = own.packed_.data();
    const std::streamsize count = own.read_source();
    return own.gunzip_ && !own.gunzip_->damage().empty() ? ARCHIVE_FATAL : count;
  }

  std::streamsize read_source() {
    const std::streamsize count = source_->sgetn(packed_.data(), block_bytes);
    const std::string_view block(packed_.data(), static_cast<std::size_t>(count));
    if (const std::size_t last = block.find_last_not_of('\0'); last != absent)
      content_end_ = source_bytes_ + static_cast<std::streamsize>(last) + 1;
    source_bytes_ += count;
    return count;
  }

  static la_int64_t seek(archive* /*archive*/, void* self, la_int64_t offset, int whence) {
    const auto from = whence == SEEK_SET   ? std::ios::beg
                      : whence == SEEK_CUR ? std::ios::cur
                                           : std::ios::end;
    const la_int64_t place =
        static_cast<Archive*>(self)->source_->pubseekoff(offset, from, std::ios::in);
    return place < 0 ? ARCHIVE_FATAL : place;
  }

  bool can_seek() { return source_->pubseekoff(0, std::ios::cur, std::ios::in) >= 0; }
  [[nodiscard]] bool is_raw() const { return archive_format(archive_.get()) == ARCHIVE_FORMAT_RAW; }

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
      if (archive_entry_is_encrypted(entry) != 0)
        damage_ = name_ + " is encrypted; unpack it with its password, and give the files";
    }
    if (!has_failed() && status == ARCHIVE_EOF) check_end();
    if (has_failed()) throw InputError(budget_.error.empty() ? damage_ : budget_.error);
    setg(nullptr, nullptr, nullptr);
    return status == ARCHIVE_EOF ? nullptr : entry;
  }

  // gzip's checksum comes last. libarchive takes a bzip2 header that it does not know for the end
  // of the file. It leaves a zip at the list of its files, before the end of what compresses it.
  void check_end() {
    const bool is_zip =
        (archive_format(archive_.get()) & ARCHIVE_FORMAT_BASE_MASK) == ARCHIVE_FORMAT_ZIP;
    const bool is_compressed = archive_filter_count(archive_.get()) > 1;
    if (is_zip && !is_compressed && can_seek() && !is_one_zip(*source_))
      return note_damage("the file has extra data before or after the zip archive");
    const bool must_be_used_up = is_compressed && !is_zip;
    if (!gunzip_ && !must_be_used_up) return;
    while (!has_failed() && count(read_source())) {
    }
    if (gunzip_ && !gunzip_->damage().empty()) return note_damage();
    if (must_be_used_up && content_end_ > archive_filter_bytes(archive_.get(), -1))
      note_damage(stray_bytes);
  }

  bool count(std::streamsize bytes) {
    budget_.used.bytes += static_cast<Bytes>(bytes);
    if (budget_.used.bytes > budget_.limits.bytes) refuse_size();
    return bytes > 0;
  }

  bool fill() {
    const la_ssize_t bytes =
        has_failed() ? 0 : archive_read_data(archive_.get(), unpacked_.data(), block_bytes);
    if (bytes < 0) note_damage();
    if (bytes < 0 || !count(bytes)) return false;
    setg(unpacked_.data(), unpacked_.data(), unpacked_.data() + bytes);
    return true;
  }

  int_type underflow() override {
    return fill() ? traits_type::to_int_type(*gptr()) : traits_type::eof();
  }

  [[nodiscard]] bool has_failed() const { return !damage_.empty() || !budget_.error.empty(); }

  void note_damage() {
    note_damage(gunzip_ && !gunzip_->damage().empty() ? gunzip_->damage().c_str()
                                                      : archive_error_string(archive_.get()));
  }

  void note_damage(const char* why) {
    if (why != nullptr && contains(why, "requires too much memory")) {
      damage_ = name_ +
                " needs over 128 MiB to unpack, as after zstd --long; unpack it with zstd -d "
                "--long=31, and give the files";
      return;
    }
    damage_ = fmt::format("{} cannot be unpacked, since it is damaged{}; copy it again", name_,
                          why == nullptr ? "" : fmt::format(" ({})", why));
  }

  void refuse(std::string_view limit) {
    budget_.error = fmt::format("{}: {}; unpack it, and give the files", name_, limit);
  }
  void refuse_size() {
    refuse(fmt::format("the archive unpacks to more than the limit of {}",
                       format_memory(budget_.limits.bytes)));
  }

  std::optional<Gunzip> gunzip_;
  std::streambuf* source_;
  const std::string& name_;
  Budget& budget_;
  std::string damage_;
  std::streamsize source_bytes_ = 0;
  std::streamsize content_end_ = 0;  // only zeros have come after it
  std::string packed_ = std::string(block_bytes, '\0');
  std::string unpacked_ = std::string(block_bytes, '\0');
  std::unique_ptr<archive, int (*)(archive*)> archive_{archive_read_new(), archive_read_free};
};

// The archives inside count towards the limits. One that is damaged is only a bad file in a folder.
void verify(std::istream& in, const std::string& name, Budget& budget) {
  Archive archive(in, name, budget);
  archive.read([&](std::istream& file, const std::string& /*path*/) {
    try {
      if (file_kind_of(archive.start()) == FileKind::packed) verify(file, name, budget);
    } catch (const InputError&) {
      if (!budget.error.empty()) throw;
    }
  });
}

// A checksum comes after the data, and a small file may unpack to more rows than fit in memory. So
// no reader sees a byte before the whole has been unpacked once.
void verify_and_unpack(std::istream& in, const std::string& name, const TakeFile& take,
                       const ArchiveLimits& limits) {
  Budget trial{limits};
  verify(in, name, trial);
  in.clear();
  in.seekg(0);
  Budget budget{limits};
  Archive(in, name, budget).read(take);
}

}  // namespace

Unpack unpacker(ArchiveLimits limits) {
  return [limits](std::istream& in, const std::string& name, const TakeFile& take) {
    if (in.tellg() == 0) return verify_and_unpack(in, name, take, limits);
    std::stringstream copy;  // of a pipe, or of a file in another archive
    std::string block(block_bytes, '\0');
    while (in.read(block.data(), block_bytes).gcount() > 0) {
      if (!copy.write(block.data(), in.gcount())) throw std::bad_alloc();
      if (std::cmp_greater(std::streamoff(copy.tellp()), limits.bytes))
        throw InputError(fmt::format(
            "{}: the archive unpacks to more than the limit of {}; unpack it, and give the files",
            name, format_memory(limits.bytes)));
    }
    verify_and_unpack(copy, name, take, limits);
  };
}

}  // namespace commgauge
