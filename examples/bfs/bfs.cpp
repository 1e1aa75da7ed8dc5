// A breadth-first search of a random graph whose vertices are dealt out among the ranks, checked
// against a serial search.
//
//   mpirun -n 4 bfs [VERTICES]
#include <commgauge/mailbox.hpp>
#include <cstdio>
#include <cstdlib>
#include <queue>
#include <random>
#include <vector>

namespace {

using Vertex = std::uint32_t;
constexpr int unreached = -1;

// Any rank can work out a vertex's edges, so no graph has to be read.
std::vector<Vertex> neighbours_of(Vertex vertex, Vertex vertices) {
  std::minstd_rand random(vertex * 2654435761U + 1);
  std::vector<Vertex> neighbours(1 + random() % 8);
  for (Vertex& neighbour : neighbours) neighbour = static_cast<Vertex>(random() % vertices);
  return neighbours;
}

// Vertex v lives on rank v % ranks, at index v / ranks.
struct Part {
  Vertex ranks;
  std::vector<int> depths;
  std::vector<Vertex> frontier;
};

Part search(commgauge::Mailbox& box, Vertex vertices) {
  const auto ranks = static_cast<Vertex>(box.size());
  Part part{ranks, std::vector(vertices / ranks + 1, unreached), {}};
  box.attach(part);
  const auto visit = [&](Vertex vertex, int depth) {
    box.async(
        static_cast<int>(vertex % ranks),
        [depth](Part& here, Vertex reached) {
          int& known = here.depths[reached / here.ranks];
          if (known != unreached) return;
          known = depth;
          here.frontier.push_back(reached);
        },
        vertex);
  };

  if (box.rank() == 0) visit(0, 0);
  for (int depth = 1;; ++depth) {
    box.barrier();
    // Handlers can run during any send, and add to the next frontier.
    const std::vector<Vertex> frontier = std::exchange(part.frontier, {});
    int goes_on = frontier.empty() ? 0 : 1;
    MPI_Allreduce(MPI_IN_PLACE, &goes_on, 1, MPI_INT, MPI_LOR, MPI_COMM_WORLD);
    if (goes_on == 0) return part;
    for (const Vertex vertex : frontier) {
      for (const Vertex neighbour : neighbours_of(vertex, vertices)) visit(neighbour, depth);
    }
  }
}

std::vector<int> search_serially(Vertex vertices) {
  std::vector<int> depths(vertices, unreached);
  depths[0] = 0;
  for (std::queue<Vertex> queue({0}); !queue.empty(); queue.pop()) {
    for (const Vertex neighbour : neighbours_of(queue.front(), vertices)) {
      if (depths[neighbour] != unreached) continue;
      depths[neighbour] = depths[queue.front()] + 1;
      queue.push(neighbour);
    }
  }
  return depths;
}

}  // namespace

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  const long asked = argc > 1 ? std::strtol(argv[1], nullptr, 10) : 200'000;
  const auto vertices = static_cast<Vertex>(std::max(asked, 1L));
  commgauge::Mailbox box(MPI_COMM_WORLD);
  const Part part = search(box, vertices);

  const std::vector<int> expected = search_serially(vertices);
  std::array<int, 2> reached_and_wrong{};
  for (auto vertex = static_cast<Vertex>(box.rank()); vertex < vertices; vertex += part.ranks) {
    const int depth = part.depths[vertex / part.ranks];
    reached_and_wrong[0] += depth == unreached ? 0 : 1;
    reached_and_wrong[1] += depth == expected[vertex] ? 0 : 1;
  }
  MPI_Allreduce(MPI_IN_PLACE, reached_and_wrong.data(), 2, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  const auto [reached, wrong] = reached_and_wrong;
  if (box.rank() == 0) {
    std::printf("reached %d of %u vertices; %d differ from a serial search\n", reached, vertices,
                wrong);
  }
  MPI_Finalize();
  return wrong == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
