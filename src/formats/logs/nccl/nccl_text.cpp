// The text that nccl-tests and rccl-tests print, in every layout.
#include <algorithm>

#include "commgauge/error.hpp"
#include "formats/logs/launchers.hpp"
#include "formats/logs/nccl/nccl_cells.hpp"
#include "results/text.hpp"

namespace commgauge {
namespace {

// A run prints these in this order, though older ones and excerpts lack some.
enum class Part : std::uint8_t { none, version, name, settings, devices, device, headings };

// Junk between the pieces of one row.
constexpr std::size_t most_cells = 64;

Part part_of(const Words& words, bool is_comment) {
  if (words.size() < 2) return Part::none;
  if (words[0].size() == 10 && mentions(words[0], "ccl-tests") && spells(words[1], "version"))
    return Part::version;
  if (words.size() == 4 && spells(words[0], "collective") && spells(words[2], "starting:"))
    return Part::name;
  if (begins(words[0], "nthread") && words.size() > 3) return Part::settings;
  if (is_comment && spells(words[0], "using") && spells(words[1], "devices")) return Part::devices;
  if (spells(words[0], "rank") && words.size() > 6 && to_number<int>(words[1]) &&
      (spells(words[2], "on") ? is_comment : has_word(words, "pid")) && has_word(words, "device"))
    return Part::device;
  // Some builds put a timestamp in front.
  const bool are_headings =
      words.size() >= 7 &&
      (spells(word_after(words, "size"), "count") || spells(word_after(words, "bytes"), "n")) &&
      has_word(words, "algbw");
  return are_headings ? Part::headings : Part::none;
}

class NcclText final : public TableReader {
 public:
  explicit NcclText(Log& log) : log_(log) {}

  void read(const LogLine& line) override {
    const Words& words = line.words;
    if (const Part part = part_of(words, line.is_comment); part != Part::none)
      return read_part(part, line);
    if (begins(line.text, "out of bounds")) return read_footer(words);
    if (table_ == nullptr) return;
    if (part_ == Part::headings && !line.is_comment) return read_cells(line);
    if (words.size() > 1 && spells(words[0], "rank") && part_ != Part::headings)
      return read_device(words);
    // People shorten the list when they paste it.
    const bool is_ellipsis =
        line.text.size() < 40 &&
        (contains(line.text, "...") || contains(line.text, "…") || mentions(line.text, "snip"));
    if (is_ellipsis && part_ == Part::device) has_open_list_ = true;
    if (line.is_comment) run_.has_all_devices = !run_.devices.empty() && !has_open_list_;
    if (begins(line.text, "blocking enabled")) table_->model.method.edit()->timing = Timing::single;
    if (begins(line.text, "reducing maxbytes")) run_.last_size = size_after(words, "to");
    if (mentions(line.text, "in-place"))
      columns_.starts_in_place = !mentions(line.text, "out-of-place");
  }

  void fail(std::string_view why) override {
    if (table_ != nullptr && run_.failure.empty()) run_.failure = why;
  }

  void finish() override {
    if (table_ == nullptr) return;
    end_row();
    conclude(run_, *table_, log_);
    if (table_->died_at && run_.failure.empty()) unfinished_.push_back(table_);
    has_seen_lone_process_ =
        has_seen_lone_process_ || (!run_.devices.empty() && std::ssize(run_.devices) == last_gpus_);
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
    run_.names_itself = false;
    Group group = log_.launch.group;
    group.ranks.reset();
    const char* const tool =
        log_.launch.libraries.contains("rccl-tests") ? "rccl-tests" : "nccl-tests";
    table_ = &log_.start_table(log_.start_run(tool), line,
                               {.backend = BackendKind::nccl,
                                .memory = MemoryKind::cuda,
                                .method = RecordMethod{.tool = tool}});
    table_->group = std::move(group);
    columns_ = {};
    has_open_list_ = false;
    if (!log_.current.command.empty()) {
      const auto count = [&](std::string_view word) {
        return word.empty() ? 1 : to_count(word).value_or(0);
      };
      const double gpus = 1.0 * count(argument_of(log_.current, {"-g", "--ngpus"})) *
                          count(argument_of(log_.current, {"-t", "--nthreads"}));
      if (gpus >= 1 && gpus <= most_ranks) run_.gpus_per_process = static_cast<int>(gpus);
    }
    const std::string_view average = argument_of(log_.current, {"-a", "--average"});
    if (average == "0") table_->model.method.edit()->statistic = Statistic::first_rank;
    if (average == "2" || average == "3")
      table_->model.method.edit()->test = average == "2" ? "fastest rank" : "slowest rank";
  }

  void read_part(Part part, const LogLine& line) {
    const Words& words = line.words;
    if (table_ == nullptr || part < part_ || (part == part_ && part != Part::device))
      start(line.number);
    part_ = part;
    if (part == Part::version) read_version(words);
    if (part == Part::name)
      std::tie(run_.program, run_.names_itself) = std::pair(words.back(), true);
    if (part == Part::settings) read_settings(words);
    if (part == Part::device) read_device(words);
    if (part == Part::headings) read_headings(words);
  }

  void read_version(const Words& words) {
    log_.launch.libraries[lower_case(words[0])] = word_after(words, "version");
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
    run_.first_size = size_after(words, "minbytes");
    run_.last_size = size_after(words, "maxbytes");
    const std::string_view step = word_after(words, "step");
    const Bytes amount = to_number<Bytes>(step.substr(0, step.find('('))).value_or(0);
    run_.factor = contains(step, "factor") ? std::min<Bytes>(amount, 64) : 0;
    run_.step = amount;
    const auto threads = to_count(words[1]);
    const auto gpus = to_count(word_after(words, "ngpus"));
    if (threads && gpus && *threads <= most_ranks / *gpus) run_.gpus_per_process = *threads * *gpus;
    last_gpus_ = run_.gpus_per_process.value_or(1);
    const auto grouped = find_word(words, "agg");
    if (words.cend() - grouped > 2) note_aggregation(to_count(grouped[2]), *table_);
    const auto warm_up = std::ranges::find(words, "iters");
    if (warm_up != words.end()) {
      table_->model.details.edit()->iterations =
          to_number<std::uint64_t>(word_after({warm_up + 1, words.end()}, "iters"));
    }
    table_->model.method.edit()->timing =
        size_after(words, "graph") > 0 ? Timing::graph : Timing::queued;
  }

  void read_device(const Words& words) {
    const auto rank = to_number<int>(words[1]);
    if (!rank || *rank >= most_ranks) return;
    NcclDevice& device = run_.devices[*rank];
    run_.has_all_devices = has_open_list_ = false;
    // If other text broke into the line, only its rank counts.
    const auto on = find_word(words, "on");
    if (words.end() - on < 3 || !spells(on[2], "device") || on[1].find_first_of(":[") != absent)
      return;
    device = {to_number<int>(word_after(words, "group")).value_or(0), on[1]};
    const auto address =
        std::find_if(on, words.end(), [](auto word) { return word.ends_with(']'); });
    if (words.end() - address < 2) return;
    device.name = std::string_view(address[1].begin(), words.back().end());
    device.address = fmt::format("{} {}", on[3], *address);
  }

  void read_headings(const Words& words) {
    const bool is_first = has_word(words, "res");
    run_.layout = {is_first || has_word(words, "error"), has_word(words, is_first ? "op" : "redop"),
                   has_word(words, "root"), is_first};
    run_.times_the_cpu = has_word(words, "cputime");
    run_.has_all_devices = !run_.devices.empty() && !has_open_list_;
    columns_.placements = static_cast<std::size_t>(
        std::ranges::count_if(words, [](auto word) { return spells(word, "algbw"); }));
    columns_.has_tails = has_word(words, "i_min");
    if (columns_.placements == 2) columns_.starts_in_place = false;
    ends_in_text_ = !mentions(words.back(), "wrong") && !spells(words.back(), "error") && !is_first;
    // rccl-tests names itself only between its settings and its devices.
    for (const auto& [name, version] : std::exchange(log_.launch.libraries, {})) {
      libraries()[name] = version;
      if (name != "rccl-tests") continue;
      libraries().erase("nccl-tests");
      table_->model.method.edit()->tool = name;
    }
  }

  void read_footer(const Words& words) {
    if (table_ == nullptr) return read_second_footer();
    // The count may have text glued to it, or be cut off.
    const std::string_view count = word_after(words, ":");
    if (!count.empty()) run_.is_correct = count[0] == '0' && !has_word(words, "failed");
    finish();
  }

  // A run that seemed to have died ends after all: its rows are in the other's table.
  void read_second_footer() {
    if (unfinished_.empty() || unfinished_.back() == last_) return;
    if (has_seen_lone_process_) return part_lone_processes();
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
    other.candidates = last_->candidates;
    log_.revive(other);
  }

  // Processes that never joined each print all of it, at once. No row can be given to a host.
  void part_lone_processes() {
    unfinished_.push_back(last_);
    for (Table* table : std::exchange(unfinished_, {})) {
      log_.revive(*table);
      if (table->candidates.size() == 1 && !table->may_be_foreign)
        std::tie(last_->candidates, last_->may_be_foreign) = std::pair(table->candidates, false);
      table->is_skipped = table->rows.empty();
      table->is_one_of_several = true;
      table->group = {last_gpus_, 1};
      table->ranks_per_process = last_gpus_;
    }
  }

  void read_cells(const LogLine& line) {
    Words words = line.words;
    // Cut short, an error such as 2e-07 would read as a large one.
    if (!line.is_whole && run_.layout.is_old && words.size() > 1 && words.back() != "N/A" &&
        words.back().size() < 5) {
      words.pop_back();
    }
    const std::size_t lead = start_row(words);
    if (!has_open_row_) {
      if (!line.is_whole && to_number<Bytes>(words[0])) run_.breaks_off = true;
      const auto has_decimals = [](auto word) {
        return contains(word, ".") && to_number<double>(word);
      };
      if (std::ranges::count_if(words, has_decimals) >= 3) ++log_.skipped[garbled_row];
      return;
    }
    const std::size_t whole_row = columns_.placements * columns_.each();
    for (std::size_t i = lead; i < words.size() && cells_.size() < most_cells; ++i) {
      std::optional<NcclCell> cell = cell_in(words[i], run_);
      if (!cell) return;
      const bool is_glued = cell->text.size() + 1 < words[i].size() || cell->may_be_garbled;
      const bool ends_row = lead > 0 && cells_.size() + 1 == whole_row;
      // A figure that has words after it may be the start of their sentence.
      if (!is_glued && i + 1 < words.size() &&
          (ends_row ? !ends_in_text_ : !cell_in(words[i + 1], run_)))
        cell->may_be_garbled = true;
      cell->starts_line = i == 0;
      cells_.push_back(std::move(*cell));
      if (ends_row) return end_row();
      if (is_glued) return;
    }
  }

  // The number of words before the figures, or 0 if no row starts here.
  std::size_t start_row(const Words& words) {
    for (std::size_t at = 0; at + 3 <= words.size(); ++at) {
      if (!is_letter(words[at + 2][0])) continue;
      const auto size = to_number<Bytes>(words[at]);
      const auto count = to_number<std::uint64_t>(words[at + 1]);
      if (!size || !count || cell_in(words[at + 2], run_)) continue;
      const auto type = nccl_type_called(words[at + 2]);
      if (!type && (at > 0 || words.size() < 7)) continue;
      end_row();
      // What other text has left of a size is less than its elements take.
      if (!table_->is_placed && (words[at].starts_with('0') != (*size == 0) ||
                                 *size < *count * size_of(type.value_or(DataType::int8))))
        return 0;
      run_.rows.push_back({*size, *count, type});
      has_open_row_ = true;
      return read_method(words, at + 3);
    }
    return 0;
  }

  std::size_t read_method(const Words& words, std::size_t next) {
    NcclRow& row = run_.rows.back();
    const NcclRow& before =
        run_.rows[run_.rows.size() - std::min<std::size_t>(run_.rows.size(), 2)];
    // The old alltoall has a heading for redop, and nothing under it.
    if (run_.layout.has_redop && next < words.size() && is_letter(words[next][0])) {
      const std::string_view word = words[next++];
      for (const std::string_view name : names_of(Reduction{})) {
        if (begins(word, name)) row.reduction = parse_name<Reduction>(name);
      }
      if (word.find_first_of(":[") != absent) return words.size();
    }
    if (!run_.layout.has_root || next == words.size()) return next;
    const NcclCell root = cell_in(words[next], run_).value_or(NcclCell{});
    row.root = to_number<int>(root.text);
    if (root.may_be_garbled && row.root > 0 && before.root) row.root = before.root;
    return root.text == words[next] ? next + 1 : words.size();
  }

  void end_row() {
    if (!std::exchange(has_open_row_, false)) return;
    NcclRow& row = run_.rows.back();
    row.placements = placements_in(cells_, row.size, columns_);
    for (NcclPlacement& placement : row.placements)
      placement.time_us *= run_.layout.is_first ? 1e3 : 1;
    const bool is_whole = cells_.size() == columns_.placements * columns_.each() &&
                          std::ranges::none_of(cells_, &NcclCell::starts_line);
    const bool lacks_some = !is_whole && row.placements.size() < columns_.placements;
    run_.breaks_off = lacks_some || (!is_whole && row.placements.back().may_be_garbled);
    if (lacks_some) ++log_.skipped["the rest of a row that breaks off"];
    // Its leading cells may be cut too, and would mislead about the operation.
    if (cells_.empty()) run_.rows.pop_back();
    cells_.clear();
  }

  Log& log_;
  Table* table_ = nullptr;
  Table* last_ = nullptr;
  std::vector<Table*> unfinished_;
  NcclRun run_;
  Part part_ = Part::none;
  NcclColumns columns_;
  bool ends_in_text_ = false;  // such as a timestamp, or the algorithm
  bool has_open_list_ = false;
  bool has_open_row_ = false;
  std::vector<NcclCell> cells_;
  int last_gpus_ = 1;  // of one process
  bool has_seen_lone_process_ = false;
};

}  // namespace

LogFormat nccl_tests_format() {
  return {
      [](const Words& words, bool is_comment) { return part_of(words, is_comment) != Part::none; },
      [](Log& log) -> std::unique_ptr<TableReader> { return std::make_unique<NcclText>(log); }};
}

}  // namespace commgauge
