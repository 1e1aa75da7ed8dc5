// Finding inputs, and replacing outputs without ever leaving half a file.
#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <iostream>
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

// Editors and spreadsheets start UTF-8 with a mark that no format has a place for.
std::istream& past_byte_order_mark(std::istream& in, const std::string& name) {
  if (in.peek() == 0xff || in.peek() == 0xfe) {
    throw InputError(name + " is UTF-16 or binary; save it as UTF-8");
  }
  return in.peek() == 0xef ? in.ignore(3) : in;
}

Results read_stream(std::istream& in, const std::string& name) {
  past_byte_order_mark(in, name);
  std::size_t blank_lines = 0;
  while (in.peek() == '\n' || in.peek() == '\r' || in.peek() == ' ')
    blank_lines += in.get() == '\n' ? 1U : 0U;
  if (in.peek() == std::istream::traits_type::eof()) {
    throw InputError(name + " is empty; give a result file or a tidy CSV");
  }
  return in.peek() == '{' ? read_result_file(in, name) : read_csv(in, name, blank_lines);
}

std::ifstream open_input(const fs::path& path) {
  std::ifstream in(path, std::ios::binary);
  in.peek();  // a folder opens, and only then fails
  if (!in) throw InputError(fmt::format("cannot read {}: {}", path.string(), last_error()));
  return in;
}

Results read_file(const fs::path& path) {
  std::ifstream in = open_input(path);
  return read_stream(in, path.string());
}

std::vector<fs::path> files_in(const fs::path& folder) {
  std::error_code error;
  std::vector<fs::path> files;
  for (const auto& entry : fs::directory_iterator(folder, error)) {
    const bool hidden = entry.path().filename().string().starts_with('.');
    if (!hidden && entry.is_regular_file()) files.push_back(entry.path());
  }
  if (files.empty()) {
    throw InputError(fmt::format("cannot read {}: {}", folder.string(),
                                 error ? error.message() : "the folder holds no files"));
  }
  std::ranges::sort(files);
  return files;
}

}  // namespace

Results read_inputs(const std::vector<std::string>& inputs) {
  Results results;
  for (const std::string& input : inputs) {
    std::error_code ignored;
    if (input == "-") {
      append(results, read_stream(std::cin, "standard input"));
    } else if (fs::is_directory(input, ignored)) {
      for (const fs::path& file : files_in(input)) append(results, read_file(file));
    } else {
      append(results, read_file(input));
    }
  }
  return results;
}

Topology read_topology(const fs::path& path) {
  std::ifstream in = open_input(path);
  return read_topology(past_byte_order_mark(in, path.string()), path.string());
}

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
