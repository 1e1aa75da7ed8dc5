#include "cli/output/launcher_output.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <span>
#include <string>
#include <vector>

namespace commgauge::cli {
namespace {

// By the first letters of their names.
constexpr std::array launcher_names{"mpirun", "mpiexec", "orterun", "prterun"};
constexpr std::array launcher_daemon_names{"orted", "prted", "hydra_pmi"};
// Parts of the options of Open MPI and MPICH that send the output elsewhere, or label its lines.
constexpr std::array rerouting_words{"output", "outfile", "errfile", "prepend",
                                     "stdout", "stderr",  "xml",     "xterm"};

class Process {
 public:
  explicit Process(pid_t id) : folder_(fmt::format("/proc/{}", id)) {
    std::ifstream status(folder_ / "status");
    std::string word;
    status >> word >> name_;
    while (status >> word && word != "PPid:") {
    }
    status >> parent_;
  }

  [[nodiscard]] pid_t parent() const { return parent_; }
  [[nodiscard]] bool is_one_of(std::span<const char* const> names) const {
    return std::ranges::any_of(names, [&](const char* name) { return name_.starts_with(name); });
  }

  [[nodiscard]] std::filesystem::path entry(int descriptor) const {
    return folder_ / "fd" / std::to_string(descriptor);
  }
  // Such as "/dev/pts/3" or "pipe:[1234]". Empty if it is not ours to know.
  [[nodiscard]] std::string target(int descriptor) const {
    std::error_code ignored;
    return read_symlink(entry(descriptor), ignored);
  }

  [[nodiscard]] bool has_open(const std::string& target) const {
    std::error_code error;
    for (std::filesystem::directory_iterator one(folder_ / "fd", error), end; one != end;
         one.increment(error)) {
      if (read_symlink(one->path(), error) == target) return true;
    }
    return false;
  }

  // Of "cmdline" or "environ".
  [[nodiscard]] std::vector<std::string> words_in(const char* file) const {
    std::vector<std::string> words;
    std::ifstream in(folder_ / file);
    for (std::string word; std::getline(in, word, '\0');) words.push_back(word);
    return words;
  }

 private:
  std::filesystem::path folder_;
  std::string name_;
  pid_t parent_ = 0;
};

bool names_a_terminal(const std::string& target) {
  return target.starts_with("/dev/pts/") || target.starts_with("/dev/tty");
}

bool reroutes_output(const Process& launcher) {
  const auto is_such_option = [](std::string_view word) {
    const std::string_view name = word.substr(0, word.find('='));
    const bool is_option = name.starts_with('-') || name.starts_with("orte_") ||
                           name.starts_with("OMPI_MCA_orte_") || name.starts_with("PRTE_MCA_") ||
                           name.starts_with("MPIEXEC_");
    return name == "-l" ||
           (is_option && std::ranges::any_of(rerouting_words, [&](const char* part) {
              return name.find(part) != std::string_view::npos;
            }));
  };
  return std::ranges::any_of(launcher.words_in("cmdline"), is_such_option) ||
         std::ranges::any_of(launcher.words_in("environ"), is_such_option);
}

// The launcher or its daemon, if that is what reads `descriptor`. A script in between may have sent
// it to a file or to tee instead.
std::optional<Process> reader_of(const Process& self, int descriptor) {
  const std::string own = self.target(descriptor);
  for (Process process = self; process.parent() > 0;) {
    process = Process(process.parent());
    if (process.is_one_of(launcher_names) || process.is_one_of(launcher_daemon_names)) {
      // Open MPI gives a rank a pseudo-terminal, and MPICH a pipe.
      const bool reads_it =
          own.starts_with("/dev/pts/") || (own.starts_with("pipe:") && process.has_open(own));
      return reads_it ? std::optional(process) : std::nullopt;
    }
    if (process.target(descriptor) != own) break;
  }
  return std::nullopt;
}

}  // namespace

std::optional<std::filesystem::path> terminal_behind_launcher(int descriptor) {
  const Process self(getpid());
  std::optional<Process> launcher = reader_of(self, descriptor);
  while (launcher && !launcher->is_one_of(launcher_names))
    launcher = launcher->parent() > 0 ? std::optional(Process(launcher->parent())) : std::nullopt;
  if (!launcher || reroutes_output(*launcher)) return std::nullopt;
  // After 2>&1, there is no telling which of the two the launcher takes it for.
  const bool are_joined = self.target(STDOUT_FILENO) == self.target(STDERR_FILENO);
  for (const int stream : {STDOUT_FILENO, STDERR_FILENO}) {
    if ((are_joined || stream == descriptor) && !names_a_terminal(launcher->target(stream)))
      return std::nullopt;
  }
  return launcher->entry(descriptor);
}

}  // namespace commgauge::cli
