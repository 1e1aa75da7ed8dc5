// No output destroys an input, or a file of another kind.
#include "support/shell.hpp"

namespace commgauge::testing {
namespace {

struct OutputFlag {
  const char* command;  // up to the output's name
  const char* own_file;
};

constexpr std::array output_flags{
    OutputFlag{"show d --out", "merged.json"},
    OutputFlag{"report d --out", "page.html"},
    OutputFlag{"history d --report", "page.html"},
    OutputFlag{"compare d/a.json d/b.json --report", "page.html"},
    OutputFlag{"diagnose d --healthy-hosts", "hosts"},
    OutputFlag{"report d/a.json --out new.html --healthy-hosts", "hosts"},
    OutputFlag{"place d --topology site.conf --write-topology", "learnt.conf"},
    OutputFlag{"step job.txt --from d --report", "page.html"},
    OutputFlag{"plan llama3-8b --gpu H100-80GB --gpus 8 --batch 8 --seq 512 --report", "page.html"},
    OutputFlag{"plan llama3-8b --gpu H100-80GB --gpus 8 --batch 8 --seq 512 --workload",
               "job.txt"}};

class OutputFiles : public ShellTest {
 protected:
  void SetUp() override {
    folder.write("site.conf", "SwitchName=s0 Nodes=h[0-3]\nSwitchName=s1 Nodes=h[4-7]\n");
    folder.write("index.html", "<!DOCTYPE html>\n<p>The site's own page</p>\n");
    folder.write("other.json", "{\"format\": \"theirs\"}\n");
    folder.write("hosts", "old1\nold2\n");
    ASSERT_EXIT_CODE(shell(R"sh(set -e; mkdir d; cp $source/examples/healthy.json d/a.json
        cp d/a.json d/b.json; cp d/a.json merged.json; gzip -c d/a.json >a.json.gz
        cp $source/tests/samples/logs/nccl-tests.log n.log; cp $source/examples/workload.txt job.txt
        cat merged.json n.log >job.out
        $commgauge report d/a.json --out page.html
        $commgauge place d --topology site.conf --write-topology learnt.conf)sh"),
                     0);
  }

  void expect_refusal(const std::string& command, const std::string& file) {
    const std::string before = folder.read(file);
    const Outcome run = shell("$commgauge " + command);
    EXPECT_EQ(run.code, 2) << command;
    EXPECT_THAT(run.err, HasSubstr("would replace")) << command;
    EXPECT_EQ(run.out, "") << command;
    EXPECT_TRUE(folder.read(file) == before) << command;
  }
};

TEST_F(OutputFiles, EachReplacesItsOwnKindAndNoOther) {
  for (const OutputFlag& flag : output_flags) {
    for (const std::string file :
         {"d/a.json", "merged.json", "a.json.gz", "n.log", "site.conf", "learnt.conf", "index.html",
          "page.html", "other.json", "hosts", "job.txt", "job.out"}) {
      if (file != flag.own_file) expect_refusal(fmt::format("{} {}", flag.command, file), file);
    }
  }
  for (const OutputFlag& flag : output_flags) {
    const Outcome run =
        shell(fmt::format("cp {1} copy; ln -f copy old; "
                          "$commgauge {0} copy; [[ -s copy && ! copy -ef old ]] && "
                          ": >copy && {{ $commgauge {0} copy; [[ -s copy ]]; }}",
                          flag.command, flag.own_file));
    EXPECT_TRUE(exited_with(run, 0)) << flag.command;
  }
}

TEST_F(OutputFiles, AnInputIsKnownUnderEveryName) {
  ASSERT_EXIT_CODE(shell("ln -s d/a.json link; ln d/a.json hard; ln -s d folder; mkdir e; "
                         "ln -s ../merged.json e/latest.json"),
                   0);
  for (const char* command :
       {"show d/a.json --out d/../d/a.json", "show d/a.json --out link", "show link --out d/a.json",
        "show hard --out d/a.json", "show folder --out d/a.json", "show - --out d/a.json <link",
        "report --out d/*.json"})
    expect_refusal(command, "d/a.json");
  expect_refusal("show e --out merged.json", "merged.json");
  expect_refusal("place d --topology learnt.conf --write-topology learnt.conf", "learnt.conf");
  expect_refusal("report d --out page.html --healthy-hosts ./page.html", "page.html");
  EXPECT_EQ(shell("$commgauge report d --out new --healthy-hosts new; echo $?; ls new").out, "2\n");
}

TEST_F(OutputFiles, APageOrAListMayLieAmongTheInputs) {
  ASSERT_EXIT_CODE(shell("set -e; for _ in 1 2; do $commgauge report d --out d/page.html "
                         "--healthy-hosts d/good.txt; done"),
                   0);
}

TEST_F(OutputFiles, NoVerdictRemovesAnEarlierListAndNothingElse) {
  expect_refusal("diagnose n.log --healthy-hosts merged.json", "merged.json");
  EXPECT_EQ(shell("$commgauge diagnose missing.json --healthy-hosts hosts; ls hosts").out,
            "hosts\n");
  EXPECT_EQ(shell("$commgauge diagnose n.log --healthy-hosts hosts >out; echo $?; ls hosts").out,
            "3\n");
}

TEST_F(OutputFiles, APrivateFileStaysPrivate) {
  EXPECT_EQ(shell("chmod 600 merged.json; $commgauge show d --out merged.json >out; "
                  "stat -c %a merged.json")
                .out,
            "600\n");
}

TEST_F(OutputFiles, AListOfWordsIsNoListOfHosts) {
  for (const char* text : {"numpy\nscipy\n", "1.2\n", "a3f09c1d77be42108d5e6f7a9b0c1d2e\n"}) {
    folder.write("words", text);
    expect_refusal("diagnose d --healthy-hosts words >/dev/null", "words");
    expect_refusal("diagnose n.log --healthy-hosts words >/dev/null", "words");
  }
  folder.write("named.csv", "op,src,dst,bytes,time_us\nbandwidth,ant,bee,1000000,100\n");
  folder.write("words", "ant\nwasp\n");
  EXPECT_EQ(
      shell("$commgauge diagnose named.csv --healthy-hosts words >out; echo $?; ls words").out,
      "3\n");
}

TEST_F(OutputFiles, AnIncludedTopologyAndTheSecretAreInputs) {
  folder.write("top.conf", "Include middle.conf\n");
  folder.write("middle.conf", "Include learnt.conf\n");
  expect_refusal("place d --topology top.conf --write-topology learnt.conf", "learnt.conf");
  EXPECT_THAT(
      shell("COMMGAUGE_SECRET_FILE=./hosts $commgauge diagnose d --healthy-hosts hosts").err,
      HasSubstr("which COMMGAUGE_SECRET_FILE names"));
}

TEST_F(OutputFiles, ADashIsNoFileName) {
  EXPECT_EQ(shell("$commgauge report d --out -; echo $?; ls ./-").out, "2\n");
}

}  // namespace
}  // namespace commgauge::testing
