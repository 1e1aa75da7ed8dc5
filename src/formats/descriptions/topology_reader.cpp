// Slurm's topology.conf, for the tree, block and ring plug-ins.
#include "formats/descriptions/topology_reader.hpp"

#include <fstream>
#include <sstream>

#include "commgauge/error.hpp"
#include "commgauge/formats.hpp"
#include "formats/descriptions/host_lists.hpp"
#include "formats/text/line_reader.hpp"
#include "formats/text_file.hpp"
#include "results/text.hpp"

namespace commgauge {
namespace {

constexpr int most_includes = 1000;
constexpr int deepest_include = 8;

void read_entry(const std::string& entry, Topology& topology, HostLists& lists) {
  std::string name;
  std::string nodes;
  std::istringstream words(entry);
  for (std::string key; std::getline(words >> std::ws, key, '=');) {
    std::string value;
    if (key.find_first_of(" \t") < trimmed(key).size() || !(words >> value)) {
      throw InputError(fmt::format("'{:.40}' is not KEY=VALUE; lists take no spaces", key));
    }
    while (value.ends_with(',') && words >> std::ws && !words.eof()) {
      std::string more;
      words >> more;
      value += more;
    }
    std::erase(value, '"');
    key = lower_case(trimmed(key));
    if (key == "switchname" || key == "blockname" || key == "ringname") name = value;
    if (key == "nodes") nodes = value;
  }
  if (!nodes.empty() && name.empty()) throw InputError("Nodes= needs a SwitchName= on its line");
  lists.add(nodes, name, topology);
}

class TopologyReader {
 public:
  explicit TopologyReader(bool by_rail) : lists_(by_rail) {}

  void read(std::istream& in, const std::string& name, int depth) {
    LineReader lines(in, name);
    std::string entry;
    for (bool more = true; more;) {
      const auto line = lines.next();
      more = line.has_value();
      if (line) entry += trimmed(line->substr(0, line->find('#')));
      if (entry.size() > LineReader::longest_line) lines.fail("the entry is longer than 1 MiB");
      if (entry.ends_with('\\')) {
        entry.pop_back();
        if (more) continue;
      }
      try {
        const std::size_t gap = entry.find_first_of(" \t");
        if (gap != std::string::npos && lower_case(entry.substr(0, gap)) == "include") {
          include(std::string(trimmed(std::string_view(entry).substr(gap))), name, depth + 1);
        } else {
          read_entry(entry, topology, lists_);
        }
      } catch (const InputError& error) {
        lines.fail(error.what());
      }
      entry.clear();
    }
  }

  Topology topology;
  std::vector<std::filesystem::path> included;

 private:
  // A relative path starts at the including file, and %c stands for the cluster's name.
  void include(std::string file, const std::string& from, int depth) {
    if (depth > deepest_include || ++includes_ > most_includes) {
      throw InputError(fmt::format("files include each other more than {} deep, or {} times",
                                   deepest_include, most_includes));
    }
    std::erase(file, '"');
    if (const std::size_t mark = file.find("%c"); mark != std::string::npos) {
      const char* const cluster = std::getenv("SLURM_CLUSTER_NAME");
      if (cluster == nullptr) throw InputError("%c needs SLURM_CLUSTER_NAME; set it");
      file.replace(mark, 2, cluster);
    }
    const std::filesystem::path path = std::filesystem::path(from).parent_path() / file;
    std::error_code ignored;
    std::ifstream in;
    if (is_regular_file(path, ignored)) in.open(path);
    if (!in.is_open())
      throw InputError(fmt::format("cannot read {}, which it includes", path.string()));
    if (std::string start(3, '\0'); !in.read(start.data(), 3) || start != "\xef\xbb\xbf") {
      in.clear();
      in.seekg(0);
    }
    included.push_back(path);
    read(in, path, depth);
  }

  HostLists lists_;
  int includes_ = 0;
};

Topology read_conf(std::istream& in, const std::string& name, bool by_rail) {
  TopologyReader reader(by_rail);
  reader.read(in, name, 0);
  if (reader.topology.empty()) {
    throw InputError(name + " names no hosts; it needs lines like SwitchName=s0 Nodes=node[0-15]");
  }
  return std::move(reader.topology);
}

}  // namespace

std::vector<std::filesystem::path> files_included_by(const std::filesystem::path& topology) {
  std::error_code ignored;
  if (topology == "-" || !is_regular_file(topology, ignored)) return {};
  TopologyReader reader(true);
  try {
    with_text_file(topology,
                   [&](std::istream& in, const std::string& name) { reader.read(in, name, 0); });
  } catch (const InputError&) {  // NOLINT(bugprone-empty-catch)
    // Whoever needs the topology says what is wrong with it.
  }
  return std::move(reader.included);
}

Topology read_topology(std::istream& in, const std::string& name) {
  return read_conf(in, name, false);
}

Topology read_rail_topology(std::istream& in, const std::string& name) {
  return read_conf(in, name, true);
}

}  // namespace commgauge
