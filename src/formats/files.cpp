// Replaces outputs without ever leaving half a file.
#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <fstream>
#include <random>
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
              fmt::format(".{}.{:08x}.tmp", target.filename().string(), std::random_device()())) {
    // A file that was private stays so. O_EXCL follows no link that another user has put there.
    struct stat replaced {};
    const bool replaces = stat(target.c_str(), &replaced) == 0;
    descriptor_ = open(path_.c_str(), O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, 0666);
    if (descriptor_ < 0) cannot_write(target_, last_error());
    stream_.open(path_);
    if (replaces) fchmod(descriptor_, replaced.st_mode & ACCESSPERMS);
  }
  TemporaryFile(const TemporaryFile&) = delete;
  TemporaryFile& operator=(const TemporaryFile&) = delete;
  ~TemporaryFile() {
    close(descriptor_);
    unlink(path_.c_str());
  }

  std::ostream& stream() { return stream_; }

  void replace_target() {
    stream_.close();
    if (!stream_ || fsync(descriptor_) != 0 || std::rename(path_.c_str(), target_.c_str()) != 0)
      cannot_write(target_, last_error());
  }

 private:
  fs::path target_;
  fs::path path_;
  int descriptor_ = -1;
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
