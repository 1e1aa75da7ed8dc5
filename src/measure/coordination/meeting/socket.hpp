#pragma once

#include <optional>
#include <string>
#include <utility>

namespace commgauge {

// Failures throw std::runtime_error, with the system's reason.
class Socket {
 public:
  // On every address of this host, or on loopback alone. Port 0 is any that is free.
  static Socket listen(int port, bool is_local);
  // Tries each address of the host for `patience_s`.
  static Socket connect(const std::string& host, int port, double patience_s);
  static std::pair<Socket, Socket> pair();

  Socket(Socket&& other) noexcept : descriptor_(std::exchange(other.descriptor_, -1)) {}
  Socket& operator=(Socket&& other) noexcept {
    std::swap(descriptor_, other.descriptor_);
    return *this;
  }
  ~Socket();

  // Without waiting.
  [[nodiscard]] std::optional<Socket> accept() const;

  [[nodiscard]] int descriptor() const { return descriptor_; }
  [[nodiscard]] int own_port() const;
  // In numbers. Empty if no other host could reach it.
  [[nodiscard]] std::string own_address() const;

 private:
  explicit Socket(int descriptor) : descriptor_(descriptor) {}
  [[nodiscard]] std::pair<std::string, int> own_name() const;
  void set(int level, int option, int value) const;

  int descriptor_;
};

}  // namespace commgauge
