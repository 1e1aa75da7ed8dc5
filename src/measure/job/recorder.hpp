// Where a measurement sends what it finds. Only rank 0's calls matter.
#pragma once

#include <string>
#include <vector>

#include "commgauge/results.hpp"

namespace commgauge {

// A measurement under way, which becomes a `timeout` or `failed` record if the run ends in it.
struct Attempt {
  Record record;
  std::vector<int> ranks;  // empty if it is everyone's
};

class Recorder {
 public:
  virtual ~Recorder() = default;

  // All that the run is to measure.
  virtual void plan(std::vector<PlannedStage> stages) = 0;
  virtual void stage(const std::string& name) = 0;
  virtual void progress(const std::string& detail) = 0;
  // Something the user should know about the figures. It is kept with them.
  virtual void note(const std::string& text) = 0;

  // What carries each rank's traffic, as far as is known.
  virtual void routes(std::vector<std::vector<Route>> by_rank) = 0;
  // Replaces what was last said of the soak on that path.
  virtual void soak(Soak so_far) = 0;

  virtual void attempt(std::vector<Attempt> attempts) = 0;
  // Replaces the records that were last revised.
  virtual void revise(std::vector<Record> records) = 0;
  // The same, and these are final.
  virtual void commit(std::vector<Record> records) = 0;
};

}  // namespace commgauge
