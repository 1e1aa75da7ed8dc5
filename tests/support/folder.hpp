#pragma once

#include <filesystem>
#include <fstream>
#include <sstream>
#include <string>

namespace commgauge::testing {

// A temporary folder that goes away with the test.
class Folder {
 public:
  Folder() : path_(std::filesystem::temp_directory_path() / "commgauge-test-XXXXXX") {
    if (mkdtemp(path_.data()) == nullptr) throw std::runtime_error("cannot make " + path_);
  }
  Folder(const Folder&) = delete;
  Folder& operator=(const Folder&) = delete;
  ~Folder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] std::string operator/(const std::string& name) const { return path_ + "/" + name; }

  void write(const std::string& name, const std::string& text) const {
    std::filesystem::create_directories(std::filesystem::path(*this / name).parent_path());
    if (!(std::ofstream(*this / name, std::ios::binary) << text << std::flush)) {
      throw std::runtime_error("cannot write " + name);
    }
  }

  // A missing file throws: as empty text it would pass every check for what it must not hold.
  [[nodiscard]] std::string read(const std::string& name) const {
    const std::ifstream file(*this / name);
    if (!file) throw std::runtime_error("cannot read " + name);
    std::ostringstream text;
    text << file.rdbuf();
    return text.str();
  }

 private:
  std::string path_;
};

}  // namespace commgauge::testing
