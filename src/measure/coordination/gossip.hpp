// Spreads facts to all ranks without a collective, so that a few dead links cannot stop it. Each
// rank passes on what is new to it, to the ranks a power of two away.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "measure/coordination/control.hpp"

namespace commgauge {

std::vector<int> gossip_neighbours(int rank, int ranks);

class Gossip {
 public:
  Gossip(const Control& control, std::size_t facts);

  void publish(std::size_t index, std::string text);
  // Returns whether anything new arrived.
  bool exchange();
  [[nodiscard]] const std::optional<std::string>& fact(std::size_t index) const {
    return facts_[index];
  }

  // When every link works: receives what is still under way.
  void close();

 private:
  bool receive();

  std::unique_ptr<Messenger> messenger_;
  std::vector<int> neighbours_;
  std::vector<std::optional<std::string>> facts_;
  std::string news_;
  std::size_t closed_ = 0;
};

}  // namespace commgauge
