#include <random>

#include "commgauge/training.hpp"
#include "support/logs.hpp"
#include "support/workloads.hpp"

namespace commgauge::testing {
namespace {

const std::string clean = workload_text(
    "2 ep: 2 pp: 1 all_gpus: 8 checkpoints: 1 0 checkpoint_initiates: 1 1 pp_comm 4096.0",
    {"a -1 10 ALLTOALL_EP 64 20 BROADCAST 8 30 REDUCESCATTER_DP_EP 128"}, 2);

std::string refusal(const std::string& text) {
  return refusal_of([&] { workload_of(text); });
}

TEST(Workload, IsReadAsPeopleSaveIt) {
  for (const std::string& text :
       {clean, replaced(clean, "\n", "\r\n\r\n"), replaced(clean, " ", "\t"),
        replaced(clean, " ", ";"), "Model of March\n# a note\n" + clean,
        replaced(clean, "ALLTOALL_EP", "alltoall_ep"), replaced(clean, "64 20", "64\n20"),
        clean.substr(0, clean.size() - 1)}) {
    const Workload workload = workload_of(text);
    ASSERT_EQ(workload.rows.size(), 2U);
    const auto& [forward, input, weights] = workload.rows[1].phases;
    EXPECT_TRUE(forward.op == Operation::alltoall && forward.group == Parallelism::ep);
    EXPECT_TRUE(input.op == Operation::broadcast && input.group == Parallelism::tp);
    EXPECT_TRUE(weights.group == Parallelism::dp_ep && weights.bytes == 128 &&
                weights.compute_ns == 30);
    EXPECT_EQ(workload.sizes.pp_bytes, 4096U);
    EXPECT_THAT(workload.checkpoint_initiators, ElementsAre(1));
  }
}

TEST(Workload, ErrorsNameTheLine) {
  EXPECT_THAT(refusal(replaced(clean, "BROADCAST", "BROADCST")), HasSubstr("line 3: 'BROADCST'"));
  EXPECT_THAT(refusal(replaced(clean, "_DP_EP", "_PP")), HasSubstr("line 3: 'REDUCESCATTER_PP'"));
  EXPECT_THAT(refusal(replaced(clean, " 64 ", " -64 ")), HasSubstr("line 3: '-64'"));
  EXPECT_THAT(refusal(replaced(clean, "\n2\n", "\n3\n")),
              HasSubstr("declares 3 rows, and ends after 2"));
  EXPECT_THAT(refusal(replaced(clean, "\n2\n", "\n1\n")), HasSubstr("line 4: the file declares"));
  EXPECT_THAT(refusal(replaced(clean, "ep: 2", "ep: 2.5")),
              HasSubstr("line 1: ep must be a whole"));
  EXPECT_THAT(refusal(replaced(clean, "initiates: 1 1", "initiates: 1 9")),
              HasSubstr("beyond the last"));
  EXPECT_THAT(refusal(replaced(clean, "ep: 2", "pp: 2")), HasSubstr("pp twice"));
  EXPECT_THAT(refusal("op,bytes\n"), HasSubstr("starts with a policy"));
}

TEST(Workload, IsNeverAcceptedWhenCutShort) {
  for (std::size_t length = 0; length < clean.rfind(" 100"); ++length) {
    EXPECT_NE(refusal(clean.substr(0, length)), "no error") << length;
  }
}

TEST(Workload, IsPricedOrRefusedWhenDamaged) {
  std::mt19937 random(3);
  const Pricer pricer = pricer_of(CostModel({}, {.rates = {100, 10}}));
  const std::string alphabet = "0123456789 \n-.:e_";
  int priced = 0;
  for (int round = 0; round < 3000; ++round) {
    std::string text = clean;
    for (int i = 0; i < 2; ++i) text[random() % text.size()] = alphabet[random() % alphabet.size()];
    refusal_of([&] {
      const Workload workload = workload_of(text);
      EXPECT_TRUE(std::isfinite(predict_step(workload, lay_out(workload, {}), pricer).total_us));
      ++priced;
    });
  }
  EXPECT_GT(priced, 0) << "every damaged workload was refused";
}

TEST(Workload, FlagsSupplyWhatOldHeadersLack) {
  const Workload micro = workload_of("MICRO\n1\nm -1 1 NONE 0 1 NONE 0 1 ALLREDUCE 4096 1\n");
  const auto refused = [&](const JobSizes& sizes) {
    return refusal_of([&] { lay_out(micro, {sizes}); });
  };
  EXPECT_EQ(lay_out(micro, {{16}}).dp(), 16);
  EXPECT_THAT(refused({}), HasSubstr("--gpus"));
  EXPECT_THAT(refused({.gpus = 16, .tp = 3}), HasSubstr("a multiple of 3"));
  EXPECT_THAT(refused({.gpus = 12}), HasSubstr("--gpus-per-server"));
  EXPECT_THAT(refused({.gpus = 16, .pp = 2}), HasSubstr("--ga"));
  EXPECT_THAT(refused({.gpus = 16, .pp = 2, .ga = 4}), HasSubstr("--pp-bytes"));
}

TEST(BusTable, ReadsSimaisFormAndProperYaml) {
  const BusTable simai = bus_table_from(
      "test\nTP:\nallreduce,: 300\nalltoall,: null\nDP:\nreducescatter,: 40\nPP:\nbusbw: 47.5");
  EXPECT_EQ(simai.rates.size(), 3U);
  for (const char* text : {"TP:\r\n  allreduce: 300  # NVLink\r\n  alltoall:\r\nDP:\r\n  "
                           "reduce_scatter: 4e1\r\nPP:\r\n  busbw: 47.5\r\n",
                           "---\nTP: {allreduce: 300, alltoall: ~}\n\"DP\": {reducescatter: "
                           "40}\npp: {busbw: 47.5}\n"}) {
    EXPECT_EQ(bus_table_from(text).rates, simai.rates);
  }
  std::ostringstream out;
  write_bus_table(out, simai);
  EXPECT_EQ(bus_table_from(out.str()).rates, simai.rates);
  for (const char* line : {"allreduce: 47,5", "allreduce: 0", "allreduce: fast", "alreduce: 1",
                           "allreduce: 1, allreduce: 2", "allreduce 300"}) {
    EXPECT_THAT(refusal_of([&] { bus_table_from(std::string("TP:\n") + line); }),
                HasSubstr("line 2"));
  }
}

}  // namespace
}  // namespace commgauge::testing
