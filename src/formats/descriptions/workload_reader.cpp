// The workload files of SimAI and AICB.
#include <algorithm>
#include <cmath>
#include <set>

#include "commgauge/error.hpp"
#include "commgauge/formats.hpp"
#include "formats/text/line_reader.hpp"
#include "formats/text/words.hpp"
#include "results/text.hpp"

namespace commgauge {
namespace {

constexpr double most_rows = 10'000'000;
constexpr double most_gpus = 1 << 20;
constexpr double longest_compute_ns = 1e15;
constexpr std::size_t longest_preamble = 100;

bool is_policy(std::string_view word) {
  return word.starts_with("hybrid_") || word == "micro" || word == "data" || word == "model" ||
         word == "distributed_inference";
}

class WorkloadReader {
 public:
  WorkloadReader(std::istream& in, const std::string& name) : lines_(in, name), workload_{name} {}

  Workload read() {
    read_header();
    if (!refill()) lines_.fail("the file ends before the line that gives the number of rows");
    const auto count = static_cast<std::size_t>(number("the number of rows", most_rows));
    if (count == 0) lines_.fail("the workload has no rows");
    while (workload_.rows.size() < count) {
      if (!refill()) {
        lines_.fail(fmt::format("the file is truncated: it declares {} rows, and ends after {}",
                                count, workload_.rows.size()));
      }
      read_row();
    }
    if (refill()) {
      lines_.fail(
          fmt::format("the file declares {}, but has more. Correct the number of rows at its top",
                      count_of(count, "row")));
    }
    for (const auto* list : {&workload_.checkpoints, &workload_.checkpoint_initiators}) {
      if (list->empty() || *std::ranges::max_element(*list) < count) continue;
      throw InputError(fmt::format("{}, line {}: a checkpoint lies beyond the last row",
                                   workload_.name, header_line_));
    }
    return std::move(workload_);
  }

 private:
  // Whether any word is left. Line ends mean nothing between rows.
  bool refill() {
    while (next_ == words_.size()) {
      const auto line = lines_.next();
      if (!line) return false;
      words_ = split_words(line->substr(0, line->find('#')), " \t,;\"");
      next_ = 0;
    }
    return true;
  }

  std::string_view word(std::string_view what) {
    if (!refill()) lines_.fail(fmt::format("the file is truncated: it ends before {}", what));
    return words_[next_++];
  }

  double number(std::string_view what, double most) {
    const std::string_view text = word(what);
    const auto value = to_number<double>(text);
    if (value && *value <= most) return value.value();
    lines_.fail(
        fmt::format("'{:.40}' should be {}, which is a number from 0 to {:.0f}", text, what, most));
  }

  int count(std::string_view key) {
    const double value = number(key, most_gpus);
    if (value != std::floor(value)) lines_.fail(fmt::format("{} must be a whole number", key));
    return static_cast<int>(value);
  }

  void find_policy() {
    std::string first;
    while (refill() && lines_.number() <= longest_preamble) {
      const std::string policy = lower_case(words_[0]);
      // A title may start with "Model" or "Data" too.
      const bool is_header = words_.size() == 1 || policy.starts_with("hybrid_") ||
                             std::ranges::any_of(words_, [](auto w) { return w.ends_with(':'); });
      if (is_policy(policy) && is_header) return;
      if (first.empty()) first = words_[0];
      next_ = words_.size();
    }
    throw InputError(fmt::format(
        "{}, line 1: {}; a SimAI or AICB workload starts with a policy, such as "
        "HYBRID_TRANSFORMER_FWD_IN_BCKWD or MICRO",
        workload_.name, first.empty() ? "it is empty" : fmt::format("'{:.40}' is unknown", first)));
  }

  void read_header() {
    find_policy();
    header_line_ = lines_.number();
    const std::string policy = lower_case(word(""));
    JobSizes& sizes = workload_.sizes;
    workload_.recomputes = policy == "hybrid_transformer_fwd_in_bckwd";
    rows_name_a_policy_ = policy == "hybrid_customized";
    if (policy == "micro" || policy == "data") sizes.tp = 1;
    const std::map<std::string_view, std::optional<int>*> counts{
        {"model_parallel_npu_group", &sizes.tp},
        {"ep", &sizes.ep},
        {"expert_parallel_npu_group", &sizes.ep},
        {"pp", &sizes.pp},
        {"vpp", &sizes.vpp},
        {"ga", &sizes.ga},
        {"all_gpus", &sizes.gpus}};
    std::set<std::string> keys;
    while (next_ < words_.size()) {
      std::string key = lower_case(word(""));
      if (key.ends_with(':')) key.pop_back();
      if (next_ == words_.size() || contains(key, ":") || is_digit(key[0])) {
        lines_.fail(fmt::format("the header has '{:.40}' where 'key: value' is expected", key));
      }
      if (!keys.insert(key).second)
        lines_.fail(fmt::format("the header has {:.40} twice; keep one", key));
      if (const auto found = counts.find(key); found != counts.end()) {
        *found->second = count(key);
      } else if (key == "pp_comm") {
        sizes.pp_bytes = static_cast<Bytes>(number(key, largest_size));
      } else if (key == "checkpoints" || key == "checkpoint_initiates") {
        auto& rows = key == "checkpoints" ? workload_.checkpoints : workload_.checkpoint_initiators;
        for (int left = count(key); left > 0; --left) {
          rows.push_back(static_cast<std::size_t>(number("the row of a checkpoint", most_rows)));
        }
      } else if (key == "mode" || key == "dlrm_last_bottom_layer") {
        ++next_;
      } else {
        lines_.fail(fmt::format("the header's key '{:.40}' is unknown; correct or remove it", key));
      }
    }
  }

  void read_collective(Phase& phase) {
    const std::string_view token = word("a collective");
    std::string name = lower_case(token);
    phase.group = phase.pass == Pass::weight_gradient ? Parallelism::dp : Parallelism::tp;
    if (name == "none") return;
    for (const Parallelism group : {Parallelism::dp_ep, Parallelism::ep}) {
      if (!name.ends_with(fmt::format("_{}", name_of(group)))) continue;
      phase.group = group;
      name.resize(name.size() - name_of(group).size() - 1);
      break;
    }
    phase.op = operation_called(name);
    if (phase.op == Operation::broadcast || phase.op == Operation::reduce ||
        std::ranges::count(bus_table_collectives, phase.op) > 0) {
      return;
    }
    lines_.fail(fmt::format(
        "'{:.40}' is not NONE, ALLREDUCE, ALLGATHER, REDUCESCATTER, ALLTOALL, BROADCAST or REDUCE, "
        "which may end in _EP or _DP_EP",
        token));
  }

  void read_row() {
    WorkloadRow row{std::string(word("")), lines_.number()};
    if (refill() && words_[next_].starts_with('-')) words_[next_].remove_prefix(1);
    number("a row's dependency", most_rows);
    for (std::size_t i = 0; i < row.phases.size(); ++i) {
      Phase& phase = row.phases.at(i);
      phase.pass = static_cast<Pass>(i);
      phase.compute_ns = number("a compute time in ns", longest_compute_ns);
      read_collective(phase);
      phase.bytes = static_cast<Bytes>(number("a size in bytes", largest_size));
    }
    number("a row's update time", longest_compute_ns);
    if (rows_name_a_policy_) word("a row's policy");
    workload_.rows.push_back(std::move(row));
  }

  LineReader lines_;
  Workload workload_;
  Words words_;
  std::size_t next_ = 0;
  std::size_t header_line_ = 1;
  bool rows_name_a_policy_ = false;
};

}  // namespace

Workload read_workload(std::istream& in, const std::string& name) {
  return WorkloadReader(in, name).read();
}

}  // namespace commgauge
