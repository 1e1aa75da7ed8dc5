#include <random>

#include "commgauge/results.hpp"
#include "results/numbers.hpp"
#include "results/statistics.hpp"
#include "results/text.hpp"
#include "support/matchers.hpp"

namespace commgauge::testing {
namespace {

TEST(Units, SizesArePowersOf1024InAnyCase) {
  EXPECT_EQ(parse_size("8"), 8);
  EXPECT_EQ(parse_size("4k"), 4096);
  EXPECT_EQ(parse_size("1.5M"), 1572864);
  EXPECT_EQ(parse_size("3GiB"), 3221225472);
  for (const char* bad : {"", "0", "-1", "K", "4X", "nan", "inf", "0.1"}) {
    EXPECT_THAT(refusal_of([&] { parse_size(bad); }), HasSubstr("is not a size")) << bad;
  }
  EXPECT_THAT(refusal_of([] { parse_size("2T"); }), HasSubstr("largest"));
}

TEST(Units, AnySizeReadsBackAsItIsWritten) {
  std::mt19937_64 random(1);
  for (int i = 0; i < 2000; ++i) {
    const Bytes bytes = (random() % 1000 + 1) << (random() % 30);
    ASSERT_EQ(parse_size(format_size(bytes)), bytes);
  }
}

TEST(Units, RatesAreDecimalAndASmallBIsABit) {
  EXPECT_DOUBLE_EQ(parse_rate("400Gb/s"), 50);
  EXPECT_DOUBLE_EQ(parse_rate("400 Gbps"), 50);
  EXPECT_DOUBLE_EQ(parse_rate("400Mbit/s"), 0.05);
  EXPECT_DOUBLE_EQ(parse_rate("50GB/s"), 50);
  EXPECT_THAT(refusal_of([] { parse_rate("400"); }), HasSubstr("give its unit"));
}

TEST(Units, ShapesAndDurations) {
  EXPECT_EQ(parse_shape("3x224x224"), 150528);
  for (const char* bad : {"", "3x", "x3", "3x0", "3*4", "99999999x99999999x99999999"}) {
    EXPECT_NE(refusal_of([&] { parse_shape(bad); }), "no error") << bad;
  }
  EXPECT_DOUBLE_EQ(parse_duration("0.5"), 0.5);
  EXPECT_DOUBLE_EQ(parse_duration("10m"), 600);
  EXPECT_THAT(refusal_of([] { parse_duration("0"); }), HasSubstr("not a duration"));
}

TEST(Rates, FollowTheConventionOfNcclTests) {
  const auto busbw = [](Operation op) {
    return busbw_GBps({.op = op, .ranks = 8, .bytes = 1'000'000, .time_us = 1000});
  };
  EXPECT_EQ(busbw(Operation::allreduce), 1.75);
  EXPECT_EQ(busbw(Operation::allgather), 0.875);
  EXPECT_EQ(busbw(Operation::alltoall), 0.875);
  EXPECT_EQ(busbw(Operation::broadcast), 1);
  EXPECT_EQ(busbw(Operation::bibandwidth), 2);
  EXPECT_EQ(busbw(Operation::mesh), 7);
  EXPECT_EQ(busbw(Operation::barrier), std::nullopt);
  EXPECT_EQ(algbw_GBps({.status = Status::failed, .ranks = 2, .bytes = 8}), std::nullopt);
}

TEST(Statistics, TheIntervalHoldsTheTrueMedianOfSkewedSamples) {
  std::mt19937 random(2);
  std::lognormal_distribution<double> skewed(0, 1);
  for (const std::size_t count : {6U, 9U, 18U, 100U}) {
    int held = 0;
    for (int trial = 0; trial < 2000; ++trial) {
      std::vector<double> samples(count);
      for (double& sample : samples) sample = skewed(random);
      const Interval interval = summarize(samples).interval.value();
      held += interval.low <= 1 && interval.high >= 1 ? 1 : 0;
    }
    EXPECT_GT(held, 1880) << count;
    EXPECT_LT(held, 1990) << count;
  }
}

TEST(Statistics, TooFewSamplesAreNeverPrecise) {
  EXPECT_FALSE(is_precise(summarize({1, 1, 1, 1, 1}), 0.02));
  EXPECT_TRUE(is_precise(summarize({1, 1, 1, 1, 1, 1.019}), 0.02));
  EXPECT_FALSE(is_precise(summarize({1, 1, 1, 1, 1, 1.021}), 0.02));
}

TEST(Statistics, RobustFigures) {
  EXPECT_DOUBLE_EQ(median({4, 1, 3, 2}), 2.5);
  EXPECT_NEAR(robust_deviation({9, 10, 11, 10, 1e6}), 1.4826, 1e-9);
  EXPECT_NEAR(chance_of_at_least(2, 3, 0.5), 0.5, 1e-12);
}

TEST(Text, CannotDriveATerminalOrASpreadsheet) {
  EXPECT_EQ(printable("a\033[2Jb\n"), "a?[2Jb?");
  EXPECT_EQ(csv_cell("=1+1"), "'=1+1");
  EXPECT_EQ(csv_cell("a,\"b\""), "\"a,\"\"b\"\"\"");
}

TEST(Text, Names) {
  EXPECT_TRUE(natural_less("n2", "n10"));
  EXPECT_EQ(Endpoint("node:3").host(), "node");
  EXPECT_EQ(Endpoint("node3").host(), "node3");
  EXPECT_EQ(Endpoint("[fd00::4]:2").local_rank(), 2);
  EXPECT_EQ(format_ranges({0, 1, 2, 5}), "0-2,5");
  EXPECT_EQ(Label("a"), Label(std::string("a")));
  EXPECT_NE(Label("a"), Label());
}

TEST(Numbers, OnlyAWholeFiniteNumberThatFitsIsRead) {
  for (const char* text : {"", " 1", "1 ", "+1", "1,5", "0x10", "nan", "inf", "1e999", "1e"}) {
    EXPECT_EQ(number_in<double>(text), std::nullopt) << text;
  }
  EXPECT_EQ(number_in<int>("2147483648"), std::nullopt);
  EXPECT_EQ(number_in<unsigned>("-1"), std::nullopt);
  std::mt19937_64 random(4);
  for (int i = 0; i < 1000; ++i) {
    const double value = std::ldexp(static_cast<double>(random()), i % 200 - 100);
    EXPECT_EQ(number_in<double>(fmt::to_string(value)), value);
    const std::string text = fmt::format("{}GB", value);
    std::string_view rest = text;
    EXPECT_EQ(take_number<double>(rest), value);
    EXPECT_EQ(rest, "GB");
  }
}

}  // namespace
}  // namespace commgauge::testing
