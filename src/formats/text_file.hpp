// Opens a user's text file for a reader of streams.
#pragma once

#include <filesystem>
#include <functional>
#include <iosfwd>

namespace commgauge {

// A path of "-" is standard input. `read` also gets the name for its messages. A file that is
// missing or is no text is an InputError.
void with_text_file(const std::filesystem::path& path,
                    const std::function<void(std::istream&, const std::string&)>& read);

template <class Read>
auto read_text_file(const std::filesystem::path& path, Read read) {
  std::invoke_result_t<Read, std::istream&, const std::string&> content;
  with_text_file(path,
                 [&](std::istream& in, const std::string& name) { content = read(in, name); });
  return content;
}

}  // namespace commgauge
