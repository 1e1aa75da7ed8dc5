#include "measure/coordination/meeting/rendezvous.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <sstream>

#include "commgauge/error.hpp"
#include "formats/descriptions/host_lists.hpp"
#include "measure/coordination/meeting/tcp_table.hpp"
#include "results/text.hpp"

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

std::vector<std::string> listening_addresses(const Rendezvous& rendezvous) {
  std::vector<std::string> candidates = addresses_of(rendezvous.address);
  // Other hosts may know this one by another name, and their torchrun is connected under it.
  if (rendezvous.store_port)
    std::ranges::copy(addresses_in_use(*rendezvous.store_port), std::back_inserter(candidates));
  std::vector<std::string> own;
  for (const std::string& address : candidates) {
    if (is_own_address(address)) add_once(own, address);
  }
  // Debian gives a host's own name the address 127.0.1.1, and others know it better.
  const bool means_loopback = rendezvous.address == "localhost" || is_loopback(rendezvous.address);
  if (!means_loopback && std::ranges::all_of(own, is_loopback)) own.clear();
  return own;
}

}  // namespace

Rendezvous rendezvous_of(const JoinRequest& request) {
  const Launcher& launcher = request.launcher;
  Rendezvous rendezvous{std::string(variable("MASTER_ADDR")), 0, launcher.size.value_or(0),
                        request.timeout_s};
  if (launcher.kind == Launcher::Kind::variables) {
    required_count("RANK", 0, required_count("WORLD_SIZE", 1, most_meeting_ranks) - 1);
  } else if (rendezvous.size <= launcher.rank || rendezvous.size > most_meeting_ranks) {
    throw InputError(
        fmt::format("{} does not say that it started 1 to {} ranks; set RANK and WORLD_SIZE",
                    launcher.name, most_meeting_ranks));
  }
  const bool in_step = launcher.kind == Launcher::Kind::slurm;
  if (in_step && rendezvous.address.empty())
    rendezvous.address = first_host_in(variable("SLURM_STEP_NODELIST"));
  if (rendezvous.address.empty())
    throw InputError("MASTER_ADDR is not set; give the name or address of the host of rank 0");
  const bool is_on_one_host =
      in_step ? count_variable("SLURM_STEP_NUM_NODES") == 1
              : is_under_torchrun() && count_variable("LOCAL_WORLD_SIZE") == rendezvous.size;
  if (is_on_one_host) rendezvous.address = "127.0.0.1";
  // MASTER_PORT itself is torchrun's.
  rendezvous.port = request.port ? *request.port
                    : in_step && variable("MASTER_PORT").empty()
                        ? port_of_slurm_step()
                        : required_count("MASTER_PORT", 1, 65534) + 1;
  if (variable("TORCHELASTIC_USE_AGENT_STORE") == "True" &&
      count_variable("LOCAL_WORLD_SIZE") != rendezvous.size)
    rendezvous.store_port = count_variable("MASTER_PORT");
  return rendezvous;
}

std::vector<Socket> open_port(const Rendezvous& rendezvous) {
  std::vector<std::string> addresses = listening_addresses(rendezvous);
  if (addresses.empty()) addresses.emplace_back();
  try {
    std::vector<Socket> listeners;
    for (int port = rendezvous.port; const std::string& address : addresses)
      port = listeners.emplace_back(Socket::listen(address, port)).own_name().port;
    return listeners;
  } catch (const std::runtime_error& error) {
    throw InputError(
        fmt::format("rank 0 cannot listen on port {}: {}; give all ranks another port with --port",
                    rendezvous.port, error.what()));
  }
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
