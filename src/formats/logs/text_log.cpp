// Hands each line of a log to the reader of the tool that wrote it.
#include <algorithm>
#include <array>

#include "commgauge/error.hpp"
#include "formats/logs/annotation.hpp"
#include "formats/logs/decoration.hpp"
#include "formats/logs/launch_clues.hpp"
#include "formats/logs/launchers.hpp"
#include "formats/logs/log.hpp"
#include "formats/text/line_reader.hpp"
#include "results/text.hpp"

namespace commgauge {
namespace {

const LogFormat* format_of(const Words& words, bool is_comment) {
  static const std::array formats{nccl_tests_format(), osu_format(),       imb_format(),
                                  gpcnet_format(),     deepspeed_format(), perftest_format(),
                                  nvbandwidth_format()};
  if (words.size() < 2) return nullptr;
  const auto* found = std::ranges::find_if(
      formats, [&](const LogFormat& format) { return format.recognises(words, is_comment); });
  return found == formats.end() ? nullptr : found;
}

// Markdown doubles the mark, or escapes it.
bool starts_comment(std::string_view word) { return word[0] == '#' || word.starts_with("\\#"); }

// Leaves the line without its first words, and then without the mark of a comment.
void drop_lead(LogLine& line, std::size_t words) {
  line.text = {line.words[words].begin(), line.text.end()};
  line.is_comment = starts_comment(line.text);
  if (line.is_comment) {
    const std::size_t mark =
        std::min(line.words[words].find_first_not_of("#\\"), line.words[words].size());
    line.text = trimmed(line.text.substr(mark));
    line.words[words].remove_prefix(mark);
    if (line.words[words].empty()) ++words;
  }
  line.words.erase(line.words.begin(), line.words.begin() + static_cast<std::ptrdiff_t>(words));
}

// "3:" or "[0,3]". A host's name gives 0.
int rank_in(std::string_view label) {
  if (label.ends_with(':')) label.remove_suffix(1);
  return to_number<int>(label.substr(label.rfind(',') + 1)).value_or(0);
}

// Where "host:pid:thread [device] NCCL INFO" has its first colon.
std::size_t find_nccl_message(std::string_view line) {
  std::size_t at = line.find("] NCCL ");
  if (at != absent) at = line.rfind(" [", at);
  if (at == absent) return absent;
  for (int colons = 0; colons < 2; ++colons) {
    while (at > 0 && is_digit(line[at - 1])) --at;
    if (at == 0 || line[at - 1] != ':') return absent;
    --at;
  }
  return at;
}

class TextLog {
 public:
  TextLog(std::istream& in, const std::string& name) : lines_(in, name), log_{name} {}

  Log read() {
    std::string scratch;
    while (const auto line = lines_.next()) {
      try {
        take(without_colours(*line, scratch));
      } catch (const InputError& error) {
        lines_.fail(error.what());
      }
    }
    finish_all();
    return std::move(log_);
  }

 private:
  struct Writer {
    const LogFormat* format = nullptr;
    std::unique_ptr<TableReader> reader;
    std::size_t lead = 0;  // words of a prefix that only its place before the headings shows
  };

  void take(std::string_view whole) {
    const std::size_t message = find_nccl_message(whole);
    if (message == absent) return take_text(whole);
    if (contains(whole.substr(message), "NCCL version ")) note_version(split_words(whole));
    // The message may have broken into a row. If not, only its host's name is left.
    if (whole.find(' ') < message) take_text(whole.substr(0, message + 1));
    // A row may have broken into the message.
    const std::string_view rest =
        trimmed(whole.substr(std::min(whole.find("  ", message), whole.size())));
    if (std::ranges::count(rest, '.') >= 3 && (is_digit(rest.back()) || rest.ends_with("N/A")))
      take_text(rest);
  }

  void take_text(std::string_view whole) {
    const BareLine bare = without_prefixes(whole);
    LogLine line{bare.text, split_words(bare.text), lines_.number(), lines_.is_whole()};
    if (line.words.empty()) return;
    log_.writer_rank = rank_in(bare.writer);
    Writer* const writer = writer_of(line, bare.writer);
    if (!is_digit(bare.text[0]) && !bare.text.starts_with(annotation_mark)) read_clues(line, whole);
    if (writer == nullptr || line.words.size() <= writer->lead) return;
    const std::string_view own(line.words[writer->lead].begin(), line.text.end());
    if (own.starts_with(annotation_mark)) return annotate(*writer->reader, own);
    drop_lead(line, writer->lead);
    writer->reader->read(line);
  }

  // The format of a heading, and the words before it.
  static std::pair<const LogFormat*, std::size_t> heading_in(const LogLine& line) {
    const auto mark = std::ranges::find_if(
        line.words, [](std::string_view word) { return starts_comment(word) || word == "----"; });
    if (mark != line.words.end()) {
      const auto lead = static_cast<std::size_t>(mark - line.words.begin());
      LogLine heading = line;
      drop_lead(heading, lead);
      if (const LogFormat* format = format_of(heading.words, heading.is_comment))
        return {format, lead};
    }
    return {is_letter(line.text[0]) || line.text[0] == '|' ? format_of(line.words, false) : nullptr,
            0};
  }

  Writer* writer_of(const LogLine& line, std::string_view label) {
    const auto [format, lead] = heading_in(line);
    if (format == nullptr) {
      const auto found = writers_.find(label);
      return found == writers_.end() ? nullptr : &found->second;
    }
    Writer& writer = writers_[std::string(label)];
    if (writer.format != format) {
      if (writer.reader) writer.reader->finish();
      writer = {format, format->make_reader(log_)};
    }
    writer.lead = lead;
    if (std::ranges::count(active_, &writer) == 0) active_.push_back(&writer);
    if (active_.size() > most_active) {
      active_.front()->reader->finish();
      active_.erase(active_.begin());
    }
    return &writer;
  }

  void read_clues(const LogLine& line, std::string_view whole) {
    if (reports_death(whole)) {
      const std::string why = death_in(trimmed(whole));
      if (log_.failure.empty()) log_.failure = why;
      const std::string host(host_in_death(whole));
      if (!host.empty() && log_.failed_hosts.size() < most_active)
        add_once(log_.failed_hosts, host);
      for (Writer* writer : active_) writer->reader->fail(why);
      unused_command_ = absent;
      return;
    }
    if (line.text[0] == '#' && !contains(line.text, "run ") && !contains(line.text, "exec")) return;
    if (line.text.starts_with("NCCL version ")) return note_version(line.words);
    if (line.words[0] == "rccl-tests:") log_.launch.libraries["rccl-tests"] = line.words.back();
    note_start_up(line.words, log_.launch);
    if (line.text.ends_with('\\') && continued_.size() < LineReader::longest_line) {
      continued_.append(line.text.substr(0, line.text.size() - 1)).append(" ");
      return;
    }
    const std::string joined = std::exchange(continued_, {}).append(line.text);
    if (auto launch = launch_of_command(joined.size() == line.text.size() ? line.words
                                                                          : split_words(joined))) {
      start_launch(std::move(*launch));
    } else if (auto pair = announced_pair(line.words)) {
      log_.announced_pair = std::move(*pair);
    } else if (const auto group = group_of_task_map(line.text)) {
      // A job script may launch several times, with other counts.
      if (log_.runs.size() == mapped_runs_ + 1 && !log_.tables.empty()) {
        Group& own = log_.tables.back().group;
        if (!own.ranks) own.ranks = group->ranks;
        if (!own.nodes && own.ranks == group->ranks) own.nodes = group->nodes;
      }
      mapped_runs_ = log_.runs.size();
    }
  }

  // A log that begins with a copy of its script does not show which command a table belongs to.
  void start_launch(Launch launch) {
    finish_all();
    const Group& other = log_.launch.group;
    const bool has_rival = std::exchange(unused_command_, log_.runs.size()) == log_.runs.size() &&
                           launch.program == log_.launch.program;
    are_commands_mixed_ =
        has_rival && (are_commands_mixed_ || (other.ranks && other != launch.group));
    if (are_commands_mixed_) launch.group = {};
    log_.launch = std::move(launch);
  }

  void note_version(const Words& words) {
    const bool is_running = !active_.empty() && active_.back()->reader->table() != nullptr;
    Facts& libraries = is_running ? log_.runs.back().libraries : log_.launch.libraries;
    const std::string_view version = word_after(words, "version");
    libraries.try_emplace("nccl", version.substr(0, version.find('+')));
  }

  static void annotate(TableReader& reader, std::string_view text) {
    Table* const table = reader.table();
    if (table == nullptr) return;
    const Record record = parse_annotation(text);
    if (record.status != Status::ok || record.time_us) return table->rows.push_back(record);
    table->model = record;
    table->candidates = {record.op};
    table->is_placed = true;
  }

  void finish_all() {
    for (Writer* writer : active_) writer->reader->finish();
    active_.clear();
  }

  // Runs that write into one file at the same time.
  static constexpr std::size_t most_active = 1024;

  LineReader lines_;
  Log log_;
  std::map<std::string, Writer, std::less<>> writers_;
  std::vector<Writer*> active_;
  std::size_t mapped_runs_ = 0;
  std::string continued_;                // the lines so far that ended in a backslash
  std::size_t unused_command_ = absent;  // the runs that there were when the last command was seen
  bool are_commands_mixed_ = false;
};

}  // namespace

Log read_text_log(std::istream& in, const std::string& name) { return TextLog(in, name).read(); }

}  // namespace commgauge
