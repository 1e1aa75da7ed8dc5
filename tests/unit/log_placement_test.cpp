// Where the ranks of a log ran. Unknown is better than wrong.
#include "support/logs.hpp"

namespace commgauge::testing {
namespace {

std::string shape_in(const std::string& log) {
  const Record record = read_log(log, {.ranks = 999}).records.at(0);
  return fmt::format("{}/{}{}{}", record.ranks == 999 ? "?" : fmt::to_string(record.ranks),
                     record.nodes ? fmt::to_string(*record.nodes) : "?",
                     record.src.empty() ? "" : " " + record.src.str(),
                     record.dst.empty() ? "" : " " + record.dst.str());
}

TEST(LogPlacement, FollowsEachLaunchersOwnFlags) {
  for (const auto& [command, shape] : std::initializer_list<std::pair<const char*, const char*>>{
           {"mpirun -np 16 --map-by ppr:8:node", "16/2"},
           {"mpirun -np 16 --map-by=ppr:4:node:PE=6", "16/4"},
           {"mpirun -H a,b,c --map-by ppr:2:node", "6/3"},
           {"mpirun -np 16 -H a,b --map-by ppr:8:socket", "16/?"},
           {"mpirun -np 16 -N 8", "16/2"},
           {"mpirun -np 2 -N 2 -map-by ppr:1:node", "2/?"},
           {"mpirun -np 2 -N 8 --map-by node", "2/?"},
           {"mpirun -np 2 -N $PPN -H a,b", "2/?"},
           {"mpirun -np 4 -H a:4,b:4", "4/1"},
           {"mpirun -np 8 -H a:4,b:4,c:4", "8/2 a b"},
           {"mpirun -np 4 -H a:4,b:4 --map-by node", "4/2 a b"},
           {"mpirun -np 4 -H a,b,a,b", "4/2 a b"},
           {"mpirun -np 2 -host a -host b", "2/2 a b"},
           {"mpirun -n 8 -ppn 2 -hosts a,b", "8/2 a b"},
           {"mpirun -np 16 numactl -N 1", "16/?"},
           {"mpirun -np 16 nice -n 5", "16/?"},
           {"mpirun -v \\\n  -np 16 \\\n  -npernode 8 \\\n ", "16/2"},
           {"srun -N 4 --ntasks-per-node=8", "32/4"},
           {"srun -N4 -n8", "8/4"},
           {"srun -N 2-4 -n 8 --ntasks-per-node 4", "8/?"},
           {"srun -N 4 -n 2", "2/?"},
           {"srun -N 4", "?/4"},
           {"flux run -N 4 -n 32", "32/4"},
           {"flux run -N4", "4/4"},
           {"flux run --nodes=2 --tasks-per-node=8", "16/2"},
           {"jsrun -n 12 -a 1 -c 1 -r 1", "12/12"},
           {"jsrun -n4 -r2 -a3", "12/2"},
           {"jsrun --nrs 8 --np 16", "16/?"},
           {"aprun -n 64 -N 16", "64/4"},
           {"lrun -N 2 -T 4", "8/2"},
           {"srun -n 4 osu_allreduce\nsrun -n 8", "?/?"}}) {
    EXPECT_EQ(
        shape_in(
            std::string(command) +
            " ./osu_allreduce\n# OSU MPI Allreduce Latency Test\n# Size Avg Latency(us)\n8 4.10\n"),
        shape)
        << command;
  }
  EXPECT_EQ(shape_in(case_log("osu-jsrun.log")), "12/12");
  EXPECT_EQ(shape_in(case_log("osu-conflicting-placement.log")), "2/?");
}

// Broadcast's columns say nothing of the ranks.
std::string broadcast_on(const std::string& devices) {
  std::string log =
      "# Collective test starting: broadcast_perf\n# nThread 1 nGpus 1 minBytes 1048576 maxBytes "
      "1048576\n# Using devices\n";
  for (int rank = 0; const char host : devices) {
    const std::string line = fmt::format(
        "#  Rank {} Group 0 Pid 7 on n{} device 0 [0000:{:02}:00] H100\n", rank, host, rank % 3);
    log += host == '.'   ? "...\n"
           : host == '-' ? ""
           : host == '!' ? replaced(line, "n! ", "nn9:1:1 [0] NCCL INFO x\n! ")
                         : line;
    ++rank;
  }
  return log +
         "#\n# size count type redop root time algbw busbw #wrong\n1048576 262144 float none 0 "
         "50.00 20.97 20.97 0\n# Out of bounds values : 0 OK\n";
}

TEST(LogPlacement, TrustsADamagedListOfDevicesOnlyAsFarAsItGoes) {
  EXPECT_EQ(shape_in(broadcast_on("aaabbb")), "6/2 na nb");
  EXPECT_EQ(shape_in(broadcast_on("a-ab!b")), "6/2 na nb");
  EXPECT_EQ(shape_in(broadcast_on("aa!ccc")), "6/?");
  EXPECT_EQ(shape_in(broadcast_on("a.---c")), "6/?");
  EXPECT_EQ(shape_in(broadcast_on("aaa.")), "?/?");
  EXPECT_EQ(shape_in("srun -N 2 -n 6 broadcast_perf\n" + broadcast_on("aaa")), "6/2");
  // Two containers of one name.
  EXPECT_EQ(shape_in(broadcast_on("aaaaaa")), "6/?");
}

TEST(LogPlacement, AnErrorNamesTheFlagsOfItsCommand) {
  const std::string log = "# OSU MPI Allreduce Latency Test\n# Size Avg Latency(us)\n8 4.10\n";
  EXPECT_THAT(refusal_of([&] { read_log(log, {.flag_prefix = "--from-"}); }),
              HasSubstr("give --from-ranks"));
}

}  // namespace
}  // namespace commgauge::testing
