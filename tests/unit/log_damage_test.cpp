// What holds for every format of log.
#include <random>

#include "support/logs.hpp"
#include "support/synthetic.hpp"

namespace commgauge::testing {
namespace {

class EveryLog : public ::testing::TestWithParam<const char*> {
 protected:
  std::string text = sample_log(GetParam());
  Results clean = read_log(text);
};

INSTANTIATE_TEST_SUITE_P(Samples, EveryLog,
                         ::testing::Values("nccl-tests.log", "nccl-tests-old.log", "osu.log",
                                           "imb.log", "deepspeed.log", "gpcnet.log", "perftest.log",
                                           "nvbandwidth.log"));

TEST_P(EveryLog, SurvivesWhatLaunchersAndEditorsAdd) {
  for (const char* pattern :
       {" 0: {}\n", "[0] {}\n", "[1,0]<stdout>:{}\n", "[prterun-cn1-77@1,0]<stdout>: {}\n",
        "cn1: {}\n", "[default0]:{}\n", "2026-01-31T12:00:00.123Z {}\n",
        "[2026-01-31 12:00:00] {}\n", "Jan 31 12:00:00 {}\n", "1769860800.123456 {}\n",
        "Sat Jan 31 12:00:00 2026[1,0]<stdout>:{}\n", "\x1b[0;32m{}\x1b[0m\n", "{}\r\n", "{}\r",
        "> {}\n", "\t{}  \n\n", "2026-01-31 12:00:00,123  0: {}\n",
        "{}\n[1769860800.1] [cn1:77:0] ucp_context.c:1437 UCX  WARN  1 2 3\n",
        "{}\ncn1:77:99 [0] NCCL INFO Channel 00/02 :    0   1   2\n"}) {
    std::string altered = "\xef\xbb\xbf# Results\n\n```console\n";
    for (const std::string& line : lines_of(text)) {
      altered += fmt::format(fmt::runtime(pattern), line.substr(0, line.size() - 1));
    }
    EXPECT_EQ(read_log(altered + "```\n").records, clean.records) << pattern;
  }
}

// Only the mark before a heading shows where an unknown prefix ends.
using MarkedLog = EveryLog;
INSTANTIATE_TEST_SUITE_P(Samples, MarkedLog,
                         ::testing::Values("nccl-tests.log", "nccl-tests-old.log", "osu.log",
                                           "imb.log", "deepspeed.log"));

TEST_P(MarkedLog, SurvivesAPrefixThatWeDoNotKnow) {
  std::string altered;
  for (const std::string& line : lines_of(without_lines(text, "startup")))
    altered += "INFO runner | " + line;
  EXPECT_EQ(rows_of(read_log(altered)), rows_of(clean));
}

TEST_P(EveryLog, SurvivesAPasteThatLostItsMarks) {
  for (const char* mark : {"", "\\#", "##"}) {
    std::string pasted;
    for (const std::string& line : lines_of(text))
      pasted += line[0] == '#' ? mark + line.substr(1) : line;
    EXPECT_EQ(read_log(pasted).records, clean.records) << mark;
  }
}

TEST_P(EveryLog, IsNotMisledByAScriptsOwnTitles) {
  for (const char* title : {"OSU Latency Test\n", "# OSU Bandwidth Test\n",
                            "Benchmarking allreduce\n", "Using devices\n"}) {
    const Results results = read_log(title + text + title);
    EXPECT_EQ(results.records, clean.records) << title;
    EXPECT_EQ(results.unread, clean.unread) << title;
  }
}

TEST_P(EveryLog, GivesNoWrongFigureWhereverItIsCut) {
  const std::vector<std::string> truth = rows_of(clean);
  std::size_t rows = 0;
  for (std::size_t length = 1; length < text.size(); ++length) {
    Results results;
    refusal_of([&] { results = read_log(text.substr(0, length)); });
    std::erase_if(results.records,
                  [](const Record& record) { return record.status == Status::failed; });
    for (const std::string& row : rows_of(results)) ASSERT_THAT(truth, Contains(row)) << length;
    rows += results.records.size();
  }
  EXPECT_GT(rows, 0U) << "every cut was refused";
}

TEST_P(EveryLog, IsReadOrRefusedWhenDamaged) {
  std::mt19937 random(6);
  const std::string alphabet = "0123456789 \n#:[]-.xe";
  std::size_t rows = 0;
  for (int round = 0; round < 400; ++round) {
    std::string damaged = text;
    for (int edit = 0; edit < 4; ++edit) {
      damaged.replace(random() % damaged.size(), random() % 12, random() % 3,
                      alphabet[random() % alphabet.size()]);
    }
    Results results;
    refusal_of([&] { results = read_log(damaged); });
    std::stringstream file;
    write_result_file(file, results);
    ASSERT_EQ(rows_of(read_result_file(file, "saved")), rows_of(results)) << damaged;
    rows += results.records.size();
  }
  EXPECT_GT(rows, 0U) << "every damaged log was refused";
}

// Its format is told from its start, which ends in the middle of any line.
TEST(ALargeLogOfOurs, ReadsBackWhereverItsStartIsCut) {
  const Results results = matrix_of(40, [](int /*src*/, int /*dst*/) { return 10; });
  std::ostringstream out;
  write_osu(out, results);
  ASSERT_GT(out.str().size(), 256 * kibibyte);
  for (std::size_t padding = 0; padding < 300; padding += 60)
    EXPECT_EQ(read_log(std::string(padding, '\n') + out.str()).records.size(),
              results.records.size());
}

TEST_P(EveryLog, ReadsBackFromOurWriters) {
  clean.records.at(0).status = Status::corrupt;
  clean.records.at(0).time_us.reset();
  for (const auto write : {write_nccl_tests, write_osu}) {
    std::ostringstream out;
    write(out, clean);
    const Results back = read_log(out.str());
    EXPECT_THAT(rows_of(back), ::testing::UnorderedElementsAreArray(rows_of(clean))) << out.str();
    for (const Record& record : back.records) {
      EXPECT_TRUE(std::ranges::any_of(clean.records, [&](const Record& old) {
        const auto traits = [](const Record& one) {
          return std::tie(one.op, one.bytes, one.backend, one.memory, one.in_place, one.nodes,
                          one.src, one.method->tool, one.method->type, one.method->async,
                          one.status);
        };
        return traits(old) == traits(record);
      })) << out.str();
    }
  }
}

TEST(OsuWriter, KeepsTheTimeOfAnEmptyMessage) {
  const Results clean = read_log(R"(# Benchmarking Uniband
# #processes = 4
       #bytes #repetitions   Mbytes/sec      Msg/sec
            0         1000         0.00      4000000
         1024         1000      4096.00      4000000
)");
  ASSERT_EQ(clean.records.size(), 2U);
  std::ostringstream out;
  write_osu(out, clean);
  EXPECT_EQ(rows_of(read_log(out.str())), rows_of(clean)) << out.str();
}

TEST(Input, OfNoKnownFormatListsTheFormats) {
  for (const std::string& text :
       {std::string(), std::string("hello\nworld\n"), std::string("\x1f\x8b\0\1", 4),
        std::string(3 << 20, 'x'), std::string("{\"a\": 1}\n")}) {
    EXPECT_THAT(
        refusal_of([&] { read_log(text); }),
        AllOf(HasSubstr("job.out"), HasSubstr("nccl-tests"), HasSubstr("OSU"), HasSubstr("CSV")));
  }
  EXPECT_THAT(refusal_of([&] { read_log("a\n" + std::string(3 << 20, 'x')); }),
              HasSubstr("line 2: it is longer than 1 MiB"));
}

}  // namespace
}  // namespace commgauge::testing
