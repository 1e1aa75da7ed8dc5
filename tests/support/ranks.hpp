// Ranks on this host that know of each other only what torchrun's variables say.
#pragma once

#include <unistd.h>

#include "support/shell.hpp"

namespace commgauge::testing {

// Two ports of this test's own, below those that the kernel gives out.
inline int master_port() { return 10'000 + 2 * (getpid() % 5000); }

inline std::string meeting_place() {
  return fmt::format("MASTER_ADDR=127.0.0.1 MASTER_PORT={}", master_port());
}

class RanksTest : public ShellTest {
 protected:
  // In the script, `start RANK ARGUMENTS` starts one in the background, in a folder and under a
  // node name of its own, and leaves its id in pid[RANK]. `codes` waits, and prints the exit codes.
  // Rank 0's folder is h0, and has its output in `out` and `err`.
  Outcome ranks(int size, const std::string& script) {
    return shell(fmt::format(R"sh(export {} WORLD_SIZE={}
        start() {{
          mkdir -p h$1
          (cd h$1; RANK=$1 LOCAL_RANK=0 COMMGAUGE_NODE_NAME=h$1 exec $commgauge "${{@:2}}" >out 2>err) &
          pid[$1]=$!
        }}
        start_all() {{ for ((r = 0; r < WORLD_SIZE; r++)); do start $r "$@"; done; }}
        until_said() {{ for _ in {{1..600}}; do grep -qs "$1" h0/err && return; sleep 0.05; done; }}
        codes() {{ for one in "${{pid[@]}}"; do wait $one; echo -n "$? "; done; tail h*/err >&2; }}
        trap 'kill -KILL $(jobs -p) 2>/dev/null' EXIT
        {})sh",
                             meeting_place(), size, script));
  }

  // A run that must succeed on every rank.
  Results measure(int size, const std::string& arguments) {
    const Outcome run = ranks(size, "start_all " + arguments + " --out r.json; codes");
    EXPECT_EQ(count_in(' ' + run.out, " 0"), size) << run.out << run.err;
    return saved("h0/r.json");
  }
};

}  // namespace commgauge::testing
