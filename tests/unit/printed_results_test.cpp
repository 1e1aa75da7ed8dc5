#include "formats/json/printed_results.hpp"

#include <random>

#include "commgauge/error.hpp"
#include "commgauge/formats.hpp"
#include "support/folder.hpp"
#include "support/logs.hpp"

namespace commgauge::testing {
namespace {

const Results printed_example = read_inputs({COMMGAUGE_SOURCE "/examples/faulty.json"});

std::string as_printed(const Results& results) {
  std::ostringstream out;
  write_json(out, results, " \"switches\": [\n  [\n   1\n  ]\n ],\n");
  return out.str();
}

Results from_pod_log(const std::string& text) {
  const Folder folder;
  folder.write("pod.log", text);
  return read_inputs({folder / "pod.log"});
}

TEST(PrintedResults, TheyAreReadWholeAmongOtherLinesAndBehindAnyPrefix) {
  const std::string plain = as_printed(printed_example);
  std::mt19937 random(17);
  for (const std::string prefix : {"", "[default0]:", "0: ", "2026-01-05T10:00:00.123456789Z "}) {
    for (const char* end : {"\n", "\r\n"}) {
      std::string log = prefix + "commgauge: links" + end;
      for (const std::string& line : lines_of(plain)) {
        log += prefix + line + end;
        if (random() % 20 == 0)
          log += std::string(random() % 2 == 0 ? "commgauge: rank 3 waits" : "") + end;
      }
      log += "Traceback (most recent call last):\n[0]:\n  \"exitcode\": 1\n";
      EXPECT_EQ(as_printed(from_pod_log(log)), plain) << prefix;
      EXPECT_EQ(from_pod_log(log + log).records.size(), 2 * printed_example.records.size());
    }
  }
}

TEST(PrintedResults, TheyAreFoundBelowAnything) {
  std::string chatter = "commgauge: links\n";
  while (chatter.size() < mebibyte)
    chatter += "n0:7:7 [0] NCCL INFO Channel 00/0 : 0[0] -> 1[1] via P2P/CUMEM\n";
  for (const std::string& above : {chatter, std::string("{\"message\": \"started\"}\n")})
    EXPECT_EQ(from_pod_log(above + as_printed(printed_example)).records, printed_example.records);
}

TEST(PrintedResults, NoRecordIsLostWithoutAWord) {
  const std::string log = "commgauge: links\n" + as_printed(printed_example);
  const std::size_t last = log.rfind("\n{") + 1;
  EXPECT_THROW(from_pod_log(log.substr(0, last)), InputError);
  EXPECT_THROW(from_pod_log(std::string(log).insert(log.rfind("\n{", last - 2) + 1, "17: ")),
               InputError);
}

}  // namespace
}  // namespace commgauge::testing
