// The work of starting a job of 8,192 ranks that a simulator does not count, as one rank sees it.
// usage: mpirun -n 2 large_start    on two hosts
#include <fmt/format.h>

#include "formats/json/host_text.hpp"
#include "measure/coordination/gossip.hpp"
#include "measure/coordination/mpi/mpi_control.hpp"

namespace {

using namespace commgauge;

constexpr int ranks = 8192;
constexpr int facts = 4 * ranks;

template <class Work>
void time_of(const Control& world, std::string_view what, Work work) {
  const double start_s = MPI_Wtime();
  work();
  if (world.rank() == 0) fmt::print("{:32}{:.2f} ms\n", what, (MPI_Wtime() - start_s) * 1e3);
}

// The second rank plays all the neighbours of the first. Each passes on every fact.
void gossip(const Control& world) {
  if (world.rank() == 0) return Gossip(world, facts).close();
  std::string news;
  for (int i = 0; i < facts; ++i) news += fmt::format("{} compute-node-{:04}\n", i, i % ranks / 8);
  const std::unique_ptr<Messenger> messenger = world.messenger(Topic::gossip);
  for (std::size_t left = gossip_neighbours(0, ranks).size(); left > 0; --left)
    messenger->send(std::array{0}, news);
  messenger->send(std::array{0}, "");
  while (!messenger->receive()) {
  }
  messenger->flush();
}

void read_surveys() {
  RankInfo rank{.host = "compute-node-0000", .cpus = "0-13", .numa_nodes = "0"};
  for (int i = 0; i < 100; ++i) rank.settings.emplace(fmt::format("NCCL_SETTING_{}", i), "mlx5_0");
  const std::string text = json_of(rank);
  std::vector<RankInfo> all(ranks);
  for (RankInfo& one : all) one = rank_from_json(text);
}

}  // namespace

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  const double start_s = MPI_Wtime();
  MPI_Barrier(MPI_COMM_WORLD);
  const double connecting_s = MPI_Wtime() - start_s;
  if (const std::unique_ptr<Control> world = mpi_world(); world->size() == 2) {
    if (world->rank() == 0) fmt::print("{:32}{:.2f} ms\n", "a first message", connecting_s * 1e3);
    time_of(*world, "gossip", [&] { gossip(*world); });
    if (world->rank() == 0) time_of(*world, "surveys of 100 settings each", read_surveys);
  }
  MPI_Finalize();
}
