// Signatures, from OpenSSL. random_secret() of membership.hpp comes from there too.
#pragma once

#include <string>
#include <string_view>

namespace commgauge {

inline constexpr std::size_t signature_bytes = 32;

// HMAC-SHA-256.
std::string signature_of(std::string_view key, std::string_view message);
// It takes as long whether they differ early or late.
bool is_same_signature(std::string_view one, std::string_view other);

}  // namespace commgauge
