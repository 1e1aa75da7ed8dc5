#include <set>
#include <span>

#include "formats/text/record_fields.hpp"
#include "support/facts.hpp"
#include "support/launched.hpp"

namespace commgauge::testing {
namespace {

using Links = LaunchedTest;
using Check = LaunchedTest;

TEST_F(Links, EndpointsAndPatternsGiveTheirPairs) {
  const auto pairs = [&](const std::string& flags) {
    std::vector<std::string> all;
    const Results results =
        measure(4, "links -n 1 --sizes 4K --window 2 " + flags, "RANKS_PER_HOST=2");
    for (const Record& record : records_of(results, Operation::bandwidth))
      all.push_back(fmt::format("{}>{}", record.src, record.dst));
    EXPECT_EQ(records_of(results, Operation::latency).size(), all.size());
    return all;
  };
  EXPECT_THAT(pairs(""), ElementsAre("h0>h1", "h1>h0"));
  EXPECT_THAT(pairs("--endpoints rails"),
              ElementsAre("h0:0>h1:0", "h1:0>h0:0", "h0:1>h1:1", "h1:1>h0:1"));
  EXPECT_EQ(pairs("--endpoints ranks --serial").size(), 12);
  EXPECT_EQ(pairs("--endpoints ranks --rounds 1").size(), 4);
  EXPECT_THAT(pairs("--endpoints ranks --pattern star"),
              AllOf(::testing::SizeIs(6), Each(HasSubstr("h0:0"))));
}

TEST_F(Check, StartedBareItLaunchesItselfAndSavesUnderANewName) {
  const Outcome run = shell(
      "$commgauge check --np 2 --budget 0.5 --memory host && $commgauge check --np 2 --budget 0.5 "
      "--memory host >/dev/null");
  ASSERT_EXIT_CODE(run, 0);
  EXPECT_THAT(run.out, AllOf(HasSubstr("Not tested: the network"), HasSubstr("PASS"),
                             HasSubstr("All-reduce")));
  EXPECT_LE(count_in(run.out, "\n"), 12);
  const Results both = read_inputs({folder.path()});
  EXPECT_EQ(both.provenance.size(), 2);
  EXPECT_TRUE(is_complete(both));
}

TEST_F(Check, CollectivesGrowFromOneHostToAll) {
  const Outcome run = launch(6, "check --budget 2 --memory host --format json", "RANKS_PER_HOST=2");
  expect_finished(run, run.results());
  std::set<std::pair<Operation, int>> seen;
  for (const Record& record : run.results().records) {
    if (family_of(record.op) == Family::collective) seen.emplace(record.op, record.nodes.value());
  }
  EXPECT_EQ(seen.size(), 15);
  EXPECT_THAT(seen, Contains(std::pair{Operation::alltoall, 3}));
  EXPECT_THAT(run.out, HasSubstr("\"verdict\""));
}

TEST_F(Check, OnlyASoakCatchesRareCorruption) {
  const Outcome run =
      launch(3,
             "check --soak 3 --budget 0.5 --link-size 4K --memory host --out r.json "
             "--healthy-hosts good",
             "RANKS_PER_HOST=1 FAULT=flip FAULT_CALL=MPI_Irecv FAULT_PEER=2 FAULT_FROM_MS=1200 "
             "FAULT_EVERY=1000000");
  ASSERT_EXIT_CODE(run, 1);
  EXPECT_EQ(keys_of(diagnose(saved("r.json"))).at(0), "pair h2,h1 send corrupt");
  EXPECT_THAT(folder.read("good"), Not(HasSubstr("h1")));
  EXPECT_GT(saved("r.json").provenance[0].soaks.at(0).verified_bytes, 0);
}

TEST_F(Check, PairsThatRanTogetherShareARound) {
  const Outcome run = launch(4, "links --budget 1 --memory host --out r.json", "RANKS_PER_HOST=1");
  const Results results = saved("r.json");
  expect_finished(run, results);
  std::map<int, std::set<std::string>> hosts_by_round;
  for (const Record& record : results.records) {
    if (!is_first_measurement(record)) continue;
    hosts_by_round[record.round.value()].insert({record.src.str(), record.dst.str()});
  }
  EXPECT_EQ(hosts_by_round.size(), 6);
  for (const auto& [round, hosts] : hosts_by_round) EXPECT_EQ(hosts.size(), 4) << round;
}

TEST_F(Check, ConnectingIsNotChargedToTheBudget) {
  const Outcome run =
      launch(2, "check --budget 1.5 --memory host --out r.json", "RANKS_PER_HOST=1 CONNECT_MS=400");
  const Results results = saved("r.json");
  expect_finished(run, results);
  const auto allreduce = records_of(results, Operation::allreduce);
  EXPECT_GE(std::ranges::max(allreduce, {}, &Record::bytes).bytes, 64 * kibibyte);
  for (const Record& record : results.records)
    EXPECT_LT(record.time_us.value(), 300e3) << name_of(record.op);
  EXPECT_FALSE(shows<reason::SweepsTooSmall>(assess(results)));
}

TEST_F(Check, ItsFileReadsBackWithTheSameVerdict) {
  const Outcome run = launch(
      2, "check --budget 0.5 --memory host --expect 900GB/s --out r.json --healthy-hosts good",
      "RANKS_PER_HOST=1");
  ASSERT_EXIT_CODE(run, 1);
  EXPECT_EQ(folder.read("good"), "");
  const Outcome later =
      shell("$commgauge report r.json --out later.html; $commgauge diagnose r.json");
  ASSERT_EXIT_CODE(later, 1);
  EXPECT_THAT(run.out, HasSubstr(later.out.substr(0, later.out.find("\n\n"))));
  EXPECT_THAT(folder.read("later.html"),
              AllOf(HasSubstr("slower than its line rate"), HasSubstr("<b>Not tested: </b>GPUs")));
}

TEST_F(Check, PreflightNamesAnOddSetting) {
  folder.write(
      "odd",
      "[ \"${OMPI_COMM_WORLD_RANK:-$PMI_RANK}\" = 2 ] && export NCCL_IB_DISABLE=1\nexec \"$@\"\n");
  const Outcome run = launch(3, "check --budget 0.5 --memory host", "RANKS_PER_HOST=1 sh odd");
  EXPECT_THAT(run.out, HasSubstr("NCCL_IB_DISABLE is 1 on h2, but unset elsewhere"));
}

TEST_F(Check, ItsFileMatchesThePublishedSchema) {
  if (shell("command -v jsonschema").code != 0) GTEST_SKIP() << "jsonschema is not installed";
  const Outcome run = launch(2, "check --budget 0.5 --memory host --out r.json");
  expect_finished(run, saved("r.json"));
  const Outcome valid = shell(R"(for file in r.json "$source"/tests/{samples,released}/*.json; do
                                   jsonschema -i "$file" "$source/schema/results.schema.json" || exit; done)");
  ASSERT_EXIT_CODE(valid, 0);
  const std::string schema = shell("cat \"$source/schema/results.schema.json\"").out;
  for_each_column(Record{}, [&](std::string_view name, const auto& /*field*/) {
    EXPECT_THAT(schema, HasSubstr(fmt::format("\"{}\":", name)));
  });
}

}  // namespace
}  // namespace commgauge::testing
