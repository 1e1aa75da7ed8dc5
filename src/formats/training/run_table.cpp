// A table of training runs.
#include "formats/csv/csv_cells.hpp"
#include "formats/text/line_reader.hpp"
#include "formats/text/words.hpp"
#include "formats/training/training_files.hpp"

namespace commgauge {
namespace {

constexpr std::size_t most_runs = 100'000;
constexpr std::size_t most_lines_above_runs = 100;

class RunReader {
 public:
  RunReader(std::istream& in, const std::string& name, const std::optional<GpuType>& own)
      : lines_(in, name), name_(name), own_(own) {}

  RunTable read() {
    find_header();
    std::vector<std::string> cells;
    while (const auto line = lines_.next()) {
      if (!split_cells(*line, separator_, cells)) lines_.fail("a quote is never closed");
      const bool is_remark = cells[0].starts_with('#') || cells[0].starts_with("```");
      if (is_remark || std::ranges::all_of(cells, &std::string::empty) ||
          std::ranges::equal(table_.header,
                             std::span(cells).first(std::min(cells.size(), table_.header.size()))))
        continue;
      while (cells.size() > table_.header.size() && cells.back().empty()) cells.pop_back();
      if (cells.size() > table_.header.size())
        lines_.fail(fmt::format("this row has {} cells, but the header has {}", cells.size(),
                                table_.header.size()));
      if (table_.runs.size() == most_runs)
        lines_.fail(fmt::format("a table may have at most {} runs", most_runs));
      cells.resize(table_.header.size());
      table_.runs.push_back(run_in(cells));
      table_.cells.push_back(cells);
    }
    if (table_.runs.empty()) throw InputError(name_ + " has no runs under its header");
    return std::move(table_);
  }

 private:
  void find_header() {
    std::vector<std::string>& header = table_.header;
    const auto has = [&](std::string_view name) {
      return std::ranges::count(header, name, squeezed);
    };
    while (const auto line = lines_.next()) {
      for (const char separator : {',', ';', '\t', '|'}) {
        separator_ = separator;
        if (split_cells(*line, separator, header) &&
            has("layers") + has("hidden") + has("tp") + has("gpu") >= 2)
          return read_header();
      }
      if (lines_.number() > most_lines_above_runs) break;
    }
    throw InputError(name_ +
                     " has no header that names layers, hidden, gpu, tp and the other columns of a "
                     "run; plan --format csv writes one");
  }

  void read_header() {
    std::vector<std::string>& header = table_.header;
    while (header.back().empty()) header.pop_back();
    const TrainingRun model;
    for_each_run_column(model, [&](std::string_view name, const auto& /*field*/, bool is_needed) {
      const auto found = std::ranges::find(header, squeezed(name), squeezed);
      if (found == header.end() && is_needed) lines_.fail(fmt::format("add the column {}", name));
      if (std::ranges::count(header, squeezed(name), squeezed) > 1)
        lines_.fail(fmt::format("two columns are named {}; rename one", name));
      places_.push_back(found == header.end() ? absent
                                              : static_cast<std::size_t>(found - header.begin()));
    });
  }

  TrainingRun run_in(const std::vector<std::string>& cells) const {
    TrainingRun run;
    auto next = places_.begin();
    try {
      for_each_run_column(run, [&](const char* name, auto& field, bool is_needed) {
        const std::size_t place = *next++;
        if (place == absent || is_empty_cell(cells[place])) {
          if (is_needed) throw InputError(fmt::format("{} is empty", name));
          return;
        }
        try {
          parse_cell(cells[place], separator_, field);
          if constexpr (std::is_same_v<decltype(field), int&>) {
            if (field > 1 << 24) throw InputError("it is above 16,777,216");
          }
        } catch (const InputError& error) {
          throw InputError(fmt::format("{}: {}", name, error.what()));
        }
      });
      run.job.gpu = gpu_in(run.job.gpu.name);
    } catch (const InputError& error) {
      lines_.fail(error.what());
    }
    if (run.layout.schedule != PipelineSchedule::interleaved) run.layout.chunks = 1;
    if (const std::string why = contradiction_in(run.job, run.layout); !why.empty())
      lines_.fail(why);
    if (run.step_s == 0 || run.status == RunStatus::oom) run.step_s.reset();
    if (run.memory_GB == 0 || run.status == RunStatus::oom) run.memory_GB.reset();
    return run;
  }

  [[nodiscard]] GpuType gpu_in(const std::string& name) const {
    const auto gpu = own_ && squeezed(own_->name) == squeezed(name) ? own_ : gpu_called(name);
    if (!gpu)
      throw InputError(
          fmt::format("gpu: '{:.40}' is not a known GPU. Use one that plan --help lists, or give "
                      "--gpu a file that describes a GPU of that name",
                      name));
    return *gpu;
  }

  LineReader lines_;
  std::string name_;
  const std::optional<GpuType>& own_;
  char separator_ = ',';
  std::vector<std::size_t> places_;
  RunTable table_;
};

}  // namespace

RunTable read_runs(std::istream& in, const std::string& name, const std::optional<GpuType>& own) {
  return RunReader(in, name, own).read();
}

}  // namespace commgauge
