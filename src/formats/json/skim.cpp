#include "formats/json/skim.hpp"

#include <fstream>
#include <sstream>

#include "commgauge/formats.hpp"
#include "formats/json/json_mapping.hpp"
#include "formats/text/words.hpp"
#include "results/numbers.hpp"

namespace commgauge {
namespace {

// Goes by the line breaks of write_result_file(), and parses only what differs from line to line.
class Skimmer {
 public:
  explicit Skimmer(const std::filesystem::path& file) : name_(file.string()) {
    in_.rdbuf()->pubsetbuf(buffer_.data(), static_cast<std::streamsize>(buffer_.size()));
    in_.open(file, std::ios::binary);
  }

  std::optional<RunOutline> outline() {
    constexpr std::string_view start = "{\n\"format\": \"commgauge-results\",\n";
    line_.resize(start.size());
    in_.read(line_.data(), static_cast<std::streamsize>(line_.size()));
    if (line_ != start) return std::nullopt;
    std::istringstream head(std::string(start) + read_head() + "\"records\": []}");
    Results results = read_result_file(head, name_);
    for (Provenance& launch : results.provenance) {
      if (!launch.imported_from.empty()) return std::nullopt;
      launch.source.path = name_;
      for (const TestKind kind : soak_kinds_of(launch)) kinds_.insert(kind);
    }
    const std::vector<RunPart> runs = runs_in(results);
    if (runs.size() != 1 || !runs[0].stamp.time_s || !read_records()) return std::nullopt;
    return RunOutline{runs[0].stamp, parts_of(results), end_of(results, runs[0].launches),
                      rates_.rates()};
  }

 private:
  struct Form {
    Record record;
    TestKind kind;
  };

  bool next() { return static_cast<bool>(std::getline(in_, line_)); }

  // Without the ranks, which are most of it.
  std::string read_head() {
    std::string head;
    while (next() && line_ != "\"records\": [" && line_ != "\"packed_records\": [") {
      head += line_;
      if (line_ != "  \"ranks\": [") continue;
      while (next() && !line_.starts_with("  ]")) {
        if (line_ == "    \"hardware\": {") kinds_.insert({.aspect = TestKind::Aspect::hardware});
      }
      head += line_;
    }
    return head;
  }

  bool read_records() {
    constexpr std::string_view forms = "{\"forms\":";
    constexpr std::string_view endpoints = "\"endpoints\":";
    const auto value_after = [&](std::string_view key) {
      return Json::parse(std::string_view(line_).substr(key.size(), line_.size() - key.size() - 1));
    };
    while (next() && line_ != "]") {
      if (line_.starts_with("{\"op\":")) {
        read_plain_record();
      } else if (line_.starts_with(forms)) {
        packed_forms_.clear();
        for (const Json& form : value_after(forms)) packed_forms_.push_back(add_form(form, true));
      } else if (line_.starts_with("\"form\":[")) {
        form_column_ = line_;
      } else if (line_.starts_with("\"time_us\":[")) {
        sample_packed_times();
      } else if (line_.starts_with(endpoints)) {
        for (const Json& name : value_after(endpoints)) endpoints_.insert(name.get<std::string>());
      } else if (!line_.starts_with('"')) {
        return false;
      }
    }
    return next() && line_ == "}" && !next();
  }

  void read_plain_record() {
    const std::string_view line = line_;
    const std::size_t bytes = line.find("\"bytes\":");
    const std::size_t src = line.find("\"src\":");
    if (bytes == absent) throw InputError(name_ + " has a record without bytes");
    form_.assign(line.substr(0, std::min(src, bytes)));
    form_.append(src < bytes ? "pair" : "")
        .append(line.substr(bytes, line.find(',', bytes) - bytes));
    const auto [form, is_new] = forms_.try_emplace(form_);
    // A name with an escape in it is left to the parser.
    const bool is_parsed = is_new || contains(line.substr(0, bytes), "\\");
    if (is_parsed) form->second = add_form(Json::parse(line.substr(0, line.rfind('}') + 1)), false);
    if (rates_.wants(form->second.kind)) {
      constexpr std::string_view key = "\"time_us\":";
      if (const std::size_t at = line.find(key, bytes); at != absent)
        sample_time(form->second, line.substr(at + key.size()));
    }
    if (is_parsed || src > bytes) return;
    for (const std::string_view key : {"\"src\":\"", "\"dst\":\""}) {
      const std::size_t at = line.find(key, src);
      if (at == absent) continue;
      const std::string_view rest = line.substr(at + key.size());
      const std::string_view name = rest.substr(0, rest.find('"'));
      if (!endpoints_.contains(name)) endpoints_.emplace(name);
    }
  }

  void sample_time(const Form& form, std::string_view text) {
    rates_.add(form.record, form.kind, take_number<double>(text).value_or(0));
  }

  // Goes along the column of forms and that of times together.
  void sample_packed_times() {
    const auto is_wanted = [&](const Form& form) { return rates_.wants(form.kind); };
    if (std::ranges::none_of(packed_forms_, is_wanted)) return;
    const std::string_view forms = form_column_;
    const std::string_view times = line_;
    for (std::size_t form = forms.find('['), time = times.find('[');
         form != absent && time != absent;
         form = forms.find(',', form + 1), time = times.find(',', time + 1)) {
      std::string_view text = forms.substr(form + 1);
      const std::size_t index = take_number<std::size_t>(text).value_or(absent);
      if (index < packed_forms_.size() && is_wanted(packed_forms_[index]))
        sample_time(packed_forms_[index], times.substr(time + 1));
    }
  }

  // A packed one has no endpoints.
  Form add_form(const Json& json, bool is_packed) {
    Record record;
    decode(json, record);
    const bool is_pair = family_of(record.op) == Family::pair && !loads_all_rails(record);
    const TestKind kind =
        test_kind_of(record, is_packed ? is_pair : is_link(record), record.nodes == 1);
    kinds_.insert(kind);
    endpoints_.insert({record.src.str(), record.dst.str()});
    return {record, kind};
  }

  [[nodiscard]] std::vector<TestedPart> parts_of(const Results& head) const {
    std::set<TestedPart> parts;
    std::set<std::string, std::less<>> hosts;
    for (const Provenance& launch : head.provenance)
      hosts.insert(launch.hosts.begin(), launch.hosts.end());
    for (const TestKind kind : kinds_) {
      for (const std::string& name : kind.is_of_links() ? endpoints_ : hosts) {
        if (!name.empty()) parts.insert(part_of(name, kind));
      }
    }
    for (const std::string& host : hosts) {
      if (!endpoints_.contains(host)) parts.insert(part_of(host, {}));
    }
    return {parts.begin(), parts.end()};
  }

  std::string name_;
  std::string buffer_ = std::string(std::size_t{1} << 16U, '\0');
  std::ifstream in_;
  std::string line_;
  std::string form_;
  std::map<std::string, Form> forms_;  // of the plain records so far
  std::vector<Form> packed_forms_;     // of the current block
  std::string form_column_;            // likewise
  LinkRateSample rates_;
  std::set<TestKind> kinds_;
  std::set<std::string, std::less<>> endpoints_;
};

}  // namespace

// Whatever is wrong with a file is said by the reader that then gets it.
std::optional<RunOutline> skim_result_file(const std::filesystem::path& file) {
  try {
    return Skimmer(file).outline();
  } catch (const InputError&) {
    return std::nullopt;
  } catch (const Json::exception&) {
    return std::nullopt;
  }
}

}  // namespace commgauge
