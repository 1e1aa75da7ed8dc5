// Names that fit a title or a margin, and still tell their bearers apart.
#pragma once

#include <string>
#include <vector>

namespace commgauge::html {

// Where endpoints are long, "…" stands for the words that all their hosts share.
std::vector<std::string> short_endpoints(const std::vector<std::string>& endpoints);

}  // namespace commgauge::html
