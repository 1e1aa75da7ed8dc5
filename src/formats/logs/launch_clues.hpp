// What launchers, schedulers and job scripts print around a benchmark's output.
#pragma once

#include "formats/logs/log.hpp"

namespace commgauge {

// Adds a row of the table of ranks that Intel MPI prints as it starts.
void note_start_up(const Words& words, Launch& launch);

// A script's "... nodes A B" or "between A and B".
std::optional<Group> announced_pair(const Words& words);

// Flux's record of where a job's tasks ran. It follows the output.
std::optional<Group> group_of_task_map(std::string_view line);

// Whether the line says that a job crashed or was killed. Warnings do not count.
bool reports_death(std::string_view line);
// What such a line says, as far as it is plain words. It may go on with a command and its secrets.
// "..." stands for what is left out.
std::string death_in(std::string_view line);
// The host on which such a line says it happened, or "".
std::string_view host_in_death(std::string_view line);

}  // namespace commgauge
