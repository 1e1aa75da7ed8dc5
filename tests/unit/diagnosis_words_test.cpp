// The wording of a diagnosis of pairs and collectives. No other test of that reads a sentence.
#include "support/damage.hpp"
#include "support/matchers.hpp"
#include "words/diagnosis/words.hpp"

namespace commgauge::testing {
namespace {

Finding words_of(const Fault& fault) { return describe(fault, RateUnit::gigabytes); }

std::string words_of(const Reason& reason) {
  return describe(CoverageItem{.reason = reason, .hosts = {"h1"}}, RateUnit::gigabytes).reason;
}

TEST(DiagnosisWords, AFindingSaysWhatIsWrongWhyAndWhatToDo) {
  const Finding finding =
      diagnose(matrix_of(8, [](int src, int) { return src == 2 ? 2.5 : 10; })).findings.at(0);
  EXPECT_EQ(finding.summary, "h2 is slow to send");
  EXPECT_THAT(finding.evidence, AllOf(HasSubstr("2.5"), HasSubstr("25%"), HasSubstr("7 pairs")));
  EXPECT_THAT(finding.doubt, IsEmpty());
  EXPECT_THAT(finding.next_step, ::testing::StartsWith("Drain h2"));
}

TEST(DiagnosisWords, OnlyAHostThatIsToBeDrainedIsToldSo) {
  for (const Symptom symptom : {Symptom::slow, Symptom::latency, Symptom::unreachable,
                                Symptom::corrupt, Symptom::intermittent}) {
    for (const Layer layer : {Layer::host_memory, Layer::gpu_local}) {
      Fault fault{.hosts = {"h1"}, .endpoints = {"h1"}, .symptom = symptom, .layer = layer};
      EXPECT_THAT(words_of(fault).next_step, AllOf(Not(HasSubstr("Drain")), HasSubstr("h1")));
      fault.action = Action::drain;
      EXPECT_THAT(words_of(fault).next_step, ContainsRegex("^Drain h1\\. (Check|Reseat) "));
    }
  }
}

TEST(DiagnosisWords, AnAlternativeSaysWhatWouldSettleIt) {
  const auto words = [](const Alternative& other) {
    return words_of(Fault{.kind = FindingKind::pair,
                          .hosts = {"h3", "h5"},
                          .endpoints = {"h3", "h5"},
                          .alternative = other})
        .doubt;
  };
  using Telling = alternative::AnEnd::Test;
  EXPECT_THAT(words(alternative::AnEnd{Telling::these_pairs, "h3", {{"h3", "h0"}}}),
              HasSubstr("in h3 instead of the path. To find out, measure h3 to h0"));
  EXPECT_THAT(words(alternative::AnEnd{Telling::longer_soak}),
              HasSubstr("either host instead of the path. To find out, run a longer --soak"));
  EXPECT_THAT(words(alternative::HostAloneOnSwitch{}), HasSubstr("--topology"));
  EXPECT_THAT(words(alternative::Oversubscription{}), HasSubstr("--topology"));
}

TEST(DiagnosisWords, AGapSaysHowToCloseIt) {
  EXPECT_THAT(words_of(reason::TooFewPeers{{{"h1", "h2"}}}), HasSubstr("Measure h1 with h2"));
  EXPECT_THAT(words_of(reason::ScatteredSlowPairs{.pairs = {{{"h0", "h5"}}, 1}}),
              AllOf(HasSubstr("--serial"), HasSubstr("h0 to h5")));
  EXPECT_THAT(
      words_of(reason::LineRateOpen{50, {{.GBps = 23, .limit = NicRate::Limit::unknown_nics}}}),
      AllOf(HasSubstr("46%"), HasSubstr("with --nics")));
}

TEST(DiagnosisWords, ASlightLossNamesTheToleranceThatWouldFailIt) {
  EXPECT_THAT(describe(Warning(warning::SlightLosses{.losses = {{"h5:2", Direction::both, 0.06}}}),
                       RateUnit::gigabytes),
              ContainsRegex("^h5:2 .6.0%. is slightly slower.*--tolerance [45]%"));
}

TEST(DiagnosisWords, APassNamesThePartOfACheckThatWasDamaged) {
  for (unsigned seed = 0; seed < 300; ++seed) {
    const DamagedCheck check = damaged_check(seed);
    const Diagnosis after = diagnose(check.after);
    if (after.verdict != Verdict::pass) continue;
    const Diagnosis before = diagnose(check.before);
    std::string news;
    for (const Coverage& entry : after.coverage) {
      if (std::ranges::count(before.coverage, entry) == 0)
        news += entry.subject + ": " + entry.reason + '\n';
    }
    EXPECT_THAT(news, HasSubstr(check.part.name)) << "seed " << seed;
  }
}

}  // namespace
}  // namespace commgauge::testing
