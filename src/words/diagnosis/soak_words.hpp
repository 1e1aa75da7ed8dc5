// The words for soak_facts.hpp.
#pragma once

#include "analysis/diagnose/facts/soak_facts.hpp"
#include "words/diagnosis/host_phrases.hpp"

namespace commgauge {

CauseWords words_for_events(const cause::SoakEvents& events);
// Both give whole sentences.
std::string describe_soak(const reason::Soaked& soaked);
std::string describe_warning(const warning::RareSoakEvents& warning);

}  // namespace commgauge
