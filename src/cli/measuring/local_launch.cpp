#include "cli/measuring/local_launch.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <poll.h>
#include <algorithm>
#include <array>
#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <system_error>
#include <utility>

#include "cli/output/exit_code.hpp"
#include "cli/output/terminal.hpp"
#include "measure/coordination/membership.hpp"
#include "measure/job/binding.hpp"
#include "measure/job/gpu.hpp"

namespace commgauge::cli {
namespace {

constexpr const char* status_variable = "COMMGAUGE_STATUS_FILE";
constexpr int most_default_ranks = 8;

int count_gpus() {
  try {
    return static_cast<int>(visible_gpus().size());
  } catch (const std::runtime_error&) {
    return 0;  // the ranks will say what is missing
  }
}

struct Start {
  CommandLine words;
  int copies = 0;  // if there is no launcher among the words
  int port = 0;
};

Start start_of(const CommandLine& line, const LocalLaunch& launch) {
  RankInfo self;
  read_binding(self);
  const int cores = self.cores.value_or(1);
  const int gpus = launch.wants_gpus ? count_gpus() : 0;
  const int ranks = launch.ranks.value_or(std::max(gpus > 0 ? gpus
                                                   : launch.least_ranks == 1
                                                       ? 1
                                                       : std::min(cores, most_default_ranks),
                                                   launch.least_ranks));
  // A single core would starve NCCL's threads.
  Start start = launch.library == BackendKind::mpi
                    ? Start{local_mpi_launcher(ranks, ranks <= cores && gpus == 0)}
                    : Start{{}, ranks, free_port()};
  start.words.push_back(std::filesystem::read_symlink("/proc/self/exe"));
  start.words.insert(start.words.end(), line.begin() + 1, line.end());
  return start;
}

// Returns in each rank, with torchrun's variables set. This process is rank 0, and ends last.
void fork_ranks(const Start& start, const std::string& job) {
  setenv(secret_variable, random_secret().c_str(), 1);
  int rank = start.copies - 1;
  while (rank > 0 && fork() != 0) --rank;
  if (rank > 0) prctl(PR_SET_PDEATHSIG, SIGKILL);
  for (const auto& [name, value] : {std::pair{"RANK", rank},
                                    {"LOCAL_RANK", rank},
                                    {"WORLD_SIZE", start.copies},
                                    {"MASTER_PORT", start.port - 1}})
    setenv(name, std::to_string(value).c_str(), 1);
  setenv("MASTER_ADDR", "127.0.0.1", 1);
  setenv("TORCHELASTIC_RUN_ID", job.c_str(), 1);
}

[[noreturn]] void become_launcher(Start start, const std::string& status_path, int output) {
  CommandLine& words = start.words;
  // In a group of its own, it gets each signal once, from us. It also ends if we are killed.
  setpgid(0, 0);
  prctl(PR_SET_PDEATHSIG, SIGTERM);
  const int nothing = open("/dev/null", O_RDONLY | O_CLOEXEC);
  if (nothing >= 0) dup2(nothing, STDIN_FILENO);
  tell_ranks_of_terminals();
  dup2(output, STDOUT_FILENO);
  // A Slurm prolog has no PATH, and launchers look for their helpers in it.
  if (const char* const path = std::getenv("PATH"); path == nullptr || *path == 0)
    setenv("PATH",
           (std::filesystem::path(words[0]).parent_path().string() + ":/usr/bin:/bin").c_str(), 1);
  setenv(status_variable, status_path.c_str(), 1);
  if (start.copies > 0) {
    fork_ranks(start, status_path);
  } else {
    prepare_local_mpi_environment();
  }
  std::vector<char*> arguments;
  for (std::string& word : words) arguments.push_back(word.data());
  arguments.push_back(nullptr);
  execv(arguments[0], arguments.data());
  say(fmt::format("cannot start {}: {}; start the ranks with your MPI's own launcher", words[0],
                  std::generic_category().message(errno)));
  hand_over_exit_code(exit_usage);
  _exit(exit_usage);
}

// Launchers drop what they cannot write without a word, so their output goes through us.
// Returns whether there was any within the time.
bool relay_output(int from, int wait_ms) {
  pollfd source{from, POLLIN, 0};
  std::array<char, 65536> block{};
  const ssize_t count = poll(&source, 1, wait_ms) > 0 ? read(from, block.data(), block.size()) : 0;
  if (count > 0) std::cout.write(block.data(), count).flush();
  return count > 0;
}

struct End {
  int status = 0;
  bool interrupted = false;
};

End run_launcher(const CommandLine& line, const LocalLaunch& launch,
                 const std::string& status_path) {
  // Blocked first, so that any thread that the CUDA driver starts leaves these signals to us.
  sigset_t watched;
  sigset_t before;
  sigemptyset(&watched);
  for (const int number : {SIGCHLD, SIGINT, SIGTERM, SIGHUP}) sigaddset(&watched, number);
  std::signal(SIGCHLD, SIG_DFL);
  pthread_sigmask(SIG_BLOCK, &watched, &before);
  const Start start = start_of(line, launch);
  std::array<int, 2> output{};
  const pid_t child = pipe2(output.data(), O_CLOEXEC) == 0 ? fork() : -1;
  if (child < 0)
    throw std::system_error(errno, std::generic_category(), "cannot start the launcher");
  if (child == 0) {
    pthread_sigmask(SIG_SETMASK, &before, nullptr);
    become_launcher(start, status_path, output[1]);
  }
  std::signal(SIGPIPE, SIG_IGN);  // a closed pipe must not cost the result file
  End end;
  while (waitpid(child, &end.status, WNOHANG) == 0) {
    relay_output(output[0], 10);
    const timespec no_wait{};
    const int number = sigtimedwait(&watched, nullptr, &no_wait);
    if (number > 0 && number != SIGCHLD && !std::exchange(end.interrupted, true)) {
      kill(child, SIGTERM);
    }
  }
  while (relay_output(output[0], 0)) {
  }
  for (const int pipe_end : output) close(pipe_end);
  pthread_sigmask(SIG_SETMASK, &before, nullptr);  // or the next launcher would inherit the block
  return end;
}

}  // namespace

int launch_locally(const CommandLine& line, const LocalLaunch& launch) {
  std::string status_path = std::filesystem::temp_directory_path() / "commgauge-status-XXXXXX";
  const int descriptor = mkstemp(status_path.data());
  if (descriptor < 0) throw std::system_error(errno, std::generic_category(), status_path);
  close(descriptor);

  const End end = run_launcher(line, launch, status_path);
  int code = exit_no_answer;
  const bool answered = static_cast<bool>(std::ifstream(status_path) >> code);
  std::filesystem::remove(status_path);
  if (!std::cout) say("cannot write to standard output");
  if (answered) return (end.interrupted || !std::cout) && code == exit_ok ? exit_no_answer : code;
  say(end.interrupted
          ? "interrupted"
          : "the ranks exited without giving a result; the messages above should say why");
  return exit_no_answer;
}

bool is_launched_locally() { return std::getenv(status_variable) != nullptr; }

void hand_over_exit_code(int code) {
  if (const char* path = std::getenv(status_variable)) std::ofstream(path, std::ios::in) << code;
}

}  // namespace commgauge::cli
