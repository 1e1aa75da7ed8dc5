// Converts the product's structs to and from JSON through their `for_each_field`.
#pragma once

#include <fmt/format.h>

#include <limits>
#include <nlohmann/json.hpp>
#include <utility>

#include "commgauge/error.hpp"
#include "commgauge/results.hpp"
#include "formats/text/field.hpp"
#include "results/numbers.hpp"

namespace commgauge {

using Json = nlohmann::ordered_json;

inline constexpr int deepest_nesting = 32;

template <class T, class Struct>
concept Like = std::is_same_v<std::remove_const_t<T>, Struct>;

template <Like<GpuInfo> T, class Visitor>
void for_each_member(T& gpu, Visitor&& visit) {
  visit("name", gpu.name);
  visit("uuid", gpu.uuid);
  visit("pci_address", gpu.pci_address);
  visit("numa_node", gpu.numa_node);
}

template <Like<PciFunction> T, class Visitor>
void for_each_member(T& function, Visitor&& visit) {
  visit("address", function.address);
  visit("bridge", function.bridge);
  visit("id", function.id);
  visit("driver", function.driver);
  visit("speed_GTps", function.speed_GTps);
  visit("max_speed_GTps", function.max_speed_GTps);
  visit("width", function.width);
  visit("max_width", function.max_width);
  visit("redirects", function.redirects);
}

template <Like<Port> T, class Visitor>
void for_each_member(T& port, Visitor&& visit) {
  visit("number", port.number);
  visit("state", port.state);
  visit("physical_state", port.physical_state);
  visit("rate", port.rate);
  visit("link_layer", port.link_layer);
  visit("interface", port.interface);
  visit("interface_state", port.interface_state);
  visit("mtu", port.mtu);
  visit("gid_type", port.gid_type);
  visit("errors", port.errors);
}

template <Like<Device> T, class Visitor>
void for_each_member(T& device, Visitor&& visit) {
  visit("name", device.name);
  visit("address", device.address);
  visit("model", device.model);
  visit("board", device.board);
  visit("firmware", device.firmware);
  visit("guid", device.guid);
  visit("numa_node", device.numa_node);
  visit("cpus", device.cpus);
  visit("ports", device.ports);
  visit("pcie_errors", device.pcie_errors);
  visit("has_verbs", device.has_verbs);
  visit("is_rdma", device.is_rdma);
  visit("is_virtual", device.is_virtual);
  visit("is_lost", device.is_lost);
}

template <Like<Hardware> T, class Visitor>
void for_each_member(T& hardware, Visitor&& visit) {
  visit("product", hardware.product);
  visit("kernel", hardware.kernel);
  visit("is_virtual", hardware.is_virtual);
  visit("gpus", hardware.gpus);
  visit("nics", hardware.nics);
  visit("pci", hardware.pci);
  visit("modules", hardware.modules);
  visit("has_open_gpu_driver", hardware.has_open_gpu_driver);
  visit("locked_memory_limit", hardware.locked_memory_limit);
  visit("has_pci_list", hardware.has_pci_list);
}

template <Like<Route> T, class Visitor>
void for_each_member(T& route, Visitor&& visit) {
  visit("backend", route.backend);
  visit("memory", route.memory);
  visit("transport", route.transport);
  visit("nics", route.nics);
  visit("gpu_direct", route.gpu_direct);
  visit("local", route.local);
  visit("nvlink_domain", route.nvlink_domain);
}

template <Like<ProcessorTime> T, class Visitor>
void for_each_member(T& time, Visitor&& visit) {
  visit("wall_s", time.wall_s);
  visit("running_s", time.running_s);
  visit("queued_s", time.queued_s);
  visit("stopped_s", time.stopped_s);
}

template <Like<RankInfo> T, class Visitor>
void for_each_member(T& rank, Visitor&& visit) {
  visit("host", rank.host);
  visit("local_rank", rank.local_rank);
  visit("cpus", rank.cpus);
  visit("numa_nodes", rank.numa_nodes);
  visit("cores", rank.cores);
  visit("gpu", rank.gpu);
  visit("no_gpu", rank.no_gpu);
  visit("driver_shows_no_gpu", rank.driver_shows_no_gpu);
  visit("libraries", rank.libraries);
  visit("settings", rank.settings);
  visit("network", rank.network);
  visit("counters", rank.counters);
  visit("processor", rank.processor);
  visit("routes", rank.routes);
  visit("hardware", rank.hardware);
}

template <Like<Criteria> T, class Visitor>
void for_each_member(T& criteria, Visitor&& visit) {
  visit("expected_GBps", criteria.expected_GBps);
  visit("expected_across_GBps", criteria.expected_across_GBps);
  visit("topology", criteria.topology);
  visit("gpus", criteria.gpus);
  visit("tolerance", criteria.tolerance);
  visit("strict", criteria.strict);
}

template <Like<PlannedStage> T, class Visitor>
void for_each_member(T& stage, Visitor&& visit) {
  visit("ops", stage.ops);
  visit("backend", stage.backend);
  visit("memory", stage.memory);
  visit("nodes", stage.nodes);
  visit("largest", stage.largest);
  visit("check_phase", stage.phase);
  visit("without", stage.without);
}

template <Like<SoakPair> T, class Visitor>
void for_each_member(T& pair, Visitor&& visit) {
  visit("src", pair.src);
  visit("dst", pair.dst);
}

template <Like<SoakCounters> T, class Visitor>
void for_each_member(T& counters, Visitor&& visit) {
  visit("host", counters.host);
  visit("rises", counters.rises);
}

template <Like<SoakEvent> T, class Visitor>
void for_each_member(T& event, Visitor&& visit) {
  visit("start_s", event.start_s);
  visit("duration_s", event.duration_s);
  visit("share", event.share);
  visit("pairs", event.pairs);
  visit("counters", event.counters);
}

template <Like<SoakSeries> T, class Visitor>
void for_each_member(T& series, Visitor&& visit) {
  visit("place", series.place);
  visit("ends", series.ends);
  visit("endpoints", series.endpoints);
  visit("count", series.count);
  visit("stalls", series.stalls);
  visit("sending", series.sending);
  visit("receiving", series.receiving);
  visit("starved", series.starved);
  visit("total_s", series.total_s);
  visit("lost_s", series.lost_s);
  visit("longest_s", series.longest_s);
  visit("first_s", series.first_s);
  visit("last_s", series.last_s);
  visit("events", series.events);
}

template <Like<Soak> T, class Visitor>
void for_each_member(T& soak, Visitor&& visit) {
  visit("backend", soak.backend);
  visit("memory", soak.memory);
  visit("nodes", soak.nodes);
  visit("started", soak.started);
  visit("planned_s", soak.planned_s);
  visit("duration_s", soak.duration_s);
  visit("ends", soak.ends);
  visit("verified_bytes", soak.verified_bytes);
  visit("busy_share", soak.busy_share);
  visit("visible_share", soak.visible_share);
  visit("visible_s", soak.visible_s);
  visit("series", soak.series);
}

template <Like<Coverage> T, class Visitor>
void for_each_member(T& entry, Visitor&& visit) {
  visit("subject", entry.subject);
  visit("status", entry.status);
  visit("reason", entry.reason);
  visit("hosts", entry.hosts);
}

template <Like<Provenance> T, class Visitor>
void for_each_member(T& run, Visitor&& visit) {
  visit("state", run.state);
  visit("state_detail", run.state_detail);
  visit("silent_hosts", run.silent_hosts);
  visit("imported_from", run.imported_from);
  visit("version", run.version);
  visit("command", run.command);
  visit("started", run.started);
  visit("duration_s", run.duration_s);
  visit("hosts", run.hosts);
  visit("libraries", run.libraries);
  visit("settings", run.settings);
  visit("network", run.network);
  visit("slurm", run.slurm);
  visit("notes", run.notes);
  visit("criteria", run.criteria);
  visit("plan", run.plan);
  visit("soaks", run.soaks);
  visit("ranks", run.ranks);
}

template <Like<Record> T, class Visitor>
void for_each_member(T& record, Visitor&& visit) {
  if constexpr (std::is_const_v<T>) {
    for_each_column(record, visit);
  } else {
    for_each_field(record, visit);
  }
}

template <class T>
concept HasMembers = requires(T& value) {
  for_each_member(value, [](std::string_view, auto&) {});
};

template <class T>
inline constexpr bool is_vector = false;
template <class T>
inline constexpr bool is_vector<std::vector<T>> = true;

// Absent members are left out.
template <class T>
Json encode(const T& value) {
  if constexpr (is_optional<T>) {
    return value ? encode(*value) : Json();
  } else if constexpr (Named<T>) {
    return name_of(value);
  } else if constexpr (std::is_base_of_v<Label, T>) {
    return value.str();
  } else if constexpr (std::is_same_v<T, float>) {
    return widen(value);
  } else if constexpr (is_vector<T>) {
    Json list = Json::array();
    for (const auto& item : value) list.push_back(encode(item));
    return list;
  } else if constexpr (std::is_same_v<T, Topology>) {
    std::map<std::string, std::vector<std::string>> leaves;
    for (const auto& [host, leaf] : value) leaves[leaf].push_back(host);
    return leaves;
  } else if constexpr (HasMembers<T>) {
    Json object = Json::object();
    for_each_member(value, [&](std::string_view name, const auto& member) {
      if (!is_absent(member)) object[std::string(name)] = encode(member);
    });
    return object;
  } else {
    return value;
  }
}

inline std::string to_text(const Json& json, int indent = -1) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

[[noreturn]] inline void reject(const Json& json, std::string_view wanted) {
  throw InputError(fmt::format("expected {}, found {:.40}", wanted, to_text(json)));
}

template <class T>
void decode(const Json& json, T& value);

// Errors gain the path to the value as they pass up.
template <class T>
void decode_at(const Json& json, T& value, const auto& place) {
  try {
    decode(json, value);
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}", place, error.what()));
  }
}

template <class T>
void decode_scalar(const Json& json, T& value) {
  if constexpr (Named<T>) {
    const auto parsed = json.is_string() ? parse_name<T>(json.get<std::string>()) : std::nullopt;
    if (!parsed) reject(json, "one of " + all_names<T>());
    value = *parsed;
  } else if constexpr (is_text<T>) {
    if (!json.is_string()) reject(json, "text");
    value = json.get_ref<const std::string&>();
  } else if constexpr (std::is_same_v<T, bool>) {
    if (!json.is_boolean()) reject(json, "true or false");
    value = json.get<T>();
  } else if constexpr (std::is_integral_v<T>) {
    if (!json.is_number_unsigned() || !std::in_range<T>(json.get<std::uint64_t>())) {
      reject(json, "a whole number of 0 or more");
    }
    value = json.get<T>();
  } else {
    if (!json.is_number() || json.get<double>() < 0 ||
        json.get<double>() > std::numeric_limits<float>::max()) {
      reject(json, "a number of 0 or more");
    }
    value = json.get<T>();
  }
}

// Members that the JSON lacks keep their value.
template <class T>
void decode(const Json& json, T& value) {
  if constexpr (is_optional<T>) {
    value.reset();
    if (!json.is_null()) decode(json, value.emplace(typename T::value_type{}));
  } else if constexpr (is_vector<T>) {
    if (!json.is_array()) reject(json, "a list");
    value.reserve(json.size());
    for (const Json& item : json) {
      auto& entry = value.emplace_back();
      decode_at(item, entry, value.size());
    }
  } else if constexpr (std::is_same_v<T, Facts>) {
    if (!json.is_object()) reject(json, "an object");
    for (const auto& item : json.items()) decode_at(item.value(), value[item.key()], item.key());
  } else if constexpr (std::is_same_v<T, Topology>) {
    if (!json.is_object()) reject(json, "an object");
    for (const auto& leaf : json.items()) {
      std::vector<std::string> hosts;
      decode_at(leaf.value(), hosts, leaf.key());
      for (const std::string& host : hosts) value[host] = leaf.key();
    }
  } else if constexpr (HasMembers<T>) {
    if (!json.is_object()) reject(json, "an object");
    for_each_member(value, [&](const char* name, auto& member) {
      if (const auto found = json.find(name); found != json.end()) decode_at(*found, member, name);
    });
  } else {
    decode_scalar(json, value);
  }
}

}  // namespace commgauge
