// Holds what one NIC carries against the rate that the user expects.
#pragma once

#include <span>

#include "analysis/diagnose/findings/matrix_diagnosis.hpp"

namespace commgauge {

// What one test shows of the NICs of its hosts.
struct NicRate {
  Layer layer = Layer::host_memory;
  std::string test;
  int nics = 1;          // that it used on each host; if that is not known, one for each rank
  double GBps = 0;       // through each of them
  double at_most = 0;    // if the hosts have fewer NICs, or the test cannot fill one
  double reach = 1;      // the share of a line rate that such a test gets on a healthy link
  bool is_ring = false;  // it keeps every NIC busy, as a training job does
  std::string lack;      // why `at_most` is above `GBps`
};

class Expectation {
 public:
  explicit Expectation(const DiagnoseOptions& options) : options_(options) {}

  // Sets their shares of the line rate.
  void add(const LinkMatrix& matrix, std::span<Tier> tiers);
  // `hosts` are those of the matrices. Returns the hosts that were judged without a pair.
  std::vector<std::string> examine(const Results& results, const std::vector<std::string>& hosts,
                                   Diagnosis& diagnosis);

  // For the basis of the verdict. Empty if nothing was held against an expectation.
  [[nodiscard]] const std::string& outcome() const { return outcome_; }

 private:
  void judge(std::vector<NicRate> rates, const std::string& subject,
             const std::vector<std::string>& hosts, Diagnosis& diagnosis);

  const DiagnoseOptions& options_;
  std::vector<NicRate> of_pairs_;
  std::string outcome_;
  std::optional<double> worst_share_;
};

// The same for the rate of each host while all send across the switches.
void examine_load(const Results& results, const DiagnoseOptions& options,
                  const std::vector<std::string>& hosts, Diagnosis& diagnosis);

}  // namespace commgauge
