#include "measure/engine/verification.hpp"

#include <fmt/format.h>

namespace commgauge {

void fill_buffers(const TrialContext& where, std::uint64_t step) {
  // Groups that run at once get different data, so that a message in the wrong group shows.
  const auto group = static_cast<std::uint64_t>(where.members.front());
  where.engine.workspace().fill(where.own.lockstep.round() + (group << 40U) + (step << 54U));
}

std::optional<Corruption> find_corruption(const TrialContext& where) {
  const std::optional<Mismatch> mismatch = where.engine.workspace().check();
  const RankContext& context = where.own;
  const double none = -context.ranks();
  std::array ends{mismatch ? -context.rank() : none, mismatch ? context.rank() : none};
  where.sync.max(ends);
  if (ends[1] < 0) return std::nullopt;

  const auto receiver = static_cast<int>(-ends[0]);
  std::array<double, 4> facts{all_ranks, 0, 0, 0};
  if (mismatch && receiver == context.rank()) {
    if (mismatch->source != all_ranks) {
      facts[0] = where.members.at(static_cast<std::size_t>(mismatch->source));
    }
    facts[1] = static_cast<double>(mismatch->offset);
    facts[2] = mismatch->expected;
    facts[3] = mismatch->found;
  }
  where.sync.max(facts);
  return Corruption{{static_cast<int>(facts[0]), static_cast<Bytes>(facts[1]),
                     static_cast<unsigned char>(facts[2]), static_cast<unsigned char>(facts[3])},
                    receiver,
                    static_cast<int>(ends[1])};
}

void mark_corrupt(Record& record, const Corruption& corruption, const Roster& roster) {
  const Mismatch& mismatch = corruption.mismatch;
  std::string text =
      fmt::format("{} received wrong data from {} at byte offset {}: 0x{:02x} instead of 0x{:02x}",
                  roster.describe(corruption.receiver),
                  mismatch.source == all_ranks ? "the reduction" : roster.describe(mismatch.source),
                  mismatch.offset, mismatch.found, mismatch.expected);
  if (corruption.last_receiver != corruption.receiver) {
    text += fmt::format("; {} has wrong data too", roster.describe(corruption.last_receiver));
  }
  record.status = Status::corrupt;
  record.reason = text;
  record.details.edit()->receiver = roster.endpoint(corruption.receiver, true);
}

}  // namespace commgauge
