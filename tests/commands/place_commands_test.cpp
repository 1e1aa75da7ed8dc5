#include "commgauge/formats.hpp"
#include "support/fabrics.hpp"
#include "support/shell.hpp"

namespace commgauge::testing {
namespace {

class PlaceCommand : public ShellTest {
 protected:
  void write(const Results& results) {
    std::string text = "op,src,dst,bytes,time_us\n";
    for (const Record& record : results.records)
      text += fmt::format("bandwidth,{},{},{},{}\n", record.src, record.dst, record.bytes,
                          record.time_us.value());
    folder.write("pairs.csv", text);
  }

  // The odd hosts lie on one switch and the even on another, and h2 is slow.
  void SetUp() override {
    write(matrix_of(
        10, [](int src, int dst) { return (src % 2 == dst % 2 ? 10 : 7) * (src == 2 ? 0.5 : 1); }));
  }
};

TEST_F(PlaceCommand, PrintsTheHostsAndWhatTheyGain) {
  const Outcome run = shell("$commgauge place pairs.csv --nodes 7");
  ASSERT_EXIT_CODE(run, 0);
  EXPECT_EQ(run.out, "h1\nh3\nh5\nh7\nh9\nh0\nh4\n");
  EXPECT_THAT(run.err,
              ContainsRegex("switches 2 times.*The first 7 .*h2 .faulty.*switches 6 times"));
  EXPECT_EQ(shell("$commgauge place pairs.csv --nodes 7 --hostlist").out, "h[1,3,5,7,9,0,4]\n");
}

TEST_F(PlaceCommand, RefusesWhenTooFewAreHealthy) {
  const Outcome run = shell("$commgauge place pairs.csv --nodes 10");
  EXPECT_EQ(run.code, 3);
  EXPECT_EQ(run.out, "");
  EXPECT_THAT(run.err, HasSubstr("only 9 of the 10 hosts are healthy. At fault: h2."));
  EXPECT_EQ(shell("$commgauge place pairs.csv").code, 2);
  EXPECT_EQ(shell("$commgauge place pairs.csv --write-topology pairs.csv").code, 2);
}

TEST_F(PlaceCommand, OneWarningNamesAllTheSubjectsThatShareItsReason) {
  Results results = matrix_of(6, [](int, int) { return 10; });
  results.provenance = {{.state = RunState::complete}};
  results.unread = {{.subject = "a.log", .reason = "It is empty."},
                    {.subject = "b.log", .reason = "It is empty."}};
  save_result_file(folder / "r.json", results);
  const Outcome run = shell("$commgauge place r.json --nodes 2");
  ASSERT_EXIT_CODE(run, 0);
  EXPECT_THAT(run.err, ContainsRegex("^commgauge: Chose 2 .*warning: Not tested: a.log, b.log"));
  EXPECT_EQ(run.err.find("is empty"), run.err.rfind("is empty"));
}

TEST_F(PlaceCommand, NeverPrintsANameThatIsNoHosts) {
  const Outcome run = shell(
      "sed -i 's/h1,/h1;x,/g' pairs.csv; $commgauge place pairs.csv --nodes 8 --write-topology "
      "t.conf; cat t.conf");
  EXPECT_THAT(run.out, AllOf(HasSubstr("h9\n"), Not(HasSubstr(";x"))));
  EXPECT_THAT(run.err, HasSubstr("\"h1;x\" was left out"));
}

TEST_F(PlaceCommand, TheTopologyThatItWritesReadsBackTheSame) {
  for (const bool own_leaves : {false, true}) {
    write(SyntheticFabric(1, FabricKind::healthy,
                          {.pods = 2, .across = 0.8, .across_pods = 0.7, .own_leaves = own_leaves})
              .measure());
    const Outcome run = shell(
        "$commgauge place pairs.csv --write-topology t.conf\n"
        "$commgauge diagnose pairs.csv --topology t.conf --format json; cat t.conf");
    ASSERT_EXIT_CODE(run, 0);
    EXPECT_THAT(run.out,
                AllOf(HasSubstr("\"pass\""), HasSubstr("\"warnings\": []"), HasSubstr("learnt3\""),
                      HasSubstr("learnt-pod1 Switches="), HasSubstr("SwitchName=learnt-top")));
  }
}

TEST_F(PlaceCommand, ManyFindingsLeadWithTheirCauseAndGiveTheAdviceOnce) {
  write(matrix_of(24, [](int src, int) { return src < 18 && src % 2 == 0 ? 1 + 0.35 * src : 10; }));
  const Outcome run = shell("$commgauge diagnose pairs.csv");
  EXPECT_THAT(run.out, ContainsRegex("^FAIL: 9 findings.\n9 of them concern single hosts"));
  EXPECT_THAT(run.out,
              AllOf(HasSubstr("spread over 9 hosts, one on each"), HasSubstr("h8 to send (38%)")));
  EXPECT_EQ(run.out.find("What to do:"), run.out.rfind("What to do:"));
}

}  // namespace
}  // namespace commgauge::testing
