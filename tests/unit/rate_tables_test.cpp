// Tables of rates: tidy CSV without a time, and square matrices of hosts.
#include "support/logs.hpp"

namespace commgauge::testing {
namespace {

TEST(RateCsv, GivesTheTimeInEveryUnit) {
  for (const auto& [heading, figure] :
       std::initializer_list<std::pair<const char*, const char*>>{{"algbw_GBps", "10"},
                                                                  {"busbw (GB/s)", "15"},
                                                                  {"Bus Bandwidth [Gb/s]", "120"},
                                                                  {"algbw_gbit_per_s", "80"},
                                                                  {"AlgBW MB/sec", "10000"},
                                                                  {"algbw_MiB_s", "9536.743"},
                                                                  {"time (ms)", "0.1"},
                                                                  {"Avg Latency (µs)", "100"}}) {
    EXPECT_THAT(rows_of(read_log(
                    fmt::format("op,ranks,size,{}\nallreduce,4,1000000,{}\n", heading, figure))),
                ElementsAre("allreduce 4 1000000 100"))
        << heading;
  }
}

TEST(RateCsv, RefusesWhatIsAmbiguous) {
  EXPECT_THAT(refusal_of([] { read_log("Op,Ranks,Size,Busbw Gbps\nallreduce,4,1G,15\n"); }),
              HasSubstr("ambiguous"));
  for (const char* heading :
       {"busbw", "busbw_gbps", "BUSBW_GBPS", "busbw (mb/s)", "bandwidth_GBps", "time"}) {
    const std::string csv = fmt::format("op,ranks,bytes,{}\nallreduce,4,1000000,15\n", heading);
    EXPECT_THAT(refusal_of([&] { read_log(csv); }),
                AllOf(HasSubstr("ambiguous"), HasSubstr("line ")))
        << heading;
  }
  EXPECT_THAT(
      rows_of(read_log("op,ranks,bytes,busbw_gbps\nallreduce,4,1000000,15\n", {.unit = "GB/s"})),
      ElementsAre("allreduce 4 1000000 100"));
}

TEST(RateCsv, AListOfPairsNeedsNeitherOperationNorSize) {
  const Results results =
      read_log("source,destination,bandwidth_Gbps,latency_us\na,b,80,2\nb,a,0,\n");
  EXPECT_THAT(rows_of(results), ElementsAre("latency 2 8 2", "bandwidth 2 67108864 6711",
                                            "latency 2 8 skipped", "bandwidth 2 67108864 failed"));
  EXPECT_THAT(results.provenance[0].notes, Contains(HasSubstr("64 MiB is assumed")));
}

std::vector<std::string> cells_in(const std::string& text) {
  std::vector<std::string> cells;
  for (const Record& record : read_log(text).records) {
    cells.push_back(fmt::format("{}>{} {}", record.src, record.dst,
                                record.time_us ? fmt::format("{:.3g}", *algbw_GBps(record))
                                               : std::string(name_of(record.status))));
  }
  return cells;
}

TEST(HostMatrix, IsTheSameHoweverItIsSaved) {
  for (const char* text :
       {"Gb/s,a1,a2,a3\na1,,80,16\na2,88,,FAIL\na3,96,,\n",
        "Bandwidth in GB/s;;;\r\n;a1;a2;a3\r\n;;;\r\na3;12,0;N/A;0\r\na1;0;10;2\r\na2;11;0;0\r\n",
        "bandwidth (Gb/s)  a1  a2  a3\na1  -  80  16\na2  88  -  timeout\na3  96  -  -\n",
        "| MB/s | a1 | a2 | a3 |\n|-|-|-|-|\n|a1|x|10000|2000|\n|a2|11000|x|0|\n|a3|12000| |x|\n",
        "dst\\src Gb/s\ta1\ta2\ta3\na1\t\t88\t96\na2\t80\t\t\na3\t16\t0\t\n"}) {
    EXPECT_THAT(cells_in(text), UnorderedElementsAre("a1>a2 10", "a1>a3 2", "a2>a1 11",
                                                     "a2>a3 failed", "a3>a1 12", "a3>a2 skipped"))
        << text;
  }
  EXPECT_THAT(cells_in("GB/s,a,b,c\na,0,1,2\nb,0,0,3\nc,0,0,0\n"),
              ElementsAre("a>b 1", "a>c 2", "b>c 3"));
  EXPECT_THAT(
      rows_of(read_log("Gb/s at 1 MiB\n,a,b\na,,8\nb,,\n\nLatency (us)\n,a,b\na,,2\nb,,\n")),
      ElementsAre("bandwidth 2 1048576 1049", "latency 2 8 2"));
}

TEST(HostMatrix, TakesFromItsTitleOnlyWhatIsMeantForIt) {
  const std::string cells = "\n,a,b\na,,8000\nb,,\n";
  EXPECT_THAT(refusal_of([&] { read_log("A 100 Gb/s fabric" + cells); }), HasSubstr("no unit"));
  EXPECT_THAT(rows_of(read_log("100 Gb/s, 256 GB of memory (MB/s)" + cells)),
              ElementsAre("bandwidth 2 67108864 8389"));
  EXPECT_THAT(rows_of(read_log("osu_bibw, MB/s" + cells)),
              ElementsAre("bibandwidth 2 67108864 1.678e+04"));
  EXPECT_THAT(rows_of(read_log("all_reduce busbw, MB/s" + cells)),
              ElementsAre("allreduce 2 67108864 8389"));
  const Results two = read_log("write, MB/s" + cells + "read, MB/s" + cells);
  EXPECT_NE(two.records.at(0).method->test, two.records.at(1).method->test);
  EXPECT_THAT(cells_in("GB/s,a,b,mean\na,,1,1\nb,2,,2\nmean,2,1,\n"),
              ElementsAre("a>b 1", "b>a 2"));
  EXPECT_THAT(cells_in("GB/s\n   a  b\na     1\nb  2\n"), ElementsAre("a>b 1", "b>a 2"));
}

TEST(HostMatrix, SaysWhatItLacks) {
  EXPECT_THAT(refusal_of([] { read_log(",a,b\na,,8\nb,8,\n"); }), HasSubstr("--input-unit"));
  EXPECT_THAT(refusal_of([] { read_log("gbps,a,b\na,,8\nb,8,\n"); }),
              HasSubstr("bits or in bytes"));
  EXPECT_THAT(refusal_of([] { read_log("GB/s,a,b,c\na,,8,8\nb,8,,8\n"); }),
              HasSubstr("lacks a row for c"));
  EXPECT_THAT(rows_of(read_log(",a,b\na,,8\nb,,\n", {.unit = "us"})), ElementsAre("latency 2 8 8"));
}

}  // namespace
}  // namespace commgauge::testing
