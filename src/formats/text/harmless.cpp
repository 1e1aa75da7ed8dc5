#include "formats/text/harmless.hpp"

#include <map>
#include <set>

#include "formats/text/words.hpp"
#include "results/text.hpp"

namespace commgauge {
namespace {

// Enough for a size in bytes, and too few for a key.
constexpr std::size_t most_harmless_digits = 13;

bool is_quantity(std::string_view word) {
  const bool is_hex = begins(word, "0x");
  if (is_hex) word.remove_prefix(2);
  const std::size_t digits = std::min(
      word.find_first_not_of(is_hex ? "0123456789abcdefABCDEF" : "0123456789"), word.size());
  return digits > 0 && digits <= most_harmless_digits &&
         (digits == word.size() ||
          is_one_of(lower_case(word.substr(digits)), "b k m g t kb mb gb kib mib gib s ms us"));
}

bool starts_elsewhere(std::string_view path) {
  return path.starts_with('/') || path.starts_with('~') || path.starts_with("../");
}

std::string_view last_parts(std::string_view path, std::size_t count) {
  while (path.size() > 1 && path.ends_with('/')) path.remove_suffix(1);
  std::size_t slash = path.size();
  for (; count > 0 && slash != absent; --count)
    slash = slash == 0 ? absent : path.rfind('/', slash - 1);
  return path.substr(slash + 1);
}

}  // namespace

bool is_one_of(std::string_view word, std::string_view words) {
  return std::ranges::count(split_words(words), word) > 0;
}

bool holds_only_quantities(std::string_view text, std::string_view words) {
  return std::ranges::all_of(split_words(text, ",:;=.-+^/ "), [&](std::string_view part) {
    return is_quantity(part) || is_one_of(lower_case(part), words);
  });
}

bool is_numbered_name(std::string_view word) {
  const std::size_t digits = word.size() - (word.find_last_not_of("0123456789") + 1);
  return word.size() <= 16 && digits >= 1 && digits <= 5 &&
         word.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_-") == absent;
}

bool is_system_path(std::string_view path) {
  const Words parts = split_words(path, "/");
  return path.starts_with('/') && !parts.empty() &&
         is_one_of(parts[0], "etc opt usr lib lib64 dev sys proc") && !has_word(parts, "..") &&
         !has_word(parts, "home");
}

std::string without_folder(std::string_view path) {
  return std::string(starts_elsewhere(path) && !is_system_path(path) ? last_parts(path, 1) : path);
}

std::string without_folders(std::string_view text) {
  if (!contains(text, "/")) return std::string(text);
  std::string kept;
  while (!text.empty()) {
    const std::string_view word = text.substr(0, text.find_first_of(" ('="));
    kept.append(std::ranges::count(word, '/') > 1 ? without_folder(word) : word);
    kept.append(text.substr(word.size(), 1));
    text.remove_prefix(std::min(word.size() + 1, text.size()));
  }
  return kept;
}

std::vector<std::string> short_paths(const std::vector<std::string>& paths) {
  std::map<std::string_view, std::string_view> ends;
  std::set<std::string_view> undecided(paths.begin(), paths.end());
  for (std::size_t parts = 1; !undecided.empty(); ++parts) {
    std::map<std::string_view, int> uses;
    for (const std::string_view path : undecided) ++uses[last_parts(path, parts)];
    std::erase_if(undecided, [&](std::string_view path) {
      const std::string_view end = ends[path] = last_parts(path, parts);
      return uses[end] == 1 || end.data() == path.data();
    });
  }
  std::vector<std::string> names;
  for (const std::string& path : paths)
    names.emplace_back(path == "-" ? "standard input" : ends[path]);
  return names;
}

void shorten_paths(std::span<std::string* const> paths) {
  std::vector<std::string> whole;
  for (const std::string* path : paths) whole.push_back(*path);
  for (std::size_t i = 0; std::string & name : short_paths(whole)) {
    if (starts_elsewhere(whole[i])) *paths[i] = std::move(name);
    ++i;
  }
}

}  // namespace commgauge
