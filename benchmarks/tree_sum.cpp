// SimGrid's MPI_Iallreduce sends from every rank to every other. This takes its place with a binary
// tree, as in a real MPI, for the one use that the mailbox has: two sums in place, one call at a
// time, on all ranks.
#include <mpi.h>

#include <array>
#include <cstdint>

namespace {

using Sums = std::array<std::uint64_t, 2>;
constexpr int up_tag = 1000;
constexpr int down_tag = 1001;

struct TreeSum {
  std::uint64_t* values = nullptr;
  MPI_Request* result = nullptr;
  int rank = 0;
  int children = 0;
  bool has_gone_up = true;
  Sums own{};
  std::array<Sums, 2> parts{};
  std::array<MPI_Request, 2> requests{};

  [[nodiscard]] int child(int index) const { return 2 * rank + 1 + index; }
  [[nodiscard]] int parent() const { return (rank - 1) / 2; }  // the root is its own
} sum;

void pass_up() {
  int all_came = 0;
  PMPI_Testall(sum.children, sum.requests.data(), &all_came, MPI_STATUSES_IGNORE);
  if (all_came == 0) return;
  for (std::size_t i = 0; i < 2; ++i) sum.own.at(i) += sum.parts[0].at(i) + sum.parts[1].at(i);
  PMPI_Send(sum.own.data(), 2, MPI_UINT64_T, sum.parent(), sum.rank == 0 ? down_tag : up_tag,
            MPI_COMM_WORLD);
  sum.has_gone_up = true;
}

}  // namespace

int MPI_Iallreduce(const void* /*in_place*/, void* recvbuf, int /*two*/, MPI_Datatype /*type*/,
                   MPI_Op /*op*/, MPI_Comm /*comm*/, MPI_Request* request) {
  auto* const numbers = static_cast<std::uint64_t*>(recvbuf);
  sum = {numbers, request, 0, 0, false, {numbers[0], numbers[1]}};
  int size = 0;
  PMPI_Comm_rank(MPI_COMM_WORLD, &sum.rank);
  PMPI_Comm_size(MPI_COMM_WORLD, &size);
  for (std::size_t i = 0; i < 2 && sum.child(sum.children) < size; ++i) {
    PMPI_Irecv(sum.parts.at(i).data(), 2, MPI_UINT64_T, sum.child(sum.children++), up_tag,
               MPI_COMM_WORLD, &sum.requests.at(i));
  }
  return PMPI_Irecv(recvbuf, 2, MPI_UINT64_T, sum.parent(), down_tag, MPI_COMM_WORLD, request);
}

int MPI_Test(MPI_Request* request, int* flag, MPI_Status* status) {
  if (request != sum.result) return PMPI_Test(request, flag, status);
  if (!sum.has_gone_up) pass_up();
  const int code = PMPI_Test(request, flag, status);
  if (*flag == 0) return code;
  for (int i = 0; i < sum.children; ++i)
    PMPI_Send(sum.values, 2, MPI_UINT64_T, sum.child(i), down_tag, MPI_COMM_WORLD);
  sum.result = nullptr;
  return code;
}
