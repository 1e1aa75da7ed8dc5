// What the sentences of a diagnosis share.
#pragma once

#include <fmt/format.h>

#include "analysis/diagnose/facts/coverage_item.hpp"
#include "results/text.hpp"

namespace commgauge {

// With a capital letter and a full stop. It must not begin with a name, which keeps its case.
std::string as_sentence(std::string clause);

// "a to b, c to d and 5 more".
std::string list_of(const SomePairs& pairs);
std::string list_of(const std::vector<Operation>& ops);

// "alltoall on 8 ranks" or "RDMA read". Empty for the plain one.
std::string title_of(const PairTest& test);
// "links across hosts", "GPU collectives on 4 hosts", "all rails at once".
std::string title_of(const LinkSet& links);
std::string title_of(const CollectiveSet& collectives);
std::string title_of(const RailSet& rails);

// "Links reach 97% of the expected 50 GB/s".
std::string describe(const reason::LineRateReached& reached, RateUnit unit);

}  // namespace commgauge
