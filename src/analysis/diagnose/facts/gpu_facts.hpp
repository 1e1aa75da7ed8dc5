// Which GPUs the ranks found, and how fast they copy.
#pragma once

#include "analysis/diagnose/facts/scope.hpp"

namespace commgauge {

// What the ranks of one host found.
struct GpuSearch {
  std::size_t ranks = 0;
  std::size_t found = 0;
  std::string recorded_problem;

  bool operator==(const GpuSearch&) const = default;
};

namespace pattern {

struct MissingGpus {};
struct SlowCopies {
  std::string endpoint;
};

}  // namespace pattern

namespace reason {

struct GpusLeftOut {
  bool operator==(const GpusLeftOut&) const = default;
};
struct RanksWithoutGpu {
  bool hosts_have_none = false;  // else their hardware is not known

  bool operator==(const RanksWithoutGpu&) const = default;
};
struct GpusWithoutRank {
  std::string host;  // that stands for them all
  std::size_t installed = 0;
  GpuSearch search;
  std::size_t ranks_needed = 0;
  bool were_any_tested = false;

  bool operator==(const GpusWithoutRank&) const = default;
};
struct CopiesJudged {
  std::size_t gpus = 0;
};
struct LoneGpu {};
struct SlowFromFarMemory {
  Names endpoints;  // of GPUs that are slower than the rest, perhaps only for their buffers' place
};

}  // namespace reason
}  // namespace commgauge
