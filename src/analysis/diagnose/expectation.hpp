// Holds what one NIC carries against the rate that the user expects.
#pragma once

#include <span>

#include "analysis/diagnose/faults/matrix_diagnosis.hpp"

namespace commgauge {

class Expectation {
 public:
  explicit Expectation(const DiagnoseOptions& options) : options_(options) {}

  // Sets their shares of the line rate.
  void add(const LinkMatrix& matrix, std::span<Tier> tiers);
  // `hosts` are those of the matrices. Returns the hosts that were judged without a pair.
  // It runs after all that blames a link, since a cluster that is slow all over excuses some of
  // that.
  std::vector<std::string> examine(const Results& results, const std::vector<std::string>& hosts,
                                   Assessment& assessment);

 private:
  std::vector<std::string> hold_against_line_rate(const Results& results,
                                                  const std::vector<std::string>& hosts,
                                                  Assessment& assessment);
  void judge(std::vector<NicRate> rates, const subject::LineRate& subject,
             const std::vector<std::string>& hosts, Assessment& assessment);

  const DiagnoseOptions& options_;
  std::vector<NicRate> of_pairs_;
};

// The same for the rate of each host while all send across the switches.
void examine_load(const Results& results, const DiagnoseOptions& options,
                  const std::vector<std::string>& hosts, Assessment& assessment);

}  // namespace commgauge
