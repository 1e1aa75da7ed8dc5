#include "measure/coordination/meeting/venue.hpp"

#include <fmt/format.h>

#include <sstream>

#include "commgauge/error.hpp"
#include "formats/descriptions/host_lists.hpp"

namespace commgauge {
namespace {

int required_count(const char* name, int least, int most) {
  if (const auto value = count_variable(name); value >= least && value <= most) return *value;
  if (variable(name).empty()) {
    throw InputError(fmt::format(
        "{} is not set; without an MPI launcher, give each rank RANK, WORLD_SIZE, LOCAL_RANK, "
        "MASTER_ADDR and MASTER_PORT, as torchrun does",
        name));
  }
  throw InputError(fmt::format("{} is '{}'; give a whole number from {} to {}", name,
                               variable(name), least, most));
}

// One for each step, below those that the kernel gives out.
int port_of_slurm_step() {
  const auto job = static_cast<unsigned>(count_variable("SLURM_JOB_ID").value_or(0));
  const auto step = static_cast<unsigned>(count_variable("SLURM_STEP_ID").value_or(0));
  return 20'000 + static_cast<int>((job * 97 + step) % 9000);
}

}  // namespace

Venue venue_of(const JoinRequest& request) {
  const Launcher& launcher = request.launcher;
  Venue venue{std::string(variable("MASTER_ADDR")), 0, request.is_local, launcher.size.value_or(0),
              request.timeout_s};
  if (launcher.kind == Launcher::Kind::variables) {
    required_count("RANK", 0, required_count("WORLD_SIZE", 1, most_meeting_ranks) - 1);
  } else if (venue.size <= launcher.rank || venue.size > most_meeting_ranks) {
    throw InputError(
        fmt::format("{} does not say that it started 1 to {} ranks; set RANK and WORLD_SIZE",
                    launcher.name, most_meeting_ranks));
  }
  const bool in_step = launcher.kind == Launcher::Kind::slurm;
  if (in_step && venue.address.empty())
    venue.address = first_host_in(variable("SLURM_STEP_NODELIST"));
  if (venue.address.empty())
    throw InputError("MASTER_ADDR is not set; give the name or address of the host of rank 0");
  // MASTER_PORT itself is torchrun's.
  venue.port = request.port ? *request.port
               : in_step && variable("MASTER_PORT").empty()
                   ? port_of_slurm_step()
                   : required_count("MASTER_PORT", 1, 65534) + 1;
  return venue;
}

std::string text_of(const Greeting& greeting) {
  return fmt::format("{1}{0}{2}{0}{3}{0}{4}{0}{5}", '\0', greeting.job, greeting.purpose,
                     greeting.size, greeting.host, greeting.problem);
}

Greeting greeting_from(const std::string& text) {
  std::istringstream in(text);
  Greeting greeting;
  for (std::string* field :
       {&greeting.job, &greeting.purpose, &greeting.size, &greeting.host, &greeting.problem})
    std::getline(in, *field, '\0');
  return greeting;
}

}  // namespace commgauge
