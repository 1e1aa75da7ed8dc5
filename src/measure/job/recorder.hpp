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

// A stretch of a run, in shares of all its work.
struct WorkSpan {
  double from = 0;
  double size = 1;
};

class Recorder {
 public:
  // While one lives, advance() is about this part of the work: `size` of `total`, after `before`.
  // Parts may lie inside parts.
  class Part {
   public:
    Part(Recorder& recorder, double before, double size, double total)
        : recorder_(recorder), outer_(recorder.span_) {
      recorder.span_ = {outer_.from + outer_.size * before / total, outer_.size * size / total};
      recorder.advance(0);
    }
    Part(const Part&) = delete;
    Part& operator=(const Part&) = delete;
    ~Part() { recorder_.span_ = outer_; }

   private:
    Recorder& recorder_;
    WorkSpan outer_;
  };

  virtual ~Recorder() = default;

  // All that the run is to measure.
  virtual void plan(std::vector<PlannedStage> stages) = 0;
  virtual void stage(const std::string& name) = 0;
  virtual void progress(const std::string& detail) = 0;
  // The longest that the rest of the run should take. A run that counts steps does not call it.
  virtual void budget_left(double seconds) = 0;
  // This share of the innermost part is done.
  void advance(double share) { share_done(span_.from + share * span_.size); }
  // Printed at once, because the process may not live to say it later.
  virtual void caution(const std::string& text) = 0;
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

 private:
  virtual void share_done(double share) = 0;

  WorkSpan span_;
};

}  // namespace commgauge
