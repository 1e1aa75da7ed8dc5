#include "formats/logs/file_names.hpp"

#include <algorithm>
#include <filesystem>
#include <set>

#include "results/text.hpp"

namespace commgauge {
namespace {

constexpr std::size_t most_fields = 16;

std::string lower_name(const std::string& path) { return lower_case(unpacked_name(path)); }

struct Name {
  Log* log;
  std::vector<std::string> fields;
};

bool could_name_host(std::string_view field) {
  return std::ranges::any_of(field, is_digit) && std::ranges::any_of(field, is_letter);
}

// The two places that draw on one stock of names, and never both have the same.
std::optional<std::pair<std::size_t, std::size_t>> places_of_hosts(const std::vector<Name>& names) {
  std::vector<std::pair<std::size_t, std::size_t>> found;
  for (std::size_t a = 0; a < names[0].fields.size(); ++a) {
    for (std::size_t b = a + 1; b < names[0].fields.size(); ++b) {
      std::set<std::string_view> firsts;
      const bool are_hosts = std::ranges::all_of(names, [&](const Name& name) {
        firsts.insert(name.fields[a]);
        return could_name_host(name.fields[a]) && could_name_host(name.fields[b]) &&
               name.fields[a] != name.fields[b];
      });
      const auto is_shared = [&](const Name& name) { return firsts.contains(name.fields[b]); };
      if (are_hosts && std::ranges::any_of(names, is_shared)) found.emplace_back(a, b);
    }
  }
  return found.size() == 1 ? std::optional(found[0]) : std::nullopt;
}

const Table* first_finished(const Log& log) {
  const auto found = std::ranges::find_if(log.tables, [](const Table& table) {
    return !table.is_skipped && !table.died_at && !table.rows.empty();
  });
  return found == log.tables.end() ? nullptr : &*found;
}

void complete(Log& log, const std::vector<Label>& hosts, const Table* sibling) {
  if (log.runs.empty() && sibling != nullptr) {
    Table& table =
        log.start_table(log.start_run(sibling->model.method->tool.view()), 1, sibling->model);
    table.candidates = sibling->candidates;
    log.mark_death(table, log.failure.empty() ? "its log has no table" : log.failure,
                   sibling->rows[0].bytes);
  }
  for (Table& table : log.tables) {
    const bool agrees = std::ranges::all_of(
        table.some_hosts, [&](Label host) { return std::ranges::count(hosts, host) > 0; });
    // A list of devices that breaks off after one host can look whole.
    const bool is_short = table.died_at && table.rows.empty() && table.group.nodes != 2;
    if (is_short && sibling != nullptr && agrees) table.group = {sibling->group.ranks};
    if (!agrees || !table.group.hosts.empty() || table.group.nodes.value_or(2) != 2) continue;
    if (table.died_at && sibling != nullptr && !table.group.ranks) {
      table.group.ranks = sibling->group.ranks;
    }
    table.group.nodes = 2;
    table.group.hosts = hosts;
  }
}

void complete_sweep(const std::vector<Name>& names) {
  const auto places = names.size() < 3 ? std::nullopt : places_of_hosts(names);
  if (!places) return;
  const auto rest_of = [&](const Name& name) {
    std::vector<std::string> rest = name.fields;
    rest[places->first] = rest[places->second] = "";
    return rest;
  };
  std::map<std::vector<std::string>, const Table*> siblings;
  for (const Name& name : names) {
    if (const Table* table = first_finished(*name.log)) siblings.emplace(rest_of(name), table);
  }
  for (const Name& name : names) {
    complete(*name.log, {name.fields[places->first], name.fields[places->second]},
             siblings[rest_of(name)]);
  }
}

// A NIC is part of an endpoint's name only where one pair of hosts was measured on several.
void forget_lone_nics(std::span<Log> logs) {
  std::map<std::pair<std::string_view, std::string_view>, Label> nic_of;
  for (const Log& log : logs) {
    for (const Table& table : log.tables) {
      const std::vector<Label>& hosts = table.group.hosts;
      if (table.nic.empty() || hosts.size() != 2) continue;
      if (nic_of.try_emplace({hosts[0].view(), hosts[1].view()}, table.nic).first->second !=
          table.nic)
        return;
    }
  }
  for (Log& log : logs) {
    for (Table& table : log.tables) table.nic = {};
  }
}

}  // namespace

std::string unpacked_name(const std::string& path) {
  const std::filesystem::path file = std::filesystem::path(path).filename();
  const std::string ending = lower_case(file.extension().string());
  return ending == ".gz" || ending == ".zst" || ending == ".xz" || ending == ".bz2"
             ? file.stem().string()
             : file.string();
}

std::optional<Operation> operation_in_name(const std::string& path) {
  std::string name = lower_name(path);
  std::erase_if(name, [](char c) { return c == '_' || c == '-'; });
  std::set<Operation> found;
  // Each name comes before those that are part of it. Those with no operation hide their parts.
  for (const std::string_view word :
       {"alltoallv", "allgatherv", "gatherv", "scatterv", "reducescatter", "allreduce", "allgather",
        "alltoall", "sendrecv", "broadcast", "bcast", "reduce", "gather", "scatter"}) {
    for (std::size_t at = 0; (at = name.find(word)) != std::string::npos;) {
      name.replace(at, word.size(), "/");
      found.insert(operation_called(word).value_or(Operation::messages));
    }
  }
  if (found.size() != 1 || found.contains(Operation::messages)) return std::nullopt;
  return *found.begin();
}

std::optional<int> ranks_in_name(const std::string& path) {
  const std::string name = lower_name(path);
  const Words fields = split_words(name, "_-. =");
  if (contains(name, "per_node") || contains(name, "pernode") || contains(name, "per-node"))
    return std::nullopt;
  std::set<int> found;
  const auto add = [&](std::string_view digits) {
    if (const auto count = to_count(digits)) found.insert(*count);
  };
  for (std::size_t i = 0; i < fields.size(); ++i) {
    for (const std::string_view label : {"np", "ranks", "nranks", "procs", "nprocs", "ntasks"}) {
      if (fields[i].starts_with(label)) add(fields[i].substr(label.size()));
      if (fields[i].ends_with(label)) add(fields[i].substr(0, fields[i].size() - label.size()));
      if (fields[i] != label) continue;
      if (i > 0) add(fields[i - 1]);
      if (i + 1 < fields.size()) add(fields[i + 1]);
    }
  }
  return found.size() == 1 ? std::optional(*found.begin()) : std::nullopt;
}

void complete_pair_sweeps(std::span<Log> logs) {
  for (const std::string_view separators : {"_,+.", "_,+.-"}) {
    std::map<std::pair<std::string, std::size_t>, std::vector<Name>> sweeps;
    for (Log& log : logs) {
      const std::filesystem::path path(log.name);
      const std::string file = unpacked_name(log.name);
      const Words fields = split_words(file, separators);
      if (fields.size() > most_fields) continue;
      sweeps[{path.parent_path().string(), fields.size()}].push_back(
          {&log, {fields.begin(), fields.end()}});
    }
    for (const auto& [shape, names] : sweeps) complete_sweep(names);
  }
  forget_lone_nics(logs);
}

}  // namespace commgauge
