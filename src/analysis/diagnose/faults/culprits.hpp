// Which part of the fabric explains some bad pairs, whether they failed, fell or are slow.
#pragma once

#include "analysis/diagnose/faults/matrix_diagnosis.hpp"

namespace commgauge {

// There may be millions.
struct [[gnu::packed]] Observation {
  const Link* link = nullptr;
  bool is_bad = false;
  float measured = 0;  // GB/s or microseconds, if it has a figure
  float expected = 0;
};
using Observations = std::vector<Observation>;

struct Culprit {
  enum class Place : std::uint8_t {
    endpoint,           // all its pairs are bad, one way or both
    some_of_its_pairs,  // of one endpoint
    uplinks,            // of these endpoints
    leaf,
    pair,
    many_paths,
    every_pair
  };

  Place place = Place::pair;
  std::vector<std::size_t> endpoints;
  Direction direction = Direction::both;
  Observations evidence;
  std::size_t tried = 0;            // pairs that pass the place, good or bad
  NicProof proof = NicProof::none;  // of an endpoint
  bool is_one_of_two = false;       // sets, which lie at the two ends of these uplinks
  bool stands_for_more = false;     // a pair, of a sample in which such pairs are common
};

// The fewest places that explain the bad ones. Without `directed`, a link stands for both its ways.
std::vector<Culprit> find_culprits(const MatrixDiagnosis& diagnosis,
                                   const Observations& observations, bool directed);

Links links_of(const Observations& observations);

Fault& blame_culprit(MatrixDiagnosis& diagnosis, const Culprit& culprit, Symptom symptom);
// The same, with the figures of its evidence.
Fault& blame_slow_culprit(MatrixDiagnosis& diagnosis, const Culprit& culprit, Metric metric);

}  // namespace commgauge
