// What an old system is told, and where the set-up scripts take their packages from. Nothing is
// installed or compiled: the package managers and the old headers are stand-ins.
#include "support/shell.hpp"

namespace commgauge::testing {
namespace {

using OldSystem = ShellTest;

TEST_F(OldSystem, OneMessageNamesAllThatIsTooOldOrMissingAndWhatToDo) {
  folder.write("old/include/boost/math/distributions/binomial.hpp", "");
  folder.write("old/include/boost/version.hpp", "#define BOOST_VERSION 105300\n");
  folder.write("old/include/archive_entry.h", "");
  folder.write("old/include/archive.h", "#define\tARCHIVE_VERSION_NUMBER 3001002\n");
  folder.write("old/fmt/fmt-config.cmake", "");
  folder.write("old/fmt/fmt-config-version.cmake", "set(PACKAGE_VERSION 6.2.1)\n");
  folder.write("old.cmake", R"(set(CMAKE_CXX_COMPILER_ID GNU)
                               set(CMAKE_CXX_COMPILER_VERSION 8.5.0)
                               set(CMAKE_VERSION 3.20.2)
                               set(CMAKE_FIND_ROOT_PATH ${CMAKE_CURRENT_LIST_DIR}/old)
                               set(CMAKE_FIND_ROOT_PATH_MODE_PACKAGE ONLY))");
  const Outcome run = shell(fmt::format(
      "'{}' -S $source -B made -G Ninja -DCMAKE_CXX_COMPILER='{}' -DCOMMGAUGE_MPI=OFF "
      "-DCOMMGAUGE_GLOO=OFF -DCMAKE_PROJECT_INCLUDE=$PWD/old.cmake -DCMAKE_PREFIX_PATH=$PWD/old",
      COMMGAUGE_CMAKE, COMMGAUGE_CXX));
  ASSERT_EXIT_CODE(run, 1);
  EXPECT_EQ(count_in(run.err, "CMake Error"), 1) << run.err;
  for (const char* line :
       {"CMake: version 3.20.2 is too old; 3.22 or newer is needed",
        "GCC: version 8.5.0 is too old; 11 or newer", "fmt: version 6.2.1 is too old; 8.1 or newer",
        "CLI11: not found", "Boost: version 1.53.0 is too old", "libarchive: version 3.1.2 is too",
        "dnf install cmake gcc-toolset-13 fmt-devel cli11-devel json-devel boost-devel",
        "source /opt/rh/gcc-toolset-13/enable", "conda-forge", "spack install commgauge"}) {
    EXPECT_THAT(run.err, HasSubstr(line));
  }
  EXPECT_THAT(run.err, Not(HasSubstr("libyaml")));
  EXPECT_THAT(folder.read("made/missing.txt"), HasSubstr("GCC"));
  // Otherwise a newer Boost would not be looked for.
  EXPECT_THAT(folder.read("made/CMakeCache.txt"), Not(HasSubstr("BOOST_MATH_INCLUDE_DIR")));
}

using Recipes = ShellTest;

TEST_F(Recipes, TheyHaveTheVersionOfTheProgram) {
  ASSERT_EXIT_CODE(shell(R"sh(set -ex; version=$($commgauge --version | cut -d' ' -f2)
      cd $source/packaging
      grep -F "version: $version" conda/recipe.yaml
      grep -F "version(\"$version\"" spack/spack_repo/commgauge/packages/commgauge/package.py)sh"),
                   0);
}

// A host whose PATH has only the stand-ins that a test gives it. Each writes its arguments to
// `log`.
class SetUpScripts : public ShellTest {
 protected:
  void SetUp() override {
    ASSERT_EXIT_CODE(shell(R"(set -e; mkdir -p bin checkout/build; touch log
        cp -r $source/scripts $source/environment.yml checkout
        for tool in bash env dirname realpath grep sed rm mkdir; do ln -s $(type -P $tool) bin; done)"),
                     0);
    stand_in("checkout/build/commgauge", "");
    folder.write("bin/id", "#!/bin/sh\n[ $1 = -u ] && echo ${user:-1000} || echo users\n");
    for (const char* tool : {"bin/c++", "bin/ninja", "bin/ctest"}) stand_in(tool, "");
    stand_in("bin/cmake", R"([[ $3 == --preset ]] || exit 0
        [[ ! $broken ]] || exit 1
        if [[ ! $CXX && ! $complete ]]; then : >$2/build/missing.txt; exit 1; fi
        echo "CMAKE_CXX_COMPILER:FILEPATH=$CXX" >$2/build/CMakeCache.txt)");
  }

  void stand_in(const std::string& path, const std::string& body) {
    folder.write(path, fmt::format("#!/usr/bin/env bash\necho \"${{0##*/}} $*\" >>{}\n{}\n",
                                   folder / "log", body));
  }

  void add_conda(const std::string& path) {
    stand_in(path, R"(while [[ $1 != --prefix ]]; do shift; done
        mkdir -p $2/etc/conda/activate.d
        echo 'export CXX=$CONDA_PREFIX/bin/c++$unset' >$2/etc/conda/activate.d/c++.sh)");
  }

  void add_apt() {
    stand_in("bin/apt-get", "");
    stand_in("bin/sudo", "exit 1");
  }

  // `out` is the log of this run.
  Outcome run(const std::string& settings = "", const std::string& script = "check.sh --quiet") {
    Outcome outcome =
        shell(fmt::format(": >log; find bin checkout/build -type f -exec chmod +x {{}} +\n"
                          "env -i PATH=$PWD/bin {} checkout/scripts/{}",
                          settings, script));
    EXPECT_EQ(outcome.out, "");
    outcome.out = folder.read("log");
    return outcome;
  }
};

TEST_F(SetUpScripts, WithoutAptTheyUseWhicheverCondaIsThere) {
  for (const std::string program : {"conda", "mamba", "micromamba"}) {
    add_conda("bin/" + program);
    shell("rm -rf checkout/build-packages");
    const Outcome outcome = run();
    ASSERT_EXIT_CODE(outcome, 0);
    EXPECT_THAT(outcome.out, ::testing::ContainsRegex(program + " create .*conda-forge .*openmpi"));
    EXPECT_EQ(count_in(outcome.out, " create "), 1);
    EXPECT_THAT(outcome.out, HasSubstr("commgauge check --quiet"));
    EXPECT_THAT(outcome.err, HasSubstr("build-packages/bin/mpirun"));
  }
  const Outcome again = run("", "test.sh -L unit");
  ASSERT_EXIT_CODE(again, 0);
  EXPECT_THAT(again.out, Not(HasSubstr(" create ")));
  EXPECT_THAT(again.out, HasSubstr("ctest --preset default -L unit"));
}

TEST_F(SetUpScripts, WithoutRootTheyUseCondaAndTheSitesOwnMpi) {
  add_apt();
  add_conda("bin/hidden-conda");
  stand_in("bin/mpicc", "");
  const Outcome outcome = run("CONDA_EXE=$PWD/bin/hidden-conda");
  ASSERT_EXIT_CODE(outcome, 0);
  EXPECT_THAT(outcome.out, HasSubstr("hidden-conda create"));
  EXPECT_THAT(outcome.out, Not(HasSubstr("apt-get")));
  EXPECT_THAT(outcome.out, Not(HasSubstr("openmpi")));
}

TEST_F(SetUpScripts, TheSystemsPackagesComeFirst) {
  add_apt();
  add_conda("bin/micromamba");
  for (const bool root : {true, false}) {
    const Outcome outcome = run(root ? "complete=1 user=0" : "complete=1");
    ASSERT_EXIT_CODE(outcome, 0);
    EXPECT_EQ(count_in(outcome.out, "apt-get install"), root ? 1 : 0);
    EXPECT_THAT(outcome.out, Not(HasSubstr("micromamba")));
  }
  EXPECT_THAT(run("complete=1 COMMGAUGE_PACKAGES=conda").out, HasSubstr("micromamba create"));
}

TEST_F(SetUpScripts, NothingIsDownloadedForAnotherErrorOrAgainstTheUsersChoice) {
  add_conda("bin/micromamba");
  for (const auto& [settings, code] : {std::pair{"broken=1", 1},
                                       {"COMMGAUGE_PACKAGES=system", 2},
                                       {"COMMGAUGE_PACKAGES=pip", 2}}) {
    const Outcome outcome = run(settings);
    ASSERT_EXIT_CODE(outcome, code) << settings;
    EXPECT_THAT(outcome.out, Not(HasSubstr("micromamba")));
  }
}

TEST_F(SetUpScripts, WithoutAWorkingCondaTheySayWhatToDo) {
  shell("rm bin/ninja");
  Outcome outcome = run();
  ASSERT_EXIT_CODE(outcome, 2);
  EXPECT_THAT(outcome.err, HasSubstr("lacks ninja"));
  EXPECT_THAT(outcome.err, HasSubstr("there is no micromamba, mamba or conda"));
  stand_in("bin/conda", "exit 1");
  outcome = run();
  ASSERT_EXIT_CODE(outcome, 2);
  EXPECT_THAT(outcome.err, HasSubstr("could not install them"));
  EXPECT_THAT(outcome.out, Not(HasSubstr("--build")));
}

}  // namespace
}  // namespace commgauge::testing
