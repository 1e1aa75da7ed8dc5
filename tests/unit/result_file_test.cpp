#include <random>

#include "commgauge/formats.hpp"
#include "support/folder.hpp"
#include "support/matchers.hpp"
#include "support/synthetic.hpp"

namespace commgauge::testing {
namespace {

Results parse(const std::string& text) {
  std::istringstream in(text);
  return read_result_file(in, "in.json");
}

std::string text_of(const Results& results) {
  std::ostringstream out;
  write_result_file(out, results);
  return out.str();
}

Results sample(const std::string& name) { return read_inputs({COMMGAUGE_SAMPLES "/" + name}); }

TEST(ResultFile, Version1OpensWhole) {
  const Results results = sample("version-1.json");
  ASSERT_EQ(results.provenance.size(), 1);
  EXPECT_THAT(results.provenance[0].hosts, ElementsAre("h0", "h1", "h2", "h3"));
  EXPECT_EQ(results.provenance[0].network.at("data0 mtu"), "9000");
  EXPECT_THAT(keys_of(diagnose(results)), ElementsAre("host h2 send slow"));

  // Every line of the sample comes back, so no field was dropped.
  const std::string rewritten = text_of(results);
  std::ifstream original(COMMGAUGE_SAMPLES "/version-1.json");
  for (std::string line; std::getline(original, line);) {
    if (line.starts_with("\"format_version")) continue;
    // Newer fields follow those of a record.
    ASSERT_THAT(rewritten, HasSubstr(line.substr(
                               0, line.starts_with("{\"op") ? line.rfind('}') : line.size())));
  }
}

TEST(ResultFile, OlderFilesSayOnlyInWordsThatGpusAreHidden) {
  Results results = sample("version-1.json");
  results.provenance[0].ranks[0].no_gpu = "the NVIDIA driver shows no device";
  results.provenance[0].ranks[1].no_gpu = "no NVIDIA driver was found";
  const std::vector<RankInfo> ranks = parse(text_of(results)).provenance[0].ranks;
  EXPECT_EQ(ranks[0].driver_shows_no_gpu, true);
  EXPECT_NE(ranks[1].driver_shows_no_gpu, true);
}

TEST(ResultFile, PackedVersion1OpensWhole) {
  const Results results = sample("version-1-packed.json");
  ASSERT_EQ(results.records.size(), 3);
  Record first = link_record("a", "b", 1);
  first.time_us = 21.5;
  first.details.edit()->iterations = 12;
  EXPECT_EQ(results.records[0], first);
  EXPECT_EQ(results.records[2].status, Status::timeout);
  EXPECT_EQ(results.records[2].dst, "c");
}

TEST(ResultFile, ALargeResultIsPackedAndLosesNothing) {
  Results results = sample("version-1.json");
  const std::vector<Record> originals = results.records;
  std::mt19937 random(3);
  while (results.records.size() < 60'000)
    results.records.push_back(originals[random() % originals.size()]);
  const std::string text = text_of(results);
  EXPECT_LT(text.size(), 120 * results.records.size());
  EXPECT_TRUE(parse(text) == results);
}

TEST(ResultFile, DamageIsRefusedOrHarmless) {
  std::mt19937 random(4);
  for (const char* name : {"version-1.json", "version-1-packed.json"}) {
    std::ostringstream whole;
    whole << std::ifstream(COMMGAUGE_SAMPLES "/" + std::string(name)).rdbuf();
    for (int trial = 0; trial < 150; ++trial) {
      std::string text = whole.str();
      text[random() % text.size()] = "0-9e\",[]{}n"[random() % 11];
      const std::string message = refusal_of([&] { diagnose(parse(text)); });
      ASSERT_TRUE(message == "no error" || message.starts_with("in.json: ")) << message;
      text.resize(random() % (text.size() - 2));
      ASSERT_THAT(refusal_of([&] { parse(text); }), HasSubstr("in.json: "));
    }
  }
}

TEST(ResultFile, ErrorsNameTheirCause) {
  const auto refusal = [](const std::string& text) { return refusal_of([&] { parse(text); }); };
  const std::string head =
      R"({"format": "commgauge-results", "provenance": [], "format_version": )";
  EXPECT_THAT(refusal("{}"), HasSubstr("not a commgauge result file"));
  EXPECT_THAT(refusal(head + R"(99, "records": [{"op": "new"}]})"), HasSubstr("newer commgauge"));
  EXPECT_THAT(refusal(head + R"(1, "records": [{"op": "new"}]})"), HasSubstr("record 1: op:"));
  EXPECT_THAT(refusal(head + R"(1, "records": [7]})"), HasSubstr("a list of records"));
  EXPECT_THAT(
      refusal(head +
              R"(1, "records": [{"op": "reduce", "ranks": 2, "bytes": 8, "status": "ok"}]})"),
      HasSubstr("time_us is missing"));
  EXPECT_THAT(refusal(head + "1, \"x\": " + std::string(100'000, '[')), HasSubstr("nested"));
}

TEST(ResultFile, SavingFollowsLinksAndLeavesNothingBehind) {
  const Folder folder;
  folder.write("real.json", "old");
  std::filesystem::create_symlink(folder / "real.json", folder / "link.json");
  require_writable(folder / "link.json");
  EXPECT_EQ(folder.read("real.json"), "old");
  save_result_file(folder / "link.json", sample("version-1.json"));
  EXPECT_TRUE(read_inputs({folder / "real.json"}) == sample("version-1.json"));
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder.path()), {}), 2);
  EXPECT_THAT(refusal_of([&] { require_writable(folder / "no/such.json"); }),
              HasSubstr("no/such.json"));
  EXPECT_THAT(refusal_of([&] { require_writable(folder.path()); }),
              HasSubstr("not a regular file"));
}

TEST(Inputs, ContentDecidesAndRunsStayApart) {
  const Folder folder;
  folder.write("a.json", "op,ranks,bytes,time_us\nreduce,2,8,1\n");
  folder.write("b.csv", "\xef\xbb\xbf" + text_of(sample("version-1.json")));
  const Results results = read_inputs({folder.path()});
  ASSERT_EQ(results.provenance.size(), 2);
  EXPECT_EQ(results.records.front().run, 0);
  EXPECT_EQ(results.records.back().run, 1);
}

}  // namespace
}  // namespace commgauge::testing
