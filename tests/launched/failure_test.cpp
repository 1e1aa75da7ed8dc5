#include "support/launched.hpp"

namespace commgauge::testing {
namespace {

class Failure : public LaunchedTest {
 protected:
  void expect_one_refusal(const Outcome& run, const std::string& message) {
    EXPECT_EQ(run.code, 2) << run.err;
    EXPECT_EQ(count_in(run.err, "commgauge: "), 1) << run.err;
    EXPECT_THAT(run.err, HasSubstr(message));
    EXPECT_THAT(run.out, Not(HasSubstr("bytes")));
  }

  // Signals the bare program once it has saved a result.
  Outcome interrupt(const std::string& signal) {
    return shell(fmt::format(R"(set -m
        $commgauge bench latency --np 2 --sizes 8,1K -n 2000000000 --out r.json &
        for _ in $(seq 300); do grep -qs '"ok"' r.json && break; sleep 0.1; done
        kill -{} $! && wait $!)",
                             signal));
  }
};

TEST_F(Failure, BadUsageGivesOneMessageAndExit2) {
  expect_one_refusal(launch(3, "bench latency --nonsense"), "--nonsense");
  expect_one_refusal(launch(3, "bench shuffle"), "allreduce");
  expect_one_refusal(launch(3, "bench latency -b 1M -e 1K"), "swap them");
  expect_one_refusal(launch(3, "bench allreduce --sizes 900G"), "choose a smaller size");
  expect_one_refusal(launch(3, "bench alltoall --sizes 2"), "at least 3 bytes");
  expect_one_refusal(launch(3, "bench reduce -r 3"), "--root 3");
  expect_one_refusal(launch(3, "bench allreduce --groups 2"), "multiple of 2");
  expect_one_refusal(launch(3, "check --out no/such/folder.json"),
                     "cannot write no/such/folder.json");
  expect_one_refusal(launch(3, "check --topology missing.conf"), "missing.conf");
  expect_one_refusal(launch(1, "check"), "single rank");
  expect_one_refusal(shell("$commgauge links --np 1"), "single rank");
}

TEST_F(Failure, AnotherLibrarysLauncherIsCaught) {
  const std::string other =
      open_mpi ? "mpiexec.mpich -launcher fork -hosts localhost"
               : "mpiexec.openmpi --allow-run-as-root --oversubscribe --mca plm_rsh_agent false";
  if (shell("command -v " + other.substr(0, other.find(' '))).code != 0)
    GTEST_SKIP() << "only one MPI is installed";
  expect_one_refusal(shell(other + " -n 3 $commgauge check"), "wrong launcher");
}

TEST_F(Failure, AHangNamesTheSilentHost) {
  for (const char* fault : {"hang", "freeze"}) {
    const Outcome run =
        launch(3, "bench allreduce --sizes 8,1K -n 100 --timeout 1.5 --out r.json",
               fmt::format("RANKS_PER_HOST=1 FAULT={} FAULT_RANK=2 FAULT_AFTER=20", fault));
    ASSERT_EXIT_CODE(run, 3);
    EXPECT_THAT(run.err,
                AllOf(HasSubstr("h2 (rank 2) stopped responding"), HasSubstr("in allreduce")));
    const Results results = saved("r.json");
    EXPECT_FALSE(is_complete(results));
    EXPECT_EQ(results.records.back().status, Status::timeout);
    EXPECT_THAT(keys_of(diagnose(results)), ElementsAre("host h2 both unreachable"));
  }
}

TEST_F(Failure, StartUpIsWatched) {
  const Outcome run =
      launch(2, "bench barrier --timeout 1.5", "FAULT=hang FAULT_CALL=MPI_Init_thread");
  ASSERT_EXIT_CODE(run, 3);
  EXPECT_THAT(run.err, HasSubstr("MPI_Init"));
}

TEST_F(Failure, ShutDownIsWatchedAndCostsNoResult) {
  const Outcome run = launch(2, "bench barrier -n 6 --timeout 2 --out r.json",
                             "FAULT=hang FAULT_CALL=MPI_Finalize");
  ASSERT_EXIT_CODE(run, 3);
  EXPECT_THAT(run.err, HasSubstr("MPI_Finalize"));
  EXPECT_TRUE(is_complete(saved("r.json")));
}

TEST_F(Failure, ASlowOperationThatCompletesIsNoHang) {
  const Results results = measure(3, "bench latency allreduce --sizes 8 -n 6 -w 0 --timeout 1.5",
                                  "FAULT=delay FAULT_MS=400");
  EXPECT_EQ(results.records.size(), 2);
}

TEST_F(Failure, ASignalLeavesAValidFileMarkedIncomplete) {
  for (const char* signal : {"INT", "TERM"}) {
    const Outcome run = interrupt(signal);
    ASSERT_EXIT_CODE(run, 3);
    EXPECT_EQ(saved("r.json").provenance.at(0).state, RunState::interrupted);
    EXPECT_THAT(saved("r.json").records, Not(IsEmpty()));
    EXPECT_THAT(shell("$commgauge show r.json && rm r.json").out, HasSubstr("INCOMPLETE"));
  }
}

TEST_F(Failure, AnInterruptedCheckKeepsTheOldResultsButNotTheOldList) {
  const Outcome run = shell(R"(set -m
      cp $source/examples/healthy.json r.json; echo h0 >good
      $commgauge check --np 2 --budget 100 --memory host --out r.json --healthy-hosts good &
      for _ in $(seq 300); do grep -qs '"ok"' r.incomplete.json && break; sleep 0.1; done
      kill -INT $!; wait $!; code=$?
      cmp r.json $source/examples/healthy.json && [[ ! -e good ]] && exit $code)");
  ASSERT_EXIT_CODE(run, 3);
  EXPECT_THAT(run.err, HasSubstr("incomplete results saved in r.incomplete.json"));
  ASSERT_EXIT_CODE(
      shell("$commgauge bench barrier --np 2 -n 1 --out r.json && [[ ! -e r.incomplete.json ]]"),
      0);
  EXPECT_EQ(saved("r.json").records.size(), 1);
}

TEST_F(Failure, ACheckThatCannotStartChangesNoFile) {
  folder.write("d/t.conf", "SwitchName=s Nodes=a\n");
  folder.write("d/good", "h0\n");
  for (const char* page : {"d/i.html", "d/i.report.html"}) folder.write(page, "<p>Theirs</p>");
  folder.write("d/r.incomplete.json", "[1]\n");
  ASSERT_EXIT_CODE(shell("cp $source/examples/healthy.json d/r.json; cp -r d before"), 0);
  for (const char* flags :
       {"--out d/i.json", "--topology d/t.conf --out d/t.conf", "--out d/r.json", "--out d/good",
        "--out d/t.conf --launches 2", "--sysfs nowhere --out -"}) {
    ASSERT_EXIT_CODE(shell(fmt::format(
                         "$commgauge check --np 2 --memory host --healthy-hosts d/good {}", flags)),
                     2)
        << flags;
    EXPECT_EQ(shell("diff -r before d").out, "") << flags;
  }
}

TEST_F(Failure, ACheckSparesAPageThatIsNotOursAndSavesNoSecret) {
  folder.write("index.html", "<p>The site's own page</p>");
  launch(2, "check --budget 0.2 --largest 1K --memory host --out $PWD/index.json",
         "NCCL_TOPO_FILE=https://a.example/t?sig=FAKEsig");
  EXPECT_EQ(folder.read("index.html"), "<p>The site's own page</p>");
  for (const char* name : {"index.json", "index.report.html"}) {
    EXPECT_THAT(folder.read(name), AllOf(HasSubstr("NCCL_TOPO_FILE"), Not(HasSubstr("FAKE")),
                                         Not(HasSubstr(folder.path()))));
  }
}

TEST_F(Failure, ACheckThatHangsExitsWithItsVerdict) {
  const Outcome run = launch(3, "check --budget 1 --memory host --timeout 1.5 --out r.json",
                             "RANKS_PER_HOST=1 FAULT=hang FAULT_RANK=2 FAULT_CALL=MPI_Allreduce");
  ASSERT_EXIT_CODE(run, 1);
  EXPECT_THAT(run.out,
              AllOf(HasSubstr("FAIL"), HasSubstr("h2 went silent"), HasSubstr("Unresolved")));
}

TEST_F(Failure, ABareLaunchNeedsNoEnvironmentAndNoticesAFullDisk) {
  const std::string bench = "$commgauge bench barrier --np 2 -n 1";
  ASSERT_EXIT_CODE(shell("env -u PATH -u HOME " + bench + " | grep barrier"), 0);
  const Outcome full = shell(bench + " >/dev/full");
  ASSERT_EXIT_CODE(full, 3);
  EXPECT_THAT(full.err, HasSubstr("cannot write to standard output"));
}

TEST_F(Failure, ACrashOfTheWriterLeavesAValidFileMarkedIncomplete) {
  const Outcome run = launch(2, "bench latency allreduce --sizes 8 -n 20000 --out r.json",
                             "FAULT=crash FAULT_RANK=0 FAULT_CALL=MPI_Allreduce FAULT_AFTER=1000");
  EXPECT_NE(run.code, 0);
  EXPECT_FALSE(is_complete(saved("r.json")));
  EXPECT_EQ(saved("r.json").records.at(0).op, Operation::latency);
  EXPECT_EQ(shell("$commgauge diagnose r.json").code, 3);
}

}  // namespace
}  // namespace commgauge::testing
