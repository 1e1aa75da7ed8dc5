// The mailbox on small messages and on two whole programs. It prints each one's millions of
// messages a second, for one rank, and exits 1 if a result is wrong.
// usage: mpirun -n 2 mailbox_workloads [WORKLOAD...]
#include <algorithm>
#include <commgauge/mailbox.hpp>
#include <cstdio>
#include <numeric>
#include <random>
#include <unordered_map>

namespace {

using commgauge::Mailbox;

struct Outcome {
  std::uint64_t messages = 0;
  double seconds = 0;
  std::uint64_t error = 0;  // over all ranks, these add up to zero
};

template <class Work>
double timed(Mailbox& box, Work work) {
  box.barrier();
  const double start_s = MPI_Wtime();
  work();
  box.barrier();
  return MPI_Wtime() - start_s;
}

std::vector<int> random_ranks(const Mailbox& box, std::size_t count) {
  std::mt19937 random(static_cast<unsigned>(box.rank()));
  std::vector<int> ranks(count);
  for (int& rank : ranks) rank = static_cast<int>(random() % static_cast<unsigned>(box.size()));
  return ranks;
}

Outcome strings(Mailbox& box) {
  const std::vector<int> to = random_ranks(box, 10'000'000);
  const std::string text(32, 'x');
  std::uint64_t sum = 0;
  box.attach(sum);
  const auto add = [](std::uint64_t& total, std::string_view arrived) {
    total += arrived.size() + static_cast<unsigned char>(arrived.back());
  };
  const double seconds = timed(box, [&] {
    for (const int rank : to) box.async(rank, add, text);
  });
  box.detach<std::uint64_t>();
  return {to.size(), seconds, sum - to.size() * (32 + 'x')};
}

// The ranks are random, so a receiver cannot predict the next handler, unless both go to one rank.
template <bool is_paired>
Outcome turns(Mailbox& box) {
  const std::vector<int> to = random_ranks(box, 20'000'000);
  std::uint64_t sum = 0;
  box.attach(sum);
  const auto add = [](std::uint64_t& total, std::uint64_t value) { total += value; };
  const auto take = [](std::uint64_t& total, std::uint64_t value) { total -= value; };
  const double seconds = timed(box, [&] {
    for (std::uint64_t i = 0; i < to.size(); i += 2) {
      box.async(to[i], add, i + 1);
      box.async(to[is_paired ? i : i + 1], take, i);
    }
  });
  box.detach<std::uint64_t>();
  return {to.size(), seconds, sum - to.size() / 2};
}

// 50,000 words of 2 to 12 letters, as frequent as Zipf's law has them.
std::vector<std::string> random_text(int seed, std::size_t length) {
  std::mt19937 random(1);
  std::vector<std::string> words(50'000);
  std::vector<double> weights;
  for (std::string& word : words) {
    word.resize(2 + random() % 11);
    for (char& letter : word) letter = static_cast<char>('a' + random() % 26);
    weights.push_back(1.0 / static_cast<double>(weights.size() + 1));
  }
  random.seed(static_cast<unsigned>(seed));
  std::discrete_distribution<std::size_t> pick(weights.begin(), weights.end());
  std::vector<std::string> text(length);
  for (std::string& word : text) word = words[pick(random)];
  return text;
}

// Without messages, each rank counts its own text where the owner would. That bounds the other.
template <bool sends>
Outcome words(Mailbox& box) {
  using Counts = std::unordered_map<std::string, std::uint64_t>;
  const std::vector<std::string> text = random_text(box.rank(), 3'000'000);
  Counts counts;
  box.attach(counts);
  const auto ranks = static_cast<std::uint32_t>(box.size());
  const auto count = [](Counts& here, const std::string& one) { ++here[one]; };
  const double seconds = timed(box, [&] {
    for (const std::string& word : text) {
      const auto owner = static_cast<std::uint32_t>(std::hash<std::string>()(word)) % ranks;
      if constexpr (sends) {
        box.async(static_cast<int>(owner), count, word);
      } else {
        asm volatile("" : : "r"(owner));
        count(counts, word);
      }
    }
  });
  box.detach<Counts>();
  Outcome outcome{text.size(), seconds, text.size()};
  for (const auto& [word, times] : counts) outcome.error -= times;
  return outcome;
}

// Vertex v lives on rank v % ranks, at index v / ranks.
struct Graph {
  static constexpr std::size_t own_vertices = 1U << 19U;
  static constexpr std::size_t degree = 16;
  std::vector<std::uint32_t> edges = std::vector<std::uint32_t>(own_vertices * degree);
  std::vector<int> depths = std::vector(own_vertices, -1);
  std::vector<std::uint32_t> frontier;
};

// Breadth first, through a random graph. Each vertex has an edge to the next, so all are reached.
Outcome search(Mailbox& box) {
  const auto ranks = static_cast<std::uint32_t>(box.size());
  const auto own = static_cast<std::uint32_t>(box.rank());
  std::mt19937 random(own);
  Graph graph;
  for (std::size_t i = 0; i < graph.edges.size(); ++i) {
    const std::size_t to = i % Graph::degree == 0 ? i / Graph::degree * ranks + own + 1 : random();
    graph.edges[i] = static_cast<std::uint32_t>(to % (Graph::own_vertices * ranks));
  }
  box.attach(graph);
  const auto reach = [](Graph& here, std::uint32_t index, int depth) {
    if (here.depths[index] >= 0) return;
    here.depths[index] = depth;
    here.frontier.push_back(index);
  };
  const double seconds = timed(box, [&] {
    if (own == 0) reach(graph, 0, 0);
    for (int depth = 1, goes_on = 1; goes_on != 0; ++depth) {
      const std::vector<std::uint32_t> frontier = std::exchange(graph.frontier, {});
      goes_on = frontier.empty() ? 0 : 1;
      MPI_Allreduce(MPI_IN_PLACE, &goes_on, 1, MPI_INT, MPI_LOR, MPI_COMM_WORLD);
      for (const std::uint32_t index : frontier) {
        for (const std::uint32_t to :
             std::span(graph.edges).subspan(index * Graph::degree, Graph::degree))
          box.async(static_cast<int>(to % ranks), reach, to / ranks, depth);
      }
      box.barrier();
    }
  });
  box.detach<Graph>();
  return {graph.edges.size(), seconds,
          static_cast<std::uint64_t>(std::ranges::count(graph.depths, -1))};
}

constexpr std::size_t vector_count = 200'000;
using Values = std::span<const std::uint64_t>;
constexpr auto add_all = [](std::uint64_t& total, Values values) {
  total += std::reduce(values.begin(), values.end());
};

// Vectors of 8 KiB that the sender computes.
template <bool is_in_place>
Outcome computed(Mailbox& box) {
  const std::vector<int> to = random_ranks(box, vector_count);
  std::vector<std::uint64_t> values(1024);
  std::uint64_t sum = 0;
  box.attach(sum);
  const auto fill = [](std::span<std::uint64_t> room) { std::iota(room.begin(), room.end(), 0UL); };
  const double seconds = timed(box, [&] {
    for (const int rank : to) {
      if constexpr (is_in_place) {
        box.async(rank, add_all, commgauge::in_place<std::uint64_t>(values.size(), fill));
      } else {
        fill(values);
        box.async(rank, add_all, values);
      }
    }
  });
  box.detach<std::uint64_t>();
  return {to.size(), seconds, sum - to.size() * 1023 * 512};
}

// No message: vectors of 8 KiB are copied into a buffer of this rank, which may then be added up.
template <bool adds>
Outcome copies(Mailbox& box) {
  const std::vector<std::uint64_t> ones(1024, 1);
  std::vector<std::uint64_t> buffer(16 * ones.size());
  std::uint64_t sum = 0;
  const double seconds = timed(box, [&] {
    for (std::size_t i = 0; i < vector_count / 16; ++i) {
      for (auto at = buffer.begin(); at != buffer.end();) at = std::ranges::copy(ones, at).out;
      asm volatile("" : : "r"(buffer.data()) : "memory");
      add_all(sum, Values(buffer).first(adds ? buffer.size() : 1));
    }
  });
  return {vector_count, seconds, sum - vector_count / 16 * (adds ? buffer.size() : 1)};
}

}  // namespace

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  const std::vector<std::string> chosen(argv + 1, argv + argc);
  std::uint64_t error = 0;
  Mailbox box(MPI_COMM_WORLD);
  for (const auto& [name, run] : {std::pair{"strings", &strings},
                                  {"turns", &turns<false>},
                                  {"paired_turns", &turns<true>},
                                  {"words", &words<true>},
                                  {"words_alone", &words<false>},
                                  {"search", &search},
                                  {"computed", &computed<false>},
                                  {"in_place", &computed<true>},
                                  {"memcpy", &copies<false>},
                                  {"memcpy_and_sum", &copies<true>}}) {
    if (!chosen.empty() && std::ranges::count(chosen, name) == 0) continue;
    Outcome outcome = run(box);
    MPI_Allreduce(MPI_IN_PLACE, &outcome.error, 1, MPI_UINT64_T, MPI_SUM, MPI_COMM_WORLD);
    error |= outcome.error;
    if (box.rank() == 0) {
      std::printf("%s %.4g%s\n", name,
                  static_cast<double>(outcome.messages) / outcome.seconds / 1e6,
                  outcome.error == 0 ? "" : " WRONG");
    }
  }
  MPI_Finalize();
  return error == 0 ? 0 : 1;
}
