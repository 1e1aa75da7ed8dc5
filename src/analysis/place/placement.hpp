// Picks the hosts for a job. docs/how-it-works/predictions.md gives the method.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "analysis/diagnose/facts/assessment.hpp"

namespace commgauge {

// How a list of hosts lies in the fabric, on the rail where that is worst.
struct Spread {
  std::size_t switches = 0;
  std::size_t pods = 0;
  std::size_t crossings = 0;       // the links of a ring in this order that leave their switch
  std::size_t busiest_uplink = 0;  // the most of them that leave one switch
  std::vector<std::string> unfit;  // blamed, or not cleared
  std::vector<std::string> slightly_slow;
};

struct Placement {
  std::vector<std::string> hosts;  // in rank order; empty if too few are fit
  Spread spread;
  Spread of_first;  // of as many hosts, taken by name
  std::size_t fit = 0;
  // What concerns the hosts alike, and so was no reason to prefer any.
  std::vector<CoverageItem> untested;
  std::vector<Fault> unmended;
  bool may_split_switches = false;  // since only some pairs were measured
};

Placement place(const Assessment& assessment, std::size_t count);

// The switch of each host on one rail.
struct RailMap {
  struct Switch {
    std::string name;  // empty if it was learnt
    std::vector<std::string> hosts;
    std::size_t pod = 0;
  };
  std::string rail;
  std::vector<Switch> switches;  // a host whose switch is not known has one to itself
};

// Of every rail that shows switches, or of the first alone if all group the hosts alike.
std::vector<RailMap> rail_maps(const Assessment& assessment);

}  // namespace commgauge
