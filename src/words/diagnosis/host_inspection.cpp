// The public inspect(): the facts of one host, in words.
#include <fmt/format.h>

#include "analysis/diagnose/hosts/strict.hpp"
#include "analysis/diagnose/inspect/inspection.hpp"
#include "words/diagnosis/host_phrases.hpp"
#include "words/diagnosis/phrases.hpp"
#include "words/diagnosis/words.hpp"

namespace commgauge {

Diagnosis inspect(const std::string& host, const Hardware& hardware,
                  const InspectOptions& options) {
  Assessment assessment = assess_host(host, hardware, options);
  if (options.strict) judge_strictly(host, assessment);
  Diagnosis diagnosis = describe(assessment, RateUnit::gigabytes);
  // No traffic was measured, so no layer fell short, and each cause gives its own figures.
  diagnosis.first_short_layer.reset();
  for (std::size_t i = 0; i < assessment.faults.size(); ++i) {
    if (const auto& cause = assessment.faults[i].cause)
      diagnosis.findings.at(i).evidence = as_sentence(words_for_cause(*cause).evidence);
  }
  diagnosis.basis = fmt::format(
      "Checked what the kernel of {} reports about {} and {}. No traffic was sent; to measure it, "
      "run commgauge check.",
      host, count_of(hardware.gpus.size(), "GPU"),
      count_of(HostMap(hardware).ports().size(), "network port"));
  return diagnosis;
}

}  // namespace commgauge
