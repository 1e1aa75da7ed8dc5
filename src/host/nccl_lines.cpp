#include "host/nccl_lines.hpp"

#include <sstream>

#include "results/numbers.hpp"
#include "results/text.hpp"

namespace commgauge {
namespace {

// Removes all up to the end of `mark`, if it is there.
bool skip_past(std::string_view& text, std::string_view mark) {
  const std::size_t place = text.find(mark);
  if (place != std::string_view::npos) text.remove_prefix(place + mark.size());
  return place != std::string_view::npos;
}

// A NIC that has a second path to the GPU is listed under a second name.
std::string plain_name(std::string_view name) {
  return std::string(name.substr(0, name.size() - (name.ends_with("_dma") ? 4 : 0)));
}

}  // namespace

// "[0]mlx5_0:1/IB [1]mlx5_1:1/RoCE [RO]; OOB ...", or "[0]eth0:10.0.0.1<0>".
void NcclLogReader::read_devices(std::string_view list, bool are_sockets) {
  std::istringstream words{std::string(list.substr(0, list.find(';')))};
  for (std::string word; words >> word;) {
    std::string_view rest = word;
    const auto index = skip_past(rest, "[") ? take_number<int>(rest) : std::nullopt;
    if (!index || !skip_past(rest, "]")) continue;
    const std::string name = plain_name(rest.substr(0, rest.find(':')));
    const auto port = !are_sockets && skip_past(rest, ":") ? take_number<int>(rest) : std::nullopt;
    names_[{are_sockets, *index}] = name_of_port(name, port.value_or(1));
  }
}

// "NET/IB/3/GDRDMA", "NET/IB/3(5)" if rank 5 lends its NIC, "P2P/CUMEM" or "SHM/direct".
void NcclLogReader::read_connection(std::string_view way) {
  if (!way.starts_with("NET/")) {
    for (const char* local : {"P2P/MNNVL", "P2P/indirect", "P2P", "SHM"}) {
      if (way.starts_with(local)) return add_once(route_.local, local);
    }
    return;
  }
  way.remove_prefix(4);
  const std::string_view transport = way.substr(0, way.find('/'));
  const auto index = skip_past(way, "/") ? take_number<int>(way) : std::nullopt;
  if (!index) return;
  route_.transport = transport;
  // Before Ampere, only receiving may be direct.
  if (!way.starts_with('(')) used_[*index] |= way.find("GDRDMA") != std::string_view::npos;
}

void NcclLogReader::read(std::string_view line) {
  if (!skip_past(line, "NCCL INFO ")) return;
  line = trimmed(line);
  if (line.starts_with("Channel ") && skip_past(line, " via ")) return read_connection(line);
  if (skip_past(line, "Using network ")) {
    route_.transport = line;
    return;
  }
  const bool is_socket = line.starts_with("NET/Socket");
  if (!line.starts_with("NET/")) return;
  if (skip_past(line, " : Using")) return read_devices(line, is_socket);
  // This names the devices of any plug-in, and those that NCCL makes of two: "mlx5_0+mlx5_1".
  const auto index = skip_past(line, " for HCA ") ? take_number<int>(line) : std::nullopt;
  if (index && skip_past(line, "'"))
    names_.try_emplace({is_socket, *index}, plain_name(line.substr(0, line.find('\''))));
}

Route NcclLogReader::route() const {
  Route route = route_;
  for (const auto& [index, is_direct] : used_) {
    route.gpu_direct = is_direct && route.gpu_direct != false;
    const auto name = names_.find({route.transport == Route::sockets, index});
    std::istringstream parts(name == names_.end() ? fmt::format("NIC {}", index) : name->second);
    for (std::string part; std::getline(parts, part, '+');) add_once(route.nics, part);
  }
  return route;
}

}  // namespace commgauge
