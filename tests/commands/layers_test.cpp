// scripts/check-layers.sh, on a copy of the sources with one line planted.
#include "support/shell.hpp"

namespace commgauge::testing {
namespace {

using Layers = ShellTest;

TEST_F(Layers, EachKindOfWrongIncludeIsRefused) {
  const auto check_with = [&](const std::string& file, const std::string& line) {
    return shell(fmt::format(
        "set -e; cp -r $source/src $source/include $source/docs .; mkdir -p $(dirname {0})\n"
        "trap 'rm -r src include' EXIT; echo '{1}' >>{0}; $source/scripts/check-layers.sh .",
        file, line));
  };
  ASSERT_EXIT_CODE(check_with("src/report/new.cpp", "#include \"commgauge/diagnosis.hpp\""), 0);
  for (const auto& [file, line, message] :
       {std::array{"src/analysis/matrix/new.hpp", "#include \"commgauge/diagnosis.hpp\"", "above"},
        {"src/measure/job/new.hpp", "#include \"measure/engine/trial.hpp\"", "above"},
        {"include/commgauge/record.hpp", "#include \"commgauge/formats.hpp\"", "above"},
        {"src/measure/runs/new.cpp", "#include \"commgauge/diagnosis.hpp\"", "may not include"},
        {"src/measure/runs/new.cpp", "#include \"report/tables.hpp\"", "may not include"},
        {"src/formats/text/new.cpp", "#include \"formats/logs/log.hpp\"", "each other"},
        {"src/analysis/cost/new.cpp", "#include \"commgauge/training.hpp\"", "each other"},
        {"src/results/new.cpp", "#include \"../cli/commands.hpp\"", "by its path"},
        {"src/cli/new.cpp", "double now = MPI_Wtime();", "uses MPI"},
        {"src/cli/new.cpp", "#include <gloo/context.h>", "uses Gloo"},
        {"src/analysis/cost/new.cpp", "why = \"too few sizes\";", "builds a sentence"},
        {"src/analysis/cost/new.cpp", "why = fmt::format(\"{} hosts\", n);", "builds a sentence"},
        {"src/analysis/cost/new.cpp", "why = list_some(hosts);", "builds a sentence"},
        {"src/analysis/cost/new.cpp", "#include \"words/diagnosis/words.hpp\"", "above"},
        {"src/measure/job/new.hpp", "namespace commgauge {\nstruct Flow {};", "also defined"},
        {"src/elsewhere/new.cpp", "int i;", "not in the table"}}) {
    const Outcome run = check_with(file, line);
    EXPECT_EQ(run.code, 1) << file << ": " << line;
    EXPECT_THAT(run.err, HasSubstr(message));
  }
}

}  // namespace
}  // namespace commgauge::testing
