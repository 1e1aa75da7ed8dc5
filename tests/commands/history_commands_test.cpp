// `history` on folders, and what goes to Prometheus and to a scheduler.
#include <nlohmann/json.hpp>

#include "support/logs.hpp"
#include "support/nights.hpp"
#include "support/shell.hpp"

namespace commgauge::testing {
namespace {

class Fleet : public ShellTest {
 protected:
  // Twenty nights, whose names are not in their order. `slow` sends at half its rate from night
  // `first_slow`.
  void write_nights(const std::string& slow = "h2", int hosts = 6, int first_slow = 12) {
    std::filesystem::create_directories(folder / "nights");
    for (int night = 0; night < 20; ++night) {
      Results results = night_of_links(
          hosts, random_, [&](int src, int) { return src == 2 && night >= first_slow ? 2 : 1; });
      for (Record& record : results.records) {
        for (Label* end : {&record.src, &record.dst})
          *end = *end == Label("h2") ? Label(slow) : *end;
      }
      results.provenance[0].started = format_date(1767225600.0 + 86400 * night);
      results.provenance[0].libraries["nvidia_driver"] = night < 12 ? "550" : "560";
      save_result_file(folder / fmt::format("nights/{}.json", night * 7 % 20), results);
    }
  }

  nlohmann::json history(const std::string& arguments, int code) {
    const Outcome run = shell("$commgauge history --format json " + arguments);
    EXPECT_TRUE(exited_with(run, code)) << arguments;
    return nlohmann::json::parse(run.out);
  }

 private:
  std::mt19937 random_{3};
};

TEST_F(Fleet, TheFolderIsTheDatabase) {
  write_nights();
  folder.write("nights/1-cut.json", folder.read("nights/1.json").substr(0, 900));
  folder.write("nights/README", "Nightly runs of the east wing.\n");
  for (const char* inputs : {"nights", "nights/*"}) {
    const nlohmann::json json = history(inputs, 1);
    ASSERT_EQ(json["changes"].size(), 1U);
    EXPECT_EQ(json["changes"][0]["run"], "nights/4.json");
    EXPECT_EQ(json["changes"][0]["op"], "bandwidth");
    EXPECT_NEAR(json["changes"][0]["time_ratio"].get<double>(), 2, 0.05);
    EXPECT_EQ(json["changes"][0]["differences"][0]["after"], "560");
    EXPECT_EQ(json["hosts"].at(0)["host"], "h2");
    EXPECT_EQ(json["hosts"][0]["runs_blamed"], 8);
    EXPECT_THAT(json["coverage"].dump(), HasSubstr("1-cut.json"));
  }
  EXPECT_EQ(history("nights --since 2026-01-13", 0)["runs"], 8);
  EXPECT_EQ(history("nights --last 3", 3)["runs"], 3);
  ASSERT_EXIT_CODE(shell("$commgauge history nowhere"), 2);
  ASSERT_EXIT_CODE(shell("$commgauge history nights/README"), 2);
}

TEST_F(Fleet, AQuietHistoryOrComparisonIsShortAndKeepsItsDetailsForVerbose) {
  write_nights("h2", 6, 20);
  ASSERT_EXIT_CODE(shell("mkdir before after; cp nights/?.json before; cp nights/1?.json after"),
                   0);
  for (const std::string command : {"history nights", "compare before after"}) {
    const Outcome run = shell("$commgauge " + command);
    ASSERT_EXIT_CODE(run, 0);
    EXPECT_LE(lines_of(run.out + run.err).size(), 12U) << run.out;
    EXPECT_THAT(run.out,
                AllOf(ContainsRegex("^SAME. .* 2[34][.0-9]* GB/s"), HasSubstr("--verbose")));
    EXPECT_THAT(
        shell("$commgauge " + command + " --verbose --unit Gb/s").out,
        AllOf(HasSubstr("Compared: bandwidth"), HasSubstr(" Gb/s"), Not(HasSubstr("--verbose"))));
  }
}

TEST_F(Fleet, TheFirstLineGivesWhatTheVerdictAloneWouldHide) {
  write_nights();
  const auto first_line_of = [&](const std::string& command) {
    return lines_of(shell("$commgauge " + command).out).at(0);
  };
  EXPECT_THAT(first_line_of("history nights --last 6"),
              HasSubstr("SAME. The latest run has a fault: h2"));
  EXPECT_THAT(first_line_of("history nights --since 2026-02-01"),
              HasSubstr("--since left out all 20 runs"));
  ASSERT_EXIT_CODE(shell("$commgauge show nights/0.json --format csv >copy.csv"), 0);
  for (const std::string other : {"nights/0.json", "copy.csv"})
    EXPECT_THAT(first_line_of("compare nights/0.json " + other), HasSubstr("are the same run"));
  ASSERT_EXIT_CODE(
      shell("$commgauge show nights --format csv | grep -v 'h2.*2026-01-[12][7890]' >drained.csv"),
      0);
  EXPECT_THAT(first_line_of("history drained.csv"), HasSubstr("INCONCLUSIVE. h2 had a fault"));
}

TEST_F(Fleet, AHostThatFailsEveryOtherNightIsWorseThoughTheLastNightWasGood) {
  std::mt19937 random(30);
  std::filesystem::create_directories(folder / "nights");
  for (int night = 0; night < 20; ++night) {
    const bool is_bad = night >= 8 && night % 2 == 0;
    save_result_file(
        folder / fmt::format("nights/{}.json", night),
        night_of_links(6, random, [&](int src, int) { return src == 2 && is_bad ? 4 : 1; }));
  }
  const nlohmann::json changes = history("nights", 1)["changes"];
  ASSERT_EQ(changes.size(), 1U);
  EXPECT_EQ(changes[0]["kind"], "recurring");
  EXPECT_EQ(changes[0]["run"], "nights/8.json");
  EXPECT_EQ(changes[0]["bad_runs"], 6);
}

TEST_F(Fleet, ALinkIsNoFurtherRunAndADamagedFileGoesByItsTime) {
  write_nights();
  std::filesystem::create_symlink("13.json", folder / "nights/latest.json");
  folder.write("nights/zz-old.json", folder.read("nights/0.json").substr(0, 900));
  EXPECT_EQ(history("nights --since 2026-01-13", 0)["runs"], 8);
  std::filesystem::remove(folder / "nights/latest.json");
  folder.write("nights/13.json", folder.read("nights/13.json").substr(0, 900));
  EXPECT_EQ(history("nights --since 2026-01-13", 3)["runs"], 7);
}

TEST_F(Fleet, OneCsvKeepsEachRunsTimeAndFile) {
  write_nights();
  ASSERT_EXIT_CODE(shell("$commgauge show nights --format csv >all.csv"), 0);
  EXPECT_THAT(lines_of(folder.read("all.csv")).at(1),
              ::testing::EndsWith(",2026-01-01 00:00,nights/0.json,,,,,,\n"));
  EXPECT_EQ(history("all.csv", 1)["changes"].at(0)["run"], "nights/4.json");
  const Outcome day_first =
      shell(R"(sed -E 's/2026-01-(..)/\1.01.2026/' all.csv | $commgauge history -)");
  ASSERT_EXIT_CODE(day_first, 2);
  EXPECT_THAT(day_first.err, HasSubstr("01.01.2026 00:00"));
}

TEST_F(Fleet, OtherToolsLogsGoByTheirNamesAndAFolderOfPairsIsOneRun) {
  const auto table = [](const char* title, double figure) {
    return fmt::format("# OSU MPI {}\n1048576 {:.2f}\n", title, figure);
  };
  for (int night = 1; night <= 12; ++night) {
    std::filesystem::create_directories(folder / "logs");
    folder.write(fmt::format("logs/allreduce-{}.log", night),
                 table("Allreduce Latency Test\n# Size Avg Latency(us)",
                       (night >= 9 ? 130 : 100) + night % 3));
    std::filesystem::create_directories(folder / fmt::format("pairs/night{}", night));
    for (int pair = 0; pair < 25; ++pair) {
      if (pair / 5 == pair % 5) continue;
      folder.write(fmt::format("pairs/night{}/bw_n{}_n{}.log", night, pair / 5, pair % 5),
                   table("Bandwidth Test\n# Size Bandwidth (MB/s)",
                         (pair / 5 == 3 && night >= 10 ? 6000 : 12000) + (pair * night) % 50));
    }
  }
  EXPECT_EQ(history("logs --ranks 8", 1)["changes"].at(0)["run"], "logs/allreduce-9.log");
  const nlohmann::json pairs = history("pairs", 1);
  EXPECT_EQ(pairs["changes"].at(0)["run"], "pairs/night10");
  EXPECT_EQ(pairs["hosts"].at(0)["host"], "n3");
}

TEST_F(Fleet, ALatestRunThatIsLostOrUnfinishedIsNoPass) {
  write_nights();
  ASSERT_EXIT_CODE(shell("$commgauge history nights --last 6"), 0);
  ASSERT_EXIT_CODE(
      shell("head -c 500 nights/13.json >nights/99.json; $commgauge history nights --last 6"), 3);
  ASSERT_EXIT_CODE(shell("rm nights/99.json; sed -i 's/\"state\": \"complete/\"state\": "
                         "\"running/' nights/13.json; $commgauge history nights --last 6"),
                   3);
}

TEST_F(Fleet, AHostsNameStaysTextInThePageTheMetricsAndTheCommands) {
  write_nights("a\"b\\<i>;$(touch x)'");
  shell("$commgauge history nights --report page.html");
  EXPECT_THAT(folder.read("page.html"),
              AllOf(HasSubstr("touch x"), Not(HasSubstr("\\<i>")), HasSubstr("class=\"blamed\"")));
  EXPECT_THAT(
      shell("$commgauge diagnose nights --format prometheus").out,
      HasSubstr(R"(commgauge_host_faulty{command="diagnose",host="a\"b\\<i>;$(touch x)'"} 1)"));
  for (const char* format : {"scontrol", "kubectl"})
    EXPECT_THAT(lines_of(shell(std::string("$commgauge diagnose nights --format ") + format).out),
                ElementsAre(::testing::StartsWith("# ")));
  write_nights("ALL");
  EXPECT_THAT(lines_of(shell("$commgauge diagnose nights --format scontrol").out),
              ElementsAre(::testing::StartsWith("# ")));
}

TEST_F(Fleet, TheCommandsToDrainGiveTheFinding) {
  const Outcome slurm = shell("$commgauge diagnose $source/examples/faulty.json --format scontrol");
  EXPECT_EQ(slurm.code, 1);
  const auto diagnosis = nlohmann::json::parse(
      shell("$commgauge diagnose $source/examples/faulty.json --format json").out);
  const std::string summary = diagnosis["findings"].at(0)["summary"];
  EXPECT_THAT(lines_of(slurm.out),
              ElementsAre(::testing::StartsWith(
                  "scontrol update NodeName=h2 State=DRAIN Reason='commgauge: " + summary)));
  EXPECT_THAT(shell("$commgauge diagnose $source/examples/faulty.json --format kubectl").out,
              ::testing::StartsWith("kubectl cordon h2 && "));
  EXPECT_EQ(shell("$commgauge diagnose $source/examples/healthy.json --format scontrol").out, "");
}

TEST_F(Fleet, TheCommandsDrainTheHostThatTheTerminalSaysToDrain) {
  const std::string diagnose =
      "$commgauge diagnose $source/tests/cases/slow-without-gpudirect.json";
  EXPECT_THAT(shell(diagnose).out, HasSubstr("Drain h2"));
  EXPECT_THAT(shell(diagnose + " --format scontrol").out,
              ::testing::StartsWith("scontrol update NodeName=h2 State=DRAIN"));
}

TEST_F(Fleet, TheSeriesGrowWithTheHostsAndNotThePairs) {
  std::vector<std::size_t> counts;
  for (const int hosts : {8, 16, 24}) {
    write_nights("h2", hosts);
    counts.push_back(count_in(
        shell("for c in diagnose history; do $commgauge $c nights --format prometheus; done").out,
        "\ncommgauge_"));
  }
  EXPECT_EQ(counts[2] - counts[1], counts[1] - counts[0]);
}

// In a network namespace of its own, so that no port is taken and nothing leaves.
TEST_F(Fleet, ARealPrometheusScrapesTheFilesFiresTheAlertsAndAnswersTheDashboard) {
  if (shell("command -v prometheus promtool prometheus-node-exporter jq curl | wc -l; unshare "
            "--net true")
              .out != "5\n" ||
      geteuid() != 0)
    GTEST_SKIP() << "it needs root, prometheus, prometheus-node-exporter, jq and curl";
  write_nights();
  folder.write("prometheus.yml", R"(global: {scrape_interval: 200ms, evaluation_interval: 200ms}
rule_files: [alerts.yml]
scrape_configs: [{job_name: node, static_configs: [{targets: ["127.0.0.1:9100"]}]}]
)");
  folder.write("scrape", R"sh(ip link set lo up
      prometheus-node-exporter --web.listen-address 127.0.0.1:9100 --collector.disable-defaults --collector.textfile \
        --collector.textfile.directory metrics 2>exporter.log & exporter=$!
      prometheus --config.file prometheus.yml --storage.tsdb.path data --web.listen-address 127.0.0.1:9090 2>server.log & server=$!
      trap 'kill -KILL $exporter $server' EXIT
      ask() { curl -s --noproxy '*' 127.0.0.1:9090/api/v1/query --data-urlencode "query=$1"; }
      for _ in {1..300}; do ask ALERTS | grep -q HostFaulty && break; sleep 0.2; done; sleep 0.5
      ask node_textfile_scrape_error | jq -r '"errors: " + .data.result[0].value[1]'
      ask ALERTS | jq -r '.data.result[].metric | .alertname + " " + (.host // "")'
      jq -r '.panels[].targets[].expr' dashboard.json | while read -r query; do
        [[ $(ask "$query" | jq '.data.result | length') -gt 0 ]] || echo "empty: $query"
      done)sh");
  const Outcome run = shell(R"sh(mkdir metrics; cp $source/examples/monitoring/* .
      $commgauge diagnose $source/examples/faulty.json --format prometheus >metrics/diagnose.prom
      $commgauge history nights --format prometheus >metrics/history.prom
      mkdir -p sys/class; $commgauge inspect --sysfs sys --format prometheus >metrics/inspect.prom
      set -e; for file in metrics/*; do promtool check metrics <$file; done; promtool check rules alerts.yml
      unshare --net bash scrape)sh");
  ASSERT_EXIT_CODE(run, 0);
  EXPECT_THAT(run.out, AllOf(HasSubstr("errors: 0"), HasSubstr("CommgaugeHostFaulty h2"),
                             HasSubstr("CommgaugeFleetSlower"), HasSubstr("CommgaugeNoVerdict"),
                             Not(HasSubstr("HostSinking")), Not(HasSubstr("empty:"))));
}

}  // namespace
}  // namespace commgauge::testing
