#include "results/runs.hpp"

#include <fmt/chrono.h>

#include <algorithm>
#include <ctime>
#include <map>
#include <numeric>
#include <set>

#include "commgauge/error.hpp"
#include "results/numbers.hpp"
#include "results/text.hpp"

namespace commgauge {
namespace {

std::string folder_of(const std::string& path) {
  const std::size_t slash = path.rfind('/');
  return slash == std::string::npos ? "." : path.substr(0, slash);
}

// A few may repeat another, since a sweep over pairs tries failures again.
std::set<std::string> folders_of_one_run(const Results& results) {
  using Subject = std::tuple<Operation, int, std::string_view, std::string_view, std::string_view>;
  struct Folder {
    std::set<std::string_view> files;
    std::set<std::string_view> repeating;
    std::map<Subject, std::string_view> first_file;
  };
  std::map<std::string, Folder> folders;
  for (const Record& record : results.records) {
    const Provenance& launch = run_of(results, record.run);
    if (record.method->tool.empty() || !launch.started.empty()) continue;
    const std::string& file = launch.source.path;
    Folder& folder = folders[folder_of(file)];
    folder.files.insert(file);
    const Subject subject{record.op, record.ranks, record.method->test.view(), record.src.view(),
                          record.dst.view()};
    if (folder.first_file.try_emplace(subject, file).first->second != file)
      folder.repeating.insert(file);
  }
  std::set<std::string> names;
  for (const auto& [name, folder] : folders) {
    if (folder.files.size() > 1 && 5 * folder.repeating.size() <= folder.files.size())
      names.insert(name);
  }
  return names;
}

}  // namespace

std::optional<double> seconds_of(std::string_view time) {
  std::string text(trimmed(time));
  std::ranges::replace(text, '/', '-');
  if (text.size() > 10 && text[10] == 'T') text[10] = ' ';
  for (const char* format : {"%Y-%m-%d %H:%M:%S", "%Y-%m-%d %H:%M", "%Y-%m-%d"}) {
    std::tm parts{};
    const char* rest = strptime(text.c_str(), format, &parts);
    if (rest == nullptr || text.find('-') != 4) continue;
    while (*rest == '.' || *rest == ' ' || (*rest >= '0' && *rest <= '9')) ++rest;
    std::tm zone{};
    if (*rest != 0 && std::string_view(rest) != "UTC") rest = strptime(rest, "%z", &zone);
    if (rest == nullptr) return std::nullopt;
    return static_cast<double>(timegm(&parts) - zone.tm_gmtoff);
  }
  return std::nullopt;
}

std::string utc_now() {
  return fmt::format("{:%Y-%m-%dT%H:%M:%SZ}", fmt::gmtime(std::time(nullptr)));
}

std::string format_date(double seconds) {
  return fmt::format("{:%Y-%m-%d %H:%M}", fmt::gmtime(static_cast<std::time_t>(seconds)));
}

double parse_since(std::string_view text, double now_s) {
  if (const auto time_s = seconds_of(text)) return *time_s;
  constexpr double hour_s = 3600;
  constexpr std::array units{std::pair{"h", hour_s}, std::pair{"d", 24 * hour_s},
                             std::pair{"w", 7 * 24 * hour_s}};
  std::string_view rest = trimmed(text);
  const double count = take_number<double>(rest).value_or(0);
  for (const auto& [name, unit_s] : units) {
    if (count > 0 && lower_case(trimmed(rest)) == name) return now_s - count * unit_s;
  }
  throw InputError(fmt::format(
      "'{}' is neither a date such as 2026-01-05 nor a span of hours, days or weeks such as 12h, "
      "7d or 2w",
      text));
}

const std::string& file_of(const Provenance& launch) {
  return launch.imported_from.empty() ? launch.source.path : launch.imported_from;
}

bool is_before(const RunStamp& one, const RunStamp& other) {
  return one.time_s && other.time_s && one.time_s != other.time_s
             ? one.time_s < other.time_s
             : natural_less(one.name, other.name);
}

std::vector<RunPart> runs_in(const Results& results, bool splits_files) {
  const std::set<std::string> whole = folders_of_one_run(results);
  std::vector<RunPart> parts;
  std::map<std::pair<std::string, std::string>, std::size_t> places;
  std::map<std::string, int> runs_of_file;
  for (int index = 0; const Provenance& launch : results.provenance) {
    const bool joins_folder = !launch.imported_from.empty() && launch.started.empty() &&
                              whole.contains(folder_of(launch.source.path));
    const std::string name = joins_folder ? folder_of(launch.source.path) : launch.source.path;
    const bool is_repeat = std::ranges::any_of(
        launch.command, [](const std::string& word) { return word.starts_with("--launches"); });
    const std::string occasion = splits_files && !joins_folder ? std::to_string(index)
                                 : is_repeat                   ? ""
                                                               : launch.started;
    const auto [place, is_new] = places.try_emplace({name, occasion}, parts.size());
    if (is_new) {
      parts.push_back({{name, seconds_of(launch.started)}, {}});
      ++runs_of_file[name];
    }
    parts[place->second].launches.push_back(index++);
  }
  std::map<std::string, int> numbers;
  for (RunPart& part : parts) {
    if (runs_of_file[part.stamp.name] > 1)
      part.stamp.name += fmt::format("#{}", ++numbers[part.stamp.name]);
  }
  return parts;
}

std::vector<Results> split_into(const Results& results, std::span<const RunPart> parts) {
  std::vector<Results> split(parts.size());
  std::map<int, std::pair<Results*, int>> places;
  for (std::size_t i = 0; i < parts.size(); ++i) {
    for (const int launch : parts[i].launches) {
      places[launch] = {&split[i], static_cast<int>(split[i].provenance.size())};
      split[i].provenance.push_back(run_of(results, launch));
    }
  }
  for (const Record& record : results.records) {
    const auto place = places.find(record.run);
    if (place != places.end())
      place->second.first->records.emplace_back(record).run = place->second.second;
  }
  return split;
}

std::vector<std::size_t> order_of(std::span<const RunStamp> stamps) {
  std::vector<std::size_t> order(stamps.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, natural_less,
                           [&](std::size_t i) -> std::string_view { return stamps[i].name; });
  std::vector<std::size_t> timed;
  std::ranges::copy_if(order, std::back_inserter(timed),
                       [&](std::size_t i) { return stamps[i].time_s.has_value(); });
  std::ranges::stable_sort(timed, {}, [&](std::size_t i) { return stamps[i].time_s; });
  auto next = timed.begin();
  for (std::size_t& index : order) {
    if (stamps[index].time_s) index = *next++;
  }
  return order;
}

}  // namespace commgauge
