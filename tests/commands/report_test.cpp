// The HTML pages, as text.
#include "formats/text/harmless.hpp"
#include "report/html/short_names.hpp"
#include "support/pages.hpp"

namespace commgauge::testing {
namespace {

TEST_F(Report, TheVerdictComesFirstAndTextStaysText) {
  const std::string page = page_of(faulty_cluster());
  EXPECT_LT(page.find("FAIL: 1 finding"), page.find("<canvas"));
  EXPECT_THAT(page,
              AllOf(HasSubstr("<b>h2 is slow to send</b>"), HasSubstr("<h2>Scaling"),
                    HasSubstr("<canvas"), Not(HasSubstr("<img")), Not(HasSubstr("INCOMPLETE")),
                    Not(ContainsRegex("[^a-z](nan|inf)[^a-z]"))));
}

TEST_F(Report, AnIncompleteRunSaysSoAboveAllElse) {
  Results results = matrix_of(4, [](int, int) { return 12; });
  results.provenance.push_back({.state = RunState::timeout, .silent_hosts = {"h9"}});
  const std::string page = page_of(results);
  EXPECT_LT(page.find("INCOMPLETE"), page.find("FAIL: 1 finding"));
  EXPECT_THAT(page,
              AllOf(HasSubstr("FAIL: 1 finding"), HasSubstr("silent: h9"), Not(HasSubstr("PASS"))));
}

TEST_F(Report, NeverReplacesAnInputOrIsTakenForOne) {
  page_of(faulty_cluster());
  for (const char* command :
       {"report r.json --out ./r.json", "compare r.json r.json --report r.json",
        "step $source/examples/workload.txt --from r.json --report r.json", "report r.json",
        "show r.html"}) {
    ASSERT_EXIT_CODE(shell(std::string("$commgauge ") + command), 2);
  }
  const Outcome shown = shell("$commgauge show .");
  ASSERT_EXIT_CODE(shown, 0);
  EXPECT_EQ(shown.err, "");
}

TEST_F(Report, IsSmallAt256Hosts) {
  EXPECT_LT(
      page_of(matrix_of(256, [](int src, int dst) { return 12 + 1e-3 * (src ^ dst); })).size(),
      300'000);
}

TEST_F(Report, SaysWhatItCouldNotUse) {
  const Results local{
      .records = {{.op = Operation::allreduce, .ranks = 2, .nodes = 1, .bytes = 8, .time_us = 2}}};
  EXPECT_THAT(page_of(local), HasSubstr("No verdict"));
  EXPECT_THAT(page_of(local, "--expect 400Gb/s"), HasSubstr("to compare with --expect"));
  const Results mixed =
      read_log(sample_log("osu.log") +
               "# OSU MPI Allgatherv Latency Test\n# Size Avg Latency(us)\n8 4.10\n");
  EXPECT_THAT(page_of(mixed), HasSubstr("Allgatherv"));
}

TEST_F(Report, ShowsNothingThatWasNotMeasuredOrSaid) {
  folder.write("deep/down/t.csv",
               "op,nodes,ranks,bytes,time_us\nbarrier,2,2,,5\nallreduce,2,2,8,5\nallreduce,2,2,"
               "4096,9\nallreduce,4,4,1024,12\n");
  ASSERT_EXIT_CODE(shell("$commgauge report deep/down/t.csv --out r.html"), 0);
  const std::string page = folder.read("r.html");
  EXPECT_THAT(
      page, AllOf(HasSubstr("<title>t.csv"), Not(HasSubstr("host memory")), Not(HasSubstr("µs")),
                  HasSubstr("<figcaption>barrier</figcaption><div"),
                  ContainsRegex(R"(2 nodes \| [^>]* \| interpolated"><path class="dot estimate")"),
                  ContainsRegex(R"(\| measured"><path class="dot ")")));
}

TEST(ShortNames, KeepWhatDiffers) {
  EXPECT_THAT(short_paths({"/a/old/r.json", "/a/new/r.json/"}),
              ElementsAre("old/r.json", "new/r.json"));
  EXPECT_THAT(html::short_endpoints(
                  {"gpu-east-r1-n7.cluster.example:0", "gpu-east-r2-n7.cluster.example:1"}),
              ElementsAre("…r1…:0", "…r2…:1"));
  EXPECT_THAT(html::short_endpoints({"averylongnameofanode01", "averylongnameofanode02"}),
              ElementsAre("…01", "…02"));
}

}  // namespace
}  // namespace commgauge::testing
