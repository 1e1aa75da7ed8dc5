#include "formats/logs/launch_clues.hpp"

#include <algorithm>
#include <array>

#include "formats/text/harmless.hpp"
#include "results/text.hpp"

namespace commgauge {
namespace {

using namespace std::string_view_literals;

bool could_be_host(std::string_view word) {
  const auto is_allowed = [](char c) {
    return is_letter(c) || is_digit(c) || c == '-' || c == '.';
  };
  return std::ranges::all_of(word, is_allowed) && is_letter(word[0]) &&
         std::ranges::any_of(word, is_digit);
}

constexpr std::array death_signs{"Test NCCL failure"sv,
                                 "Test CUDA failure"sv,
                                 "Test HIP failure"sv,
                                 "Test failure"sv,
                                 "Test timeout"sv,
                                 "This test requires "sv,
                                 "Failed to modify QP"sv,
                                 "Couldn't connect to "sv,
                                 "Completion with error"sv,
                                 "Failed to exchange data between"sv,
                                 "Failed to complete run_iter"sv,
                                 "[CUDA_ERROR_"sv,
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

constexpr std::size_t most_words_before = 16;

// What a shell prints before the whole command that died.
constexpr std::array shell_signs{"(core dumped)"sv,       "Segmentation fault"sv, "Bus error"sv,
                                 "Illegal instruction"sv, " Aborted  "sv,         " Killed  "sv};

}  // namespace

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
  return line == "Killed" || line == "Aborted" ||
         std::ranges::any_of(death_signs,
                             [&](std::string_view sign) { return contains(line, sign); });
}

std::string death_in(std::string_view line) {
  const auto is_there = [&](std::string_view sign) { return contains(line, sign); };
  const auto* const shells = std::ranges::find_if(shell_signs, is_there);
  const auto* const any = std::ranges::find_if(death_signs, is_there);
  if (any == death_signs.end()) return plain_start(line);
  const std::string_view sign = trimmed(shells == shell_signs.end() ? *any : *shells);
  const std::size_t place = line.find(sign);
  const std::string_view host = host_in_death(line);
  const Words before = split_words(line.substr(0, place));
  const char* start = line.data() + place;
  std::size_t dropped = before.size();
  for (; dropped > 0 && before.size() - dropped < most_words_before; --dropped) {
    const std::string_view word = before[dropped - 1];
    if (!is_plain_word(word) && (host.empty() || word.substr(0, word.find(':')) != host)) break;
    if (dropped > 1 && announces_secret(before[dropped - 2])) break;
    start = word.data();
  }
  const std::string_view rest = line.substr(place + sign.size());
  std::string after = shells == shell_signs.end() ? plain_start(rest, host) : "...";
  if (after == "...") after = trimmed(rest).empty() ? "" : " ...";
  return (dropped > 0 ? "... " : "") +
         std::string(start, static_cast<std::size_t>(rest.data() - start)) + after;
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
