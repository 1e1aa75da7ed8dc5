// A diagnosis is about the cluster as it is. So each night is judged by itself, and each host by
// the latest night that tested it.
#pragma once

#include "analysis/diagnose/facts/assessment.hpp"
#include "results/run_outline.hpp"

namespace commgauge {

struct RunChoice {
  bool pools_all = false;  // as repeats of one occasion
  std::optional<double> since_s;
};

struct UsedNight {
  std::vector<RunStamp> runs;  // the earliest first
  Names hosts;                 // that no later night has judged
  Names retested_in_part;      // later nights have judged them, but without some test of this one
  Names unjudged;              // that it left without a verdict, and that no list has
  Names no_faster;  // that it found slow, and that later nights passed at no better a rate
};

struct RecentRuns {
  Assessment assessment;
  Results results;                // the launches that count, and the records of the widest night
  std::vector<UsedNight> nights;  // the latest first
  std::vector<std::size_t> night_of_fault;
  std::vector<RunStamp> overtaken;  // by later runs; the earliest first
  std::vector<RunStamp> episodes;   // files without times, whose faults are long past
  std::vector<Coverage> overtaken_unread;
  std::size_t before_since = 0;  // runs
};

// Reads only the runs that may know something which later ones do not.
RecentRuns recent_runs(RunShelf shelf, const DiagnoseOptions& options,
                       const RunChoice& choice = {});

}  // namespace commgauge
