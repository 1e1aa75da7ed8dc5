#include <random>

#include "commgauge/formats.hpp"
#include "formats/yaml/topology_yaml.hpp"
#include "support/folder.hpp"
#include "support/matchers.hpp"

namespace commgauge::testing {
namespace {

std::vector<Record> records_of(const std::string& text) {
  const Folder folder;
  folder.write("in.csv", text);
  return read_inputs({folder / "in.csv"}).records;
}

std::string csv_refusal(const std::string& text) {
  return refusal_of([&] { records_of(text); });
}

TEST(Csv, FilesAsPeopleSaveThemGiveTheSameRecords) {
  const auto clean = records_of("op,src,dst,bytes,time_us\nbandwidth,a,b,1048576,1021.5\n");
  ASSERT_EQ(clean.size(), 1);
  EXPECT_EQ(clean[0].time_us, 1021.5);
  EXPECT_EQ(clean[0].ranks, 2);
  for (const char* text : {
           "\xef\xbb\xbfop,src,dst,bytes,time_us\r\nbandwidth,a,b,1048576,1021.5",
           "```\rop,src,dst,bytes,time_us\rbandwidth,a,b,1\u00a0048\u00a0576,1021.5\r```\r",
           "OP;Src;DST;Bytes;Time us\nBandwidth;a;b;1048576;1021,5\n",
           "op;src;dst;bytes;time_us\nbandwidth;a;b;1.048.576;1.021,5\n",
           "op\tsrc\tdst\tbytes\ttime_us\nbandwidth\ta\tb\t1048576\t1021.5\n",
           "Pairs, March\n\n,,,,\ntime_us, bytes, dst, src, op, who\n,,,,,\n1021.5, 1.048576e6, b, "
           "a, bandwidth,\n\n",
           "sep=,\n\"op\",\"src\",\"dst\",\"bytes\",\"time_us\",,\n\"bandwidth\",\"a\",\"b\",\"1,"
           "048,576\",\"1,021.5\",,\n",
           "op,src,dst,bytes,time_us,remark\n# a "
           "comment\nbandwidth,a,b,1048576,1021.5,\"two\nlines\"\n",
           "op,src,dst,bytes,time_us\nop,dst,src,bytes,time_us\nbandwidth,b,a,1048576,1021.5\n",
       }) {
    EXPECT_TRUE(records_of(text) == clean) << text;
  }
}

TEST(Csv, ErrorsNameTheLineAndTheCause) {
  const std::string head = "\nop,ranks,bytes,time_us\n";
  EXPECT_THAT(csv_refusal(head + "reduce,2,8,fast\n"),
              HasSubstr("in.csv, line 3: time_us: 'fast'"));
  EXPECT_THAT(csv_refusal(head + "reduce,2,8,0\n"), HasSubstr("must be above 0"));
  EXPECT_THAT(csv_refusal(head + "reduce,2,8,-1\n"), HasSubstr("of 0 or more"));
  EXPECT_THAT(csv_refusal(head + "reduce,2,8.5,1\n"), HasSubstr("whole number"));
  EXPECT_THAT(csv_refusal(head + "reduce,2,8,1,5\n"), HasSubstr("quote any"));
  EXPECT_THAT(csv_refusal(head + "reduce,2,8"), HasSubstr("cut off"));
  EXPECT_THAT(csv_refusal(head + "reduce,2,8,\"1,234\"\n"), HasSubstr("decimals or thousands"));
  EXPECT_THAT(csv_refusal(head + "shuffle,2,8,1\n"), HasSubstr("allreduce"));
  EXPECT_THAT(csv_refusal(head + std::string(2 << 20, 'x')), HasSubstr("longer than"));
  EXPECT_THAT(csv_refusal("op,ranks,bytes\n"), HasSubstr("add the column time_us"));
  EXPECT_THAT(csv_refusal("op,op,ranks,bytes,time_us\n"), HasSubstr("two columns"));
  EXPECT_THAT(csv_refusal("hello\n"), HasSubstr("not in a format that commgauge reads"));
  EXPECT_THAT(csv_refusal("\xff\xfeo"), HasSubstr("UTF-8"));
  EXPECT_THAT(csv_refusal(""), HasSubstr("empty"));
}

TEST(Csv, AMissingTimeIsNeverAZero) {
  const auto records =
      records_of("op,ranks,bytes,time_us,status\nreduce,2,8,N/A,\nreduce,2,8,0,failed\n");
  EXPECT_EQ(records.at(0).status, Status::skipped);
  EXPECT_EQ(records.at(1).status, Status::failed);
  EXPECT_EQ(records.at(1).time_us, std::nullopt);
}

TEST(Csv, WhatIsWrittenReadsBack) {
  Results results = read_inputs({COMMGAUGE_SAMPLES "/version-1.json"});
  std::mt19937 random(5);
  for (Record& record : results.records) {
    std::string text;
    for (int i = 0; i < 6; ++i) text += "=+-@'\",;a|"[random() % 10];
    record.reason = text;
  }
  std::ostringstream out;
  write_csv(out, results);
  std::istringstream in(out.str());
  EXPECT_TRUE(read_csv(in, "t.csv").records == results.records);
}

Topology topology_of(const std::string& text) {
  std::istringstream in(text);
  return read_topology(in, "topology.conf");
}

TEST(TopologyFile, ExpandsSlurmHostLists) {
  const Topology expected{{"n08", "a"}, {"n09", "a"},  {"n10", "a"}, {"n12", "a"},
                          {"io", "a"},  {"r1x0", "b"}, {"r2x0", "b"}};
  EXPECT_EQ(topology_of("# leaves\r\nSwitchName=a Nodes=n[08-10,12],io LinkSpeed=4\r\n\r\n"
                        "switchname = b \\\n nodes=r[1-2]x[0] # two\nSwitchName=top Switches=a,b"),
            expected);
  EXPECT_EQ(switch_of(expected, "io.example.org"), &expected.at("io"));
}

TEST(TopologyFile, ErrorsNameTheLine) {
  const auto refusal = [](const std::string& text) {
    return refusal_of([&] { topology_of(text); });
  };
  EXPECT_THAT(refusal("\nSwitchName=a Nodes=n[3-1]"), HasSubstr("topology.conf, line 2: '3-1'"));
  EXPECT_THAT(refusal("SwitchName=a Nodes=n[1-3"), HasSubstr("] is missing"));
  EXPECT_THAT(refusal("SwitchName=a Nodes=n1 n2"), HasSubstr("KEY=VALUE"));
  EXPECT_THAT(refusal("Nodes=n1"), HasSubstr("SwitchName"));
  EXPECT_THAT(refusal("SwitchName=a Nodes=n[0-4000000000]"), HasSubstr("million"));
  EXPECT_THAT(refusal("SwitchName=a Nodes=n[0-9999][0-9999]"), HasSubstr("million"));
  EXPECT_THAT(refusal("# nothing"), HasSubstr("names no hosts"));
}

TEST(TextReaders, RandomDamageIsRefusedOrHarmless) {
  std::mt19937 random(6);
  const auto damaged = [&](std::string text) {
    for (int i = 0; i < 3; ++i) text[random() % text.size()] = ",;\"\n[]-=. 9\\"[random() % 12];
    return text;
  };
  int rows = 0;
  for (int trial = 0; trial < 300; ++trial) {
    std::istringstream csv(
        damaged("op,src,dst,bytes,time_us\nlatency,a,b,8,1.5\nlatency,b,a,8,\"2,5\"\n"));
    const std::string first = refusal_of([&] {
      for (const Record& record : read_csv(csv, "in.csv").records) {
        EXPECT_EQ(record.time_us > 0.0, record.status == Status::ok);
        ++rows;
      }
    });
    ASSERT_THAT(first, ContainsRegex("^(no error|in.csv)"));
    ASSERT_THAT(
        refusal_of([&] { topology_of(damaged("SwitchName=a Nodes=n[01-04,7],m[1-2]x\n")); }),
        ContainsRegex("^(no error|topology.conf)"));
  }
  EXPECT_GT(rows, 0) << "every damaged file was refused";
}

TEST(SlurmTopology, FollowsIncludesAndReadsRings) {
  const Folder folder;
  folder.write("topology.conf", "include parts/leaves.conf\r\nRingName=r0 Nodes=c[1-2]\r\n");
  folder.write("parts/leaves.conf",
               "\xef\xbb\xbfSwitchName=s0 Nodes=a\nInclude\tmore.conf # too\n");
  folder.write("parts/more.conf", "SwitchName=s1 Nodes=b\n");
  const auto read = [&] { return read_slurm_topology(folder / "topology.conf"); };
  EXPECT_EQ(read(), (Topology{{"a", "s0"}, {"b", "s1"}, {"c1", "r0"}, {"c2", "r0"}}));
  folder.write("parts/more.conf", "Include gone.conf\n");
  EXPECT_THAT(refusal_of(read), ContainsRegex("more.conf.*1.*cannot read .*parts/gone.conf"));
  folder.write("parts/more.conf", "Include more.conf\n");
  EXPECT_THAT(refusal_of(read), HasSubstr("include each other"));
}

TEST(SlurmTopology, TakesTheDefaultOfAYamlFile) {
  const Folder folder;
  const auto read = [&](const std::string& text) {
    folder.write("topology.yaml", text);
    return read_slurm_topology(folder / "topology.yaml");
  };
  const std::string blocks =
      "---\n- topology: racks\n  block:\n    block_sizes: [2]\n    blocks:\n      - block: b1\n    "
      "    nodes: n[1-2]\n";
  const std::string tree =
      "- topology: fabric\r\n  tree:\r\n    switches:\r\n      - switch: top\r\n        children: "
      "s[1-2]\r\n"
      "      - {switch: s1, nodes: \"n1\"}\r\n      - nodes: [n2]  # a list\r\n        switch: "
      "s2\r\n  Cluster_Default: True\r\n";
  EXPECT_EQ(read(blocks), (Topology{{"n1", "b1"}, {"n2", "b1"}}));
  EXPECT_EQ(read(blocks + tree), (Topology{{"n1", "s1"}, {"n2", "s2"}}));
  for (const auto& bad :
       {std::pair<std::string, std::string>{"- topology: a\n  flat: true\n", "names no hosts"},
        {"- topology: a\n\ttree: [", "line 2: this is not YAML"},
        {"- switch: s\n  nodes: n[2-1]\n", "not a range"},
        {std::string(100'000, '['), "levels deep"}})
    EXPECT_THAT(refusal_of([&] { read(bad.first); }), HasSubstr(bad.second));
}

}  // namespace
}  // namespace commgauge::testing
