#pragma once

#include <memory>

#include "cli/flags/flags.hpp"

namespace commgauge::cli {

std::unique_ptr<Command> check_command(const CommandLine& line);
std::unique_ptr<Command> bench_command(const CommandLine& line);
std::unique_ptr<Command> links_command(const CommandLine& line);
std::unique_ptr<Command> congestion_command(const CommandLine& line);
std::unique_ptr<Command> messages_command(const CommandLine& line);
std::unique_ptr<Command> step_replay_command(const CommandLine& line);
std::unique_ptr<Command> plan_replay_command(const CommandLine& line);
std::unique_ptr<Command> inspect_command();
std::unique_ptr<Command> show_command();
std::unique_ptr<Command> diagnose_command();
std::unique_ptr<Command> place_command();
std::unique_ptr<Command> compare_command();
std::unique_ptr<Command> history_command();
std::unique_ptr<Command> predict_command();
std::unique_ptr<Command> step_command();
std::unique_ptr<Command> plan_command();
std::unique_ptr<Command> report_command();

}  // namespace commgauge::cli
