#include "report/coverage.hpp"

#include <fmt/ranges.h>

#include <map>
#include <set>

#include "report/columns.hpp"
#include "results/text.hpp"

namespace commgauge {
namespace {

constexpr std::size_t most_limits = 50;

// Subjects that share a reason share a line.
std::vector<std::string> sentences_of(const std::vector<Coverage>& coverage, CoverageStatus status,
                                      std::size_t most_subjects) {
  std::vector<std::pair<std::string_view, std::vector<std::string>>> groups;
  std::map<std::string_view, std::size_t> place_of;
  for (const Coverage& entry : coverage) {
    if (entry.status != status) continue;
    const auto [place, is_new] = place_of.try_emplace(entry.reason, groups.size());
    if (is_new) groups.push_back({entry.reason, {}});
    std::vector<std::string>& subjects = groups[place->second].second;
    if (subjects.empty() || subjects.back() != entry.subject) subjects.push_back(entry.subject);
  }
  std::vector<std::string> sentences;
  for (const auto& [reason, subjects] : groups) {
    const bool says_so = subjects.size() == 1 && reason.find(subjects[0]) != std::string_view::npos;
    sentences.push_back(says_so
                            ? std::string(reason)
                            : fmt::format("{}. {}", list_some(subjects, most_subjects), reason));
  }
  return sentences;
}

std::vector<std::string> subjects_of(const std::vector<Coverage>& coverage, CoverageStatus status) {
  std::vector<std::string> subjects;
  std::set<std::string_view> seen;
  for (const Coverage& entry : coverage) {
    if (entry.status == status && seen.insert(entry.subject).second)
      subjects.push_back(entry.subject);
  }
  return subjects;
}

void print_line(std::ostream& out, const CoverageLine& line) {
  print_wrapped(
      out, line.lead, line.text,
      line.status == CoverageStatus::untested ? std::optional(Tone::doubtful) : std::nullopt);
}

}  // namespace

std::vector<CoverageLine> coverage_lines(const std::vector<Coverage>& coverage, std::size_t most,
                                         std::size_t most_subjects) {
  std::vector<CoverageLine> lines;
  for (const auto& [status, lead] : {std::pair{CoverageStatus::untested, "Unresolved: "},
                                     {CoverageStatus::partial, "Partly tested: "},
                                     {CoverageStatus::absent, "Not tested: "}}) {
    const std::vector<std::string> sentences = sentences_of(coverage, status, most_subjects);
    for (std::size_t i = 0; i < std::min(sentences.size(), most); ++i)
      lines.push_back({status, lead, sentences[i]});
    if (sentences.size() > most)
      lines.push_back(
          {status, lead, fmt::format("{} more; see --format json.", sentences.size() - most)});
  }
  const std::vector<std::string> tested = subjects_of(coverage, CoverageStatus::tested);
  if (!tested.empty())
    lines.push_back({CoverageStatus::tested,
                     "Tested: ", list_some(tested, std::max<std::size_t>(most_subjects, 8)) + '.'});
  return lines;
}

void print_coverage(std::ostream& out, const std::vector<Coverage>& coverage, std::size_t most) {
  for (const CoverageLine& line : coverage_lines(coverage, most)) print_line(out, line);
}

void print_unresolved(std::ostream& out, const std::vector<Coverage>& coverage, std::size_t most) {
  for (const CoverageLine& line : coverage_lines(coverage, most)) {
    if (line.status == CoverageStatus::untested) print_line(out, line);
  }
}

void print_limits(std::ostream& out, const std::vector<Coverage>& coverage, Detail detail) {
  const std::vector<CoverageLine> lines = coverage_lines(coverage, most_limits);
  for (const CoverageStatus status :
       {CoverageStatus::partial, CoverageStatus::absent, CoverageStatus::tested}) {
    const auto first = std::ranges::find(lines, status, &CoverageLine::status);
    if (first == lines.end() || (detail == Detail::brief && status == CoverageStatus::tested))
      continue;
    const auto own = std::ranges::subrange(
        first, first + std::ranges::count(lines, status, &CoverageLine::status));
    if (detail == Detail::full || (status == CoverageStatus::absent && own.size() <= 2)) {
      for (const CoverageLine& line : own) print_line(out, line);
    } else if (status == CoverageStatus::partial) {
      print_line(out, *first);
    } else {
      print_wrapped(out, first->lead, list_some(subjects_of(coverage, status), 4) + '.');
    }
  }
}

}  // namespace commgauge
