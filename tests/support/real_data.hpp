// Tests on public data sets that belong to others, and are not in the repository.
#pragma once

#include <filesystem>

#include "support/shell.hpp"

namespace commgauge::testing {

class RealData : public ShellTest {
 protected:
  void SetUp() override {
    if (std::filesystem::is_directory(data())) return;
    ASSERT_TRUE(std::getenv("COMMGAUGE_DATA") == nullptr || data().empty())
        << "COMMGAUGE_DATA is not a folder: " << data();
    GTEST_SKIP() << "set COMMGAUGE_DATA to run this";
  }

  static std::string data() {
    const char* const given = std::getenv("COMMGAUGE_DATA");
    return given != nullptr ? given : COMMGAUGE_SOURCE "/../shared/data";
  }

  // The script finds the folder in $data.
  static std::string with_data(const std::string& script) {
    return fmt::format("data='{}'\n{}", data(), script);
  }
};

}  // namespace commgauge::testing
