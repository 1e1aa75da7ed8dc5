// What `check` saves of a healthy cluster.
#pragma once

#include "commgauge/formats.hpp"
#include "results/text.hpp"
#include "support/synthetic.hpp"

namespace commgauge::testing {

inline Results case_file(const std::string& name) {
  return read_inputs({COMMGAUGE_SOURCE "/tests/cases/" + name});
}

inline bool touches(const Record& record, const std::string& host) {
  return record.src == host || record.dst == host;
}

// Links of 0.1 GB/s and 30 us, with this much noise. The last look is at each host's next three.
inline Results healthy_check(int hosts, double noise, std::mt19937& random) {
  constexpr double GBps = 0.1;
  std::normal_distribution<double> jitter(0, noise);
  Results results{{{.state = RunState::complete, .criteria = Criteria{}}}};
  Provenance& run = results.provenance[0];
  const auto add = [&](Record record, int nodes) {
    record.nodes = nodes;
    record.time_us = record.time_us.value() * std::exp(jitter(random));
    results.records.push_back(record);
  };
  run.plan = {{.ops = {Operation::latency, Operation::bandwidth}, .nodes = 2},
              {.ops = {Operation::bandwidth}, .nodes = 2, .phase = CheckPhase::closing}};
  for (int src = 0; src < hosts; ++src) {
    run.hosts.push_back(host_name(src));
    run.ranks.push_back({.host = host_name(src), .cores = 8});
    for (int step = 1; step < hosts; ++step) {
      Record link = link_record(host_name(src), host_name((src + step) % hosts), GBps);
      add(link, 2);
      add({.ranks = 2, .src = link.src, .dst = link.dst, .bytes = 8, .time_us = 30}, 2);
      link.purpose = Purpose::recheck;
      link.phase = CheckPhase::closing;
      if (step <= 3) add(link, 2);
    }
  }
  const std::vector ops{Operation::allreduce, Operation::allgather, Operation::reduce_scatter,
                        Operation::alltoall,  Operation::broadcast, Operation::sendrecv};
  for (const int nodes : {2, hosts}) {
    run.plan.push_back({.ops = ops, .nodes = nodes});
    for (const Operation op : ops) {
      for (const Bytes bytes : {kibibyte, 64 * kibibyte, mebibyte}) {
        const double time_us =
            30.0 * nodes + static_cast<double>(bytes) * bus_factor(op, nodes) / GBps / 1e3;
        add({.op = op, .ranks = nodes, .bytes = bytes, .time_us = time_us}, nodes);
      }
    }
  }
  return results;
}

}  // namespace commgauge::testing
