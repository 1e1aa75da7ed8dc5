// `predict` and `step` as commands. They start no ranks.
#include <nlohmann/json.hpp>

#include "formats/text/words.hpp"
#include "support/logs.hpp"
#include "support/real_data.hpp"
#include "support/workloads.hpp"

namespace commgauge::testing {
namespace {

class PredictCommands : public ShellTest {
 protected:
  PredictCommands() {
    // The bus bandwidth is 100 GB/s inside a node, and 10 GB/s across two.
    folder.write(
        "m.csv",
        "op,nodes,ranks,bytes,time_us\nallreduce,1,4,1000,5.015\nallreduce,1,4,1000000000,15005\n"
        "allreduce,2,8,1000,10.175\nallreduce,2,8,1000000000,175010\n");
    folder.write("w.txt", mixed_workload(gibibyte, 1'000'000));
  }

  nlohmann::json step(const std::string& flags) {
    const Outcome run = shell("$commgauge step w.txt --gpus 16 --format json " + flags);
    EXPECT_EQ(run.code, 0) << run.err;
    return nlohmann::json::parse(run.out);
  }
};

TEST_F(PredictCommands, RowsKeepTheirOrderAndReadBack) {
  const Outcome run =
      shell("$commgauge predict allgather --from m.csv --nodes 32 --sizes 1G,8,1G --format csv");
  ASSERT_EXIT_CODE(run, 0);
  EXPECT_THAT(rows_of(read_log(run.out)),
              ElementsAre(HasSubstr("allgather 128 1073741824 1.06"), HasSubstr("allgather 128 8 "),
                          HasSubstr("allgather 128 1073741824")));
  EXPECT_THAT(run.out, HasSubstr("extrapolated,derived from allreduce"));
  EXPECT_THAT(run.err, AllOf(HasSubstr("16 times as large"), HasSubstr("reaches half of that")));
}

TEST_F(PredictCommands, APredictionIsShortAndItsAnswerComesFirst) {
  const std::string command = "$commgauge predict allreduce --from m.csv --nodes 32";
  const Outcome run = shell(command);
  EXPECT_EQ(run.err, "");
  EXPECT_THAT(
      run.out,
      AllOf(::testing::StartsWith("With 128 ranks on 32 nodes, allreduce should take about"),
            HasSubstr("measured with 8 ranks on 2 nodes"),
            HasSubstr("Warning: This job is 16 times"), HasSubstr("--verbose"),
            Not(HasSubstr("peaks at"))));
  EXPECT_LE(count_in(run.out, "\n"), 14);
  EXPECT_THAT(shell(command + " --verbose").out,
              AllOf(HasSubstr("peaks at"), HasSubstr("512 KiB"), Not(HasSubstr("--verbose"))));
}

TEST_F(PredictCommands, RatesComeInAUnitThatSuitsThem) {
  const std::string command = "$commgauge predict allreduce --nodes 2 --ranks 2 --inter 200Mb/s";
  EXPECT_THAT(shell(command).out, AllOf(HasSubstr("Mb/s"), Not(HasSubstr("GB/s"))));
  EXPECT_THAT(shell(command + " --unit GB/s").out, HasSubstr("GB/s"));
}

TEST_F(PredictCommands, AStepKeepsItsAssumptionsInViewAndItsCollectivesBack) {
  const std::string command = "$commgauge step w.txt --gpus 16 --from m.csv --slow-nic 50%";
  const Outcome run = shell(command);
  EXPECT_EQ(run.err, "");
  EXPECT_THAT(run.out, AllOf(::testing::StartsWith("A training step should take about"),
                             HasSubstr("one NIC with 50%"), HasSubstr("overlap"),
                             HasSubstr("--verbose"), Not(HasSubstr("time per call"))));
  EXPECT_THAT(shell(command + " --verbose").out, HasSubstr("time per call"));
}

TEST_F(PredictCommands, BadRequestsExitTwoAndNameTheFlag) {
  for (const auto& [command, cause] : std::vector<std::pair<std::string, std::string>>{
           {"predict allreduce --nodes 2", "--from"},
           {"predict allreduce --from m.csv --nodes 3 --ranks 8", "--ranks 8"},
           {"predict allreduce --intra 9GB/s --nodes 2 --ranks 8", "--inter"},
           {"step w.txt --gpus 16", "--busbw"},
           {"step w.txt --from m.csv", "--gpus"},
           {"step w.txt --gpus 16 --inter 9GB/s", "--intra"},
           {"step w.txt --gpus 16 --from m.csv --dp-overlap 1.5", "--dp-overlap"},
           {"step w.txt --gpus 16 --from m.csv --model simai", "--busbw"},
           {"step . --gpus 16 --from m.csv", "cannot read ."}}) {
    const Outcome run = shell("$commgauge " + command);
    ASSERT_EXIT_CODE(run, 2);
    EXPECT_THAT(run.err, HasSubstr(cause));
  }
}

TEST_F(PredictCommands, ATableWrittenForSimaiGivesItOurTimes) {
  ASSERT_EXIT_CODE(shell("$commgauge show m.csv --format busbw --tp 2 >busbw.yaml"), 0);
  EXPECT_THAT(folder.read("busbw.yaml"), HasSubstr("DP:\n  allreduce: 4.656"));
  const nlohmann::json ours = step("--from m.csv")["exposed_us"];
  for (const char* model : {"commgauge", "simai --pp-overlap 0 --schedule 1f1b"}) {
    const nlohmann::json theirs =
        step(std::string("--busbw busbw.yaml --gpus-per-server 4 --model ") + model)["exposed_us"];
    for (const char* group : {"tp", "dp", "pp"}) {
      EXPECT_NEAR(theirs[group].get<double>() / ours[group].get<double>(), 1, 0.002) << group;
    }
  }
  const nlohmann::json faster = step("--from m.csv --network-scale 2")["exposed_us"];
  EXPECT_NEAR(faster["dp"].get<double>() / ours["dp"].get<double>(), 0.5, 0.002);
  EXPECT_EQ(faster["tp"], ours["tp"]);
  EXPECT_EQ(
      count_in(shell("$commgauge step - --gpus 16 --from m.csv --format csv <w.txt").out, "\n"),
      10);
}

TEST_F(RealData, SimaisResultsAreReproduced) {
  std::ifstream expected(data() + "/simai/expected.csv");
  int cases = 0;
  for (std::string line; std::getline(expected, line);) {
    if (line.find(",yes") == std::string::npos) continue;
    const std::string filled =
        line.find(".txt,,") == std::string::npos ? line : replaced(line, ".txt,,", ".txt,-,");
    const Words cells = split_words(filled, ",");
    const Outcome run = shell(with_data(
        fmt::format("sed '{}' $data/simai/workloads/{} | $commgauge step - --model simai --gpus {} "
                    "--gpus-per-server {} --busbw $data/simai/{} --dp-overlap {} --tp-overlap {} "
                    "--ep-overlap {} "
                    "--pp-overlap {} --format json",
                    cells[2] == "-" ? "" : fmt::format("1c{}", cells[2]), cells[1], cells[3],
                    cells[4], cells[5], cells[6], cells[7], cells[8], cells[9])));
    ASSERT_EXIT_CODE(run, 0);
    const nlohmann::json json = nlohmann::json::parse(run.out);
    for (const auto& [key, cell] : std::map<std::string, std::size_t>{{"/exposed_us/dp", 11},
                                                                      {"/exposed_us/dp_ep", 12},
                                                                      {"/exposed_us/tp", 13},
                                                                      {"/exposed_us/ep", 14},
                                                                      {"/exposed_us/pp", 15},
                                                                      {"/bubble_us", 16},
                                                                      {"/compute_us", 17},
                                                                      {"/total_us", 19}}) {
      EXPECT_NEAR(json.at(nlohmann::json::json_pointer(key)).get<double>(),
                  to_number<double>(cells[cell]).value(), 1)
          << "case " << cells[0] << key;
    }
    ++cases;
  }
  EXPECT_GT(cases, 20);
}

}  // namespace
}  // namespace commgauge::testing
