#include "formats/logs/launch_clues.hpp"

#include <algorithm>
#include <array>

namespace commgauge {
namespace {

using namespace std::string_view_literals;

std::string_view program_of(std::string_view path) { return path.substr(path.rfind('/') + 1); }

bool is_benchmark(std::string_view word) {
  const std::string_view name = program_of(word);
  if (contains(name, ".") || contains(name, "=")) return false;
  return name.starts_with("osu_") || name.starts_with("IMB-") || name.ends_with("_perf") ||
         name.ends_with("_perf_mpi");
}

bool is_launcher(std::string_view word) {
  const std::string_view name = program_of(word);
  return name == "srun" || name.starts_with("mpirun") || name.starts_with("mpiexec");
}

// The value of "-n 4", "-n4" or "--ntasks=4". The last one holds.
std::string_view flag_value(std::span<const std::string_view> flags,
                            std::initializer_list<std::string_view> names) {
  std::string_view value;
  for (std::size_t i = 0; i < flags.size(); ++i) {
    for (const std::string_view name : names) {
      if (!flags[i].starts_with(name)) continue;
      const std::string_view rest = flags[i].substr(name.size());
      if (rest.empty() && i + 1 < flags.size()) value = flags[i + 1];
      if (rest.starts_with('=')) value = rest.substr(1);
      if (name.size() == 2 && to_count(rest)) value = rest;
    }
  }
  return value;
}

// "a,b", "a:4,b:4", or Slurm's "node[01-02,07]" if it is short.
std::vector<Label> hosts_of_list(std::string_view list) {
  std::vector<Label> hosts;
  const Words parts = split_words(list, "[]'\"");
  if (contains(list, "$") || parts.empty() || parts.size() > 2) return hosts;
  if (!contains(list, "[")) {
    for (const std::string_view item : split_words(parts[0], ",")) {
      const Label host(item.substr(0, item.find(':')));
      if (hosts.empty() || hosts.back() != host) hosts.push_back(host);
    }
    return hosts;
  }
  const Words ends = split_words(parts.back(), ",-");
  if (parts.size() != 2 || ends.size() != 2) return hosts;
  const bool are_two = contains(parts[1], ",") || to_number<int>(ends[0]).value_or(-2) ==
                                                      to_number<int>(ends[1]).value_or(0) - 1;
  if (!are_two) return hosts;
  for (const std::string_view end : ends) hosts.emplace_back(fmt::format("{}{}", parts[0], end));
  return hosts;
}

Group group_of_flags(std::span<const std::string_view> flags, bool is_slurm) {
  Group group{to_count(flag_value(flags, {"-n", "-np", "--np", "--n", "--ntasks"}))};
  // Slurm's -N counts nodes, and Open MPI's counts the ranks on each.
  const auto per_node =
      to_count(is_slurm ? flag_value(flags, {"--ntasks-per-node", "--tasks-per-node"})
                        : flag_value(flags, {"-N", "-ppn", "--ppn", "-npernode", "--npernode"}));
  const std::string_view list = is_slurm ? flag_value(flags, {"-w", "--nodelist"})
                                         : flag_value(flags, {"-H", "-host", "--host", "-hosts"});
  const std::vector<Label> hosts = hosts_of_list(list);
  if (is_slurm) group.nodes = to_count(flag_value(flags, {"-N", "--nodes"}));
  if (group.ranks && per_node && !group.nodes) group.nodes = (*group.ranks - 1) / *per_node + 1;
  // A host that is listed stays empty if those before it have room for every rank.
  const bool fills_first = !is_slurm && !per_node && contains(list, ":") && !contains(list, ":1,");
  if (!hosts.empty() && !group.nodes && !fills_first && std::ssize(hosts) <= most_ranks) {
    group.nodes = std::min(static_cast<int>(hosts.size()), group.ranks.value_or(most_ranks));
  }
  if (std::ssize(hosts) == group.nodes) group.hosts = hosts;
  if (!group.ranks && group.nodes && per_node && *group.nodes <= most_ranks / *per_node) {
    group.ranks = *group.nodes * *per_node;
  }
  return group;
}

bool could_be_host(std::string_view word) {
  const auto is_allowed = [](char c) {
    return is_letter(c) || is_digit(c) || c == '-' || c == '.';
  };
  return std::ranges::all_of(word, is_allowed) && is_letter(word[0]) &&
         std::ranges::any_of(word, is_digit);
}

}  // namespace

std::optional<Launch> launch_of_command(const Words& words) {
  const auto program = std::ranges::find_if(words, is_benchmark);
  if (program == words.end()) return std::nullopt;
  const auto launcher = std::find_if(words.begin(), program, is_launcher);
  // Error messages and stack traces name programs too.
  const bool is_typed = program == words.begin()
                            ? words.size() == 1 || program[1].starts_with('-')
                            : contains("$+%", program[-1].substr(program[-1].size() - 1));
  if (launcher == program && !is_typed) return std::nullopt;
  Launch launch{.program = std::string(program_of(*program))};
  // Settings on a launcher's line may be secrets.
  launch.command.assign(program, words.end());
  if (launcher != program) {
    launch.group = group_of_flags({launcher + 1, program}, program_of(*launcher) == "srun");
  }
  if (std::ranges::count(words, ":") > 0) launch.group = {};  // several programs in one job
  return launch;
}

void note_start_up(const Words& words, Launch& launch) {
  if (words.size() < 5 || words[0] != "MPI" || words[1] != "startup():") return;
  const auto rank = to_number<std::size_t>(words[2]);
  if (!rank || !to_number<long>(words[3]) || launch.host_of_rank.size() >= most_ranks) return;
  if (*rank == 0) launch.host_of_rank.clear();
  if (*rank == launch.host_of_rank.size()) launch.host_of_rank.emplace_back(words[4]);
}

std::optional<Group> announced_pair(const Words& words) {
  const auto label = std::ranges::find_if(words, [](std::string_view word) {
    return word == "nodes" || word == "hosts" || word == "between" || word == "nodes:" ||
           word == "hosts:";
  });
  const auto after = words.end() - label - 1;
  if (after != 2 && (after != 3 || label[2] != "and")) return std::nullopt;
  if (!could_be_host(label[1]) || !could_be_host(words.back()) || label[1] == words.back()) {
    return std::nullopt;
  }
  return Group{.nodes = 2, .hosts = {label[1], words.back()}};
}

// Each block is [first node, nodes, tasks on each, repeats].
std::optional<Group> group_of_task_map(std::string_view line) {
  constexpr std::string_view key = R"("map":[[)";
  const std::size_t start = line.find(key);
  if (start == std::string_view::npos || !contains(line, R"("taskmap")")) return std::nullopt;
  line.remove_prefix(start + key.size());
  const Words numbers = split_words(line.substr(0, line.find("]]")), "[],");
  double ranks = 0;
  double nodes = 0;
  for (std::size_t i = 0; i + 4 <= numbers.size(); i += 4) {
    const auto at = [&](std::size_t j) { return to_number<double>(numbers[i + j]).value_or(0); };
    nodes = std::max(nodes, at(0) + at(1));
    ranks += at(1) * at(2) * at(3);
  }
  if (nodes < 1 || nodes > ranks || ranks > most_ranks) return std::nullopt;
  return Group{static_cast<int>(ranks), static_cast<int>(nodes)};
}

bool reports_death(std::string_view line) {
  constexpr std::array signs{"Test NCCL failure"sv,
                             "Test CUDA failure"sv,
                             "Test HIP failure"sv,
                             "Test failure"sv,
                             "Test timeout"sv,
                             "Segmentation fault"sv,
                             "Bus error"sv,
                             "(core dumped)"sv,
                             " Aborted  "sv,
                             "Illegal instruction"sv,
                             "ssh: connect to host"sv,
                             "ssh: Could not resolve"sv,
                             "unable to reliably start"sv,
                             "terminate called"sv,
                             "oom-kill event"sv,
                             "oom_kill event"sv,
                             " Killed  "sv,
                             "Transport retry count exceeded"sv,
                             "PBS: job killed"sv,
                             "TERM_RUNLIMIT"sv,
                             "job.exception"sv,
                             "Job step aborted"sv,
                             "has lost communication"sv,
                             "*** An error occurred in"sv,
                             "Process received signal"sv,
                             "Caught signal"sv,
                             "exited on signal"sv,
                             "exited with non-zero status"sv,
                             "BAD TERMINATION"sv,
                             "MPI_ABORT was invoked"sv,
                             "MPI_ERRORS_ARE_FATAL"sv,
                             "Fatal error in"sv,
                             "srun: error: "sv,
                             "DUE TO TIME LIMIT"sv,
                             " CANCELLED AT "sv,
                             "Traceback (most recent call last)"sv,
                             "Watchdog caught collective"sv};
  return line == "Killed" || line == "Aborted" ||
         std::ranges::any_of(signs, [&](std::string_view sign) { return contains(line, sign); });
}

std::string_view host_in_death(std::string_view line) {
  const Words words = split_words(line);
  std::string_view host;
  for (std::size_t i = 0; i + 1 < words.size() && host.empty(); ++i) {
    // "cn03: task 1: Exited", "cn03: Test NCCL failure". Open MPI's "[cn03:4711]" may be the
    // launcher.
    const bool leads = words[i + 1] == "task" || words[i + 1] == "tasks" || words[i + 1] == "Test";
    if (leads && words[i].ends_with(':')) host = words[i].substr(0, words[i].find(':'));
    const bool precedes = i > 0 && ((words[i - 1] == "on" && words[i] == "node") ||
                                    (words[i - 1] == "to" && words[i] == "host"));
    if (precedes) host = words[i + 1];
  }
  const auto fits = [](char c) { return is_letter(c) || is_digit(c) || contains("-_.", {&c, 1}); };
  return !host.empty() && is_letter(host[0]) && std::ranges::all_of(host, fits) ? host : "";
}

}  // namespace commgauge
