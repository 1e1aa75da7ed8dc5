// For SimGrid: each rank sends 8-byte messages to all ranks in turn. It prints the simulated time,
// and the most that any rank used. usage: mailbox_scale direct|node MESSAGES
#include <commgauge/mailbox.hpp>
#include <cstdio>

int main(int argc, char** argv) {
  using Routing = commgauge::MailboxOptions::Routing;
  MPI_Init(&argc, &argv);
  if (argc != 3) return 2;
  const int count = std::stoi(argv[2]);
  commgauge::Mailbox box(
      MPI_COMM_WORLD,
      {.routing = std::string_view(argv[1]) == "node" ? Routing::node : Routing::direct});
  std::uint64_t sum = 0;
  box.attach(sum);

  const double start_s = MPI_Wtime();
  for (int i = 0; i < count; ++i) {
    box.async((box.rank() + i) % box.size(),
              [](std::uint64_t& total, std::uint64_t one) { total += one; }, 1UL);
  }
  box.barrier();
  const double seconds = MPI_Wtime() - start_s;

  const commgauge::MailboxCounters counters = box.counters();
  std::array<std::uint64_t, 3> most{counters.peak_memory_bytes, counters.buffers,
                                    static_cast<std::uint64_t>(box.layout().lanes)};
  MPI_Allreduce(MPI_IN_PLACE, most.data(), 3, MPI_UINT64_T, MPI_MAX, MPI_COMM_WORLD);
  MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_UINT64_T, MPI_SUM, MPI_COMM_WORLD);
  if (box.rank() == 0) {
    std::printf("%d ranks, %s: %.0f us, %.1f MiB, %lu buffers sent, %lu lanes of %zu KiB\n",
                box.size(), argv[1], seconds * 1e6, static_cast<double>(most[0]) / (1U << 20U),
                most[1], most[2], box.layout().buffer_bytes / 1024);
  }
  const bool is_whole = sum == static_cast<std::uint64_t>(std::int64_t{count} * box.size());
  MPI_Finalize();
  return is_whole ? 0 : 1;
}
