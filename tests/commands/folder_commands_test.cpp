// Folders and archives of logs.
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
  const std::string but_for_the_source = " --format csv | sed 's/,[^,]*$//'";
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
  EXPECT_THAT(refusal("a.tgz", {.bytes = 512}), HasSubstr("may unpack to 512 B"));
  EXPECT_THAT(refusal("yes.gz", {.bytes = 512 * kibibyte}), HasSubstr("may unpack to 512 KiB"));
  EXPECT_THAT(refusal("nested", {.files = 10}), HasSubstr("may hold 10 files"));
  EXPECT_THAT(refusal("nested", {.depth = 1}), HasSubstr("may nest 1 deep"));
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
