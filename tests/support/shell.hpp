// Runs the program as a user would, in a folder of its own.
#pragma once

#include <fmt/format.h>
#include <sys/wait.h>

#include <algorithm>

#include "commgauge/formats.hpp"
#include "support/build.hpp"
#include "support/folder.hpp"
#include "support/matchers.hpp"
#include "support/synthetic.hpp"

namespace commgauge::testing {

struct Outcome {
  int code = -1;
  std::string out;
  std::string err;

  // For output in --format json.
  [[nodiscard]] Results results() const {
    std::istringstream in(out);
    return read_result_file(in, "standard output, after: " + err);
  }
};

// Shows what the program said if its exit code is another.
inline ::testing::AssertionResult exited_with(const Outcome& outcome, int expected) {
  if (outcome.code == expected) return ::testing::AssertionSuccess();
  return ::testing::AssertionFailure()
         << "exit code " << outcome.code << ", not " << expected << '\n'
         << outcome.err << outcome.out.substr(0, 4000);
}

inline std::size_t count_in(const std::string& text, const std::string& part) {
  std::size_t count = 0;
  for (auto at = text.find(part); at != std::string::npos; at = text.find(part, at + 1)) ++count;
  return count;
}

inline std::vector<Record> records_of(const Results& results, Operation op) {
  std::vector<Record> records;
  std::ranges::copy_if(results.records, std::back_inserter(records),
                       [&](const Record& r) { return r.op == op; });
  return records;
}

class ShellTest : public ::testing::Test {
 protected:
  // The script finds the program in $commgauge, the build in $build and the sources in $source.
  // A pipeline fails if any of its commands does.
  Outcome shell(const std::string& script) {
    folder.write(".script", fmt::format("build='{}' source='{}'\ncommgauge=$build/commgauge\n{}\n",
                                        build::folder, COMMGAUGE_SOURCE, script));
    const int status = std::system(
        fmt::format("cd '{}' && bash -o pipefail .script >.out 2>.err </dev/null", folder.path())
            .c_str());
    return {WIFEXITED(status) ? WEXITSTATUS(status) : -1, folder.read(".out"), folder.read(".err")};
  }

  Results saved(const std::string& name) { return read_inputs({folder / name}); }

  Folder folder;
};

}  // namespace commgauge::testing

#define ASSERT_EXIT_CODE(outcome, expected) ASSERT_TRUE(exited_with(outcome, expected))
