#include <algorithm>
#include <chrono>
#include <iostream>
#include <thread>

#include "cli/commands.hpp"
#include "cli/output/exit_code.hpp"
#include "cli/output/progress.hpp"
#include "cli/output/reading_progress.hpp"
#include "cli/output/terminal.hpp"

#ifdef COMMGAUGE_MEASURES
#include "measure/coordination/launcher.hpp"
#endif

namespace commgauge::cli {
namespace {

std::vector<CommandEntry> all_commands([[maybe_unused]] const CommandLine& line) {
  std::vector<CommandEntry> commands;
#ifdef COMMGAUGE_MEASURES
  commands.push_back({"check", "Test the cluster, and name any host, link or switch at fault",
                      check_command(line)});
  commands.push_back({"bench", "Measure operations such as allreduce over a range of message sizes",
                      bench_command(line)});
  commands.push_back(
      {"links", "Measure the latency and bandwidth of every pair of hosts", links_command(line)});
  commands.push_back({"congestion", "Measure some hosts while the others load the fabric",
                      congestion_command(line)});
#endif
#ifdef COMMGAUGE_HAVE_MPI
  commands.push_back(
      {"messages", "Measure aggregated messages to random ranks", messages_command(line)});
#endif
  commands.push_back({"inspect",
                      "Check this host's GPUs, NICs and PCIe links, without sending traffic",
                      inspect_command()});
  commands.push_back({"show", "Print saved measurements", show_command()});
  commands.push_back(
      {"diagnose", "Give a verdict on saved results or other tools' logs", diagnose_command()});
  commands.push_back({"place", "Pick the best hosts for a job, in rank order", place_command()});
  commands.push_back({"compare", "Say whether the cluster is slower than before, or only noisy",
                      compare_command()});
  commands.push_back({"history", "Find when nightly runs changed, and which hosts keep failing",
                      history_command()});
  commands.push_back({"predict", "Predict an operation at another scale", predict_command()});
  commands.push_back({"step", "Predict the time of a training step", step_command()});
  commands.push_back({"plan", "Find the best parallel layout for a model", plan_command()});
#ifdef COMMGAUGE_MEASURES
  // With this flag they are measuring commands, and take their flags.
  if (std::ranges::count(line, "--replay") > 0) {
    commands.end()[-2].command = step_replay_command(line);
    commands.back().command = plan_replay_command(line);
  }
#endif
  commands.push_back({"report", "Write an HTML report of saved results", report_command()});
  return commands;
}

void require_in_this_build(const std::string& word, const std::vector<CommandEntry>& commands) {
  if (std::ranges::any_of(commands, [&](const CommandEntry& one) { return word == one.name; }))
    return;
  if (word == "messages")
    throw InputError("messages measures the mailbox, which needs MPI, and this build has none");
  if (word == "check" || word == "bench" || word == "links" || word == "congestion")
    throw InputError(
        word + " needs MPI or Gloo, and this build has neither; install one, and build again");
}

// Every rank meets the same bad flag, and one message is enough.
bool speaks_for_the_job() {
#ifdef COMMGAUGE_MEASURES
  const auto launch = detect_launcher();
  return !launch || launch->opens_its_log();
#else
  return true;
#endif
}

int run(const CommandLine& line) {
  try {
    std::vector<CommandEntry> commands = all_commands(line);
    if (line.size() > 1) require_in_this_build(line[1], commands);
    std::string help;
    Command* const command = parse_command_line({line.begin() + 1, line.end()}, commands, help);
    if (command == nullptr) {
      if (speaks_for_the_job()) std::cout << help;
      return exit_ok;
    }
    command->validate();
    colour_terminals();
    if (command->has_ranks()) return command->run();
    command->files.require_safe_outputs();
    progress::begin(analysing);
    std::optional<ProgressDisplay> display;
    if (!command->is_quiet) display.emplace(ProgressDisplay::Options{});
    return command->run();
  } catch (const InputError& error) {
    if (speaks_for_the_job()) {
      say(error.what());
    } else {
      // The launcher kills rank 0 as soon as another rank fails, so let it speak first.
      std::this_thread::sleep_for(std::chrono::seconds(1));
    }
    return exit_usage;
  } catch (const std::exception& error) {
    say(error.what());
    return exit_no_answer;
  }
}

}  // namespace
}  // namespace commgauge::cli

int main(int argc, char** argv) { return commgauge::cli::run({argv, argv + argc}); }
