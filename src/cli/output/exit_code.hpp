#pragma once

namespace commgauge::cli {

enum ExitCode : int {
  exit_ok = 0,
  exit_fault = 1,
  exit_usage = 2,
  exit_no_answer = 3,
};

}  // namespace commgauge::cli
