#include <random>

#include "commgauge/prediction.hpp"
#include "support/held_out.hpp"
#include "support/matchers.hpp"
#include "support/real_data.hpp"
#include "support/synthetic.hpp"

namespace commgauge::testing {
namespace {

using Law = std::function<double(double ranks, double bytes)>;

// 20 GB/s, with 3 us for each round.
double ring(double ranks, double bytes) { return 2 * (ranks - 1) * (3 + bytes / ranks / 2e4); }
double tree(double ranks, double bytes) {
  return 2 * std::log2(ranks) * 3 + 2 * (ranks - 1) / ranks * bytes / 2e4;
}

Results runs_of(const Law& law, const std::vector<int>& node_counts, int per_node = 8,
                Operation op = Operation::allreduce) {
  Results results;
  for (const int nodes : node_counts) {
    for (Bytes bytes = 8; bytes <= gibibyte; bytes *= 2) {
      results.records.push_back({.op = op,
                                 .ranks = nodes * per_node,
                                 .nodes = nodes,
                                 .bytes = bytes,
                                 .time_us = law(nodes * per_node, static_cast<double>(bytes))});
    }
  }
  return results;
}

Estimate allreduce(const CostModel& model, int nodes, Bytes bytes) {
  return model.price(Operation::allreduce, {nodes, 8 * nodes}, bytes);
}

TEST(Predict, TellsARingFromATree) {
  for (const Law& law : {Law(ring), Law(tree)}) {
    for (const int per_node : {1, 8}) {
      const CostModel model(runs_of(law, {2, 4, 8, 16}, per_node));
      for (const int nodes : {3, 12, 128}) {
        for (const Bytes bytes : {Bytes{8}, 3 * mebibyte, 4 * gibibyte}) {
          const int ranks = nodes * per_node;
          const double truth = law(ranks, static_cast<double>(bytes));
          EXPECT_NEAR(model.price(Operation::allreduce, {nodes, ranks}, bytes).time_us, truth,
                      0.02 * truth)
              << nodes << " nodes of " << per_node << ", " << bytes;
        }
      }
    }
  }
}

TEST(Predict, FollowsAProtocolSwitchAndMarksEachAnswer) {
  const Law switching = [](double, double bytes) { return bytes < 65536 ? 10 : 50 + bytes / 1e4; };
  const CostModel model(runs_of(switching, {2, 4}));
  EXPECT_NEAR(allreduce(model, 4, 24 * kibibyte).time_us, 10, 1e-9);
  EXPECT_NEAR(allreduce(model, 4, 100'000).time_us, 60, 1e-9);
  const Estimate at_the_switch = allreduce(model, 4, 48 * kibibyte);
  EXPECT_LT(at_the_switch.low_us, 10);
  EXPECT_GT(at_the_switch.high_us, 54.9);
  EXPECT_EQ(allreduce(model, 4, mebibyte).basis, Basis::measured);
  EXPECT_EQ(at_the_switch.basis, Basis::interpolated);
  EXPECT_EQ(allreduce(model, 3, mebibyte).basis, Basis::interpolated);
  EXPECT_EQ(allreduce(model, 8, mebibyte).basis, Basis::extrapolated);
  EXPECT_EQ(allreduce(model, 4, 2 * gibibyte).basis, Basis::extrapolated);
}

TEST(Predict, TheRangeWidensWithDistanceAndFarLeapsWarn) {
  const CostModel model(runs_of(tree, {2, 4, 8}));
  double last_width = 1;
  for (int nodes = 8; nodes <= 1024; nodes *= 2) {
    const Estimate estimate = allreduce(model, nodes, mebibyte);
    EXPECT_GT(estimate.high_us / estimate.low_us, last_width);
    last_width = estimate.high_us / estimate.low_us;
    EXPECT_EQ(estimate.warnings.size(), nodes > 64 ? 1U : 0U);
  }
}

TEST(Predict, GivesLatencyPeakAndHalfPeak) {
  const Forecast forecast =
      predict(CostModel(runs_of(tree, {2, 4, 8})), Operation::allreduce, {16, 128}, {mebibyte, 8});
  EXPECT_EQ(forecast.rows.at(0).record.bytes, mebibyte);
  EXPECT_NEAR(forecast.latency_us, 42, 0.1);
  EXPECT_NEAR(forecast.peak_busbw_GBps.value(), 20, 0.1);
  EXPECT_NEAR(static_cast<double>(forecast.half_peak_bytes.value()), 42 * 2e4 * 64 / 127, 4e3);
  EXPECT_LT(forecast.backtest.value().p90_error, 0.02);
}

TEST(Predict, KeepsInsideANodeApartFromAcross) {
  Results results = runs_of([](double n, double bytes) { return tree(n, bytes / 10); }, {1});
  EXPECT_THAT(refusal_of([&] { allreduce(CostModel(results), 2, 8); }), HasSubstr("--inter"));
  append(results, runs_of(tree, {2}));
  const CostModel model(results);
  EXPECT_NEAR(allreduce(model, 8, gibibyte).time_us, tree(64, 0x1p30), 100);
  EXPECT_NEAR(model.price(Operation::allreduce, {1, 4}, gibibyte).time_us, tree(4, 0x1p30 / 10),
              10);
  // A network 100 times as fast leaves the part inside the nodes.
  EXPECT_NEAR(model.price(Operation::allreduce, {2, 16}, gibibyte, 100).time_us,
              tree(8, 0x1p30 / 10), 1);
  EXPECT_THAT(refusal_of([] { allreduce(CostModel(runs_of(tree, {2})), 1, 8); }),
              HasSubstr("--intra"));
}

// Racks of four hosts. Each host has two GPUs, and a NIC of 50 GB/s for each.
Results nvlink_racks(const std::vector<int>& node_counts, bool has_nic_pairs = true) {
  const Law law = [](double ranks, double bytes) {
    return tree(ranks, bytes / (ranks <= 8 ? 33 : 5));
  };
  Results results = runs_of(law, node_counts, 2);
  Provenance& run = results.provenance.emplace_back();
  for (int rank = 0; rank < 2 * node_counts.back(); ++rank) {
    Route route{.backend = BackendKind::nccl, .nvlink_domain = fmt::format("rack{}", rank / 8)};
    if (has_nic_pairs) route.nics = {fmt::format("mlx5_{}", rank % 2)};
    run.ranks.push_back({.host = host_name(rank / 2), .routes = {route}});
  }
  results.records.push_back(link_record("h0:0", "h1:0", has_nic_pairs ? 50 : 680));
  results.records.push_back(link_record("h0:0", "h1:0", 680));
  results.records.back().method.edit()->test = nvlink_domain_test;
  for (Record& record : results.records) record.backend = BackendKind::nccl;
  return results;
}

Forecast large_allreduce(const Results& results, int nodes, const CostOptions& options = {}) {
  return predict(CostModel(results, options), Operation::allreduce, {nodes, 2 * nodes}, {gibibyte});
}

TEST(Predict, BeyondTheNvlinkDomainTheNicsSetThePace) {
  const Results rack = nvlink_racks({2, 4});
  const Forecast inside = large_allreduce(rack, 3);
  EXPECT_NEAR(inside.peak_busbw_GBps.value(), 660, 10);
  EXPECT_THAT(inside.warnings, IsEmpty());
  for (const int nodes : {5, 32}) {
    const Forecast beyond = large_allreduce(rack, nodes);
    EXPECT_NEAR(beyond.peak_busbw_GBps.value(), 100, 1);
    EXPECT_NEAR(busbw_GBps(beyond.rows.at(0).record).value(), 100, 1);
    ASSERT_EQ(beyond.warnings.size(), 1U);
    EXPECT_THAT(describe(beyond.warnings[0]),
                AllOf(HasSubstr("joined 4 hosts"), HasSubstr("2 NICs of 50 GB/s")));
    EXPECT_FALSE(beyond.backtest);
  }
  EXPECT_GT(CostModel(rack).price(Operation::alltoall, {32, 64}, gibibyte).time_us,
            0.95 * 0x1p30 / 50e3);
}

TEST(Predict, PairsThatTookNvlinkGiveNoRateForTheNics) {
  const Results rack = nvlink_racks({2, 4}, false);
  EXPECT_THAT(refusal_of([&] { large_allreduce(rack, 8); }), HasSubstr("--inter"));
  EXPECT_NEAR(large_allreduce(rack, 8, {.rates = {.inter_GBps = 25}}).peak_busbw_GBps.value(), 50,
              1);
}

TEST(Predict, TheDropFromNvlinkToTheNicsIsNoTrend) {
  const Results racks = nvlink_racks({2, 4, 8});
  EXPECT_NEAR(large_allreduce(racks, 3).peak_busbw_GBps.value(), 660, 10);
  for (const int nodes : {5, 64}) {
    const Forecast forecast = large_allreduce(racks, nodes);
    EXPECT_NEAR(forecast.peak_busbw_GBps.value(), 100, 1);
    EXPECT_THAT(forecast.warnings, IsEmpty());
  }
}

TEST(Predict, GroupsThatShareNicsDivideThem) {
  const Results results = runs_of(tree, {2, 4});
  const auto time_us = [&](int sharing, std::optional<int> nics) {
    return CostModel(results, {.rates = {.nics = nics}})
        .price(Operation::allreduce, {4, 4, sharing}, gibibyte);
  };
  const double alone_us = tree(4, 0x1p30);
  EXPECT_NEAR(time_us(8, {}).time_us / alone_us, 8, 0.02);
  EXPECT_NEAR(time_us(1, 1).time_us / alone_us, 1, 0.02);
  EXPECT_NEAR(time_us(1, 8).time_us / alone_us, 8, 0.02);
  EXPECT_GT(time_us(1, {}).high_us / alone_us, 7.9);
}

TEST(Predict, DerivesRelativesAndRefusesTheRest) {
  const CostModel model(runs_of(tree, {2, 4}));
  const Estimate gather = model.price(Operation::allgather, {4, 32}, gibibyte);
  EXPECT_EQ(gather.source, PriceSource(price_source::Relative{Operation::allreduce}));
  EXPECT_NEAR(gather.time_us / tree(32, 0x1p30), 0.5, 0.002);
  // Each of eight ranks sends three quarters of its buffer through the node's NICs.
  EXPECT_NEAR(model.price(Operation::alltoall, {4, 32}, gibibyte).time_us, 6 * 0x1p30 / 2e4, 500);
  EXPECT_THAT(refusal_of([&] {
                static_cast<void>(model.price(Operation::mesh, {4, 32}, 8));
              }),
              HasSubstr("cannot predict mesh"));
}

TEST(Predict, LinkRatesGiveTwoLevels) {
  const CostModel model({}, {.rates = {300, 50, 4, 10, 1}});
  EXPECT_NEAR(allreduce(model, 1, gibibyte).time_us, 0x1p30 * 1.75 / 3e5 + 6, 1e-6);
  EXPECT_NEAR(allreduce(model, 4, gibibyte).time_us, 0x1p30 * 31 / 16 / 2e5 + 46, 1e-6);
  EXPECT_TRUE(allreduce(model, 4, 8).is_from_link_rates());
  const CostModel pairs(matrix_of(4, [](int, int) { return 12.5; }));
  EXPECT_NEAR(pairs.price(Operation::allgather, {4, 4}, gibibyte).time_us, 0x1p30 * 0.75 / 12500,
              20);
}

TEST(Predict, ARunThatWasCutShortSpeaksOnlyForItsSizes) {
  for (const bool keeps_small : {true, false}) {
    Results results = runs_of(tree, {2, 4, 16});
    std::erase_if(results.records, [&](const Record& record) {
      return record.nodes == 16 && (keeps_small ? record.bytes > 512 : record.bytes < gibibyte);
    });
    for (const int nodes : {10, 16, 32}) {
      for (const Bytes bytes : {Bytes{8}, gibibyte}) {
        EXPECT_NEAR(allreduce(CostModel(results), nodes, bytes).time_us /
                        tree(8 * nodes, static_cast<double>(bytes)),
                    1, 0.02);
      }
    }
  }
}

TEST(Predict, InventsNoBandwidthFromLatencyAlone) {
  Results results = runs_of(tree, {2});
  results.records.resize(1);
  EXPECT_NEAR(allreduce(CostModel(results), 2, 64).time_us, 24, 0.5);
  EXPECT_THAT(refusal_of([&] { allreduce(CostModel(results), 2, mebibyte); }),
              HasSubstr("do not show its bandwidth"));
  EXPECT_FALSE(predict(CostModel(results), Operation::allreduce, {2, 16}, {8}).peak_busbw_GBps);
  append(results, matrix_of(4, [](int, int) { return 20; }));
  EXPECT_NEAR(allreduce(CostModel(results), 2, gibibyte).time_us, tree(16, 0x1p30), 20);
}

TEST(Predict, DoesNotTakeARingForATree) {
  const Estimate gather =
      CostModel(runs_of(ring, {2, 4, 8})).price(Operation::allgather, {8, 64}, 8);
  EXPECT_NEAR(gather.time_us, ring(64, 8) / 2, 1);
  const Estimate from_one_run = allreduce(CostModel(runs_of(ring, {4})), 32, 8);
  EXPECT_GT(from_one_run.high_us, 0.55 * ring(256, 8));
}

TEST(Predict, NeverMixesPaths) {
  Results results = runs_of(tree, {2, 4});
  for (Record record : runs_of(ring, {2, 4}).records) {
    record.backend = BackendKind::nccl;
    results.records.push_back(record);
  }
  EXPECT_DOUBLE_EQ(allreduce(CostModel(results), 4, 8).time_us, ring(32, 8));
  EXPECT_DOUBLE_EQ(allreduce(CostModel(results, {BackendKind::mpi}), 4, 8).time_us, tree(32, 8));
}

TEST(Predict, AnyDataGivesAFinitePositiveRange) {
  std::mt19937 random(7);
  const auto power = [&](unsigned most) { return 1 << (random() % most); };
  for (int round = 0; round < 2000; ++round) {
    Results results;
    const auto op = [&] { return static_cast<Operation>(6 + random() % 9); };
    for (auto left = 1 + random() % 40; left > 0; --left) {
      const int nodes = power(5);
      results.records.push_back({.op = op(),
                                 .ranks = nodes * (1 + power(2)),
                                 .nodes = nodes,
                                 .bytes = static_cast<Bytes>(power(30)),
                                 .time_us = 0.1 * power(20)});
    }
    const int nodes = power(10);
    const Estimate estimate =
        CostModel(results, {.rates = {100, 10}})
            .price(op(), {nodes, 2 * nodes * power(3), power(3)}, static_cast<Bytes>(power(30)));
    ASSERT_TRUE(estimate.time_us > 0 && estimate.low_us <= estimate.time_us &&
                estimate.time_us <= estimate.high_us && std::isfinite(estimate.high_us))
        << round << ": " << estimate.low_us << ' ' << estimate.time_us << ' ' << estimate.high_us;
  }
}

void expect_rising(const CostModel& model, Operation op, Shape shape) {
  double last_us = 0;
  for (Bytes bytes = 8; bytes < 8 * gibibyte; bytes += bytes / 3) {
    const double us = model.price(op, shape, bytes).time_us;
    ASSERT_GE(us, last_us * (1 - 1e-9)) << name_of(op) << ", " << describe(shape) << ", " << bytes;
    last_us = us;
  }
}

TEST(Predict, TimesDoNotFallWithSizeUnlessTheDataDoes) {
  expect_rising(
      CostModel(read_inputs({COMMGAUGE_SOURCE "/tests/cases/predict-falls-with-size.csv"})),
      Operation::allgather, {512, 4096});
  for (unsigned seed = 0; seed < 40; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    std::uniform_real_distribution<double> factor(1, 2);
    const Operation op = seed % 2 == 0 ? Operation::allreduce : Operation::allgather;
    Results results;
    for (const int nodes : {2, 4, 16}) {
      const Bytes largest = seed % 4 < 2 ? gibibyte : mebibyte << random() % 10;
      double us = 5 * nodes * factor(random);
      for (Bytes bytes = 8; bytes <= largest; bytes *= 4) {
        us += static_cast<double>(bytes) / 1e4 * std::pow(factor(random), 3);
        results.records.push_back(
            {.op = op, .ranks = 4 * nodes, .nodes = nodes, .bytes = bytes, .time_us = us});
      }
    }
    const CostModel model(results);
    for (const int nodes : {3, 16, 200}) {
      expect_rising(model, op, {nodes, 4 * nodes});
      expect_rising(model, Operation::reduce_scatter, {nodes, 2 * nodes});
    }
  }
}

TEST(Predict, ErraticRunsWidenTheRange) {
  const auto width_by = [](const Law& law) {
    const Estimate estimate = allreduce(CostModel(runs_of(law, {2, 4, 8})), 32, 64);
    return std::log(estimate.high_us / estimate.low_us);
  };
  const Law leaping = [](double ranks, double bytes) {
    return tree(ranks, bytes) + (ranks > 32 ? 60 : 0);
  };
  const Law ragged = [](double ranks, double bytes) {
    return tree(ranks, bytes) * (std::ilogb(bytes) % 3 == 0 ? 1.5 : 1);
  };
  EXPECT_GT(width_by(leaping), 2 * width_by(tree));
  EXPECT_GT(width_by(ragged), 2 * width_by(tree));
}

TEST(Predict, WarnsFarBelowTheMeasuredScale) {
  const CostModel model(runs_of(tree, {64, 128}));
  EXPECT_THAT(allreduce(model, 8, mebibyte).warnings, IsEmpty());
  EXPECT_THAT(allreduce(model, 4, mebibyte).warnings,
              ElementsAre(CostWarning(
                  cost_warning::FarBelowSmallestRun{Operation::allreduce, {64, 512}, 16})));
}

TEST(Predict, GivesEachAssumptionOnceForAllSizes) {
  const CostModel model({}, {.rates = {.inter_GBps = 50}});
  EXPECT_EQ(
      predict(model, Operation::allreduce, {2, 16}, {8, mebibyte}).warnings,
      (std::vector<CostWarning>{cost_warning::OneNicAssumed{}, cost_warning::LatencyAssumed{5},
                                cost_warning::IntraRateUnknown{}}));
}

TEST(Predict, ARunAtOneLargeSizeGetsItsLatencyFromTheOthers) {
  Results results = runs_of(ring, {2, 4, 8, 16, 32}, 8, Operation::allgather);
  std::erase_if(results.records, [](const Record& record) { return record.bytes != gibibyte; });
  const Estimate small = CostModel(results).price(Operation::allgather, {32, 256}, kibibyte);
  EXPECT_NEAR(std::log(small.time_us / ring(256, 1024)), 0, 0.05);
  EXPECT_THAT(small.warnings,
              Contains(CostWarning(cost_warning::LatencyNotMeasured{Operation::allgather})));
}

TEST_F(RealData, DerivedOperationsMostlyLieInTheirRanges) {
  std::vector<HeldOut> scores;
  for (const auto& file : std::filesystem::directory_iterator(data() + "/scaling"))
    std::ranges::copy(score_derived(read_inputs({file.path()})), std::back_inserter(scores));
  EXPECT_NEAR(median_of(scores, &HeldOut::coverage), 0.8, 0.12);
}

TEST_F(RealData, LargeRunsFollowFromSmallOnes) {
  std::vector<HeldOut> all;
  for (const auto& file : std::filesystem::directory_iterator(data() + "/scaling")) {
    for (const HeldOut& score : score_held_out(read_inputs({file.path()}))) all.push_back(score);
  }
  EXPECT_LE(median_of(all, &HeldOut::median_error), 0.08);
  EXPECT_LE(median_of(all, &HeldOut::p90_error), 0.35);
  EXPECT_NEAR(median_of(all, &HeldOut::coverage), 0.8, 0.1);
}

}  // namespace
}  // namespace commgauge::testing
