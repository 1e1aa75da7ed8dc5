#include "formats/yaml/topology_yaml.hpp"

#include <yaml.h>

#include <cstdio>
#include <memory>
#include <utility>
#include <vector>

#include "commgauge/error.hpp"
#include "commgauge/formats.hpp"
#include "formats/descriptions/host_lists.hpp"
#include "results/text.hpp"

namespace commgauge {
namespace {

constexpr std::size_t deepest_yaml = 32;
constexpr std::uintmax_t largest_yaml = 64 * mebibyte;

// A list or a mapping that has not ended yet.
struct OpenNode {
  bool is_mapping = false;
  std::optional<std::string> key;  // whose value comes next
  std::map<std::string, std::string> values;
  std::string items;  // of a list, with commas between
};

// The file lists several topologies. Jobs use the default, unless their partition names another.
class TopologyPicker {
 public:
  void take(const yaml_event_t& event) {
    if (event.type == YAML_ALIAS_EVENT)
      throw InputError("YAML aliases are not supported; write the value out in full");
    if (event.type == YAML_MAPPING_START_EVENT || event.type == YAML_SEQUENCE_START_EVENT) {
      if (open_.size() == deepest_yaml)
        throw InputError(fmt::format("nested more than {} levels deep", deepest_yaml));
      open_.push_back({.is_mapping = event.type == YAML_MAPPING_START_EVENT});
    } else if (event.type == YAML_SCALAR_EVENT) {
      add({reinterpret_cast<const char*>(event.data.scalar.value), event.data.scalar.length});
    } else if (event.type == YAML_MAPPING_END_EVENT || event.type == YAML_SEQUENCE_END_EVENT) {
      OpenNode ended = std::move(open_.back());
      open_.pop_back();
      close(ended.values);
      add(ended.items);
    }
  }

  Topology chosen;

 private:
  void add(const std::string& text) {
    if (open_.empty()) return;
    OpenNode& node = open_.back();
    if (!node.is_mapping) {
      node.items += text + ',';
    } else if (node.key) {
      node.values[*std::exchange(node.key, std::nullopt)] = text;
    } else {
      node.key = lower_case(text);
    }
  }

  void close(std::map<std::string, std::string>& values) {
    for (const char* kind : {"switch", "block", "ring", "name"}) {
      if (values.contains(kind) && values.contains("nodes"))
        lists_.add(values["nodes"], values[kind], current_);
    }
    if (!values.contains("topology")) return;
    const std::string flag = lower_case(values["cluster_default"]);
    const bool is_default = flag == "true" || flag == "yes";
    if (!current_.empty() && !has_default_ && (is_default || chosen.empty())) {
      chosen = std::move(current_);
      has_default_ = is_default;
    }
    current_ = {};
  }

  std::vector<OpenNode> open_;
  HostLists lists_{true};
  Topology current_;
  bool has_default_ = false;
};

Topology read_yaml(std::FILE* file, const std::string& name) {
  yaml_parser_t parser{};
  yaml_parser_initialize(&parser);
  const std::unique_ptr<yaml_parser_t, decltype(&yaml_parser_delete)> owner(&parser,
                                                                            yaml_parser_delete);
  yaml_parser_set_input_file(&parser, file);
  TopologyPicker picker;
  for (bool more = true; more;) {
    yaml_event_t event{};
    if (yaml_parser_parse(&parser, &event) == 0) {
      throw InputError(
          fmt::format("{}, line {}: this is not YAML: {}", name, parser.problem_mark.line + 1,
                      parser.problem == nullptr ? "it cannot be read" : parser.problem));
    }
    const std::unique_ptr<yaml_event_t, decltype(&yaml_event_delete)> held(&event,
                                                                           yaml_event_delete);
    more = event.type != YAML_STREAM_END_EVENT;
    try {
      picker.take(event);
    } catch (const InputError& error) {
      throw InputError(
          fmt::format("{}, near line {}: {}", name, event.start_mark.line + 1, error.what()));
    }
  }
  if (picker.chosen.empty())
    throw InputError(
        name + " names no hosts; it needs a topology whose switches, blocks or rings have nodes");
  return std::move(picker.chosen);
}

}  // namespace

Topology read_slurm_topology(const std::filesystem::path& path) {
  const std::string ending = lower_case(path.extension().native());
  std::error_code error;
  const std::uintmax_t bytes = file_size(path, error);
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(
      !error && (ending == ".yaml" || ending == ".yml") ? std::fopen(path.c_str(), "rbe") : nullptr,
      std::fclose);
  // That reader also says why a file cannot be opened.
  if (!file) return read_rail_topology(path);
  if (bytes > largest_yaml)
    throw InputError(path.string() + " is over 64 MiB, which is too large for a topology");
  return read_yaml(file.get(), path);
}

}  // namespace commgauge
