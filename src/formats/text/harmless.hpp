// Tests for text that cannot be a secret or name a user. Result files and pages are sent to
// vendors, so of what users typed they keep only what passes one of these.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace commgauge {

// Numbers, sizes and `words`, alone or in lists and ranges: "8", "0x1f", "1M:4G", "ppr:8:node".
// The words are in lower case, with spaces between.
bool holds_only_quantities(std::string_view text, std::string_view words = "");
bool is_one_of(std::string_view word, std::string_view words);
// "cn03", "mlx5_0" or "ib0", which end in a short number and have none of a token's capitals.
bool is_numbered_name(std::string_view word);

// A word of a sentence, a number, a short host name or a place in a source file.
bool is_plain_word(std::string_view word);
// Such as "password:" or "user". What follows one is not harmless, however plain it looks.
bool announces_secret(std::string_view word);
// The plain words that `text` starts with, and "..." if more follows. `host` counts as plain.
std::string plain_start(std::string_view text, std::string_view host = "");

// Below /etc, /opt, /usr or the like, where no user has a folder.
bool is_system_path(std::string_view path);
// Only the last part of any other path that starts outside the current folder, or leads through a
// home folder or an archive.
std::string without_folder(std::string_view path);
// The same for each such path in a sentence.
std::string without_folders(std::string_view text);

// The last part of each path, or as many as tell it from the others. A home folder is called
// "user-1", "user-2" and so on.
std::vector<std::string> short_paths(const std::vector<std::string>& whole_paths);
inline std::string short_path(const std::string& path) { return short_paths({path})[0]; }
// The same, in place.
void shorten_paths(std::span<std::string* const> paths);

}  // namespace commgauge
