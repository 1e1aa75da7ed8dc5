// What a script may rely on since release 0.1.0. The files in this folder record that release: a
// later one may add to what they hold, so they never change to make a test pass.
#include <nlohmann/json.hpp>

#include <set>

#include "support/logs.hpp"
#include "support/shell.hpp"

namespace commgauge::testing {
namespace {

class Released : public ShellTest {
 protected:
  using Document = nlohmann::json;
  using Texts = std::vector<std::string>;

  Released() {
    std::filesystem::copy(COMMGAUGE_SOURCE "/tests/released", folder.path());
    std::filesystem::copy(COMMGAUGE_SAMPLES "/version-1.json", folder.path());
    std::filesystem::copy(COMMGAUGE_SOURCE "/examples/healthy.json", folder.path());
    std::filesystem::copy(COMMGAUGE_SOURCE "/examples/faulty.json", folder.path());
  }

  // The lines of a file, without comments and empty ones.
  [[nodiscard]] Texts entries_of(const std::string& name) const {
    Texts entries;
    for (const std::string& line : lines_of(folder.read(name))) {
      if (line != "\n" && line[0] != '#') entries.push_back(line.substr(0, line.size() - 1));
    }
    return entries;
  }

  static Texts split(const std::string& text, char separator) {
    Texts parts;
    std::istringstream in(text);
    for (std::string part; std::getline(in, part, separator);) {
      if (!part.empty()) parts.push_back(part);
    }
    return parts;
  }
};

class ReleasedFiles : public Released {
 protected:
  static void expect_within(const Document& old, const Document& now, const std::string& path) {
    if (old.is_object() && now.is_object()) {
      for (const auto& item : old.items()) {
        expect_within(item.value(), now.value(item.key(), Document()), path + '/' + item.key());
      }
    } else if (old.is_array() && now.is_array() && old.size() == now.size()) {
      for (std::size_t i = 0; i < old.size(); ++i) {
        expect_within(old[i], now[i], fmt::format("{}/{}", path, i));
      }
    } else if (old.is_number_float() && now.is_number()) {
      // Rates are recomputed, perhaps with other rounding.
      EXPECT_DOUBLE_EQ(now.get<double>(), old.get<double>()) << path;
    } else {
      EXPECT_EQ(now.dump(), old.dump()) << path;
    }
  }

  void expect_shown_as(const std::string& name, const std::string& plain) {
    const Outcome run = shell("$commgauge show --format json " + name);
    ASSERT_EXIT_CODE(run, 0);
    Document old = Document::parse(folder.read(plain));
    ASSERT_FALSE(old.at("records").empty());
    old.erase("format_version");
    expect_within(old, Document::parse(run.out), name);
  }
};

// results.json has every member and every name that a file can hold.
TEST_F(ReleasedFiles, OpenWhole) {
  for (const char* name : {"results.json", "version-1.json", "healthy.json", "faulty.json"}) {
    expect_shown_as(name, name);
  }
  expect_shown_as("results-packed.json", "results.json");
}

class ReleasedFlags : public Released {
 protected:
  // For each flag of `command`, enough ways to give it to use each spelling and each value.
  [[nodiscard]] std::vector<Texts> flags_of(const std::string& command) const {
    std::vector<Texts> flags;
    bool applies = false;
    for (const std::string& entry : entries_of("flags.txt")) {
      const Texts words = split(entry, ' ');
      if (entry[0] != ' ') applies = std::ranges::count(words, command) > 0;
      if (entry[0] != ' ' || !applies) continue;
      const Texts spellings = split(words[0], ',');
      const std::size_t values = words.size() - 1;
      Texts& ways = flags.emplace_back();
      for (std::size_t i = 0; i < std::max(spellings.size(), values); ++i) {
        ways.push_back(spellings[i % spellings.size()] +
                       (values == 0 ? "" : ' ' + words[1 + i % values]));
      }
    }
    return flags;
  }

  // An unknown flag stops the program once it has read all others, before it launches anything.
  // So a line is accepted if it draws no complaint but that one.
  std::string complaint_about(const std::string& line) {
    const Outcome run = shell("$commgauge " + line + " --no-such-flag");
    EXPECT_TRUE(exited_with(run, 2)) << line;
    return run.err;
  }

  void expect_accepted(const std::string& command, const std::string& start) {
    const std::string usual = complaint_about(start);
    ASSERT_THAT(usual, HasSubstr("--no-such-flag"));
    ASSERT_NE(complaint_about(start + " --removed-flag"), usual);
    ASSERT_NE(complaint_about(start + " --unit removed-choice"), usual);
    const std::vector<Texts> flags = flags_of(command);
    ASSERT_THAT(flags, Not(IsEmpty())) << command;
    for (std::size_t round = 0;; ++round) {
      std::string line = start;
      for (const Texts& ways : flags) line += round < ways.size() ? ' ' + ways[round] : "";
      if (line == start) return;
      EXPECT_EQ(complaint_about(line), usual) << line;
    }
  }
};

TEST_F(ReleasedFlags, OfAnalysisAreAccepted) {
  for (const char* command : {"show", "diagnose", "compare", "report"}) {
    expect_accepted(command, fmt::format("{} one other", command));
  }
  expect_accepted("predict", "predict allreduce");
  expect_accepted("step", "step file");
}

TEST_F(ReleasedFlags, OfMeasuringAreAccepted) {
  if (!build::has_mpi) GTEST_SKIP() << "this build cannot measure";
  for (const char* command : {"check", "links", "messages"}) expect_accepted(command, command);
  expect_accepted("bench",
                  "bench all latency bandwidth bibandwidth multipair sendrecv mesh allreduce "
                  "allgather reduce_scatter alltoall broadcast reduce gather,scatter barrier "
                  "host_to_device device_to_host");
  expect_accepted("replay", "step file --replay");
}

// outputs.txt describes the facts.
class ReleasedOutput : public Released {
 protected:
  static void add_facts(const Document& value, const std::string& path,
                        std::set<std::string>& facts) {
    facts.insert({path, path + ' ' + value.type_name()});
    if (value.is_number_integer()) facts.insert(path + " integer");
    if (value.is_number()) facts.insert(fmt::format("{} = {:.4g}", path, value.get<double>()));
    if (value.is_primitive()) {
      facts.insert(path + " = " + value.dump());
      return;
    }
    for (const auto& item : value.items()) {
      add_facts(item.value(), path + '/' + (value.is_array() ? "*" : item.key()), facts);
    }
  }

  static std::set<std::string> facts_of(const Outcome& run) {
    std::set<std::string> facts{fmt::format("exit {}", run.code)};
    if (run.out.starts_with('{')) {
      add_facts(Document::parse(run.out), "", facts);
      return facts;
    }
    for (const std::string& line : split(run.out, '\n')) {
      for (std::size_t end = 1; end <= line.size(); ++end) {
        if (end == line.size() || line[end] == ',') facts.insert("line " + line.substr(0, end));
      }
    }
    return facts;
  }
};

TEST_F(ReleasedOutput, KeepsItsExitCodesMembersAndColumns) {
  std::string command;
  std::set<std::string> facts;
  for (const std::string& entry : entries_of("outputs.txt")) {
    if (entry.starts_with("$ ")) {
      command = entry.substr(2);
      facts = facts_of(shell("PATH=$build:$PATH\n" + command));
    } else {
      EXPECT_TRUE(facts.contains(entry)) << "`" << command << "` no longer gives " << entry;
    }
  }
  EXPECT_THAT(command, Not(IsEmpty()));
}

}  // namespace
}  // namespace commgauge::testing
