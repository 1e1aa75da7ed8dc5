// How a verdict and its heat map are printed.
#include "report/heat_map.hpp"
#include "report/rates.hpp"
#include "report/verdict.hpp"
#include "support/matchers.hpp"
#include "support/synthetic.hpp"

namespace commgauge::testing {
namespace {

TEST(Printing, HostNamesStayText) {
  Results results = matrix_of(4, [](int s, int) { return s == 1 ? 2 : 10; });
  for (Record& record : results.records) {
    for (Label* name : {&record.src, &record.dst}) *name = *name == "h1" ? "=$(x)\033" : *name;
  }
  std::ostringstream out;
  print_verdict(out, diagnose(results), 5);
  write_findings_csv(out, diagnose(results));
  EXPECT_THAT(out.str(), AllOf(HasSubstr(R"(Leave out "=$(x)?" by hand)"),
                               HasSubstr("host,'=$(x)?,send"), Not(HasSubstr("\033"))));
}

TEST(Printing, AHostThatIsExcludedOnlyAsAnEndOfAPathIsNotCalledFaulty) {
  const auto printed = [](const Diagnosis& diagnosis) {
    std::ostringstream out;
    print_verdict(out, diagnosis, 5);
    return out.str();
  };
  Diagnosis diagnosis{.verdict = Verdict::fail,
                      .findings = {{.kind = FindingKind::pair, .hosts = {"h1", "h4"}}},
                      .healthy_hosts = {"h0"},
                      .excluded_hosts = {"h4"}};
  EXPECT_THAT(printed(diagnosis), HasSubstr("do not drain it"));
  diagnosis.findings.push_back({.hosts = {"h4"}});
  EXPECT_THAT(printed(diagnosis), Not(HasSubstr("do not drain it")));
}

TEST(Printing, TheTableOfCollectivesIsAtOneSize) {
  // Each moves 1 GB/s at 1 MiB, and more at the larger sizes that only some reached.
  Results results{{{.plan = {{}}}}};
  for (const int ranks : {2, 4}) {
    for (const Operation op : {Operation::allreduce, Operation::allgather, Operation::broadcast}) {
      const Bytes largest = op == Operation::allreduce && ranks == 4 ? mebibyte : 16 * mebibyte;
      for (Bytes size = mebibyte; size <= largest; size *= 4) {
        results.records.push_back({.op = op,
                                   .ranks = ranks,
                                   .nodes = ranks,
                                   .bytes = op == Operation::allgather ? size - 16 : size,
                                   .time_us = mebibyte * bus_factor(op, ranks) / 1e3});
      }
    }
  }
  std::ostringstream out;
  print_all_rates(out, results, {}, RateUnit::megabytes);
  EXPECT_THAT(out.str(),
              AllOf(HasSubstr("Collectives of 1 MiB"), ContainsRegex("2 +2( +1000(\\.0)?){3}\n"),
                    ContainsRegex("4 +4( +1000(\\.0)?){3}\n")));
}

TEST(Printing, ARateInASentenceHasThreeDigits) {
  for (const auto& [value, text] : {std::pair{99.27, "99.3"},
                                    {50.0, "50"},
                                    {400.0, "400"},
                                    {1234.4, "1234"},
                                    {0.012414, "0.0124"},
                                    {99.99, "100"},
                                    {0.0, "0"}})
    EXPECT_EQ(format_rounded(value), text);
}

TEST(Printing, AHeatMapOf256HostsFitsAndKeepsOneBadPair) {
  const Results results = matrix_of(256, [](int s, int d) { return s == 200 && d == 13 ? 1 : 10; });
  std::stringstream out;
  print_heat_map(out, link_matrices(results).at(0), {});
  EXPECT_THAT(out.str(), AllOf(HasSubstr("h200  ...#...."), HasSubstr("h200 to h13")));
  int lines = 0;
  for (std::string line; std::getline(out, line); ++lines) EXPECT_LE(line.size(), 100);
  EXPECT_LE(lines, 75);
}

TEST(Printing, AHeatMapCountsItsNoisyPairs) {
  Results results = matrix_of(3, [](int /*src*/, int /*dst*/) { return 10; });
  results.records[0].method.edit()->noisy = true;
  results.records[1].method.edit()->noisy = true;
  results.records[1].details.edit()->time_low_us = 100;
  results.records[1].details.edit()->time_high_us = 112;
  std::stringstream out;
  print_heat_map(out, link_matrices(results).at(0), {});
  EXPECT_THAT(out.str(),
              HasSubstr("2 of 6 pairs did not settle, and the worst is uncertain by 12.0%."));
}

Diagnosis with_slow_endpoint(const std::string& slow, const std::string& suffix = "") {
  Results results = matrix_of(5, [](int s, int) { return s == 1 ? 2 : 10; });
  for (Record& record : results.records) {
    for (Label* name : {&record.src, &record.dst})
      *name = (*name == "h1" ? slow : name->str()) + suffix;
  }
  return diagnose(results);
}

TEST(Printing, OnlyAHostsOwnNameIsExcluded) {
  for (const char* suffix : {":mlx5_3", ":mlx5_3:1", ":3"}) {
    const Diagnosis diagnosis = with_slow_endpoint("gpu037", suffix);
    EXPECT_EQ(exclude_flag(diagnosis), "--exclude=gpu037");
    EXPECT_THAT(diagnosis.healthy_hosts, ElementsAre("h0", "h2", "h3", "h4"));
  }
  for (const char* name : {"h0,h2", "h[2-3]", "rack/h1", "rank-1", "fe80::1"}) {
    EXPECT_EQ(exclude_flag(with_slow_endpoint(name)), "");
    EXPECT_THAT(exclude_caveat(with_slow_endpoint(name)), HasSubstr(name));
  }
}

}  // namespace
}  // namespace commgauge::testing
