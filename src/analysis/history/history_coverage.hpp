// What a history could follow into its latest run, and what it could not.
#pragma once

#include "analysis/history/subjects.hpp"

namespace commgauge {

// Runs are given by their names.
struct HistoryCoverage {
  struct Followed {
    history_subject::Any subject;
    std::size_t runs = 0;
  };
  struct TooNoisy {
    history_subject::Any subject;
    std::optional<double> least_step;  // that three runs would show, as a fraction; if any would
  };
  struct TooFewRuns {
    history_subject::Any subject;
  };
  struct NoLongerMeasured {
    history_subject::Any subject;
    std::string last_run;
  };
  // It was still slower when it was last measured.
  struct LostWhileSlower {
    history_subject::Any subject;
  };
  struct NeverWorked {
    history_subject::Any subject;
  };
  struct NothingFollowed {};
  struct UnreadInput {
    Coverage entry;  // as its reader gave it; the status here overrides its own
  };
  struct UnfinishedRun {
    std::string run;
    bool is_latest = false;
  };
  struct LatestWithoutVerdict {
    std::string run;
    WhyNoVerdict why;
  };
  // The latest run fails, and so did each before it that has a verdict; but the first has none.
  struct FaultOfUnknownAge {
    std::string first_run;
  };

  // It had a fault, lasting or recurring, when a run last included it.
  struct FaultyHostAbsent {
    std::string host;
    std::string last_run;
  };

  CoverageStatus status = CoverageStatus::untested;
  std::variant<Followed, TooNoisy, TooFewRuns, NoLongerMeasured, LostWhileSlower, NeverWorked,
               NothingFollowed, UnreadInput, UnfinishedRun, LatestWithoutVerdict, FaultOfUnknownAge,
               FaultyHostAbsent>
      fact;
};

}  // namespace commgauge
