// The JSON of nccl-tests' -J. Its "env" is the whole environment, secrets included: it is dropped
// as it is parsed.
#include <algorithm>
#include <istream>

#include "formats/logs/json_values.hpp"
#include "formats/logs/nccl/nccl_run.hpp"
#include "formats/text/harmless.hpp"
#include "results/text.hpp"

namespace commgauge {
namespace {

class NcclJson {
 public:
  explicit NcclJson(Log& log)
      : log_(log),
        table_(log.start_table(log.start_run("nccl-tests"), 1,
                               {.backend = BackendKind::nccl,
                                .memory = MemoryKind::cuda,
                                .method = RecordMethod{.tool = "nccl-tests"}})) {}

  // Takes each part as it ends, so that a file that a crash cut off still gives what it has.
  bool take(int depth, Json::parse_event_t event, const Json& value) {
    using Event = Json::parse_event_t;
    if (event == Event::key) {
      if (depth == 1) member_ = text_of(value);
      return value != "env" && value != "times_us" && value != "per_process_max_times_us";
    }
    if (event == Event::object_start || event == Event::array_start || member_ == "env")
      return true;
    if (depth == 2 && member_ == "results" && value.is_object()) {
      take_row(value);
      return false;
    }
    if (depth == 1) take_member(value);
    return depth != 1;
  }

  void finish(bool is_whole) {
    if (!has_config_ && run_.program.empty() && run_.rows.empty()) log_.runs.clear();
    if (log_.runs.empty()) return log_.tables.clear();
    run_.breaks_off = !is_whole;
    conclude(run_, table_, log_);
  }

 private:
  void take_member(const Json& value) {
    Provenance& provenance = log_.runs.back();
    if (member_ == "args" && value.is_array() && !value.empty()) {
      for (const Json& word : value) provenance.command.push_back(text_of(word));
      if (contains(provenance.command[0], "_perf"))
        run_.program = short_path(provenance.command[0]);
    } else if (member_ == "nccl_version") {
      provenance.libraries["nccl"] = nccl_version_text(to_number<int>(text_of(value)).value_or(0));
    } else if (member_ == "config") {
      take_config(value);
    } else if (member_ == "out_of_bounds") {
      run_.is_correct = number_at<double>(value, "count").value_or(0) == 0 &&
                        text_of(member(value, "okay")) != "false";
    } else if (member_ == "errors" && value.is_array() && !value.empty()) {
      run_.failure = text_of(value[0]);
    }
  }

  void take_config(const Json& config) {
    has_config_ = true;
    run_.first_size = number_at<Bytes>(config, "minimum_bytes").value_or(0);
    run_.last_size = number_at<Bytes>(config, "maximum_bytes").value_or(0);
    run_.factor = std::min<Bytes>(number_at<Bytes>(config, "step_factor").value_or(0), 64);
    run_.step = number_at<Bytes>(config, "step_bytes").value_or(0);
    table_.model.details.edit()->iterations = number_at<std::uint64_t>(config, "iterations");
    table_.model.method.edit()->timing = number_at<int>(config, "graph") > 0 ? Timing::graph
                                         : text_of(member(config, "blocking_collectives")) == "true"
                                             ? Timing::single
                                             : Timing::queued;
    // There is one entry for each process, however many GPUs it drives.
    const double each = number_at<double>(config, "nthreads").value_or(1) *
                        number_at<double>(config, "ngpus").value_or(1);
    note_aggregation(number_at<int>(config, "aggregated_iterations"), table_);
    if (each >= 1 && each <= most_ranks) run_.gpus_per_process = static_cast<int>(each);
    const Json& devices = member(config, "devices");
    if (!devices.is_array() || each * static_cast<double>(devices.size()) > most_ranks) return;
    for (const Json& device : devices) {
      const NcclDevice first{number_at<int>(device, "group").value_or(0),
                             text_of(member(device, "hostname")),
                             first_line(text_of(member(device, "device_info")))};
      for (int i = 0; i < each; ++i) run_.devices.emplace(run_.devices.size(), first);
    }
    run_.has_all_devices = true;
  }

  void take_row(const Json& result) {
    const auto size = number_at<Bytes>(result, "size");
    if (!size) return;
    NcclRow& row = run_.rows.emplace_back(NcclRow{
        *size, number_at<std::uint64_t>(result, "count").value_or(0),
        nccl_type_called(text_of(member(result, "type"))),
        parse_name<Reduction>(text_of(member(result, "redop"))), number_at<int>(result, "root")});
    for (const bool in_place : {false, true}) {
      const Json& figures = member(result, in_place ? "in_place" : "out_of_place");
      if (!figures.is_object()) continue;
      run_.times_the_cpu |= figures.contains("cpu_time");
      const auto at = [&](const char* key) { return number_at<double>(figures, key).value_or(0); };
      row.placements.push_back(
          {in_place, at("time"), at("alg_bw"), at("bus_bw"), number_at<double>(figures, "nwrong")});
      const Json& samples =
          member(result, in_place ? "in_place_per_iter" : "out_of_place_per_iter");
      row.placements.back().tails = {
          number_at<float>(samples, "min_us"), number_at<float>(samples, "max_us"),
          number_at<float>(samples, "p50_us"), number_at<float>(samples, "p95_us"),
          number_at<float>(samples, "p99_us")};
    }
  }

  Log& log_;
  Table& table_;
  NcclRun run_;
  std::string member_;
  bool has_config_ = false;
};

}  // namespace

bool is_nccl_json(std::string_view start) { return contains(start, "\"args\""); }

Log read_nccl_json(std::istream& in, const std::string& name) {
  Log log{name};
  NcclJson reader(log);
  reader.finish(
      parse_in_parts(in, name, [&](int depth, Json::parse_event_t event, const Json& value) {
        return reader.take(depth, event, value);
      }));
  return log;
}

}  // namespace commgauge
