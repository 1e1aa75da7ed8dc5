#include <random>
#include <sstream>
#include <thread>

#include "analysis/matrix/link_matrix.hpp"
#include "commgauge/formats.hpp"
#include "support/matchers.hpp"

namespace commgauge::testing {
namespace {

static_assert(sizeof(Record) <= 64 && sizeof(Link) <= 48, "a million pairs must fit in 300 MiB");

Record pair_in_round(int round, Purpose purpose = Purpose::measurement) {
  return {.op = Operation::bandwidth,
          .purpose = purpose,
          .ranks = 2,
          .src = "a",
          .dst = "b",
          .bytes = mebibyte,
          .time_us = 50,
          .round = round};
}

Results run_with(std::vector<Record> records) {
  return {{{.state = RunState::complete}}, std::move(records)};
}

std::vector<Record> records_in_text(const std::string& text) {
  std::istringstream in(text);
  return read_input(in, "input").records;
}

TEST(Endpoint, KnowsItsHostAndRail) {
  EXPECT_EQ(Endpoint("n1:3").host(), Label("n1"));
  EXPECT_EQ(Endpoint("n1:3").local_rank(), 3);
  EXPECT_TRUE(Endpoint("n1:3").nic().empty());
  EXPECT_EQ(Endpoint("n1:mlx5_0:1").nic(), Label("mlx5_0:1"));
  EXPECT_FALSE(Endpoint("n1:mlx5_0:1").local_rank());
  for (const char* whole : {"n1", "fe80::1", ""}) {
    EXPECT_EQ(Endpoint(whole).host(), Label(whole));
    EXPECT_TRUE(Endpoint(whole).rail().empty());
  }
}

TEST(Record, ThreadsInternAlike) {
  std::array<std::vector<Record>, 4> made;
  std::vector<std::jthread> threads;
  threads.reserve(made.size());
  for (std::vector<Record>& own : made) {
    threads.emplace_back([&own] {
      for (int i = 0; i < 5000; ++i)
        own.push_back({.src = fmt::format("t{}:0", i), .method = RecordMethod{.window = i}});
    });
  }
  threads.clear();
  for (const std::vector<Record>& own : made) EXPECT_TRUE(own == made[0]);
  EXPECT_EQ(made[1].back().src.host(), Label("t4999"));
  EXPECT_EQ(made[1].back().method->window, 4999);
}

TEST(Record, ChangingACopyLeavesTheOriginal) {
  const Record original{.method = RecordMethod{.window = 2}, .details = RecordDetails{.passes = 3}};
  Record copy = original;
  copy.method.edit()->window = 4;
  copy.details.edit()->passes.reset();
  EXPECT_EQ(original.method->window, 2);
  EXPECT_EQ(original.details->passes, 3);
  EXPECT_EQ(copy, Record{.method = RecordMethod{.window = 4}});
}

TEST(CompactOptional, ComparesAsAnOptionalDoes) {
  const CompactOptional<int> none;
  const CompactOptional<int> zero = 0;
  EXPECT_TRUE(none < zero && none < -1 && none != 0 && zero == 0 && zero.has_value());
  EXPECT_TRUE(none == std::nullopt && std::optional<int>() == none && std::optional(0) == zero);
  EXPECT_EQ(none.value_or(7), 7);
  EXPECT_THROW(static_cast<void>(none.value()), std::bad_optional_access);
}

TEST(Record, PurposeAndRoundSurviveEveryFormat) {
  Results results = run_with({pair_in_round(0), pair_in_round(70'000, Purpose::recheck),
                              pair_in_round(1, Purpose::reachability_probe),
                              pair_in_round(2, Purpose::mtu_probe), pair_in_round(3)});
  results.records.back().round.reset();
  std::ostringstream plain;
  std::ostringstream csv;
  write_result_file(plain, results);
  write_csv(csv, results);
  EXPECT_EQ(records_in_text(plain.str()), results.records);
  EXPECT_EQ(records_in_text(csv.str()), results.records);
  EXPECT_THAT(csv.str(), HasSubstr(",congestion,started,source_file,purpose,round,"));

  results.records.resize(50'001, pair_in_round(4));
  std::ostringstream packed;
  write_result_file(packed, results);
  EXPECT_NE(packed.str().find("packed_records"), std::string::npos);
  EXPECT_TRUE(records_in_text(packed.str()) == results.records);
}

TEST(Record, FilesWithoutPurposesGetThem) {
  const std::vector<Record> records = records_in_text(
      "op,src,dst,nodes,bytes,time_us,status,timing,recheck\n"
      "latency,a,b,2,0,,timeout,,\n"
      "latency,a,b,2,0,,skipped,,\n"
      "latency,a,b,2,32768,,timeout,,\n"
      "latency,a,b,2,32768,,timeout,queued,\n"
      "latency,a,b,2,8,2,ok,queued,true\n"
      "latency,a,b,2,8,2,ok,queued,false\n");
  std::vector<Purpose> purposes(records.size());
  std::ranges::transform(records, purposes.begin(), &Record::purpose);
  EXPECT_EQ(purposes, (std::vector{Purpose::reachability_probe, Purpose::reachability_probe,
                                   Purpose::mtu_probe, Purpose::measurement, Purpose::recheck,
                                   Purpose::measurement}));

  const std::vector<Record> stored = records_in_text(
      R"({"format":"commgauge-results","format_version":1,"provenance":[{}],"records":[)"
      R"({"op":"latency","nodes":2,"ranks":2,"src":"a","dst":"b","bytes":32768,)"
      R"("status":"timeout"}]})");
  EXPECT_EQ(stored.at(0).purpose, Purpose::mtu_probe);
}

TEST(Record, AUsersOwnPurposeAndRoundColumnsAreIgnored) {
  const std::vector<Record> records =
      records_in_text("op,src,dst,bytes,time_us,purpose,round\nlatency,a,b,8,2,burn-in,first\n");
  EXPECT_EQ(records.at(0).purpose, Purpose::measurement);
  EXPECT_FALSE(records.at(0).round);
}

TEST(Link, CountsItsRechecksApart) {
  const Results results = run_with({pair_in_round(9, Purpose::recheck), pair_in_round(4)});
  const std::vector<LinkMatrix> matrices = link_matrices(results);
  const Link& link = matrices.at(0).links.at(0);
  EXPECT_EQ(link.reading(Metric::bandwidth).rechecks, 1);
}

TEST(Record, KeepsAnySetOfDetails) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 200; ++trial) {
    const auto maybe = [&](auto value) {
      return random() % 2 == 0 ? std::optional(value) : std::nullopt;
    };
    const RecordDetails details{.time_low_us = maybe(0.0),
                                .time_high_us = maybe(1e300),
                                .iterations = maybe(std::uint64_t{1} << 40U),
                                .passes = maybe(trial),
                                .p99_us = maybe(2.5F),
                                .imbalance = maybe(1.0F),
                                .receiver = trial % 3 == 0 ? "h1:2" : ""};
    const std::vector<Record> copies(2, {.details = details});
    EXPECT_TRUE(*copies[1].details == details) << trial;
  }
}

}  // namespace
}  // namespace commgauge::testing
