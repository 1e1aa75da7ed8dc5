// nvbandwidth's matrices, as text or as the JSON of -j.
#include <fmt/ranges.h>

#include <filesystem>
#include <set>

#include "formats/logs/json_values.hpp"
#include "formats/logs/launchers.hpp"
#include "formats/logs/log.hpp"

namespace commgauge {
namespace {

using Matrix = std::vector<std::vector<std::optional<double>>>;

// One run, which gets its tests one by one.
class Nvbandwidth {
 public:
  Nvbandwidth(Log& log, std::size_t line)
      : log_(log), table_(log.start_table(log.start_run("nvbandwidth"), line, {})) {
    table_.is_placed = true;
    size_ = to_count(argument_of(log.current, {"-b", "--bufferSize"}));
  }

  void set_version(std::string_view version) {
    provenance().libraries["nvbandwidth"] = version;
    has_small_default_ = version.size() == 4 && version < "v0.7";
  }
  void set_host(std::string_view host) { host_ = host; }
  // "0: NVIDIA H100 80GB HBM3 (00000000:1a:00)", whatever stands before and after it.
  void add_device(std::string_view text) {
    const std::size_t colon = text.find(": ");
    if (colon == std::string_view::npos) return;
    text.remove_prefix(colon + 2);
    models_.emplace(text.substr(0, text.find(" (")));
    provenance().libraries["gpu"] = fmt::format("{}", fmt::join(models_, ", "));
  }
  void add_process(std::string_view host, std::string_view device) {
    processes_.push_back(fmt::format("{}:{}", host, device));
  }

  void add(std::string_view test, std::string_view description, const Matrix& matrix) {
    const bool is_two_way = contains(test, "bidirectional");
    const bool is_copy = contains(test, "host_") && contains(test, "memcpy");
    const bool is_link = contains(test, "device_to_device") && contains(test, "memcpy");
    // Each stream of a two-way test is in its total.
    if (is_two_way &&
        (contains(description, "1 bandwidth") || contains(description, "2 bandwidth")))
      return;
    const bool is_total = is_two_way && contains(description, "Total");
    if ((!is_copy && !is_link) || (is_copy && is_total)) {
      log_.skipped[fmt::format("nvbandwidth's {:.60}, which commgauge does not measure", test)] +=
          matrix.size();
      return;
    }
    table_.model = {.op = is_total                    ? Operation::bibandwidth
                          : is_link                   ? Operation::bandwidth
                          : test.starts_with("host_") ? Operation::host_to_device
                                                      : Operation::device_to_host,
                    .backend = BackendKind::cuda,
                    .memory = MemoryKind::cuda,
                    .ranks = is_link ? 2 : 1,
                    .method = RecordMethod{.tool = "nvbandwidth",
                                           .test = test,
                                           .timing = Timing::queued,
                                           .statistic = Statistic::first_rank}};
    // In these, every other GPU copies too while one is timed.
    if (is_copy && (test.starts_with("all_to_host") || test.starts_with("host_to_all")) &&
        !matrix.empty())
      table_.model.method.edit()->concurrent = static_cast<int>(matrix[0].size());
    for (std::size_t row = 0; row < matrix.size(); ++row) {
      for (std::size_t column = 0; column < matrix[row].size(); ++column) {
        const auto GBps = matrix[row][column];
        if (!GBps || (is_link && row == column)) continue;
        // The row's GPU does the work, so a read brings data to it. The printed arrows say the
        // opposite.
        const bool from_column = is_copy || contains(test, "read");
        add_cell(from_column ? column : row, is_link && from_column ? row : column,
                 is_total ? *GBps / 2 : *GBps);
      }
    }
  }

  void add_corruption(std::string_view test) {
    if (std::ranges::count(table_.rows, Status::corrupt, &Record::status) > 0) return;
    table_.model = {.op = Operation::bandwidth,
                    .backend = BackendKind::cuda,
                    .memory = MemoryKind::cuda,
                    .ranks = 2,
                    .nodes = 1,
                    .method = RecordMethod{.tool = "nvbandwidth", .test = test}};
    add_untimed_row(table_, bytes(), Status::corrupt,
                    fmt::format("a copy on {} gave wrong data", endpoint(0, false).host()));
  }

  void finish(std::string_view failure) {
    if (!failure.empty()) {
      provenance().state = RunState::failed;
      provenance().state_detail = failure;
      log_.gaps.push_back(
          fmt::format("{} has a run of nvbandwidth that did not finish: {}.", log_.name, failure));
    }
    table_.is_skipped = table_.rows.empty();
    if (table_.is_skipped) return;
    if (!size_)
      provenance().notes.push_back(
          fmt::format("nvbandwidth does not print its size, so its default of {} is assumed.",
                      format_memory(bytes())));
    if (host_.empty() && processes_.empty())
      provenance().notes.emplace_back(
          "This nvbandwidth log names no host, so the file's name is used as the host's name.");
  }

 private:
  Provenance& provenance() { return log_.runs.at(static_cast<std::size_t>(table_.run)); }
  [[nodiscard]] Bytes bytes() const {
    return static_cast<Bytes>(size_.value_or(has_small_default_ ? 64 : 512)) * mebibyte;
  }

  [[nodiscard]] Endpoint endpoint(std::size_t gpu, bool is_process) const {
    if (is_process && gpu < processes_.size()) return processes_[gpu];
    const std::string file = std::filesystem::path(log_.name).filename().string();
    return fmt::format("{}:{}", host_.empty() ? file.substr(0, file.find_first_of(". :")) : host_,
                       gpu);
  }

  void add_cell(std::size_t src, std::size_t dst, double GBps) {
    Record* row =
        GBps > 0 ? add_row(log_, table_, bytes(), static_cast<double>(bytes()) / GBps / 1e3)
                 : &add_untimed_row(table_, bytes(), Status::skipped, "nvbandwidth gives no rate");
    if (row == nullptr) return;
    const bool spans_hosts = row->method->test.view().starts_with("multinode");
    row->src = endpoint(src, spans_hosts);
    row->dst = endpoint(dst, spans_hosts);
    const Label host = row->src.host();
    row->nodes = host == row->dst.host() ? 1 : 2;
    if (std::ranges::count(table_.group.hosts, host) == 0) table_.group.hosts.push_back(host);
  }

  Log& log_;
  Table& table_;
  std::optional<int> size_;  // in MiB
  bool has_small_default_ = false;
  std::string host_;
  std::vector<std::string> processes_;
  std::set<std::string> models_;
};

// "Running host_to_device_memcpy_ce."
bool names_a_test(const Words& words) {
  return words.size() == 2 && spells(words[0], "running") && words[1].ends_with('.') &&
         (words[1].ends_with("_ce.") || words[1].ends_with("_sm.") ||
          words[1] == "device_local_copy.");
}

bool is_nvbandwidth_title(const Words& words) {
  return words.size() == 3 && spells(words[0], "nvbandwidth") && spells(words[1], "version:");
}

class NvbandwidthText final : public TableReader {
 public:
  explicit NvbandwidthText(Log& log) : log_(log) {}

  void read(const LogLine& line) override {
    const Words& words = line.words;
    if (words.empty()) return;
    if (is_nvbandwidth_title(words)) finish();
    if (!run_ && (is_nvbandwidth_title(words) || names_a_test(words)))
      run_.emplace(log_, line.number);
    if (!run_) return;
    if (is_nvbandwidth_title(words)) run_->set_version(words[2]);
    if (words.size() > 2 && words[0] == "Device" && words[1] == "0:" && !lone_word_.empty())
      run_->set_host(lone_word_);
    if (words.size() > 2 && words[0] == "Device" && is_digit(words[1][0]))
      run_->add_device(line.text);
    if (words.size() > 4 && words[0] == "Process" && words[3] == "device") {
      const Words names = split_words({words[2].begin(), words[4].end()}, " ():");
      if (names.size() == 3) run_->add_process(names[0], names[2]);
    }
    if (words.size() == 1 && !squeezed(words[0]).empty()) lone_word_ = words[0];
    if (names_a_test(words)) {
      end_test();
      test_ = words[1].substr(0, words[1].size() - 1);
    } else if (contains(line.text, "Invalid value when checking the pattern")) {
      run_->add_corruption(test_);
    } else if (words[0] == "Error:" || words[0] == "ERROR:") {
      fail(line.text);
    } else if (line.text.ends_with("(GB/s)") || line.text.ends_with("(ns)") ||
               line.text.ends_with(" BW")) {
      end_matrix();
      description_ = line.text;
    } else if (!description_.empty()) {
      read_row(line);
    }
  }

  void fail(std::string_view why) override {
    if (run_ && failure_.empty()) failure_ = why.substr(0, 200);
  }

  void finish() override {
    end_test();
    if (run_) run_->finish(std::exchange(failure_, {}));
    run_.reset();
    lone_word_.clear();
  }

  Table* table() override { return nullptr; }

 private:
  void read_row(const LogLine& line) {
    const Words& cells = line.words;
    if (cells[0] == "SUM" || cells[0] == "&&&&") return end_matrix();
    if (!is_digit(cells[0][0]) ||
        std::exchange(columns_, columns_ == 0 ? cells.size() : columns_) == 0)
      return;
    const bool is_cut = !line.is_whole && cells.back() != "N/A" &&
                        (cells.back().size() < 4 || cells.back().end()[-3] != '.');
    if (cells.size() != columns_ + 1 || is_cut ||
        to_number<std::size_t>(cells[0]) != matrix_.size()) {
      return fail("a row of its matrix breaks off or is garbled");
    }
    auto& row = matrix_.emplace_back();
    for (std::size_t i = 1; i < cells.size(); ++i) row.push_back(to_number<double>(cells[i]));
  }

  void end_matrix() {
    if (run_ && !matrix_.empty()) {
      run_->add(test_, description_, matrix_);
      has_matrix_ = true;
      if (contains(test_, "device_to_device_") && contains(test_, "memcpy") &&
          matrix_.size() < columns_)
        fail(silent_death);
    }
    matrix_.clear();
    description_.clear();
    columns_ = 0;
  }

  void end_test() {
    end_matrix();
    if (!std::exchange(has_matrix_, false) && !test_.empty())
      fail(fmt::format("{} has no matrix", test_));
    test_.clear();
  }

  Log& log_;
  std::optional<Nvbandwidth> run_;
  std::string lone_word_;  // the last, which above the devices is the host's name
  std::string failure_;
  std::string test_;
  std::string description_;
  std::size_t columns_ = 0;
  Matrix matrix_;
  bool has_matrix_ = false;
};

void add_json_test(const Json& test, Nvbandwidth& run) {
  Matrix matrix;
  for (const Json& cells : member(test, "bandwidth_matrix")) {
    auto& row = matrix.emplace_back();
    for (const Json& cell : cells) row.push_back(to_number<double>(text_of(cell)));
  }
  if (matrix.empty()) return;
  // The matrices of a two-way test stand one under the other, and the description is the last
  // one's.
  const std::string name = text_of(member(test, "name"));
  const std::size_t rows = contains(name, "device_to_device") ? matrix[0].size() : 1;
  matrix.erase(matrix.begin(),
               matrix.end() - static_cast<std::ptrdiff_t>(std::min(rows, matrix.size())));
  run.add(name, text_of(member(test, "bandwidth_description")), matrix);
}

}  // namespace

LogFormat nvbandwidth_format() {
  return {[](const Words& words, bool /*is_comment*/) {
            return is_nvbandwidth_title(words) || names_a_test(words);
          },
          [](Log& log) -> std::unique_ptr<TableReader> {
            return std::make_unique<NvbandwidthText>(log);
          }};
}

bool is_nvbandwidth_json(std::string_view start) {
  return contains(start.substr(0, 64), "\"nvbandwidth\"");
}

Log read_nvbandwidth_json(std::istream& in, const std::string& name) {
  Json root;
  const bool is_whole =
      parse_in_parts(in, name, [&](int depth, Json::parse_event_t event, Json& value) {
        if (depth == 1 && event == Json::parse_event_t::object_end) root = value;
        return true;
      });
  if (!is_whole) throw InputError(name + " is cut off; run nvbandwidth again");
  Log log{name};
  Nvbandwidth run(log, 1);
  run.set_version(text_of(member(root, "version")));
  run.set_host(text_of(member(root, "Hostname")));
  for (const Json& device : member(root, "GPU Device list")) run.add_device(text_of(device));
  std::string failure = text_of(member(root, "error"));
  for (const Json& test : member(root, "testcases")) {
    add_json_test(test, run);
    if (text_of(member(test, "status")) == "Error")
      failure = text_of(member(test, "name")) + " failed";
  }
  run.finish(failure);
  return log;
}

}  // namespace commgauge
