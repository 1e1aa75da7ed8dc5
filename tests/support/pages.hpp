// Makes pages from results.
#pragma once

#include "support/logs.hpp"
#include "support/shell.hpp"

namespace commgauge::testing {

inline const std::string hostile = "</script><img src=x onerror=alert(1)>\"'&\xff";

class Report : public ShellTest {
 protected:
  std::string page_of(const Results& results, const std::string& flags = "") {
    save_result_file(folder / "r.json", results);
    const Outcome run = shell("$commgauge report r.json --out r.html " + flags);
    EXPECT_EQ(run.code, 0) << run.err;
    return folder.read("r.html");
  }
};

// h2 sends at a quarter of the rate, and h3 has a name that wants to be markup.
inline Results faulty_cluster() {
  Results results = matrix_of(6, [](int src, int) { return src == 2 ? 3 : 12; });
  results.provenance.push_back(
      {.state = RunState::complete, .settings = {{hostile, hostile}}, .notes = {hostile}});
  for (Record& record : results.records) {
    for (Label* host : {&record.src, &record.dst})
      *host = *host == Label("h3") ? "h3" + hostile : *host;
  }
  for (const int nodes : {2, 4}) {
    for (const Bytes bytes : {kibibyte, mebibyte}) {
      results.records.push_back({.op = Operation::allreduce,
                                 .ranks = nodes,
                                 .nodes = nodes,
                                 .bytes = bytes,
                                 .time_us = 10.0 * nodes + static_cast<double>(bytes) / 1024});
    }
  }
  return results;
}

// An all-reduce of 4 ranks on 2 nodes, from 1 KiB up in steps of as much.
inline Results sweep_of(int sizes, const std::function<double(int)>& time_us) {
  Results results;
  for (int i = 1; i <= sizes; ++i) {
    results.records.push_back({.op = Operation::allreduce,
                               .ranks = 4,
                               .nodes = 2,
                               .bytes = static_cast<Bytes>(i) * kibibyte,
                               .time_us = time_us(i)});
  }
  return results;
}

}  // namespace commgauge::testing
