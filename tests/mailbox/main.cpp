#include "ranks.hpp"

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  ::testing::InitGoogleTest(&argc, argv);
  const int code = RUN_ALL_TESTS();
  const commgauge::Mailbox outlives_mpi(MPI_COMM_WORLD);
  MPI_Finalize();
  return code;
}
