// Only those who know the job's secret take part, and rank 0 listens no wider than it must.
#include "support/ranks.hpp"

namespace commgauge::testing {
namespace {

class GlooSecret : public RanksTest {
 protected:
  // Rank 0 waits. Each stranger is a command's prefix, and tries for rank 1's seat. Then rank 1
  // comes. Gives the strangers' exit codes, and then those of the ranks.
  std::string codes_with(const std::string& set_up, const std::vector<std::string>& strangers) {
    std::string script = set_up + R"sh(
        cp $commgauge program; chmod 755 . program; job='bench barrier -n 2 --timeout 20'
        nobody='setpriv --reuid 65534 --regid 65534 --clear-groups env HOME=/nonexistent'
        start 0 $job
        )sh";
    for (const std::string& stranger : strangers)
      script += fmt::format("RANK=1 {} ./program $job >&2; echo -n \"$? \"\n", stranger);
    outcome = ranks(2, script + "start 1 $job; codes");
    return outcome.out;
  }

  std::string listening_with(const std::string& settings) {
    return ranks(2, "export " + settings + R"sh(; start 0 links
        for _ in {1..200}; do ss -Hltn sport = $((MASTER_PORT + 1)) | grep . >ports && break; sleep 0.05; done
        awk '{sub(/:[0-9]*$/, "", $4); print $4}' ports | xargs)sh")
        .out;
  }

  Outcome outcome;
};

class GlooSecretAmongUsers : public GlooSecret {
  void SetUp() override {
    if (geteuid() != 0) GTEST_SKIP() << "only root can start another user's process";
  }
};

TEST_F(GlooSecret, KnowingTheJobIsNotEnough) {
  EXPECT_EQ(codes_with("export TORCHELASTIC_RUN_ID=7 COMMGAUGE_SECRET=0123456789abcdef",
                       {"env -u COMMGAUGE_SECRET", "COMMGAUGE_SECRET=0123456789abcdeF"}),
            "2 2 0 0 ");
  EXPECT_THAT(outcome.err, HasSubstr("Every rank needs the same COMMGAUGE_SECRET"));
  EXPECT_THAT(folder.read("h0/err"), HasSubstr("could not prove that it belongs"));
}

TEST_F(GlooSecret, AFileAndAVariableMayHoldTheSame) {
  EXPECT_EQ(ranks(2, R"sh((umask 077; echo 0123456789abcdef >secret)
      COMMGAUGE_SECRET_FILE=$PWD/secret start 0 bench barrier -n 2
      COMMGAUGE_SECRET=0123456789abcdef start 1 bench barrier -n 2; codes)sh")
                .out,
            "0 0 ");
}

TEST_F(GlooSecret, AWeakOneIsRefused) {
  folder.write("open", "0123456789abcdef");
  for (const auto& [setting, message] : {std::pair{"COMMGAUGE_SECRET=abc", "under 16 characters"},
                                         {"COMMGAUGE_SECRET=", "is set, but empty"},
                                         {"COMMGAUGE_SECRET_FILE=", "is set, but empty"},
                                         {"COMMGAUGE_SECRET_FILE=open", "run chmod 600 open"},
                                         {"COMMGAUGE_SECRET_FILE=gone", "cannot read gone"}}) {
    const Outcome run =
        ranks(2, fmt::format("chmod 644 open; RANK=0 {} $commgauge links", setting));
    EXPECT_EQ(run.code, 2);
    EXPECT_THAT(run.err, HasSubstr(message));
  }
}

TEST_F(GlooSecret, UnderSlurmWithoutMungeAPrivateFileAtHomeServes) {
  EXPECT_EQ(codes_with("export SLURM_JOB_ID=7 HOME=$PWD COMMGAUGE_MUNGE_SOCKET=$PWD/none",
                       {"HOME=$PWD/h0", "env -u SLURM_JOB_ID TORCHELASTIC_RUN_ID=7"}),
            "2 2 0 0 ");
  EXPECT_EQ(shell("stat -c %a .commgauge-secret*").out, "600\n");
}

TEST_F(GlooSecretAmongUsers, MungeAdmitsTheSameUserAlone) {
  if (shell("PATH=$PATH:/usr/sbin command -v munged").code != 0) GTEST_SKIP() << "it needs munge";
  EXPECT_EQ(codes_with(R"sh(chmod 755 .; (umask 077; head -c 128 /dev/urandom >key)
        export SLURM_JOB_ID=7 HOME=/nonexistent COMMGAUGE_MUNGE_SOCKET=$PWD/socket
        /usr/sbin/munged -F -f --key-file=key --socket=$PWD/socket --pid-file=pid --seed-file=seed 2>log &
        for _ in {1..100}; do [[ -S socket ]] && break; sleep 0.05; done)sh",
                       {"$nobody", "COMMGAUGE_MUNGE_SOCKET=none"}),
            "2 2 0 0 ")
      << outcome.err;
  EXPECT_THAT(outcome.err, HasSubstr("must run as one user and reach munged"));
}

TEST_F(GlooSecretAmongUsers, TorchrunNeedsNoneToKeepOutAnotherUserOfItsHost) {
  EXPECT_EQ(codes_with("export TORCHELASTIC_RUN_ID=none HOME=/nonexistent", {"$nobody"}), "2 0 0 ");
}

TEST_F(GlooSecret, ARankTrustsNoRankZeroThatLacksIt) {
  const Outcome run = ranks(2, R"sh(start 0 links; unset 'pid[0]'
      COMMGAUGE_SECRET=0123456789abcdef start 1 links; codes)sh");
  EXPECT_EQ(run.out, "2 ");
}

// Rank 1 stands still, so the others' ports wait for it. Only this test's own ports are called.
TEST_F(GlooSecret, AStrangerOnAPortOfGlooGetsNobodyBlamed) {
  const Outcome run = ranks(3, R"sh(job='check --budget 1 --largest 1K --timeout 120 --out r.json'
      start 0 $job; start 1 $job; sleep 1; kill -STOP ${pid[1]}; start 2 $job; sleep 1
      for port in $(ss -Hltnp | awk "/pid=(${pid[0]}|${pid[2]}),/"' {sub(/.*:/, "", $4); print $4}'); do
        : <>/dev/tcp/127.0.0.1/$port
      done
      sleep 0.2; kill -CONT ${pid[1]}; codes)sh");
  // Later versions of Gloo drop such a caller themselves, and the run goes on.
  EXPECT_THAT(folder.read("h0/out") + folder.read("h0/err"), Not(HasSubstr("unreachable")))
      << run.out << run.err;
}

TEST_F(GlooSecret, RankZeroListensWhereTheOthersCall) {
  EXPECT_EQ(listening_with("MASTER_ADDR=127.0.0.2"), "127.0.0.2\n");
  EXPECT_EQ(listening_with("MASTER_ADDR=0.0.0.0 TORCHELASTIC_RUN_ID=a LOCAL_WORLD_SIZE=2"),
            "127.0.0.1\n");
}

TEST_F(GlooSecret, LocalRanksGetARandomOne) {
  const Outcome run = shell(R"sh(for _ in 1 2; do
        $commgauge bench barrier --backend gloo --np 2 -n 100000000 -v 2>log & parent=$!
        for _ in {1..200}; do grep -qs barrier log && break; sleep 0.05; done
        grep -zh ^COMMGAUGE_SECRET= /proc/$(pgrep -P $parent)/environ | tr '\0' '\n'
        kill $parent; wait; rm log
      done | sort -u | grep -c '=[0-9a-f]\{64\}$')sh");
  EXPECT_EQ(run.out, "2\n");
}

}  // namespace
}  // namespace commgauge::testing
