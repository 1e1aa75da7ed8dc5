// CSV holds only records. These columns keep a verdict that rests on more from turning into a pass.
#pragma once

#include <span>
#include <unordered_set>

#include "commgauge/results.hpp"

namespace commgauge {

inline constexpr std::string_view run_state_column = "run_state";
inline constexpr std::string_view lost_verdict_column = "lost_verdict";
inline constexpr std::string_view uncleared_column = "uncleared";

// Of a launch whose records alone look better than it was.
struct LostVerdict {
  bool is_fail = false;             // else unknown
  std::unordered_set<Label> hosts;  // that only the records would clear
};

// `losses` has one entry for each launch, or none. Several may point to the same.
void write_csv(std::ostream& out, const Results& results,
               std::span<const LostVerdict* const> losses);

// The launch as the reader of a CSV gets it back.
Provenance kept_by_csv(const Provenance& launch);

// Gathers those columns from the rows of one launch.
class LossReader {
 public:
  // An empty cell stands for a column that is not there.
  void add(const Record& record, std::string_view verdict, std::string_view uncleared);
  // What keeps the launch from a pass, if anything does.
  [[nodiscard]] std::optional<Coverage> coverage(const Provenance& launch) const;

 private:
  std::optional<bool> is_fail_;
  bool has_failed_row_ = false;
  std::unordered_set<Label> uncleared_;
};

}  // namespace commgauge
