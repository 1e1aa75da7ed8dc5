// Reading and writing results. Errors are InputError, and name the file.
#pragma once

#include <filesystem>
#include <iosfwd>
#include <string>
#include <vector>

#include "commgauge/results.hpp"

namespace commgauge {

inline constexpr int result_format_version = 1;

// Each input is a file, a folder of files, or "-" for standard input.
Results read_inputs(const std::vector<std::string>& inputs);

// `name` stands for the stream in error messages.
Results read_result_file(std::istream& in, const std::string& name);

void write_result_file(std::ostream& out, const Results& results);
void write_csv(std::ostream& out, const Results& results);

// Replaces `path` atomically: a reader sees the old file or the new one, whole.
void save_result_file(const std::filesystem::path& path, const Results& results);

// Throws what save_result_file would, and leaves an existing file as it is.
void require_writable(const std::filesystem::path& path);

}  // namespace commgauge
