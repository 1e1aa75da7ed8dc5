// A diagnosis, for people and for programs.
#pragma once

#include <iosfwd>
#include <string>

#include "commgauge/diagnosis.hpp"
#include "report/columns.hpp"

namespace commgauge {

// That a reader can take in. CSV and JSON have them all.
inline constexpr std::size_t most_findings = 50;
inline constexpr std::size_t most_in_one_screen = 5;

// "FAIL: 2 findings".
std::string headline_of(const Diagnosis& diagnosis);
// How many of its many findings name each host, or "".
std::string tally_of(const Diagnosis& diagnosis);
// Slurm's flag, safe to paste into a shell; empty if leaving hosts out is no remedy.
std::string exclude_flag(const Diagnosis& diagnosis);
// What that flag cannot say, or "".
std::string exclude_caveat(const Diagnosis& diagnosis);
// Names may come from anyone's file. Slurm, mpirun and a shell would take any other for several
// hosts, a file or a command.
bool is_host_name(std::string_view name);
Tone tone_of(Verdict verdict);

// The verdict, at most `most` each of its findings, unresolved subjects and warnings, and what it
// rests on.
void print_verdict(std::ostream& out, const Diagnosis& diagnosis, std::size_t most);
void print_remarks(std::ostream& out, const std::string& lead,
                   const std::vector<std::string>& remarks, std::size_t most,
                   std::optional<Tone> tone = {});

// One finding a row.
void write_findings_csv(std::ostream& out, const Diagnosis& diagnosis);
// The members of a JSON object, without its braces.
std::string diagnosis_json_members(const Diagnosis& diagnosis);

}  // namespace commgauge
