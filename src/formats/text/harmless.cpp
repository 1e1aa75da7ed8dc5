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

constexpr std::size_t longest_word = 14;
constexpr std::size_t longest_path_word = 16;
constexpr std::size_t longest_quote = 200;
constexpr std::string_view punctuation = "()[]'\"*:;,.!?%";

bool is_plain_part(std::string_view part) {
  const auto is_all = [](std::string_view text, char first, char last) {
    return std::ranges::all_of(text, [&](char c) { return c == '_' || (c >= first && c <= last); });
  };
  const bool is_word = is_letter(part[0]) && is_all(part.substr(1), 'a', 'z');
  if (part.starts_with("CUDA_ERROR_") || part.starts_with("MPI_") || part.starts_with("ibv_") ||
      (is_word && contains(part, "_memcpy_")))
    return true;
  return (part.size() <= longest_word &&
          ((is_word && !contains(part, "_")) || is_all(part, 'A', 'Z'))) ||
         (part.size() <= 8 && is_numbered_name(part)) || is_quantity(part) ||
         is_one_of(part, "KiB MiB GiB GB/s Gb/s MB/s Mb/s GPUs NICs");
}

// Its subfolders are named after users.
bool holds_homes(std::string_view folder) {
  return is_one_of(lower_case(folder), "home homes users user people u scratch");
}

bool is_archive_name(std::string_view part) {
  return contains(part, ".") &&
         is_one_of(part.substr(part.rfind('.') + 1), "tar tgz tbz tbz2 txz zip gz bz2 xz zst");
}

bool may_name_user(std::string_view path) {
  const Words folders = split_words(path.substr(0, path.rfind('/') + 1), "/");
  return path.starts_with('/') || path.starts_with('~') || path.starts_with("../") ||
         std::ranges::any_of(folders, holds_homes) || std::ranges::any_of(folders, is_archive_name);
}

// `users` numbers the home folders that have been seen. A last part with an ending is a file.
std::string without_users(std::string_view path, std::map<std::string_view, std::size_t>& users) {
  std::string kept;
  const char* copied = path.data();
  const Words parts = split_words(path, "/");
  for (std::size_t i = 0; i < parts.size(); ++i) {
    const bool is_file = i + 1 == parts.size() && contains(parts[i], ".");
    const bool is_home = parts[i].starts_with('~') || (i > 0 && holds_homes(parts[i - 1]));
    if (!is_home || is_file) continue;
    kept.append(copied, static_cast<std::size_t>(parts[i].data() - copied));
    kept += "user-" + std::to_string(users.try_emplace(parts[i], users.size() + 1).first->second);
    copied = parts[i].data() + parts[i].size();
  }
  return kept.append(copied, path.data() + path.size());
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

// Passphrases and some tokens are short words with dashes between.
bool is_plain_word(std::string_view word) {
  return word[0] != '-' && std::ranges::count(word, '-') <= 1 &&
         std::ranges::all_of(split_words(word, punctuation), [](std::string_view compound) {
           return std::ranges::all_of(split_words(compound, "-"), is_plain_part);
         });
}

bool announces_secret(std::string_view word) {
  return is_one_of(squeezed(word),
                   "token password passwd passphrase secret key apikey bearer authorization "
                   "credential credentials user username login");
}

std::string plain_start(std::string_view text, std::string_view host) {
  std::size_t end = 0;
  bool is_announced = false;
  for (const std::string_view word : split_words(text, " \t\r\n")) {
    const auto word_end = static_cast<std::size_t>(word.data() - text.data()) + word.size();
    const bool is_host = !host.empty() && (word == host || word == std::string(host) + ':');
    if (is_announced || word_end > longest_quote || !(is_host || is_plain_word(word)))
      return std::string(text.substr(0, end)) + (end == 0 ? "..." : " ...");
    is_announced = announces_secret(word);
    end = word_end;
  }
  return std::string(text);
}

bool is_system_path(std::string_view path) {
  const Words parts = split_words(path, "/");
  return path.starts_with('/') && !parts.empty() &&
         is_one_of(parts[0], "etc opt usr lib lib64 dev sys proc") && !has_word(parts, "..") &&
         std::ranges::none_of(parts, holds_homes) &&
         std::ranges::all_of(split_words(path, "/._-"), [](std::string_view name) {
           return name.size() <= longest_path_word;
         });
}

std::string without_folder(std::string_view path) {
  if (!may_name_user(path) || is_system_path(path)) return std::string(path);
  std::map<std::string_view, std::size_t> users;
  return std::string(last_parts(without_users(path, users), 1));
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

std::vector<std::string> short_paths(const std::vector<std::string>& whole_paths) {
  std::map<std::string_view, std::size_t> users;
  std::vector<std::string> paths;
  for (const std::string& path : whole_paths) paths.push_back(without_users(path, users));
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
  for (std::size_t i = 0; std::string & name : short_paths(whole)) *paths[i++] = std::move(name);
}

}  // namespace commgauge
