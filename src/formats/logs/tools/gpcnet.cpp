// GPCNeT's network_test and network_load_test, plain or verbose.
#include "formats/logs/log.hpp"
#include "results/congestion_roles.hpp"
#include "results/text.hpp"

namespace commgauge {
namespace {

bool is_gpcnet_banner(const Words& words) {
  return words.size() == 3 && (spells(words[0], "networkload") || spells(words[0], "network")) &&
         spells(words[1], "tests") && begins(words[2], "v");
}

// "| Isolated Network Tests |" and "| Network Tests running with Congestion Tests |".
bool is_gpcnet_title(const Words& words) {
  return words.size() > 4 && words[0] == "|" && has_word(words, "tests") &&
         (spells(words[1], "isolated") ||
          (spells(words[1], "network") && spells(words[3], "running")));
}

struct GpcnetTest {
  std::string_view name;  // squeezed
  Operation op;
  const char* test = nullptr;  // if the load test does not have it
};

constexpr std::array gpcnet_tests{
    GpcnetTest{"rrtwosidedlat", Operation::latency},
    GpcnetTest{"rrtwosidedbwsync", Operation::bandwidth},
    GpcnetTest{"multipleallreduce", Operation::allreduce},
    GpcnetTest{"rrtwosidedbw", Operation::bandwidth, "random ring, no barrier"},
    GpcnetTest{"nattwosidedbw", Operation::bandwidth, "natural ring, no barrier"},
    GpcnetTest{"rrputbw", Operation::put, "random ring"},
    GpcnetTest{"rrgetlat", Operation::get, "random ring, window 1"}};

class Gpcnet final : public TableReader {
 public:
  explicit Gpcnet(Log& log) : log_(log) {}

  void read(const LogLine& line) override {
    const Words& words = line.words;
    if (words.empty()) return;
    line_ = line.number;
    if (is_gpcnet_banner(words)) return read_banner(words);
    if (is_gpcnet_title(words)) return read_title(line);
    if (words[0] == "|") return read_row(line);
    if (begins(line.text, "test with") && words.size() > 5) {
      const auto ranks = to_count(words[2]);
      nodes_ = to_count(words[5].substr(1));
      if (ranks && nodes_) per_node_ = *ranks / *nodes_;
    }
    if (mentions(line.text, "nodes running network tests")) nodes_ = to_count(words[0]);
  }

  void fail(std::string_view why) override {
    if (failure_.empty()) failure_ = why;
  }

  // Both programs end with the all-reduce.
  void finish() override {
    if (run_ && !has_ended_) {
      log_.mark_death(start_table(Operation::allreduce, has_load_),
                      failure_.empty() ? silent_death : failure_, 8);
    }
    run_.reset();
    nodes_.reset();
    failure_.clear();
    headings_.clear();
    per_node_ = 1;
    has_load_ = has_ended_ = false;
  }

  Table* table() override { return nullptr; }

 private:
  void read_banner(const Words& words) {
    finish();
    run_ = log_.start_run("gpcnet");
    log_.runs.back().libraries["gpcnet"] = words[2].substr(1);
    has_load_ = spells(words[0], "networkload");
  }

  void read_title(const LogLine& line) {
    if (!run_) run_ = log_.start_run("gpcnet");
    is_loaded_ = !spells(line.words[1], "isolated");
    has_load_ |= is_loaded_;
    has_ended_ &= mentions(line.text, "key results");
    headings_.clear();
  }

  void read_row(const LogLine& line) {
    Words cells = split_words(line.text, "|");
    for (std::string_view& cell : cells) cell = trimmed(cell);
    if (cells.empty()) return;
    if (spells(cells[0], "name")) {
      for (const std::string_view cell : cells) headings_.push_back(lower_case(cell));
      return;
    }
    // The table of factors has no units, and follows from the others.
    if (!run_ || headings_.empty() || headings_.back() != "units") return;
    const std::size_t open = cells[0].rfind('(');
    const std::string name = squeezed(cells[0].substr(0, open));
    const auto* const test = std::ranges::find(gpcnet_tests, name, &GpcnetTest::name);
    const Words size = split_words(cells[0].substr(std::min(open, cells[0].size())), "( B)");
    const auto bytes = size.size() == 1 ? to_number<Bytes>(size[0]) : std::nullopt;
    if (cells.size() != headings_.size() || !line.text.ends_with('|') || !bytes) {
      ++log_.skipped[garbled_row];
    } else if (test != gpcnet_tests.end()) {
      add_figures(*test, *bytes, cells);
    } else {
      ++log_.skipped
            ["GPCNeT's rates for its load and for all-to-all, which count bytes differently from "
             "commgauge"];
    }
  }

  // Each row is a table of its own. The ranks are those of one ring.
  Table& start_table(Operation op, bool is_loaded) {
    Record model{.method =
                     RecordMethod{.tool = "gpcnet", .timing = Timing::single, .verified = false}};
    set_role(model, is_loaded ? CongestionRole::loaded : CongestionRole::quiet);
    if (per_node_ > 1) model.method.edit()->concurrent = per_node_;
    Table& table = log_.start_table(run_.value_or(0), line_, model);
    table.candidates = {op};
    table.group = {nodes_, nodes_};
    return table;
  }

  void add_figures(const GpcnetTest& test, Bytes bytes, const Words& cells) {
    const auto time_under = [&](std::string_view heading) {
      const auto place =
          static_cast<std::size_t>(std::ranges::find(headings_, heading) - headings_.begin());
      const double figure = place < cells.size() ? to_number<double>(cells[place]).value_or(0) : 0;
      const bool is_rate = begins(cells.back(), "mib/s") && figure > 0;
      return is_rate ? static_cast<double>(bytes) / mebibyte / figure * 1e6 : figure;
    };
    const auto tail_under = [&](std::string_view heading) {
      return time_under(heading) > 0 ? std::optional(static_cast<float>(time_under(heading)))
                                     : std::nullopt;
    };
    Table& table = start_table(test.op, is_loaded_);
    if (test.test != nullptr) table.model.method.edit()->test = test.test;
    if (Record* const row = add_row(log_, table, bytes, time_under("avg"))) {
      row->details.edit()->mean_us = tail_under("avg");
      row->details.edit()->p99_us = tail_under("99%");
      row->details.edit()->p999_us = tail_under("99.9%");
    }
    has_ended_ |= test.op == Operation::allreduce && is_loaded_ == has_load_;
  }

  Log& log_;
  std::optional<int> run_;
  std::optional<int> nodes_;  // that measure
  int per_node_ = 1;
  std::size_t line_ = 0;
  std::vector<std::string> headings_;
  std::string failure_;
  bool has_load_ = false;
  bool is_loaded_ = false;
  bool has_ended_ = false;
};

}  // namespace

LogFormat gpcnet_format() {
  return {[](const Words& words, bool /*is_comment*/) {
            return is_gpcnet_banner(words) || is_gpcnet_title(words);
          },
          [](Log& log) -> std::unique_ptr<TableReader> { return std::make_unique<Gpcnet>(log); }};
}

}  // namespace commgauge
