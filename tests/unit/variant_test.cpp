// Every part of the product must draw the line between two variants in the same place.
#include "results/variant.hpp"

#include <functional>

#include "commgauge/comparison.hpp"
#include "commgauge/formats.hpp"
#include "commgauge/prediction.hpp"
#include "report/html/report.hpp"
#include "support/shell.hpp"

namespace commgauge::testing {
namespace {

using Alteration = std::function<void(Record&)>;

const std::map<std::string, Alteration> alterations{
    {"in place", [](Record& record) { record.in_place = true; }},
    {"non-blocking", [](Record& record) { record.method.edit()->async = true; }},
    {"max", [](Record& record) { record.method.edit()->reduction = Reduction::max; }},
    {"double", [](Record& record) { record.method.edit()->type = DataType::float64; }},
    {"root 1", [](Record& record) { record.method.edit()->root = 1; }},
    {"2 at once", [](Record& record) { record.method.edit()->concurrent = 2; }},
    {"graph", [](Record& record) { record.method.edit()->timing = Timing::graph; }},
    {"rotated", [](Record& record) { record.method.edit()->buffers = BufferPolicy::rotated; }}};

// A plain sweep that takes 100 us at each size, and an altered one that takes `altered_us`.
Results two_sweeps(const Alteration& alter, double altered_us) {
  Results results{.provenance = {{.state = RunState::complete}}};
  for (const Bytes bytes : {kibibyte, 2 * kibibyte}) {
    Record record{.op = Operation::reduce,
                  .ranks = 4,
                  .nodes = 4,
                  .bytes = bytes,
                  .time_us = 100,
                  .method = RecordMethod{.type = DataType::float32,
                                         .reduction = Reduction::sum,
                                         .root = 0,
                                         .buffers = BufferPolicy::reused,
                                         .timing = Timing::single}};
    results.records.push_back(record);
    alter(record);
    record.time_us = altered_us;
    results.records.push_back(record);
  }
  return results;
}

TEST(Variants, AreNeverPooledByTheWritersTheChartsOrAComparison) {
  for (const auto& [name, alter] : alterations) {
    SCOPED_TRACE(name);
    const Results results = two_sweeps(alter, 300);
    std::ostringstream tables;
    write_osu(tables, results);
    EXPECT_EQ(count_in(tables.str(), "# OSU"), 2);

    const std::string page = html::results_page({{"r", results, {}}}, RateUnit::gigabytes);
    EXPECT_THAT(page,
                AllOf(HasSubstr(name + " | 1 KiB | 300.0 us"), HasSubstr("1 KiB | 100.0 us")));

    const Comparison comparison = compare(two_sweeps(alter, 100), results);
    EXPECT_EQ(comparison.rows, 4);
    ASSERT_EQ(comparison.changes.size(), 1);
    EXPECT_NEAR(comparison.changes[0].time_ratio, 3, 1e-6);
  }
}

TEST(Variants, APredictionTakesThePlainOne) {
  for (const auto& [name, alter] : alterations) {
    const CostModel model(two_sweeps(alter, 300), {});
    EXPECT_NEAR(model.price(Operation::reduce, {4, 4}, kibibyte).time_us, 100, 1e-6) << name;
  }
}

TEST(Variants, DefaultsAndThePairsNamesMakeNoDifference) {
  EXPECT_EQ(variant_of({.method = RecordMethod{.async = false, .concurrent = 1, .stride = 1}}),
            variant_of({}));
  EXPECT_EQ(
      variant_of({.nodes = 2, .src = "a", .dst = "b", .method = RecordMethod{.concurrent = 4}}),
      variant_of({.src = "c:1", .dst = "a:1"}));
  EXPECT_NE(variant_of({.src = "a:0", .dst = "a:1"}), variant_of({.src = "a:0", .dst = "b:1"}));
}

TEST(Variants, CounterpartsAreEqualOrEachOthersNearest) {
  const Variant ours{.type = DataType::float32, .timing = Timing::single};
  const Variant ours_in_place{.in_place = true, .timing = Timing::single};
  const Variant theirs{.tool = "osu"};
  const Variant larger{.ranks = 8, .tool = "osu"};
  const auto none = std::nullopt;
  EXPECT_THAT(counterparts({{ours_in_place, ours}}, {{larger, theirs}}), ElementsAre(none, 1));
  EXPECT_THAT(counterparts({{ours, theirs}}, {{ours_in_place, theirs}}), ElementsAre(0, 1));
  const Variant doubles{.type = DataType::float64, .timing = Timing::single};
  EXPECT_THAT(counterparts({{theirs}}, {{ours, doubles}}), ElementsAre(none));
}

}  // namespace
}  // namespace commgauge::testing
