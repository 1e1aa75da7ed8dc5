// Folders and archives of logs.
#include <random>

#include "formats/archive/archives.hpp"
#include "support/logs.hpp"
#include "support/shell.hpp"

namespace commgauge::testing {
namespace {

class Folders : public ShellTest {
 protected:
  Folders() {
    for (int i = 0; i < 36; ++i) {
      if (i / 6 >= i % 6) continue;
      folder.write(
          fmt::format("logs/bw_cn{}_cn{}.out", i / 6, i % 6),
          fmt::format("# OSU MPI Bandwidth Test v7.4\n# Size  Bandwidth (MB/s)\n1048576  {}.00\n",
                      12000 + i));
    }
  }
};

TEST_F(Folders, AFileThatNeedsAFlagDoesNotStopTheRest) {
  for (const char* name : {"logs/a.out", "logs/b.out"})
    folder.write(name, "# OSU MPI Allreduce Latency Test\n# Size Avg Latency(us)\n8 4.10\n");
  const Outcome verdict = shell("$commgauge diagnose logs --format json");
  ASSERT_EXIT_CODE(verdict, 3);
  EXPECT_EQ(count_in(verdict.err, "give --ranks"), 2U);
  EXPECT_THAT(verdict.out, AllOf(HasSubstr(R"("subject": "logs/a.out")"),
                                 HasSubstr(R"("subject": "logs/b.out")")));
  const Outcome summary = shell("$commgauge show logs --summary");
  EXPECT_EQ(lines_of(summary.out).size(), 1U + 17U);
  EXPECT_THAT(
      summary.out,
      AllOf(ContainsRegex("logs/a.out .*give --ranks"),
            ContainsRegex("logs/bw_cn0_cn1.out +osu +bandwidth +2 ranks of 2 hosts +1 +12.00")));
  ASSERT_EXIT_CODE(shell("$commgauge diagnose logs --ranks 4"), 0);
  ASSERT_EXIT_CODE(shell("$commgauge show logs/a.out"), 2);
  EXPECT_THAT(shell("$commgauge predict allreduce --nodes 2 --from logs/a.out").err,
              HasSubstr("give --from-ranks"));
}

TEST_F(Folders, AnArchiveIsItsFolder) {
  const std::string but_for_the_source = " --format csv | sed -E 's/(,[^,]*){7}$//'";
  const std::string expected = shell("$commgauge show logs" + but_for_the_source).out;
  ASSERT_EXIT_CODE(shell("cmake -E tar cf a.tar logs && cmake -E tar czf a.tgz logs && cmake -E "
                         "tar cf a.zst --zstd logs &&"
                         "cmake -E tar cf a.zip --format=zip logs && cmake -E tar cJf nested a.zip "
                         "&& gzip logs/*cn3*"),
                   0);
  for (const char* input : {"a.tar", "a.tgz", "a.zst", "a.zip", "nested", "- <a.zip", "logs"}) {
    const Outcome shown = shell(fmt::format("$commgauge show {}{}", input, but_for_the_source));
    EXPECT_EQ(shown.out, expected) << input << shown.err;
  }
  const Outcome cut = shell("head -c 300 a.tgz >logs/cut.tgz; $commgauge show logs/cut.tgz");
  ASSERT_EXIT_CODE(cut, 2);
  EXPECT_THAT(cut.err, HasSubstr("logs/cut.tgz cannot be unpacked"));
  ASSERT_EXIT_CODE(shell("$commgauge diagnose logs"), 3);
}

TEST_F(Folders, AnArchiveHasLimits) {
  ASSERT_EXIT_CODE(shell("tar czf a.tgz logs && tar cf nested a.tgz && yes | head -c 1000000 | "
                         "gzip >yes.gz; test -s yes.gz"),
                   0);
  const auto refusal = [&](const char* name, ArchiveLimits limits) {
    return refusal_of([&] { read_inputs({folder / name}, {.unpack = unpacker(limits)}); });
  };
  EXPECT_THAT(refusal("a.tgz", {.bytes = 512}), HasSubstr("the limit of 512 B"));
  EXPECT_THAT(refusal("yes.gz", {.bytes = 512 * kibibyte}), HasSubstr("the limit of 512 KiB"));
  ASSERT_EXIT_CODE(shell("head -c 9000000 /dev/zero | gzip >zeros.gz"), 0);
  EXPECT_THAT(refusal("zeros.gz", {.bytes = mebibyte, .files = 1}),
              HasSubstr("the limit of 1 MiB"));
  EXPECT_THAT(refusal("nested", {.files = 10}), HasSubstr("may hold 10 files"));
  EXPECT_THAT(refusal("nested", {.depth = 1}), HasSubstr("may nest 1 deep"));
}

// A flip in a name or a time stamp that no checksum covers may pass, but never changes a figure.
TEST_F(Folders, AFlippedBitNeverChangesWhatIsRead) {
  ASSERT_EXIT_CODE(shell(R"sh(set -e; $commgauge show logs --format csv >all.csv; gzip -k all.csv
      head -5 all.csv | gzip >two.gz; tail -n +6 all.csv | gzip >>two.gz; head -c 512 /dev/zero >>two.gz
      cmake -E tar czf a.tgz logs; cmake -E tar cJf a.txz logs; cmake -E tar cjf a.tbz logs
      cmake -E tar cf a.zip --format=zip all.csv; tar cf in.tar a.tgz)sh"),
                   0);
  const InputOptions options{.unpack = unpacker()};
  const std::vector<std::string> truth = rows_of(read_inputs({folder / "logs"}));
  std::mt19937 random(5);
  for (const char* name : {"all.csv.gz", "two.gz", "a.tgz", "a.txz", "a.tbz", "a.zip", "in.tar"}) {
    const std::string whole = folder.read(name);
    EXPECT_EQ(rows_of(read_log(whole, options)), truth) << name;
    int refused = 0;
    for (int trial = 0; trial < 150; ++trial) {
      std::string damaged = whole;
      const std::size_t place = random() % std::min<std::size_t>(whole.size(), 1200);
      damaged[place] = static_cast<char>(damaged[place] ^ (1 << random() % 8));
      try {
        const Results results = read_log(trial == 0 ? whole.substr(0, 200) : damaged, options);
        EXPECT_EQ(rows_of(results), truth) << name << " at " << place;
      } catch (const InputError&) {
        ++refused;
      }
    }
    EXPECT_GT(refused, 30) << name;
  }
}

TEST_F(Folders, NothingButZerosMayFollowTheLastStream) {
  if (shell("command -v bzip2 && command -v xz && command -v zstd").code != 0)
    GTEST_SKIP() << "it needs bzip2, xz and zstd";
  const InputOptions options{.unpack = unpacker()};
  for (const std::string packer : {"gzip", "bzip2", "xz", "zstd"}) {
    shell(fmt::format("{0} <logs/bw_cn0_cn1.out >1; {0} <logs/bw_cn0_cn2.out >2", packer));
    const std::string first = folder.read("1");
    const std::string second = folder.read("2");
    const auto refusal = [&](const std::string& rest) {
      return refusal_of([&] { read_log(first + rest, options); });
    };
    for (std::size_t cut = 1; cut < second.size(); ++cut)
      EXPECT_THAT(refusal(second.substr(0, cut)), HasSubstr("damaged")) << packer << cut;
    EXPECT_THAT(refusal('X' + second.substr(1)), HasSubstr("damaged")) << packer;
    if (packer == "xz" || packer == "zstd") continue;
    EXPECT_THAT(refusal("\n"), HasSubstr("extra data after")) << packer;
    EXPECT_THAT(refusal(std::string(200'000, '\0') + 'x'), HasSubstr("extra data after"));
    EXPECT_EQ(read_log(first + std::string(512, '\0'), options).records.size(), 1);
  }
}

TEST_F(Folders, AZipStandsAlone) {
  shell("cmake -E tar cf a.zip --format=zip logs; cat a.zip a.zip >two; cat a.zip logs/* >more");
  for (const std::string name : {"two", "more"})
    EXPECT_THAT(shell("$commgauge show " + name).err, HasSubstr("before or after the zip")) << name;
}

TEST_F(Folders, AWholeArchiveIsNotCalledDamaged) {
  if (shell("command -v zip && command -v pzstd").code != 0)
    GTEST_SKIP() << "it needs zip and pzstd";
  shell(
      "cp logs/bw_cn0_cn1.out a; zip -P word a.zip a; zstd --long=30 <a | cat >long; pzstd -o p a");
  EXPECT_THAT(shell("$commgauge show a.zip").err, HasSubstr("a.zip is encrypted"));
  EXPECT_THAT(shell("$commgauge show long").err, HasSubstr("zstd -d --long=31"));
  ASSERT_EXIT_CODE(shell("$commgauge show p"), 0);
}

TEST_F(Folders, NoRowOfADamagedArchiveCountsInItsFolder) {
  const Outcome run = shell(R"sh(mkdir d; cp logs/bw_cn0_cn1.out d; tar czf d/a.tgz logs
      printf XXXX | dd of=d/a.tgz bs=1 seek=$(($(stat -c %s d/a.tgz) - 8)) conv=notrunc
      $commgauge show d --format json)sh");
  EXPECT_EQ(run.results().records.size(), 1);
  EXPECT_THAT(run.err, HasSubstr("d/a.tgz cannot be unpacked, since it is damaged"));
}

TEST_F(Folders, ALimitIsFoundBeforeAnyRowIsRead) {
  ASSERT_EXIT_CODE(shell("seq 70000 | gzip >z.gz; cp z.gz y.gz; tar cf two y.gz z.gz"), 0);
  std::istringstream in(folder.read("two"));
  EXPECT_THAT(refusal_of([&] {
                unpacker({.bytes = 512 * kibibyte})(
                    in, "two",
                    [](std::istream&, const std::string& path) { ADD_FAILURE() << path; });
              }),
              HasSubstr("the limit of 512 KiB"));
}

TEST_F(Folders, WhatIsSentOnNamesNoHomeFolder) {
  const Outcome run = shell(R"sh(mkdir -p home/ann; mv logs home/ann; logs=$PWD/home/ann/logs
      echo "$logs/run.sh: line 3: 77 Killed     KEY=ann $logs/osu_bw" >$logs/bw_cn0_cn1.out
      printf '{"password": "ann' >$logs/cut.json
      $commgauge show $logs --out all.json; $commgauge report $logs --out report.html
      $commgauge compare $logs $logs --report compare.html; $commgauge history $logs --report history.html
      $commgauge show $logs --format json >printed.json
      grep -c -e /ann -e =ann -e '"ann' all.json printed.json *.html >&2)sh");
  EXPECT_THAT(run.err, ::testing::EndsWith("all.json:0\nprinted.json:0\ncompare.html:0\n"
                                           "history.html:0\nreport.html:0\n"));
  EXPECT_EQ(saved("all.json").provenance.at(0).imported_from, "bw_cn0_cn1.out");
}

TEST_F(Folders, NorDoRelativePathsArchivesOrCells) {
  const Outcome run = shell(R"sh(mkdir -p home/{ann,bob} proj/ann; cp logs/*cn0_cn1* home/bob
      cp logs/*cn0_cn1* home/ann; mv logs proj/ann; tar cf a.tar proj
      printf 'op,src,dst,bytes,time_us\nbandwidth,a,b,hf_FAKE1,3\n' >home/ann/bad.csv
      printf 'op,src,dst,bytes,time_us,status,reason\nbandwidth,a,b,8,,failed,no T=FAKE2\n' >home/ann/t.csv
      $commgauge show a.tar home --out all.json; $commgauge report a.tar home --out report.html
      $commgauge compare home a.tar --report compare.html
      grep -c -e ann/ -e bob/ -e FAKE all.json *.html >&2)sh");
  EXPECT_THAT(run.err, ::testing::EndsWith("all.json:0\ncompare.html:0\nreport.html:0\n"));
  EXPECT_THAT(folder.read("all.json"), HasSubstr(R"("reason":"no ...")"));
}

TEST_F(Folders, AnOlderResultFileOpensWholeAndItsPageHasNoToken) {
  Results old = read_log(sample_log("nccl-tests.log"));
  old.provenance.at(0).command = {"./all_gather_perf", "|", "curl", "-H", "FAKEbearer"};
  old.provenance.at(0).settings = {{"NCCL_TOPO_FILE", "https://a.example/?sig=FAKEsig"}};
  const std::string error = "srun: error: 'x' hf_FAKE1";
  old.provenance.at(0).state = RunState::failed;
  old.provenance.at(0).state_detail = error;
  old.records.at(0).status = Status::failed;
  old.records.at(0).reason = error;
  old.unread = {
      {.subject = "a.log", .reason = "a.log has no table, only the error '" + error + "'."},
      {.subject = "b.log",
       .reason = "b.log has a run of nvbandwidth that did not finish: T=FAKE2."}};
  save_result_file(folder / "old.json", old);
  ASSERT_EXIT_CODE(shell("$commgauge show old.json logs --out new.json"), 0);
  EXPECT_THAT(folder.read("new.json"),
              AllOf(HasSubstr("srun: error: 'x' ..."), Not(HasSubstr("FAKE"))));
  EXPECT_TRUE(shell("$commgauge show old.json --format json").results() == old);
  ASSERT_EXIT_CODE(shell("$commgauge report old.json --out page.html"), 0);
  EXPECT_THAT(folder.read("page.html"), Not(HasSubstr("FAKE")));
}

TEST_F(Folders, TheTerminalGetsNoTrickAndASuggestion) {
  folder.write("t.csv", "op,src,dst,bytes,time_us\nlatency,a\xe2\x80\xae\xff\xc3\xa9,b,8,2\n");
  const Outcome shown = shell("$commgauge show t.csv");
  EXPECT_THAT(shown.out, AllOf(HasSubstr("from a??\xc3\xa9 to b\n"), Not(HasSubstr("mpi"))));
  EXPECT_THAT(shell("$commgauge daignose t.csv").err, HasSubstr("did you mean diagnose?"));
  EXPECT_THAT(shell("$commgauge show t.csv --fromat csv").err, HasSubstr("did you mean --format?"));
  EXPECT_THAT(shell("$commgauge frobnicate").err, Not(HasSubstr("did you mean")));
}

}  // namespace
}  // namespace commgauge::testing
