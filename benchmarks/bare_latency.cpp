// The baseline for latency: MPI_Send and MPI_Recv of 8 bytes in a loop, and nothing else.
// It prints half a round trip in microseconds, as the median over batches.
#include <mpi.h>

#include <algorithm>
#include <array>
#include <cstdio>

int main(int argc, char** argv) {
  constexpr int round_trips = 2500;
  MPI_Init(&argc, &argv);
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  double out = 1;
  double in = 0;
  std::array<double, 101> batches_us{};
  for (double& batch_us : batches_us) {
    const double start_s = MPI_Wtime();
    for (int i = 0; i < round_trips; ++i) {
      if (rank == 0) MPI_Send(&out, 8, MPI_BYTE, 1, 0, MPI_COMM_WORLD);
      MPI_Recv(&in, 8, MPI_BYTE, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
      if (rank == 1) MPI_Send(&out, 8, MPI_BYTE, 0, 0, MPI_COMM_WORLD);
    }
    batch_us = (MPI_Wtime() - start_s) * 1e6 / round_trips / 2;
  }
  std::ranges::sort(batches_us);
  if (rank == 0) std::printf("%.4f\n", batches_us[batches_us.size() / 2]);
  MPI_Finalize();
}
