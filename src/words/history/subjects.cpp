#include "results/text.hpp"
#include "words/comparison/comparison_words.hpp"
#include "words/diagnosis/phrases.hpp"
#include "words/diagnosis/words.hpp"
#include "words/history/history_words.hpp"

namespace commgauge {
namespace {

std::string followed_matrix_name(const history_subject::Matrix& matrix) {
  std::vector<std::string> details;
  const std::string test = title_of(matrix.test);
  if (!test.empty() && matrix.op == Operation::bandwidth) details.push_back(test);
  if (const auto& path = matrix.path)
    details.push_back(fmt::format("{}, {} memory", name_of(path->first), name_of(path->second)));
  // The test of any other operation names it already.
  std::string name = matrix.op == Operation::bandwidth || matrix.op == Operation::latency
                         ? std::string(name_of(matrix.op))
                         : test;
  if (!details.empty()) name += fmt::format(" ({})", list_some(details));
  return matrix.is_local ? name + " inside hosts" : name;
}

struct HistorySubjectWords {
  std::string operator()(const history_subject::Sweep& sweep) const { return describe(sweep.key); }
  std::string operator()(const history_subject::AllPairs& all) const {
    return followed_matrix_name(all.matrix) + (all.matrix.is_local ? "" : " between hosts");
  }
  std::string operator()(const history_subject::Rail& rail) const {
    return fmt::format("{} of rail {}", followed_matrix_name(rail.matrix), rail.rail);
  }
  std::string operator()(const history_subject::Endpoints& some) const {
    return fmt::format("{} {} {}", followed_matrix_name(some.matrix),
                       preposition_before_host(some.direction), list_some(some.endpoints, 6));
  }
  std::string operator()(const history_subject::Diagnosed& diagnosed) const {
    return describe_fault(diagnosed.fault);
  }
  std::string operator()(const history_subject::FailedOperation& failure) const {
    return fmt::format("{} on {} ranks {}", name_of(failure.op), failure.ranks,
                       describe_failure(failure.status, failure.reason));
  }
};

}  // namespace

std::string title_of(const RunStamp& run) {
  return run.time_s ? fmt::format("{} ({})", run.name, format_date(*run.time_s)) : run.name;
}

std::string describe_fault(const KeptFault& fault) { return fault ? summary_of(*fault) : ""; }

std::string describe_size_range(std::pair<Bytes, Bytes> sizes) {
  const auto [least, most] = sizes;
  return least == most ? format_memory(least) : format_memory(least) + " to " + format_memory(most);
}

std::string describe_without_sizes(const history_subject::Any& subject) {
  return std::visit(HistorySubjectWords(), subject);
}

std::string describe_subject(const history_subject::Any& subject) {
  std::string text = describe_without_sizes(subject);
  const auto* const sweep = std::get_if<history_subject::Sweep>(&subject);
  if (sweep != nullptr && sweep->sizes) text += ", " + describe_size_range(*sweep->sizes);
  return text;
}

}  // namespace commgauge
