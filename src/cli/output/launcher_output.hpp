// Follows a rank's output through the processes of its MPI launcher.
#pragma once

#include <filesystem>
#include <optional>

namespace commgauge::cli {

// The entry in /proc of the terminal on which mpirun or mpiexec prints what this process writes to
// `descriptor`. Nothing if the launcher is no ancestor on this host, or if the output may also
// reach a file or gain a prefix on its way.
std::optional<std::filesystem::path> terminal_behind_launcher(int descriptor);

}  // namespace commgauge::cli
