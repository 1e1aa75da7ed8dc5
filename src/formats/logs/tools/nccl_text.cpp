// The text that nccl-tests and rccl-tests print, in every layout.
#include <algorithm>

#include "commgauge/error.hpp"
#include "formats/logs/tools/nccl_run.hpp"

namespace commgauge {
namespace {

// A run prints these in this order, though older ones and excerpts lack some.
enum class Part : std::uint8_t { none, version, name, settings, devices, headings };

Part part_of(const Words& words) {
  if (words.size() < 3 || words[0] != "#") return Part::none;
  if (words[1].ends_with("ccl-tests") && words[2] == "version") return Part::version;
  if (words.size() == 5 && words[1] == "Collective" && words[3] == "starting:") return Part::name;
  if (words[1].starts_with("nThread") && words.size() > 4) return Part::settings;
  if (words[1] == "Using" && words[2] == "devices") return Part::devices;
  const bool are_headings = words[1] == "size" && words[2] == "count" && words.size() >= 8;
  return are_headings ? Part::headings : Part::none;
}

bool is_figure(std::string_view cell) {
  if (cell.ends_with('*')) cell.remove_suffix(1);  // rccl-tests' mark on an error that is too large
  return to_number<double>(cell) || cell == "N/A" || cell == "inf" || cell.ends_with("nan");
}

std::optional<double> wrong_values(std::string_view cell) {
  return cell == "N/A" ? std::nullopt : std::optional(to_number<double>(cell).value_or(1e15));
}

class NcclText final : public TableReader {
 public:
  explicit NcclText(Log& log) : log_(log) {}

  void read(const LogLine& line) override {
    const Words& words = line.words;
    if (const Part part = part_of(words); part != Part::none) return read_part(part, line);
    if (words[0] != "#") return read_cells(line);
    if (line.text.starts_with("# Out of bounds")) return read_footer(words);
    if (table_ == nullptr) return;
    if (words.size() > 2 && words[1] == "Rank") return read_device(words);
    run_.has_all_devices = !run_.devices.empty();
    if (contains(line.text, "Blocking Enabled")) table_->model.timing = Timing::single;
    if (contains(line.text, "Reducing maxBytes")) run_.last_size = size_after(words, "to");
    if (contains(line.text, "in-place")) starts_in_place_ = !contains(line.text, "out-of-place");
  }

  void fail(std::string_view why) override {
    if (table_ != nullptr && run_.failure.empty()) run_.failure = why;
  }

  void finish() override {
    if (table_ == nullptr) return;
    end_row();
    conclude(run_, *table_, log_);
    if (table_->died_at && run_.failure.empty()) unfinished_.push_back(table_);
    last_ = std::exchange(table_, nullptr);
    run_ = {};
    part_ = Part::none;
  }

  Table* table() override { return table_; }

 private:
  static Bytes size_after(const Words& words, std::string_view label) {
    return to_number<Bytes>(word_after(words, label)).value_or(0);
  }

  Facts& libraries() { return log_.runs.at(static_cast<std::size_t>(table_->run)).libraries; }

  void start(std::size_t line) {
    finish();
    run_.program = log_.launch.program.starts_with("osu_") ? "" : log_.launch.program;
    run_.launched_ranks = log_.launch.group.ranks;
    Group group = log_.launch.group;
    group.ranks.reset();
    const char* const tool =
        log_.launch.libraries.contains("rccl-tests") ? "rccl-tests" : "nccl-tests";
    table_ =
        &log_.start_table(log_.start_run(tool), line,
                          {.backend = BackendKind::nccl, .memory = MemoryKind::cuda, .tool = tool});
    table_->group = std::move(group);
    starts_in_place_ = false;
  }

  void read_part(Part part, const LogLine& line) {
    const Words& words = line.words;
    if (table_ == nullptr || part <= part_) start(line.number);
    part_ = part;
    if (part == Part::version) read_version(words);
    if (part == Part::name) run_.program = words.back();
    if (part == Part::settings) read_settings(words);
    if (part == Part::headings) read_headings(words);
  }

  void read_version(const Words& words) {
    log_.launch.libraries[std::string(words[1])] = word_after(words, "version");
    for (const std::string_view word : words) {
      if (!contains(word, "-library=")) continue;
      const int code = to_number<int>(word.substr(word.find('=') + 1)).value_or(0);
      libraries()["nccl"] = nccl_version_text(code);
    }
  }

  void read_settings(Words words) {
    for (std::string_view& word : words) {
      if (word.ends_with(':')) word.remove_suffix(1);  // some rccl-tests have one after each label
    }
    run_.first_size = size_after(words, "minBytes");
    run_.last_size = size_after(words, "maxBytes");
    const std::string_view step = word_after(words, "step");
    const Bytes amount = to_number<Bytes>(step.substr(0, step.find('('))).value_or(0);
    run_.factor = contains(step, "factor") ? std::min<Bytes>(amount, 64) : 0;
    run_.step = amount;
    const auto threads = to_count(words[2]);
    const auto gpus = to_count(word_after(words, "nGpus"));
    if (threads && gpus && *threads <= most_ranks / *gpus) run_.gpus_per_process = *threads * *gpus;
    const auto warm_up = std::ranges::find(words, "iters");
    if (warm_up != words.end()) {
      table_->model.iterations =
          to_number<std::uint64_t>(word_after({warm_up + 1, words.end()}, "iters"));
    }
    table_->model.timing = size_after(words, "graph") > 0 ? Timing::graph : Timing::queued;
  }

  void read_device(const Words& words) {
    const auto rank = to_number<int>(words[2]);
    const std::string_view host = word_after(words, "on");
    if (!rank || *rank >= most_ranks || host.empty()) return;
    const auto address = std::ranges::find_if(words, [](auto word) { return word.ends_with(']'); });
    const std::string_view name = words.end() - address < 2
                                      ? std::string_view()
                                      : std::string_view(address[1].begin(), words.back().end());
    run_.devices[*rank] = {to_number<int>(word_after(words, "Group")).value_or(0), host, name};
    run_.has_all_devices = false;
  }

  void read_headings(const Words& words) {
    const auto count = [&](std::string_view heading) { return std::ranges::count(words, heading); };
    run_.layout = {count("error") > 0, count("redop") > 0, count("root") > 0};
    run_.times_the_cpu = count("cputime") > 0;
    run_.has_all_devices = !run_.devices.empty();
    placements_ = static_cast<std::size_t>(count("algbw"));
    placement_cells_ = count("i_min") > 0 ? 8 : 4;
    if (placements_ == 2) starts_in_place_ = false;
    // rccl-tests names itself only between its settings and its devices.
    for (const auto& [name, version] : std::exchange(log_.launch.libraries, {})) {
      libraries()[name] = version;
      if (name != "rccl-tests") continue;
      libraries().erase("nccl-tests");
      table_->model.tool = name;
    }
  }

  void read_footer(const Words& words) {
    if (table_ == nullptr) return read_second_footer();
    run_.is_correct = words.back() != "FAILED" && size_after(words, ":") == 0;
    finish();
  }

  // A run that seemed to have died ends after all: its rows are in the other's table.
  void read_second_footer() {
    if (unfinished_.empty() || unfinished_.back() == last_) return;
    Table& other = *unfinished_.back();
    unfinished_.pop_back();
    const bool are_alike = std::ranges::any_of(last_->candidates, [&](Operation op) {
      return std::ranges::count(other.candidates, op) > 0;
    });
    if (!are_alike || other.group.hosts != last_->group.hosts ||
        other.group.ranks != last_->group.ranks) {
      throw InputError(
          "several runs wrote here at once, and their rows cannot be told apart; give each run a "
          "file of its own, or label the lines (srun -l)");
    }
    other.died_at.reset();
    other.candidates = last_->candidates;
    Provenance& run = log_.runs.at(static_cast<std::size_t>(other.run));
    run.state = RunState::complete;
    run.state_detail.clear();
  }

  // A row is printed in pieces, and another message may follow a piece with no space between.
  std::string_view without_intruder(std::string_view word) const {
    const std::size_t mark = word.find_first_of(":[");
    if (mark == std::string_view::npos) return word;
    const bool follows_host = word[mark] == ':';
    word = word.substr(0, mark);
    if (!follows_host) return word;
    if (!run_.devices.empty()) {
      const std::string_view host = run_.devices.begin()->second.host.view();
      if (word.ends_with(host)) return word.substr(0, word.size() - host.size());
    }
    return word.starts_with("N/A") ? "N/A" : word.substr(0, word.find_first_not_of("-.0123456789"));
  }

  void read_cells(const LogLine& line) {
    if (part_ != Part::headings) return;
    Words cells = line.words;
    const auto broken = std::ranges::find_if(
        cells, [](std::string_view cell) { return cell.find_first_of(":[") != cell.npos; });
    if (broken != cells.end()) {
      *broken = without_intruder(*broken);
      cells.erase(broken->empty() ? broken : broken + 1, cells.end());
    }
    // Cut short, an error such as 2e-07 would read as a large one.
    if (!line.is_whole && run_.layout.is_old && cells.size() > 1 && cells.back() != "N/A" &&
        cells.back().size() < 5) {
      cells.pop_back();
    }
    const std::size_t lead = start_row(cells);
    if (!has_open_row_) {
      if (!line.is_whole && !cells.empty() && to_number<Bytes>(cells[0])) run_.breaks_off = true;
      return;
    }
    for (std::size_t i = lead; i < cells.size() && is_figure(cells[i]); ++i) {
      figures_.emplace_back(cells[i]);
      if (figures_.size() == placements_ * placement_cells_) return end_row();
    }
  }

  // The number of cells before the figures, or 0 if no row starts here.
  std::size_t start_row(const Words& cells) {
    if (cells.size() < 3 || !is_letter(cells[2][0]) || is_figure(cells[2])) return 0;
    const auto size = to_number<Bytes>(cells[0]);
    const auto count = to_number<std::uint64_t>(cells[1]);
    if (!size || !count) return 0;
    end_row();
    NcclRow& row = run_.rows.emplace_back(NcclRow{*size, *count, parse_name<DataType>(cells[2])});
    has_open_row_ = true;
    std::size_t next = 3;
    // The old alltoall has a heading for redop, and nothing under it.
    if (run_.layout.has_redop && next < cells.size() && is_letter(cells[next][0])) {
      row.reduction = parse_name<Reduction>(cells[next++]);
    }
    if (run_.layout.has_root && next < cells.size()) row.root = to_number<int>(cells[next++]);
    return next;
  }

  void end_row() {
    if (!std::exchange(has_open_row_, false)) return;
    run_.breaks_off = figures_.size() + placement_cells_ < placements_ * placement_cells_ + 4;
    for (std::size_t i = 0; i + 4 <= figures_.size(); i += placement_cells_) {
      const auto at = [&](std::size_t j) { return to_number<double>(figures_[i + j]).value_or(0); };
      if (figures_[i] == "N/A") continue;
      run_.rows.back().placements.push_back(
          {starts_in_place_ || i > 0, at(0), at(1), at(2), wrong_values(figures_[i + 3])});
    }
    if (run_.breaks_off) ++log_.skipped["the rest of a row that breaks off"];
    // Its leading cells may be cut too, and would mislead about the operation.
    if (figures_.empty()) run_.rows.pop_back();
    figures_.clear();
  }

  Log& log_;
  Table* table_ = nullptr;
  Table* last_ = nullptr;
  std::vector<Table*> unfinished_;
  NcclRun run_;
  Part part_ = Part::none;
  std::size_t placements_ = 2;
  std::size_t placement_cells_ = 4;
  bool starts_in_place_ = false;
  bool has_open_row_ = false;
  std::vector<std::string> figures_;
};

}  // namespace

LogFormat nccl_tests_format() {
  return {[](const Words& words) { return part_of(words) != Part::none; },
          [](Log& log) -> std::unique_ptr<TableReader> { return std::make_unique<NcclText>(log); }};
}

}  // namespace commgauge
