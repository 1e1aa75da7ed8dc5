// Names that fit a title or a margin, and still tell their bearers apart.
#pragma once

#include <string>
#include <vector>

namespace commgauge::html {

// The last part of each path, and as many of the folders above it as tell them apart.
std::vector<std::string> short_paths(const std::vector<std::string>& paths);
inline std::string short_path(const std::string& path) { return short_paths({path})[0]; }

// Where endpoints are long, "…" stands for the words that all their hosts share.
std::vector<std::string> short_endpoints(const std::vector<std::string>& endpoints);

}  // namespace commgauge::html
