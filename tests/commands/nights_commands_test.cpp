// Folders of nights, copies of files, results that went through CSV, and the job for systemd.
#include "support/nights.hpp"
#include "support/shell.hpp"

namespace commgauge::testing {
namespace {

class NightlyFolder : public ShellTest {
 protected:
  // `slow` sends 30% slower, and `absent` takes no part.
  Results night(double days_ago, int slow = -1, int absent = -1) {
    Results results = night_of_links(8, random_, [&](int src, int dst) {
      return src == absent || dst == absent ? 0 : src == slow ? 1.4 : 1;
    });
    results.provenance[0].started =
        format_date(static_cast<double>(std::time(nullptr)) - 86400 * days_ago);
    return results;
  }
  void save(const std::string& name, const Results& results) {
    std::filesystem::create_directories(folder / "nights");
    save_result_file(folder / name, results);
  }

 private:
  std::mt19937 random_{7};
};

TEST_F(NightlyFolder, EachHostGoesByItsLatestRunAndTheOutputSaysWhich) {
  save("nights/a.json", night(10.5, 5));
  save("nights/b.json", night(9.5, 2));
  save("nights/c.json", night(1.5, -1, 2));
  save("nights/d.json", night(0.5, 6, 2));
  const Outcome run = shell("$commgauge diagnose nights --format scontrol | cut -d ' ' -f 3");
  EXPECT_EQ(run.out, "NodeName=h6\nNodeName=h2\n");
  EXPECT_THAT(shell("$commgauge diagnose nights --format json").out,
              AllOf(HasSubstr("Used the latest run, nights/d.json"),
                    HasSubstr("comes from nights/b.json"), HasSubstr("2 earlier runs")));
  EXPECT_EQ(shell("$commgauge place nights --nodes 6 --hostlist").out, "h[0-1,3-5,7]\n");
  EXPECT_EQ(shell("$commgauge report nights --out p.html --healthy-hosts good; xargs <good").out,
            "h0 h1 h3 h4 h5 h7\n");
  EXPECT_THAT(shell("$commgauge diagnose nights --since 7d").out, HasSubstr("--exclude=h6\n"));
  EXPECT_THAT(shell("$commgauge history nights --since 10d").out, HasSubstr("3 runs"));
  ASSERT_EXIT_CODE(shell("$commgauge diagnose nights --since 1h"), 3);
  EXPECT_THAT(shell("$commgauge place nights --nodes 2 --since 1h").err,
              HasSubstr("--since left out every run"));
}

TEST_F(NightlyFolder, AFindingSaysThatLaterRunsPassedOnlyByBeingSlow) {
  save("nights/a.json", night(3, 2));
  for (const int days_ago : {2, 1}) {
    Results slow = night(days_ago);
    for (Record& record : slow.records) record.time_us = 1.4 * record.time_us.value();
    save(fmt::format("nights/{}.json", days_ago), slow);
  }
  const Outcome run = shell("$commgauge diagnose nights --format json");
  ASSERT_EXIT_CODE(run, 1);
  EXPECT_THAT(run.out, AllOf(HasSubstr("comes from nights/a.json"), HasSubstr("about as slow")));
}

TEST_F(NightlyFolder, ACopyIsNoFurtherRun) {
  for (int day = 1; day < 8; ++day) save(fmt::format("nights/{}.json", day), night(day));
  std::filesystem::create_directories(folder / "new");
  save("new/0.json", night(0, 2));
  ASSERT_EXIT_CODE(shell("cd new; cp 0.json copy.json; gzip -k 0.json; "
                         "$commgauge show 0.json --format csv >../0.csv; mv ../0.csv ."),
                   0);
  const Outcome history = shell("$commgauge history nights new --verbose");
  ASSERT_EXIT_CODE(history, 3);
  EXPECT_THAT(history.out, AllOf(HasSubstr("8 runs"), HasSubstr("new/copy.json holds a copy")));
  EXPECT_THAT(shell("$commgauge compare nights new --format json").out,
              AllOf(HasSubstr(R"("candidate_launches": 1)"), HasSubstr("new/0.csv holds a copy")));
}

TEST_F(NightlyFolder, NoVerdictTurnsIntoAPassThroughCsv) {
  const std::vector<std::function<void(Results&)>> changes{
      [](Results& run) { run.provenance[0].state = RunState::interrupted; },
      [](Results& run) { run.provenance[0].criteria = Criteria{.expected_GBps = 50}; },
      [](Results& run) {
        run.provenance[0].hosts = {"h0", "unreached"};
      },
      [](Results& run) { run.provenance[0].plan = {{.ops = {Operation::allreduce}}}; },
      [](Results& run) { run.unread = {{.subject = "lost.log", .reason = "It is empty."}}; },
      [&](Results& run) { run.provenance.push_back({.started = night(0).provenance[0].started}); }};
  save("nights/old.json", night(3));
  for (std::size_t i = 0; i < changes.size(); ++i) {
    Results run = night(1);
    changes[i](run);
    save("nights/new.json", run);
    EXPECT_EQ(shell(R"sh($commgauge show nights --format csv | $commgauge show - --format csv >a.csv
        $commgauge diagnose a.csv >&2; echo $?)sh")
                  .out,
              "3\n")
        << i;
  }
  save("nights/later.json", night(-1));
  ASSERT_EXIT_CODE(shell("$commgauge show nights --format csv | $commgauge diagnose -"), 0);
}

TEST_F(NightlyFolder, AHostThatCsvCannotBlameIsNotCleared) {
  Results run = night(0);
  run.provenance[0].state = RunState::timeout;
  run.provenance[0].silent_hosts = {"h3"};
  save("r.json", run);
  const Outcome placed =
      shell("$commgauge show r.json --format csv | $commgauge place - --nodes 8");
  ASSERT_EXIT_CODE(placed, 3);
  EXPECT_THAT(placed.err, HasSubstr("keep the result file"));
}

TEST_F(NightlyFolder, TheJobForSystemdLeavesNoOldVerdict) {
  save("tonight.json", night(0, 2));
  folder.write("launch", "#!/bin/sh\nwhile [ $1 != --out ]; do shift; done; cp tonight.json $2\n");
  const std::string job = "COMMGAUGE_SETTINGS=$PWD/settings $source/examples/systemd/nightly.sh";
  ASSERT_EXIT_CODE(shell(R"sh(chmod +x launch; mkdir metrics
      echo "COMMGAUGE=$commgauge LAUNCHER=(./launch) RESULTS=$PWD METRICS=$PWD/metrics" >settings
      )sh" + job),
                   1);
  EXPECT_THAT(folder.read("metrics/commgauge-nightly.prom"),
              HasSubstr(R"(commgauge_host_faulty{command="diagnose",host="h2"} 1)"));
  EXPECT_THAT(folder.read("healthy-hosts"), AllOf(HasSubstr("h1\n"), Not(HasSubstr("h2"))));
  EXPECT_THAT(folder.read("history.html"), HasSubstr("<html"));

  ASSERT_EXIT_CODE(shell("rm tonight.json; " + job), 2);
  EXPECT_THAT(folder.read("metrics/commgauge-nightly.prom"),
              AllOf(HasSubstr(R"(verdict="unknown"} 1)"), Not(HasSubstr("h2"))));
  EXPECT_FALSE(std::filesystem::exists(folder / "healthy-hosts"));
}

TEST_F(NightlyFolder, SystemdAcceptsTheUnits) {
  if (shell("command -v systemd-analyze").code != 0) GTEST_SKIP() << "it needs systemd";
  const Outcome run = shell(R"sh(cp $source/examples/systemd/* .
      sed -i "s|=/.*/nightly.sh|=$PWD/nightly.sh|" *.service
      systemd-analyze verify --man=no ./*.service ./*.timer)sh");
  ASSERT_EXIT_CODE(run, 0);
  EXPECT_THAT(run.err, Not(HasSubstr("commgauge-nightly")));
}

}  // namespace
}  // namespace commgauge::testing
