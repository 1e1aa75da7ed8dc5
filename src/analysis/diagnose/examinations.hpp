// The parts of a diagnosis, in the order in which they run.
#pragma once

#include "analysis/diagnose/findings/matrix_diagnosis.hpp"

namespace commgauge {

// How small a fault in bandwidth would have been found, as the share of speed that it takes away.
struct Sensitivity {
  double host = 0;
  double pair = 0;
};

// Pairs that timed out, failed or carried corrupt data.
void examine_broken_links(MatrixDiagnosis& diagnosis);
// Bandwidth and latency. It also lists the tiers.
void examine_speeds(MatrixDiagnosis& diagnosis, Sensitivity& sensitivity);
// Adds to `unknowns` what the matrix lacks. Returns the hosts that it does cover.
std::vector<Label> examine_coverage(MatrixDiagnosis& diagnosis);

// Missing GPUs, slow copies, and GPU collectives that fall short of their links.
void examine_gpus(const Results& results, Diagnosis& diagnosis);
// Ranks that are set up unlike the rest, and error counters that rose.
void examine_set_up(const Provenance& run, Diagnosis& diagnosis);

}  // namespace commgauge
