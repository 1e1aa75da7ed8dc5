// Replaces outputs without ever leaving half a file.
#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <fstream>
#include <system_error>

#include "commgauge/error.hpp"
#include "commgauge/formats.hpp"

namespace commgauge {
namespace {

namespace fs = std::filesystem;

std::string last_error() { return std::generic_category().message(errno); }

[[noreturn]] void cannot_write(const fs::path& path, std::string_view why) {
  throw InputError(fmt::format("cannot write {}: {}", path.string(), why));
}

// The file that a save replaces: a link's target, and never a device or a folder.
fs::path replaceable(const fs::path& path) {
  std::error_code error;
  if (!fs::exists(path, error)) {
    if (!path.has_filename()) cannot_write(path, "it does not name a file");
    return path;
  }
  if (!fs::is_regular_file(path, error)) cannot_write(path, "it is not a regular file");
  if (access(path.c_str(), W_OK) != 0) cannot_write(path, last_error());
  return fs::canonical(path);
}

class TemporaryFile {
 public:
  explicit TemporaryFile(const fs::path& target)
      : target_(target),
        path_(target.parent_path() /
              fmt::format(".{}.{}.tmp", target.filename().string(), getpid())),
        stream_(path_) {
    if (!stream_) cannot_write(target_, last_error());
  }
  TemporaryFile(const TemporaryFile&) = delete;
  TemporaryFile& operator=(const TemporaryFile&) = delete;
  ~TemporaryFile() { unlink(path_.c_str()); }

  std::ostream& stream() { return stream_; }

  void replace_target() {
    stream_.close();
    if (!stream_) cannot_write(target_, last_error());
    const int descriptor = open(path_.c_str(), O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) cannot_write(target_, last_error());
    const bool stored = fsync(descriptor) == 0;
    close(descriptor);
    if (!stored || std::rename(path_.c_str(), target_.c_str()) != 0) {
      cannot_write(target_, last_error());
    }
  }

 private:
  fs::path target_;
  fs::path path_;
  std::ofstream stream_;
};

}  // namespace

void save_text(const fs::path& path, std::string_view text) {
  TemporaryFile file(replaceable(path));
  file.stream() << text;
  file.replace_target();
}

void require_writable(const fs::path& path) { const TemporaryFile trial(replaceable(path)); }

void save_result_file(const fs::path& path, const Results& results) {
  TemporaryFile file(replaceable(path));
  write_result_file(file.stream(), results);
  file.replace_target();
}

}  // namespace commgauge
