// What results keep of command lines, settings and error messages.
#include "formats/redaction.hpp"

#include <fmt/ranges.h>

#include <random>

#include "formats/logs/launch_clues.hpp"
#include "formats/text/harmless.hpp"
#include "support/logs.hpp"

namespace commgauge::testing {
namespace {

std::string saved_text_of(const Results& results) {
  std::ostringstream text;
  write_result_file(text, results);
  return text.str();
}

std::string command_kept_of(const std::string& line) {
  const Results results = read_log(line + '\n' + sample_log("nccl-tests.log"));
  return fmt::to_string(fmt::join(results.provenance.at(0).command, " "));
}

std::string setting_kept_of(const std::string& name, const std::string& value) {
  Provenance run{.settings = {{name, value}}};
  redact(run);
  const Provenance once = run;
  redact(run);
  EXPECT_TRUE(run == once);
  return run.settings.at(name);
}

// In the shapes of Hugging Face, AWS, Weights & Biases, a UUID and a JSON web token.
std::string random_token(std::mt19937& random) {
  const auto some = [&](std::string_view letters, int count) {
    std::string text;
    while (count-- > 0) text += letters[random() % letters.size()];
    return text;
  };
  constexpr std::string_view hex = "0123456789abcdef";
  constexpr std::string_view mixed = "abcdefghijkmnpqrstuvwxyzABCDEFGHJKLMNPQRSTUVWXYZ23456789";
  const std::array shapes{
      "hf_" + some(mixed, 34), "AKIA" + some("ABCDEFGHIJKLMNOP234567", 16), some(hex, 40),
      fmt::format("{}-{}-{}-{}", some(hex, 8), some(hex, 4), some(hex, 4), some(hex, 12)),
      "eyJ" + some(mixed, 20) + '.' + some(mixed, 30)};
  return shapes.at(random() % shapes.size());
}

TEST(Redaction, ACommandKeepsWhatSaysHowItMeasured) {
  for (const auto& [line, kept] :
       {std::pair{
            "$ /home/ann/ompi/mpirun -np 4 --map-by ppr:2:node /home/ann/all_gather_perf -b 8 "
            "-e 1G -d half",
            "mpirun -np 4 --map-by ppr:2:node all_gather_perf -b 8 -e 1G -d half"},
        {"srun -J all_gather_perf --export=ALL,A=b --ntasks=4 ./all_gather_perf -g1 -J /x/y.json",
         "srun ... --ntasks=4 all_gather_perf -g1 ..."},
        {"mpirun -n 4 all_gather_perf --pin 123456 -t 1 | tail -n 5",
         "mpirun -n 4 all_gather_perf ... -t 1"},
        {"mpirun -n 4 -x NCCL_ALGO=Ring -x NCCL_PROTO -x NCCL_PIN=1234 all_gather_perf",
         "mpirun -n 4 -x NCCL_ALGO=Ring -x NCCL_PROTO ... all_gather_perf"},
        {"mpirun -n 4 ./all_gather_perf;echo -n 5", "mpirun -n 4 all_gather_perf"}})
    EXPECT_EQ(command_kept_of(line), kept);
}

TEST(Redaction, ATokenAnywhereOnALineIsNotSaved) {
  std::mt19937 random(27);
  const std::array lines{
      "+ srun -N2 --job-name all_gather_perf -n4 ./all_gather_perf -b 1M -d half",
      "$ mpirun -np 4 -H a:2,b:2 all_gather_perf -g 1 | curl -d @-",
      "run.sh: line 9: 4711 Segmentation fault (core dumped) python train.py",
      "srun: error: gpu02: task 3: Exited with exit code 1"};
  const std::array forms{"{}",      "-x KEY={}",    "--key={}",   "--key {}",     "-d {}",
                         "-n{}",    "'Bearer {}'",  "/srv/{}/in", "NCCL_ALGO={}", "https://{}@a.b/",
                         "--op={}", "-b 8,{} -e 16"};
  const std::string log = without_lines(sample_log("nccl-tests.log"), "#  Avg");
  for (int trial = 0; trial < 600; ++trial) {
    const std::string token = random_token(random);
    const std::size_t which = random() % lines.size();
    std::string line = std::string(lines.at(which)) + ' ';
    line.insert(line.find(' ', random() % line.size()) + 1,
                fmt::format(fmt::runtime(forms.at(random() % forms.size())), token) + ' ');
    const std::string cut = log.substr(0, log.find("     2097152"));
    const Results results = read_log(which < 2 ? line + '\n' + log + log : cut + line + '\n');
    EXPECT_THAT(saved_text_of(results), Not(HasSubstr(token.substr(token.size() - 10)))) << line;
  }
  for (const char* name : {"token-in-export.log", "token-in-pipe.log"})
    EXPECT_THAT(saved_text_of(read_log(case_log(name))), Not(HasSubstr("FAKE")));
}

TEST(Redaction, TheJsonOfNcclTestsLosesItsFolders) {
  const Results results =
      read_log(R"({"args": ["/home/ann/all_reduce_perf", "-b", "8", "-J", "/home/ann/o.json"],
                   "config": {}})",
               {.ranks = 2});
  EXPECT_THAT(results.provenance.at(0).command, ElementsAre("all_reduce_perf", "-b", "8", "..."));
}

TEST(Redaction, AnErrorKeepsItsPlainWordsAndShowsTheCut) {
  for (const auto& [line, kept] : std::initializer_list<std::pair<const char*, const char*>>{
           {"srun: error: gpu-a-02: task 3: Exited with exit code 1",
            "srun: error: gpu-a-02: task 3: Exited with exit code 1"},
           {"srun: error: bad xoxb-1234-5678-abcdef here", "srun: error: bad ..."},
           {"srun: error: wrong password: sesame", "srun: error: wrong password: ..."},
           {"/home/ann/run.sh: line 3: 77 Bus error python train.py",
            "... line 3: 77 Bus error ..."},
           {"T=abc failed", "..."}}) {
    EXPECT_EQ(death_in(line), kept);
    EXPECT_EQ(death_in(kept), kept);
  }
  const Results results = read_log(
      R"({"args": ["all_reduce_perf"], "config": {}, "errors": ["no access for hf_FAKE1"]})",
      {.ranks = 2});
  EXPECT_THAT(saved_text_of(results),
              AllOf(HasSubstr("no access for ..."), Not(HasSubstr("FAKE"))));
}

TEST(Redaction, UsualSettingsAreKept) {
  for (const auto& [name, value] :
       {std::pair{"NCCL_IB_HCA", "^=mlx5_0:1,mlx5_bond_1"},
        {"NCCL_SOCKET_IFNAME", "enp134s0f0np0"},
        {"NCCL_ALGO", "allreduce:ring;CollnetDirect"},
        {"NCCL_NET", "AWS Libfabric"},
        {"NCCL_BUFFSIZE", "8388608"},
        {"NCCL_DEBUG", "INFO"},
        {"NCCL_TOPO_FILE", "/opt/microsoft/ndv5-topo.xml"},
        {"UCX_TLS", "rc_x,cuda_copy,self"},
        {"I_MPI_PIN_DOMAIN", "omp:compact"},
        {"UCX_RNDV_THRESH", "16k"},
        {"UCX_SOMETHING_NEW", "y"},
        {"OMPI_MCA_btl_tcp_if_include", "10.77.0.0/16"},
        {"CUDA_VISIBLE_DEVICES", "GPU-8932f937-d72c-4106-c12f-20bd9faed9f6,1"}})
    EXPECT_EQ(setting_kept_of(name, value), value);
}

TEST(Redaction, OtherValuesOnlyShowThatTheyDiffer) {
  std::mt19937 random(28);
  for (int trial = 0; trial < 100; ++trial) {
    const std::string token = random_token(random);
    for (const auto& [name, value] : std::initializer_list<std::pair<const char*, std::string>>{
             {"NCCL_TOPO_FILE", "https://store.example/topo.xml?X-Amz-Signature=" + token},
             {"NCCL_NET_PLUGIN", "https://store.example/" + token},
             {"NCCL_DEBUG_FILE", "/home/" + token + "/nccl.log"},
             {"NCCL_TOPO_FILE", "/opt/users/ann/topo.xml"},
             {"NCCL_TUNER_OPTIONS", token},
             {"UCX_TLS", "rc,id=" + token}})
      EXPECT_THAT(setting_kept_of(name, value), ::testing::MatchesRegex(R"(\(withheld ....\))"));
  }
  EXPECT_NE(setting_kept_of("NCCL_X", "/home/a/1.xml"), setting_kept_of("NCCL_X", "/home/a/2.xml"));
}

TEST(Redaction, OurOwnCommandLosesItsFolders) {
  Provenance run{.command = {"/home/ann/bin/commgauge", "check", "--expect", "400Gb/s",
                             "--out=/scratch/ann/my runs/r.json", "--topology",
                             "/etc/slurm/t.conf"}};
  redact(run);
  EXPECT_THAT(run.command, ElementsAre("commgauge", "check", "--expect", "400Gb/s", "--out=r.json",
                                       "--topology", "/etc/slurm/t.conf"));
}

TEST(Redaction, PathsStayDistinctAndRatesWhole) {
  EXPECT_THAT(short_paths({"/home/ann/a/r.log", "/home/ann/b/r.log", "/home/ann/x.log", "r.log"}),
              ElementsAre("a/r.log", "b/r.log", "x.log", "r.log"));
  EXPECT_THAT(short_paths({"home/ann/r.log", "/home/bob/r.log", "/home/ann"}),
              ElementsAre("user-1/r.log", "user-2/r.log", "user-1"));
  EXPECT_EQ(without_folders("cannot read '/home/ann/x.so' at 4 GB/s (see ~/a/b), /dev/shm is full"),
            "cannot read 'x.so' at 4 GB/s (see b), /dev/shm is full");
}

}  // namespace
}  // namespace commgauge::testing
