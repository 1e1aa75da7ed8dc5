// Finds and opens inputs.
#include <fmt/format.h>

#include <algorithm>
#include <fstream>
#include <iostream>
#include <system_error>

#include <set>
#include "commgauge/error.hpp"
#include "formats/input_set.hpp"
#include "formats/observed_reading.hpp"
#include "formats/text/preview.hpp"
#include "formats/text_file.hpp"

namespace commgauge {
namespace {

namespace fs = std::filesystem;

template <class Description>
using Reader = Description (*)(std::istream&, const std::string&);

}  // namespace

std::ifstream open_input(const fs::path& path) {
  std::ifstream in(path, std::ios::binary);
  in.peek();  // a folder opens, and only then fails
  if (!in) {
    throw InputError(
        fmt::format("cannot read {}: {}", path.string(), std::generic_category().message(errno)));
  }
  return in;
}

std::vector<fs::path> files_in(const fs::path& folder) {
  std::vector<fs::path> files;
  try {
    for (fs::recursive_directory_iterator entry(folder), end; entry != end; ++entry) {
      if (entry->path().filename().string().starts_with('.')) {
        entry.disable_recursion_pending();
      } else if (entry->is_regular_file() || !entry->exists()) {
        files.push_back(entry->path());
      }
    }
  } catch (const fs::filesystem_error& error) {
    throw InputError(fmt::format("cannot read {}: {}", folder.string(), error.code().message()));
  }
  if (files.empty()) {
    throw InputError(fmt::format("{} holds no files; {}", folder.string(), known_formats));
  }
  // A link such as latest.json is no further run.
  std::ranges::sort(files);
  std::ranges::stable_partition(files, [](const fs::path& file) { return !is_symlink(file); });
  std::set<fs::path> seen;
  std::erase_if(files, [&](const fs::path& file) {
    std::error_code ignored;
    return !seen.insert(weakly_canonical(file, ignored)).second;
  });
  std::ranges::sort(files);
  return files;
}

void with_text_file(const fs::path& path,
                    const std::function<void(std::istream&, const std::string&)>& read) {
  std::ifstream file;
  if (path != "-") file = open_input(path);
  const std::string name = path == "-" ? "standard input" : path.string();
  Preview preview(path == "-" ? std::cin : file);
  const FileKind kind = file_kind_of(preview.start());
  if (!is_text_file(kind) && kind != FileKind::empty) {
    throw InputError(fmt::format("{} {}", name, why_unread({}, kind)));
  }
  std::istream in(&preview);
  read(in, name);
}

Results read_inputs(const std::vector<std::string>& inputs, const InputOptions& options) {
  const ObservedReading reading(inputs, options);
  InputSet all(options);
  for (const std::string& input : inputs) {
    std::error_code ignored;
    if (input == "-") {
      all.add(std::cin, "standard input", "");
      continue;
    }
    const bool is_folder = fs::is_directory(input, ignored);
    for (const fs::path& file : is_folder ? files_in(input) : std::vector<fs::path>{input})
      all.add_file(file, is_folder ? input : "");
  }
  return all.finish();
}

Results read_input(std::istream& in, const std::string& name, const InputOptions& options) {
  InputSet one(options);
  one.add(in, name, "");
  return one.finish();
}

Topology read_topology(const fs::path& path) {
  return read_text_file<Reader<Topology>>(path, read_topology);
}

Topology read_rail_topology(const fs::path& path) {
  return read_text_file<Reader<Topology>>(path, read_rail_topology);
}
Workload read_workload(const fs::path& path) {
  return read_text_file<Reader<Workload>>(path, read_workload);
}
BusTable read_bus_table(const fs::path& path) {
  return read_text_file<Reader<BusTable>>(path, read_bus_table);
}

}  // namespace commgauge
