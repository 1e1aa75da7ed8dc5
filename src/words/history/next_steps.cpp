// What to do about an event of a history.
#include "results/text.hpp"
#include "words/history/history_words.hpp"

namespace commgauge {
namespace {

struct EventStepWords {
  const Event& event;
  const History& history;

  // A fault that lasts shows in the latest run, too, but that run may lack the host.
  [[nodiscard]] const std::string& bad_run() const {
    return history.runs[std::max(event.run, event.until)].name;
  }
  [[nodiscard]] std::string unless_set_up_changed(std::string_view step) const {
    return event.differences.empty()
               ? std::string(step)
               : "Undo the changes to the set-up one at a time to find the cause.";
  }

  std::string operator()(const history_subject::Sweep& /*sweep*/) const {
    return unless_set_up_changed(
        "Run commgauge check to look for a slow host or link. If it passes, find out what was "
        "updated at that time.");
  }
  std::string operator()(const history_subject::AllPairs& /*all*/) const {
    return unless_set_up_changed(
        "Check what all hosts share: switches, drivers, firmware and other jobs' traffic.");
  }
  std::string operator()(const history_subject::Rail& rail) const {
    return fmt::format("Check the switches of rail {}, and the firmware of its NICs.", rail.rail);
  }
  std::string operator()(const history_subject::Endpoints& some) const {
    return fmt::format(
        "Check the link speed, PCIe width, cable and switch port of {}. Run commgauge diagnose on "
        "{} before you drain anything.",
        list_some(some.endpoints, 3), bad_run());
  }
  std::string operator()(const history_subject::Diagnosed& /*diagnosed*/) const {
    return fmt::format("Run commgauge diagnose on {} to see the evidence and what to repair.",
                       bad_run());
  }
  std::string operator()(const history_subject::FailedOperation& /*failure*/) const {
    return fmt::format("Run commgauge diagnose on {} to locate the failure.", bad_run());
  }
};

}  // namespace

std::string next_step_of(const Event& event, const History& history) {
  // One bad run may be noise, so it sends nobody to a cable.
  if (event.is_current && event.kind == EventKind::outlier &&
      std::holds_alternative<history_subject::Endpoints>(event.subject))
    return "Measure again to see whether it lasts.";
  return event.is_current ? std::visit(EventStepWords{event, history}, event.subject) : "";
}

}  // namespace commgauge
