#include "measure/job.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <random>

#include "commgauge/text.hpp"
#include "mpi/library.hpp"

namespace commgauge {
namespace {

// Whose notes this rank could read in a hang: those of its own host, and of every rank that sees
// the same file as rank 0 if this one does.
std::vector<bool> find_folder_sharers(const Job& job, const std::filesystem::path& folder) {
  const std::string probe = folder.string() + ".probe";
  if (job.rank() == 0) std::ofstream{probe}.put('\n');
  job.control.barrier();
  const std::filesystem::path parent = std::filesystem::absolute(folder).parent_path();
  const bool writes = access(parent.c_str(), W_OK) == 0;
  const bool sees = writes && std::ifstream(probe).is_open();
  const std::vector<std::string> states = job.control.all_gather(sees ? "s" : writes ? "w" : "");
  if (job.rank() == 0) unlink(probe.c_str());

  std::vector<bool> shares;
  for (int rank = 0; rank < job.ranks(); ++rank) {
    const std::string& state = states[static_cast<std::size_t>(rank)];
    const bool same_host = job.roster.host_index(rank) == job.roster.host_index(job.rank());
    shares.push_back(sees ? state == "s" : same_host && state == "w");
  }
  return shares;
}

}  // namespace

Job::Job(mpi::Communicator comm, Watchdog& its_watchdog, Recorder& its_recorder)
    : control(std::move(comm)),
      watchdog(its_watchdog),
      recorder(its_recorder),
      roster(control.all_gather(mpi::processor_name())),
      lockstep(control, watchdog) {
  self.host = roster.host(rank());
  self.local_rank = roster.local_rank(rank());
  const std::string name = control.broadcast(fmt::to_string(std::random_device{}()));
  watchdog.introduce(
      rank(), {ranks(), roster, find_folder_sharers(*this, watchdog.folder_for(name))}, name);
}

std::string Job::first_problem(const std::string& own) const {
  if (Team::whole(control).max(own.empty() ? 0 : 1) == 0) return "";
  const std::vector<std::string> problems = control.gather(own);
  const auto first = std::ranges::find_if(problems, [](const auto& text) { return !text.empty(); });
  return control.broadcast(first == problems.end() ? "" : *first);
}

std::unique_ptr<Fabric> Job::fabric(const mpi::Communicator& comm, Path path) {
  if (path == Path{}) return host_fabric(comm, watchdog.heartbeat());
  return gpu->fabric(comm, path);
}

}  // namespace commgauge
