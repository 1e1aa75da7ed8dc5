#include "measure/coordination/meeting/crypto.hpp"

#include <fmt/ranges.h>
#include <openssl/crypto.h>
#include <openssl/hmac.h>
#include <openssl/rand.h>

#include <array>
#include <stdexcept>

#include "measure/coordination/membership.hpp"

namespace commgauge {

std::string signature_of(std::string_view key, std::string_view message) {
  std::string signature(signature_bytes, '\0');
  if (HMAC(EVP_sha256(), key.data(), static_cast<int>(key.size()),
           reinterpret_cast<const unsigned char*>(message.data()), message.size(),
           reinterpret_cast<unsigned char*>(signature.data()), nullptr) == nullptr)
    throw std::runtime_error("OpenSSL cannot compute HMAC-SHA-256");
  return signature;
}

bool is_same_signature(std::string_view one, std::string_view other) {
  return one.size() == other.size() && CRYPTO_memcmp(one.data(), other.data(), one.size()) == 0;
}

std::string random_secret() {
  std::array<unsigned char, random_secret_length / 2> bytes{};
  if (RAND_bytes(bytes.data(), bytes.size()) != 1)
    throw std::runtime_error("OpenSSL has no source of random numbers");
  return fmt::format("{:02x}", fmt::join(bytes, ""));
}

}  // namespace commgauge
