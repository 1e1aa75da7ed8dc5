// A diagnosis, for people and for programs.
#pragma once

#include <iosfwd>
#include <string>

#include "commgauge/diagnosis.hpp"

namespace commgauge {

// The verdict with its basis, and at most `most_findings` findings.
void print_verdict(std::ostream& out, const Diagnosis& diagnosis, std::size_t most_findings);
void print_tiers(std::ostream& out, const Diagnosis& diagnosis, RateUnit unit);

// One finding a row.
void write_findings_csv(std::ostream& out, const Diagnosis& diagnosis);
// The members of a JSON object, without its braces.
std::string diagnosis_json_members(const Diagnosis& diagnosis);

}  // namespace commgauge
