// Turns what the user asked of `bench` into sweeps, and runs them.
#pragma once

#include <optional>
#include <vector>

#include "measure/engine/method.hpp"
#include "measure/runs/sweep.hpp"

namespace commgauge {

struct GroupShape {
  int size = 0;
  int stride = 1;
};

struct BenchRequest {
  std::vector<Operation> ops;
  std::vector<Bytes> sizes;  // in bytes or, for shapes, in elements
  bool sizes_are_elements = false;
  bool sizes_are_range = false;  // so that one too small for an operation is simply left out
  std::vector<DataType> types;   // empty: float for reductions, and plain bytes otherwise
  std::vector<Reduction> reductions{Reduction::sum};
  std::optional<int> root = 0;  // nothing: each rank in turn
  bool in_place = false;
  bool overlaps = false;
  std::optional<CountTable> counts;  // of alltoallv; without sizes, it runs as it stands
  std::optional<GroupShape> groups;
  Method method;
  std::optional<double> budget_s;
};

struct BenchPlan {
  struct Entry {
    Sweep sweep;
    Groups groups;
  };
  std::vector<Entry> entries;
  std::vector<Record> skipped;
  double budget_s = 0;
};

// Throws InputError on every rank if the request is impossible. It allocates no buffer. The request
// must outlive the plan.
BenchPlan plan_bench(RankContext& context, const BenchRequest& request, Path path);

void run_bench(RankContext& context, const BenchPlan& plan);

}  // namespace commgauge
