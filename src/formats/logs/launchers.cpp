#include "formats/logs/launchers.hpp"

#include <algorithm>
#include <array>

#include "formats/logs/known_flags.hpp"
#include "formats/text/harmless.hpp"

namespace commgauge {
namespace {

using FlagNames = std::initializer_list<std::string_view>;

std::string_view program_of(std::string_view path) {
  return path.substr(path.find_last_of("/\"") + 1);
}

bool is_benchmark(std::string_view word) {
  const std::string_view name = program_of(word.substr(0, word.find(';')));
  if (contains(name, ".") || contains(name, "=")) return false;
  return name.starts_with("osu_") || name.starts_with("IMB-") || name.ends_with("_perf") ||
         name.ends_with("_perf_mpi") || name == "nvbandwidth" ||
         (name.starts_with("ib_") && (name.ends_with("_bw") || name.ends_with("_lat")));
}

// A job and its output are often named after the benchmark.
Words::const_iterator find_benchmark(const Words& words) {
  auto found = std::ranges::find_if(words, is_benchmark);
  while (found != words.end() && found != words.begin() &&
         is_one_of(found[-1], "-J --job-name --comment -o --output --error --output-filename"))
    found = std::find_if(found + 1, words.end(), is_benchmark);
  return found;
}

// The line up to the end of the benchmark's own command: a pipe, a redirection or a comment.
Words command_in(const Words& line) {
  const auto program = find_benchmark(line);
  if (program == line.end()) return {};
  Words words(line.begin(), program);
  for (const std::string_view word : std::span(program, line.end())) {
    const std::size_t end = word.starts_with("2>") ? 0 : word.find_first_of("|;&<>#");
    if (end > 0) words.push_back(word.substr(0, end));
    if (end != absent) break;
  }
  return words;
}

bool is_nccl_choice(std::string_view word) {
  return (word.starts_with("NCCL_ALGO=") || word.starts_with("NCCL_PROTO=")) &&
         std::ranges::all_of(
             split_words(word.substr(word.find('=') + 1), ",;:^'\""), [](std::string_view part) {
               return holds_only_quantities(
                   part,
                   "ring tree collnet collnetdirect collnetchain nvls nvlstree pat ll ll128 simple "
                   "allreduce allgather reducescatter broadcast reduce");
             });
}

// What stands between a launcher and a benchmark has flags of its own, such as numactl's -N.
bool is_wrapper(std::string_view word) {
  constexpr std::array wrappers{"numactl", "nice",        "taskset",   "env",
                                "bash",    "sh",          "nsys",      "docker",
                                "podman",  "singularity", "apptainer", "timeout"};
  return word[0] != '-' &&
         (word.ends_with(".sh") || std::ranges::count(wrappers, program_of(word)) > 0);
}

Words flags_between(Words::const_iterator launcher, Words::const_iterator program) {
  return {launcher + 1, std::find_if(launcher, program, is_wrapper)};
}

// The values of "-n 4", "-n4" or "--ntasks=4".
Words values_of(const Words& flags, FlagNames names) {
  Words values;
  for (std::size_t i = 0; i < flags.size(); ++i) {
    for (const std::string_view name : names) {
      if (!flags[i].starts_with(name)) continue;
      const std::string_view rest = flags[i].substr(name.size());
      if (rest.empty() && i + 1 < flags.size()) values.push_back(flags[i + 1]);
      if (rest.starts_with('=')) values.push_back(rest.substr(1));
      if (name.size() == 2 && !rest.empty() && (is_digit(rest[0]) || rest[0] == '$'))
        values.push_back(rest);
    }
  }
  return values;
}

std::string_view value_of(const Words& flags, FlagNames names) {
  const Words values = values_of(flags, names);
  return values.empty() ? "" : values.back();
}

bool has_flag(const Words& flags, FlagNames names) {
  return std::ranges::find_first_of(flags, names) != flags.end();
}

std::optional<int> product_of(std::optional<int> a, std::optional<int> b) {
  return a && b && *a <= most_ranks / *b ? std::optional(*a * *b) : std::nullopt;
}

// What a launcher was asked for.
struct Request {
  std::optional<int> ranks;
  std::optional<int> nodes;
  std::optional<int> per_node;
  std::vector<Label> hosts;
  std::vector<int> slots;  // of each host, if the launcher fills them in turn
  bool is_unsure = false;  // of the nodes

  // A variable or a range says nothing, and two values that differ say too much.
  void set(std::optional<int>& count, const Words& values) {
    for (const std::string_view value : values) {
      const auto given = to_count(value);
      is_unsure = is_unsure || !given || (count && count != given);
      count = given;
    }
  }

  // "a,b", "a:4,b:4", or Slurm's "node[01-02]" if it has two hosts.
  void list(std::string_view text) {
    const Words parts = split_words(text, "[]'\"");
    if (contains(text, "$") || parts.empty() || parts.size() > 2) return;
    if (contains(text, "[")) return list_two(parts);
    for (const std::string_view item : split_words(parts[0], ",")) {
      const Label host(item.starts_with("127.0.0.1") ? "localhost"
                                                     : item.substr(0, item.find(':')));
      const auto place = static_cast<std::size_t>(std::ranges::find(hosts, host) - hosts.begin());
      if (place == hosts.size()) hosts.push_back(host);
      slots.resize(hosts.size());
      const int more =
          contains(item, ":") ? to_count(item.substr(item.find(':') + 1)).value_or(0) : 1;
      slots[place] = std::min(slots[place] + more, most_ranks);
      is_unsure = is_unsure || more == 0 || hosts.size() > most_listed;
      if (is_unsure) return;
    }
  }

 private:
  static constexpr std::size_t most_listed = 16384;

  void list_two(const Words& parts) {
    const Words ends = split_words(parts.back(), ",-");
    if (parts.size() != 2 || ends.size() != 2) return;
    const bool are_two = contains(parts[1], ",") || to_number<int>(ends[0]).value_or(-2) ==
                                                        to_number<int>(ends[1]).value_or(0) - 1;
    if (!are_two) return;
    for (const std::string_view end : ends) hosts.emplace_back(fmt::format("{}{}", parts[0], end));
  }
};

// Open MPI, MPICH, Intel MPI, MVAPICH and PALS. Here -N counts the ranks on each node.
Request of_mpirun(const Words& flags) {
  Request request{to_count(value_of(flags, {"-n", "-np", "--np", "--n"}))};
  request.set(request.per_node,
              values_of(flags, {"-N", "-ppn", "--ppn", "-npernode", "--npernode", "-perhost"}));
  if (has_flag(flags, {"-pernode", "--pernode"})) request.set(request.per_node, {"1"});
  for (const std::string_view list :
       values_of(flags, {"-H", "-host", "--host", "-hosts", "--hosts"}))
    request.list(list);
  const Words mapping = split_words(value_of(flags, {"-map-by", "--map-by"}), ":,'\"");
  const std::string_view policy = mapping.empty() ? "" : mapping[0];
  if (spells(policy, "ppr") && mapping.size() > 2 && spells(mapping[2], "node")) {
    request.set(request.per_node, {mapping[1]});
  } else if (spells(policy, "node") || has_flag(flags, {"-bynode", "--bynode", "-rr"})) {
    // Each host gets a rank before any gets two.
    request.slots.clear();
    if (request.per_node > 1 && request.ranks) request.per_node.reset();
  } else if (spells(policy, "ppr") || spells(policy, "seq") || begins(policy, "rankfile") ||
             has_word(mapping, "span") ||
             has_flag(flags, {"-npersocket", "--npersocket", "-rf", "--rankfile", "-rankfile"})) {
    request.is_unsure = true;
  }
  return request;
}

// Also Flux and LLNL's lrun. Here -N counts the nodes.
Request of_srun(const Words& flags) {
  Request request{to_count(value_of(flags, {"-n", "--ntasks"}))};
  request.set(request.nodes, values_of(flags, {"-N", "--nodes"}));
  // With both counts, this one is only a limit.
  if (!request.ranks || !request.nodes)
    request.set(request.per_node, values_of(flags, {"--ntasks-per-node", "--tasks-per-node"}));
  request.list(value_of(flags, {"-w", "--nodelist"}));
  request.slots.clear();
  return request;
}

Request of_flux(const Words& flags) {
  Request request = of_srun(flags);
  if (values_of(flags, {"-n", "--ntasks", "--tasks-per-node", "--tasks-per-core"}).empty())
    request.ranks = request.nodes;
  return request;
}

Request of_lrun(const Words& flags) {
  Request request = of_srun(flags);
  request.set(request.per_node, values_of(flags, {"-T"}));
  return request;
}

// Here -n counts resource sets: each has -a ranks, and a node has -r of them.
Request of_jsrun(const Words& flags) {
  const auto sets = to_count(value_of(flags, {"-n", "--nrs"}));
  const auto sets_per_node = to_count(value_of(flags, {"-r", "--rs_per_host"}));
  const std::string_view each = value_of(flags, {"-a", "--tasks_per_rs"});
  const std::string_view all = value_of(flags, {"-p", "--np"});
  Request request{all.empty() ? product_of(sets, each.empty() ? 1 : to_count(each))
                              : to_count(all)};
  if (sets && sets_per_node) request.nodes = (*sets - 1) / *sets_per_node + 1;
  return request;
}

Request of_aprun(const Words& flags) {
  Request request{to_count(value_of(flags, {"-n", "--pes"}))};
  request.set(request.per_node, values_of(flags, {"-N", "--pes-per-node"}));
  return request;
}

using Launcher = Request (*)(const Words& flags);

Launcher launcher_called(std::string_view word) {
  const std::string_view name = program_of(word);
  if (name.starts_with("mpirun") || name.starts_with("mpiexec") || name == "orterun" ||
      name == "prterun" || name == "ibrun")
    return of_mpirun;
  return name == "srun"    ? of_srun
         : name == "flux"  ? of_flux
         : name == "lrun"  ? of_lrun
         : name == "jsrun" ? of_jsrun
         : name == "aprun" ? of_aprun
                           : nullptr;
}

std::optional<int> nodes_of(const Request& request) {
  const auto listed = static_cast<int>(request.hosts.size());
  if (request.nodes) return request.nodes;
  if (request.ranks && request.per_node) {
    const int needed = (*request.ranks - 1) / *request.per_node + 1;
    return listed > 0 ? std::min(needed, listed) : needed;
  }
  if (listed == 0) return std::nullopt;
  // A host stays empty if those before it have room for every rank.
  int left = request.ranks.value_or(0);
  for (int used = 0; const int slots : request.slots) {
    ++used;
    if (left > 0 && left <= slots) return used;
    left -= slots;
  }
  return std::min(listed, request.ranks.value_or(listed));
}

Group group_of(const Request& request) {
  Group group{request.ranks, nodes_of(request)};
  if (request.is_unsure || !group.nodes || (group.ranks && group.nodes > group.ranks))
    return {request.ranks};
  if (!group.ranks) group.ranks = product_of(group.nodes, request.per_node);
  // Slurm chooses among more hosts than it needs. The others take them in order.
  if (std::ssize(request.hosts) == *group.nodes || (!request.slots.empty() && !request.nodes))
    group.hosts.assign(request.hosts.begin(), request.hosts.begin() + *group.nodes);
  return group;
}

}  // namespace

std::optional<Launch> launch_of_command(const Words& line) {
  const Words words = command_in(line);
  const auto program = find_benchmark(words);
  if (program == words.end()) return std::nullopt;
  const auto launcher = std::find_if(words.begin(), program, launcher_called);
  // Error messages and stack traces name programs too.
  const bool is_typed = program == words.begin()
                            ? line.size() == 1 || line[1].starts_with('-')
                            : contains("$+%", program[-1].substr(program[-1].size() - 1)) ||
                                  program[-1].starts_with("NCCL_");
  if (launcher == program && !is_typed) return std::nullopt;
  Launch launch{.command = known_arguments(words), .program = std::string(program_of(*program))};
  launch.arguments.assign(program + 1, words.end());
  for (const std::string_view word : std::span(words.begin(), program)) {
    if (is_nccl_choice(word))
      launch.choices.append(launch.choices.empty() ? "" : " ").append(word.substr(0, 40));
    launch.repeats = launch.repeats || (word == "do" && has_word(line, "done"));
  }
  // A colon joins several programs in one job.
  if (launcher != program && std::ranges::count(words, ":") == 0)
    launch.group = group_of(launcher_called(*launcher)(flags_between(launcher, program)));
  return launch;
}

std::vector<std::string> known_arguments(const Words& line) {
  const Words words = command_in(line);
  const auto program = find_benchmark(words);
  if (program == words.end()) return {};
  std::vector<std::string> kept;
  if (const auto launcher = std::find_if(words.begin(), program, launcher_called);
      launcher != program) {
    kept.emplace_back(program_of(*launcher));
    keep_launcher_flags(flags_between(launcher, program), kept);
  }
  kept.emplace_back(program_of(*program));
  keep_benchmark_flags({program + 1, words.end()}, kept);
  return kept;
}

std::string_view argument_of(const Launch& launch, FlagNames names) {
  return value_of({launch.arguments.begin(), launch.arguments.end()}, names);
}

bool has_argument(const Launch& launch, FlagNames names) {
  return has_flag({launch.arguments.begin(), launch.arguments.end()}, names);
}

}  // namespace commgauge
