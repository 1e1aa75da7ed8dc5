// perftest, nvbandwidth, and the reports of rccl-tests.
#include "analysis/diagnose/assess.hpp"
#include "support/facts.hpp"
#include "support/folder.hpp"
#include "support/logs.hpp"

namespace commgauge::testing {
namespace {

TEST(Perftest, LandsOnOurConvention) {
  EXPECT_NEAR(read_log(case_log("perftest-write-bw.log")).records.at(0).time_us.value_or(0), 41.943,
              0.001);
  const Results results = read_log(sample_log("perftest.log"));
  EXPECT_THAT(rows_of(results), ElementsAre("bandwidth 2 2 0.25", "bandwidth 2 1048576 50",
                                            "bibandwidth 2 65536 3.277", "latency 2 2 1.25"));
  EXPECT_EQ(read_log(replaced(replaced(case_log("perftest-write-bw.log"), "200.00", "0.00"),
                              "0.023842", "0.000000"))
                .records.at(0)
                .status,
            Status::failed);
  const Record& latency = results.records.back();
  EXPECT_EQ(std::tuple(latency.method->test, latency.details->p50_us, latency.details->p999_us),
            std::tuple(Label("send"), 1.2F, 8.75F));
  EXPECT_EQ(read_log("allocated GPU buffer address at 7f3f\n" + sample_log("perftest.log"))
                .records[0]
                .memory,
            MemoryKind::cuda);
}

TEST(Perftest, ASweepNamesTheSlowNicAndKeepsVerbsApart) {
  const Folder folder;
  const std::string sample = sample_log("perftest.log");
  const std::string write = sample.substr(0, sample.find("RDMA_Read"));
  for (int i = 0; i < 72; ++i) {
    const int src = i / 12;
    const int dst = i / 2 % 6;
    if (src >= dst) continue;
    const std::string log = replaced(write, "mlx5_0", fmt::format("mlx5_{}", i % 2));
    const bool is_slow = i % 2 == 1 && (src == 2 || dst == 2);
    folder.write(fmt::format("bw_cn{}_cn{}_{}.log", src, dst, i % 2),
                 replaced(log, "20000.00", is_slow ? "5000.00" : "20000.00") +
                     replaced(replaced(log, "Write", "Read"), "20000.00", "9000.00"));
  }
  const Assessment assessment = assess(read_inputs({folder.path()}));
  ASSERT_EQ(assessment.faults.size(), 1U);
  EXPECT_THAT(assessment.faults[0].endpoints, ElementsAre("cn2:mlx5_1"));
}

std::vector<std::string> rates_in(const Results& results) {
  std::vector<std::string> rates;
  for (const Record& record : results.records)
    rates.push_back(fmt::format("{} {} {} {:.0f}", name_of(record.op), record.src, record.dst,
                                algbw_GBps(record).value_or(0)));
  return rates;
}

TEST(Nvbandwidth, FollowsTheDataAndNotTheArrows) {
  const std::string log = sample_log("nvbandwidth.log");
  EXPECT_THAT(rates_in(read_log(log)),
              ElementsAre("host_to_device gpu01:0 gpu01:0 50", "host_to_device gpu01:1 gpu01:1 25",
                          "bandwidth gpu01:1 gpu01:0 400", "bandwidth gpu01:0 gpu01:1 200",
                          "bibandwidth gpu01:0 gpu01:1 640", "bibandwidth gpu01:1 gpu01:0 640"));
  EXPECT_THAT(warnings_of(log), HasSubstr("host_device_latency_sm"));
  EXPECT_EQ(read_log(log).records[0].bytes, 512 * mebibyte);
  EXPECT_EQ(read_log(replaced(log, "v0.8", "v0.5")).records[0].bytes, 64 * mebibyte);
  EXPECT_EQ(read_log("./nvbandwidth -b 1024\n" + log).records[0].bytes, gibibyte);
  EXPECT_THAT(
      rates_in(read_log(
          R"({"nvbandwidth": {"Hostname": "g1", "testcases": [{"name": "device_to_device_memcpy_write_sm", "bandwidth_matrix": [["N/A", "300"], ["310", "N/A"]]}]}})")),
      ElementsAre("bandwidth g1:0 g1:1 300", "bandwidth g1:1 g1:0 310"));
}

TEST(Nvbandwidth, ItsMatrixNamesTheSlowGpu) {
  std::string log =
      "nvbandwidth Version: v0.8\ng1\nDevice 0: H100\nRunning "
      "device_to_device_memcpy_write_ce.\nmemcpy CE GPU(row) <- GPU(column) bandwidth (GB/s)\n 0 1 "
      "2 3 4 5\n";
  for (int i = 0; i < 36; ++i) {
    if (i % 6 == 0) log += fmt::to_string(i / 6);
    log += i / 6 == i % 6 ? " N/A" : i / 6 == 4 || i % 6 == 4 ? " 180.00" : " 390.00";
    if (i % 6 == 5) log += '\n';
  }
  const Assessment assessment = assess(read_log(log));
  ASSERT_EQ(assessment.faults.size(), 1U);
  EXPECT_THAT(assessment.faults[0].endpoints, ElementsAre("g1:4"));
  EXPECT_FALSE(is_complete(read_log(log.substr(0, log.rfind("\n5 ") + 1))));
}

TEST(Nvbandwidth, WrongDataAndAMissingBridgeAreReported) {
  const std::string start =
      "nvbandwidth Version: v0.8\nRunning device_to_device_memcpy_write_ce.\n";
  EXPECT_EQ(assess(read_log(start + " Invalid value when checking the pattern at 0x70a6\n"))
                .faults.at(0)
                .symptom,
            Symptom::corrupt);
  std::string log = start + "memcpy CE bandwidth (GB/s)\n 0 1 2 3 4 5\n";
  for (int row = 0; row < 6; ++row) {
    log += fmt::to_string(row);
    for (int column = 0; column < 6; ++column)
      log += row == column ? " N/A" : row / 2 == column / 2 && row / 2 != 1 ? " 270.00" : " 22.00";
    log += '\n';
  }
  EXPECT_THAT(the_only<warning::UnbridgedGpus>(assess(read_log(log))).endpoints,
              ElementsAre("job:2", "job:3"));
}

TEST(RcclReport, IsReadInEachOfItsForms) {
  const std::string json = case_log("rccl-own-report.json");
  const Results expected = read_log(json);
  EXPECT_THAT(rows_of(expected), ElementsAre("allreduce 16 1048576 81.5"));
  EXPECT_EQ(expected.records[0].nodes, 2);
  // Its header has no name for the nodes.
  const std::string csv =
      "numCycle,collective,ranks,rankspernode,gpusperrank,size,type,redop,inplace,time,algbw,busbw,"
      "#wrong\n"
      "0,\"AllReduce\",2,16,8,1,1048576,\"float\",\"sum\",0,81.500000,12.865963,24.123681,\"0\"\n";
  for (const std::string& text :
       {lines_of(json)[1], csv, replaced(csv, ",", ", "),
        replaced(replaced(csv, ",", ";"), ".", ","), replaced(csv, ",2,16,8,1,", ",2,2,1,8,"),
        replaced(csv, ",2,16,", ",16,")}) {
    EXPECT_EQ(read_log(text).records, expected.records) << text;
  }
  EXPECT_EQ(read_log(replaced(json, R"("wrong":"0")", R"("wrong":"12")")).records[0].status,
            Status::corrupt);
  EXPECT_FALSE(is_complete(read_log(json.substr(0, json.rfind(']')))));
}

}  // namespace
}  // namespace commgauge::testing
