#include "formats/csv/lost_verdict.hpp"

#include <fmt/format.h>

#include "results/text.hpp"

namespace commgauge {

Provenance kept_by_csv(const Provenance& launch) {
  return {.state = launch.state, .imported_from = "-", .started = launch.started};
}

void LossReader::add(const Record& record, std::string_view verdict, std::string_view uncleared) {
  has_failed_row_ |= record.status != Status::ok && record.status != Status::skipped;
  if (verdict.empty()) return;
  is_fail_ = verdict == "fail";
  if (uncleared == "src" || uncleared == "both") uncleared_.insert(record.src.host());
  if (uncleared == "dst" || uncleared == "both") uncleared_.insert(record.dst.host());
}

std::optional<Coverage> LossReader::coverage(const Provenance& launch) const {
  const bool is_unfinished = launch.state != RunState::complete;
  // A log that ends early has a failed row, which speaks for it.
  if (!is_fail_ && (!is_unfinished || has_failed_row_)) return std::nullopt;
  Coverage entry{.subject = launch.source.path.empty() ? launch.imported_from : launch.source.path,
                 .started = launch.started};
  if (is_unfinished && is_fail_ != true) {
    entry.reason = fmt::format("The run in {} did not finish.", entry.subject);
  } else {
    entry.reason = fmt::format(
        "{} gave {} before it was converted to CSV, and CSV cannot record the reason. Run diagnose "
        "on "
        "the files that the CSV was made from.",
        entry.subject, is_fail_ == true ? "FAIL" : "UNKNOWN");
  }
  for (const Label host : uncleared_) {
    if (!host.empty()) entry.hosts.push_back(host.str());
  }
  std::ranges::sort(entry.hosts, natural_less);
  return entry;
}

}  // namespace commgauge
