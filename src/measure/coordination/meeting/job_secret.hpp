// What a rank and rank 0 both know and other users do not. docs/reference/containers.md says which
// counts when.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>

#include "measure/coordination/launcher.hpp"
#include "measure/coordination/meeting/socket.hpp"

namespace commgauge {

class JobSecret {
 public:
  // Throws InputError for a secret that is too short, or that other users can read.
  explicit JobSecret(const Launcher& launcher);

  struct Ticket {
    std::string secret;  // only if it is made for this call
    std::string shown;   // from which rank 0 gets the same
  };
  // For one call of rank 0.
  [[nodiscard]] Ticket ticket() const;
  // Once the call is answered.
  [[nodiscard]] std::string secret_of(const Ticket& ticket) const;
  // For whoever is called. If the ticket is no good, this is a secret that nobody knows.
  [[nodiscard]] std::string secret_behind(const std::string& shown) const;

  // Without a real secret, the kernel still tells who is at the other end on this host.
  [[nodiscard]] bool distrusts(const Socket& line) const;
  // What this rank used, and what to do if others did not.
  [[nodiscard]] std::string advice() const;

 private:
  enum class Source : std::uint8_t { variable, file, munge, home, job_id };

  [[nodiscard]] std::string shared_secret() const;

  Source source_ = Source::job_id;
  std::filesystem::path file_;
  std::string secret_;
  bool awaits_file_ = false;  // which rank 0 may yet have to make
};

}  // namespace commgauge
