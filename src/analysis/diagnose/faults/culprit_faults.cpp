// The fault that each kind of culprit makes.
#include "analysis/diagnose/faults/culprits.hpp"

namespace commgauge {

Links links_of(const Observations& observations) {
  Links links(observations.size());
  std::ranges::transform(observations, links.begin(),
                         [](const Observation& one) { return one.link; });
  return links;
}

Fault& blame_culprit(MatrixDiagnosis& diagnosis, const Culprit& culprit, Symptom symptom) {
  using Place = Culprit::Place;
  const bool is_endpoint =
      culprit.place == Place::endpoint || culprit.place == Place::some_of_its_pairs;
  const FindingKind kind = is_endpoint                    ? FindingKind::host
                           : culprit.place == Place::pair ? FindingKind::pair
                                                          : FindingKind::group;
  Fault& fault = diagnosis.blame(kind, culprit.endpoints, culprit.direction, symptom,
                                 links_of(culprit.evidence));
  const bool is_partial = culprit.evidence.size() < culprit.tried;
  if (is_partial) fault.signs = {sign::SomePairsAreBad{culprit.evidence.size(), culprit.tried}};
  if (is_endpoint) diagnosis.proofs[culprit.endpoints[0]] = culprit.proof;
  if (is_endpoint && culprit.proof == NicProof::none &&
      fault.pairs[0].src.host() != fault.pairs[0].dst.host() &&
      (is_partial || culprit.direction != Direction::both))
    fault.alternative = alternative::SharedUplink{};
  if (is_endpoint && is_partial && symptom != Symptom::corrupt)
    fault.symptom = Symptom::intermittent;
  if (culprit.place == Place::uplinks && culprit.is_one_of_two)
    fault.alternative = alternative::EitherOfTwoSwitches{};
  if (culprit.place == Place::uplinks && 2 * culprit.evidence.size() < culprit.tried)
    fault.alternative = alternative::OneUplinkOfSeveral{};
  if (culprit.place == Place::many_paths) fault.pattern = pattern::ManyPaths{};
  if (culprit.place == Place::every_pair) fault.pattern = pattern::NoPairWorks{};
  if (culprit.stands_for_more) fault.alternative = alternative::SharedUplink{};
  fault.is_whole_switch = culprit.place == Place::leaf;
  return fault;
}

Fault& blame_slow_culprit(MatrixDiagnosis& diagnosis, const Culprit& culprit, Metric metric) {
  Fault& fault = blame_culprit(diagnosis, culprit,
                               metric == Metric::latency ? Symptom::latency : Symptom::slow);
  Observations evidence = culprit.evidence;
  const auto middle = evidence.begin() + std::ssize(evidence) / 2;
  std::ranges::nth_element(evidence, middle, {},
                           [](const Observation& one) { return one.measured; });
  fault.set_figures(metric, middle->measured, middle->expected);
  return fault;
}

}  // namespace commgauge
