// Launches the cases in tests/mailbox/, and builds against the installed package.
#include "support/launched.hpp"

namespace commgauge::testing {
namespace {

class MailboxTest : public LaunchedTest {
 protected:
  Outcome run_cases(int ranks, const std::string& flags = "") {
    return shell("timeout -k 5 200 " + launcher(ranks, huge_pages) +
                 "$build/tests/mailbox_cases --gtest_color=no " + flags);
  }
  Outcome run_alone(const std::string& name) {
    return run_cases(2, "--gtest_also_run_disabled_tests --gtest_filter=*" + name);
  }
};

class MailboxOnRanks : public MailboxTest, public ::testing::WithParamInterface<int> {};

TEST_P(MailboxOnRanks, PassesEveryCase) {
  const Outcome run = run_cases(GetParam(), "--gtest_brief=1");
  ASSERT_EXIT_CODE(run, 0);
  EXPECT_EQ(count_in(run.out, "PASSED"), GetParam());
  EXPECT_THAT(run.out, Not(HasSubstr("] 0 tests")));
}
INSTANTIATE_TEST_SUITE_P(OneToEight, MailboxOnRanks, ::testing::Range(1, 9));

TEST_F(MailboxTest, CarriesAMessageOver2GiB) {
  const Outcome run = run_alone("Over4GiB");
  ASSERT_EXIT_CODE(run, 0);
  EXPECT_EQ(count_in(run.out, "[  PASSED  ] 1 test"), 2);
}

TEST_F(MailboxTest, AFatalMistakeEndsTheJobWithAMessage) {
  for (const auto& [name, message] :
       {std::pair{"AHandlerThrows", "rank 1: a handler failed: out of cheese"},
        {"AHandlerCallsBarrier", "a handler cannot call barrier()"},
        {"AHandlerCallsAttach", "a handler cannot call attach()"},
        {"AHandleIsNotMadeYet", "has not been made on this rank yet"},
        {"APollStandsInForTheBarrier", "call barrier() first"},
        {"StateIsNotAttached", "no commgauge::testing::Count is attached"},
        {"TheBarrierIsForgotten", "call barrier() first"}}) {
    const Outcome run = run_alone(name);
    ASSERT_EXIT_CODE(run, 1);
    EXPECT_THAT(run.err, HasSubstr(message));
  }
}

TEST_F(MailboxTest, MisuseGivesOneReadableCompileError) {
  for (const auto& [call, message] :
       {std::pair{"box.async(0, &function, 1)", "wrap it in a lambda"},
        {"box.async(0, [text] {})", "not trivially copyable"},
        {"box.async(0, [&number] { ++number; })", "captures a reference"},
        {"box.async(0, [p = std::array{&number}] { ++*p[0]; })", "captures a reference, a pointer"},
        {"box.async(0, [](int*) {}, &number)", "is or holds a pointer"},
        {"struct S { std::string_view name; }; box.async(0, [](std::vector<S>) {}, "
         "std::vector<S>())",
         "is or holds a pointer, a reference or a view"},
        {"union U { int i; }; box.async(0, [](U) {}, U())", "specialise commgauge::Codec"},
        {"box.async(0, [](const auto&) {}, std::vector<std::array<std::string, 2>>())",
         "a part of an argument cannot be sent"},
        {"box.async(0, [](int, int) {}, 1)", "cannot take these arguments"},
        {"box.async(0, [](int&) {}, 1)", "cannot take these arguments"},
        {"box.async_broadcast([](std::vector<int>) {}, text)", "cannot take these arguments"}}) {
    folder.write("misuse.cpp", fmt::format("#include <commgauge/mailbox.hpp>\nvoid function(int);\n"
                                           "void use(commgauge::Mailbox& box, std::string text, "
                                           "int number) {{ {}; }}\n",
                                           call));
    const Outcome run =
        shell(fmt::format("{} -std=c++20 -fsyntax-only -DOMPI_SKIP_MPICXX -I$source/include "
                          "$({} -show | grep -o -e '-I[^ ]*') misuse.cpp",
                          COMMGAUGE_CXX, build::mpicc));
    EXPECT_EQ(count_in(run.err, "error:"), 1) << call << '\n' << run.err;
    EXPECT_THAT(run.err, HasSubstr(message)) << call;
  }
}

TEST_F(MailboxTest, TheSearchExampleBuildsFromTheInstalledPackage) {
  const Outcome run = shell(fmt::format(
      "set -e; cp -r $source/examples/bfs .; {0} --install $build --prefix first; mv first moved\n"
      "{0} -S bfs -B made -DCMAKE_PREFIX_PATH=$PWD/moved -DCMAKE_CXX_COMPILER={1}\n"
      "{0} --build made; timeout 100 {2} made/bfs 50000",
      COMMGAUGE_CMAKE, COMMGAUGE_CXX, launcher(3)));
  ASSERT_EXIT_CODE(run, 0);
  EXPECT_THAT(run.out, ContainsRegex("reached 4[0-9]{4} of 50000 vertices; 0 differ"));
}

}  // namespace
}  // namespace commgauge::testing
