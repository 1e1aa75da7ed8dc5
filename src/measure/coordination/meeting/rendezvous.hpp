// Where the ranks of a job meet, and what each says of itself when it comes.
#pragma once

#include <string>
#include <vector>

#include "measure/coordination/membership.hpp"

namespace commgauge {

inline constexpr int most_meeting_ranks = 65536;

struct Rendezvous {
  std::string address;
  int port = 0;
  int size = 0;
  double timeout_s = 0;

  [[nodiscard]] std::string name() const { return address + ':' + std::to_string(port); }
};

// Throws an InputError that names the variable which is missing or wrong.
Rendezvous rendezvous_of(const JoinRequest& request);

// The addresses of this host at which the others will call. None if that cannot be told.
std::vector<std::string> listening_addresses(const Rendezvous& rendezvous);

struct Greeting {
  std::string job;
  std::string purpose;
  std::string size;
  std::string host;
  std::string problem;  // that keeps this rank from taking part
};

std::string text_of(const Greeting& greeting);
Greeting greeting_from(const std::string& text);

}  // namespace commgauge
