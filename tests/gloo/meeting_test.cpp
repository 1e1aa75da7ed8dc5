// Who gets into a job, and how it ends when a rank is lost.
#include "support/checked.hpp"
#include "support/ranks.hpp"

namespace commgauge::testing {
namespace {

using GlooMeeting = RanksTest;

const std::string endless = "bench allreduce --sizes 4K -n 100000000 -v --out r.json";

TEST_F(GlooMeeting, StrangersNeitherJoinNorStopIt) {
  const Outcome run =
      ranks(3, R"sh(export TORCHELASTIC_RUN_ID=ours; port=/dev/tcp/127.0.0.1/$((MASTER_PORT + 1))
      job='bench allreduce --sizes 1K -n 2 --out r.json'
      start 0 $job
      until exec 3<>$port; do sleep 0.05; done 2>/dev/null  # it stays open, and says nothing
      for _ in {1..300}; do exec {quiet}<>$port; done
      printf 'GET / HTTP/1.1\r\nHost: metrics\r\n\r\n' >$port
      printf 'commgau2\0\0\0\0\1\0\0\0\377\377\377\377' >$port
      printf 'commgau2\0\0\0\0\377\377\377\177\0\0\0\0' >$port
      printf 'commgau2\11\0\0\0\1\0\0\0\0\0\0\0' >$port
      stranger() { env RANK=1 "$@" 2>&1 | grep -c 'turned away'; }
      stranger TORCHELASTIC_RUN_ID=theirs $commgauge $job
      stranger WORLD_SIZE=2 $commgauge $job
      stranger $commgauge $job -o max
      start 1 $job; sleep 0.5; stranger $commgauge $job
      start 2 $job; codes)sh");
  EXPECT_EQ(run.out, "1\n1\n1\n1\n0 0 0 ") << run.err;
  EXPECT_THAT(saved("h0/r.json").provenance.at(0).hosts, ElementsAre("h0", "h1", "h2"));
}

TEST_F(GlooMeeting, RanksComeInAnyOrderAndMayStartAgain) {
  const Outcome run =
      ranks(3, fmt::format(R"sh(job='bench barrier -n 2 --port {}'; unset MASTER_PORT
      start 1 $job; sleep 0.3; start 0 $job; sleep 0.7
      kill -KILL ${{pid[1]}}; wait ${{pid[1]}}; start 1 $job; start 2 $job; codes)sh",
                           master_port()));
  EXPECT_EQ(run.out, "0 0 0 ") << run.err;
}

TEST_F(GlooMeeting, RanksThatNeverStartAreNamed) {
  EXPECT_EQ(ranks(5, "for r in 0 1 4; do start $r check --timeout 1; done; codes").out, "3 3 3 ");
  EXPECT_THAT(folder.read("h0/err"), HasSubstr("ranks 2-3 of 5 did not connect"));
  EXPECT_EQ(ranks(2, "start 1 check --timeout 1; codes").out, "3 ");
  EXPECT_THAT(folder.read("h1/err"), HasSubstr("rank 0 did not answer"));
}

TEST_F(GlooMeeting, ARankThatCameAndThenStoppedIsNamedByItsNode) {
  const auto after = [&](const char* signal) {
    return ranks(3, fmt::format("rm -rf h?; job='check --timeout 2 --budget 1 --largest 1K'; start "
                                "0 $job; start 1 $job; sleep 1\n"
                                "kill -{} ${{pid[1]}}; unset 'pid[1]'; sleep 0.2; start 2 $job; "
                                "codes; cat h0/out h0/err",
                                signal))
        .out;
  };
  EXPECT_THAT(after("KILL"), AllOf(HasSubstr("3 3 "), HasSubstr("rank 1 on h1 connected to")));
  EXPECT_THAT(after("STOP"), AllOf(HasSubstr("1 1 "), HasSubstr("h1 is unreachable")));
}

TEST_F(GlooMeeting, APortThatIsTakenIsNamed) {
  const Outcome run = ranks(2, R"sh(start 0 links
      until (: <>/dev/tcp/127.0.0.1/$((MASTER_PORT + 1))); do sleep 0.05; done 2>/dev/null
      RANK=0 $commgauge links)sh");
  EXPECT_EQ(run.code, 2);
  EXPECT_THAT(run.err, AllOf(HasSubstr("cannot listen on port"), HasSubstr("--port")));
}

TEST_F(GlooMeeting, WhenARankDiesTheOthersExit3AndBlameNoLink) {
  const Outcome run = ranks(
      3,
      "start_all check -v --out r.json; until_said 'collectives on'; kill -KILL ${pid[1]}; codes");
  EXPECT_EQ(run.out, "3 137 3 ") << run.err;
  for (const char* log : {"h0/err", "h2/err"})
    EXPECT_THAT(folder.read(log), HasSubstr("rank 1 on h1 died"));
  const Results results = saved("h0/r.json");
  EXPECT_FALSE(is_complete(results));
  EXPECT_THAT(results.provenance.at(0).silent_hosts, ElementsAre("h1"));
  EXPECT_GE(records_of(results, Operation::bandwidth).size(), 6);
  EXPECT_THAT(keys_of(diagnose(results)), Not(Contains(HasSubstr("unreachable"))));
}

TEST_F(GlooMeeting, WhenRankZeroDiesItsFileSurvives) {
  const Outcome run =
      ranks(3, "start_all " + endless + "; until_said allreduce; kill -KILL ${pid[0]}; codes");
  EXPECT_EQ(run.out, "137 3 3 ") << run.err;
  EXPECT_THAT(folder.read("h2/err"), HasSubstr("rank 0 on h0 died"));
  EXPECT_FALSE(is_complete(saved("h0/r.json")));
}

TEST_F(GlooMeeting, ASignalToOneRankEndsAll) {
  const Outcome run =
      ranks(3, "start_all " + endless + "; until_said allreduce; kill -TERM ${pid[2]}; codes");
  EXPECT_EQ(run.out, "3 3 3 ") << run.err;
  const Provenance saved_run = saved("h0/r.json").provenance.at(0);
  EXPECT_EQ(saved_run.state, RunState::interrupted);
  EXPECT_THAT(saved_run.state_detail, HasSubstr("rank 2 was interrupted by SIGTERM"));
}

TEST_F(GlooMeeting, ASilentRankIsNamedWithoutASharedDisk) {
  const auto stop = [&](int rank) {
    return ranks(3, fmt::format("rm -rf h?; start_all {0} --timeout 1; until_said allreduce; kill "
                                "-STOP ${{pid[{1}]}}; unset 'pid[{1}]'; codes",
                                endless, rank));
  };
  EXPECT_EQ(stop(1).out, "3 3 ");
  EXPECT_THAT(saved("h0/r.json").provenance.at(0).silent_hosts, ElementsAre("h1"));
  EXPECT_EQ(stop(0).out, "3 3 ");
  EXPECT_THAT(folder.read("h1/err"), HasSubstr("h0 (rank 0) stopped responding"));
}

}  // namespace
}  // namespace commgauge::testing
