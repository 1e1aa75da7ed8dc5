#include "measure/coordination/meeting/tcp_table.hpp"

#include <arpa/inet.h>

#include <array>
#include <fstream>

#include "formats/text/words.hpp"
#include "results/text.hpp"

namespace commgauge {
namespace {

struct TcpConnection {
  SocketName own;
  SocketName other;
  uid_t user = 0;
};

// "0100007F:1F90". The address is in words of 32 bits, each as this processor holds it.
SocketName socket_name_in(const std::string& text) {
  const std::size_t colon = text.find(':');
  std::array<std::uint32_t, 4> words{};
  for (std::size_t i = 0; i < colon / 8; ++i)
    words.at(i) = static_cast<std::uint32_t>(std::stoul(text.substr(8 * i, 8), nullptr, 16));
  std::array<char, INET6_ADDRSTRLEN> address{};
  inet_ntop(colon == 8 ? AF_INET : AF_INET6, words.data(), address.data(), address.size());
  return {plain_address(address.data()), std::stoi(text.substr(colon + 1), nullptr, 16)};
}

std::vector<TcpConnection> established_connections() {
  std::vector<TcpConnection> connections;
  for (const char* table : {"/proc/net/tcp", "/proc/net/tcp6"}) {
    std::ifstream in(table);
    for (std::string line; std::getline(in, line);) {
      const Words words = split_words(line);
      if (words.size() < 8 || words[3] != "01") continue;
      connections.push_back({socket_name_in(std::string(words[1])),
                             socket_name_in(std::string(words[2])),
                             number_in<uid_t>(words[7]).value_or(0)});
    }
  }
  return connections;
}

}  // namespace

std::optional<uid_t> user_at_other_end(const Socket& line) {
  const SocketName own = line.own_name();
  const SocketName other = line.other_name();
  if (!is_own_address(other.address)) return std::nullopt;
  for (const TcpConnection& one : established_connections()) {
    if (one.own == other && one.other == own) return one.user;
  }
  return std::nullopt;
}

std::vector<std::string> addresses_in_use(int port) {
  std::vector<std::string> addresses;
  for (const TcpConnection& one : established_connections()) {
    if (one.own.port == port) add_once(addresses, one.own.address);
  }
  return addresses;
}

}  // namespace commgauge
