#include "measure/coordination/meeting/line.hpp"

#include <sys/socket.h>

#include <array>
#include <cerrno>
#include <cstring>

#include "measure/coordination/meeting/crypto.hpp"

namespace commgauge {
namespace {

constexpr std::size_t longest_text = 65536;
constexpr std::array<char, 8> protocol_mark{'c', 'o', 'm', 'm', 'g', 'a', 'u', '2'};

struct WordHead {
  std::array<char, 8> mark = protocol_mark;
  std::uint32_t kind = 0;
  std::int32_t number = 0;
  std::uint32_t length = 0;
};

}  // namespace

void Line::sign_with(const std::string& secret, const std::string& nonces, End own) {
  key_ = signature_of(secret, nonces);
  own_end_ = own;
}

std::string Line::signature(End author, std::uint64_t number, std::string_view word) const {
  return signature_of(key_,
                      (static_cast<char>(author) + std::to_string(number) + ' ').append(word));
}

void Line::send(const Word& word) {
  const std::string_view text = std::string_view(word.text).substr(0, longest_text);
  const WordHead head{protocol_mark, static_cast<std::uint32_t>(word.kind), word.number,
                      static_cast<std::uint32_t>(text.size())};
  const std::size_t behind = unsent_.size();
  unsent_.append(reinterpret_cast<const char*>(&head), sizeof head).append(text);
  if (is_signed())
    unsent_ += signature(own_end_, words_signed_++, std::string_view(unsent_).substr(behind));
  if (behind == 0) flush();
}

// An error shows when it is next read.
void Line::flush() {
  if (unsent_.empty()) return;
  const ssize_t count =
      ::send(socket_.descriptor(), unsent_.data(), unsent_.size(), MSG_NOSIGNAL | MSG_DONTWAIT);
  if (count > 0) unsent_.erase(0, static_cast<std::size_t>(count));
}

pollfd Line::interest() const {
  return {socket_.descriptor(), static_cast<short>(unsent_.empty() ? POLLIN : POLLIN | POLLOUT), 0};
}

void Line::exchange() {
  flush();
  std::array<char, 8192> block{};
  // NOLINTNEXTLINE(clang-analyzer-unix.BlockInCriticalSection): it does not wait
  const ssize_t count = recv(socket_.descriptor(), block.data(), block.size(), MSG_DONTWAIT);
  if (count > 0) unread_.append(block.data(), static_cast<std::size_t>(count));
  if (count == 0 || (count < 0 && errno != EAGAIN && errno != EINTR)) is_open_ = false;
}

std::optional<Word> Line::next_word() {
  WordHead head;
  if (unread_.size() < sizeof head) return std::nullopt;
  std::memcpy(&head, unread_.data(), sizeof head);
  if (head.mark != protocol_mark || head.length > longest_text ||
      head.kind > static_cast<std::uint32_t>(Word::Kind::exit_code)) {
    is_open_ = false;
    return std::nullopt;
  }
  const std::size_t bytes = sizeof head + head.length;
  const std::size_t with_signature = bytes + (is_signed() ? signature_bytes : 0);
  if (unread_.size() < with_signature) return std::nullopt;
  const std::string_view whole(unread_.data(), with_signature);
  if (is_signed() && !is_same_signature(whole.substr(bytes),
                                        signature(own_end_ == End::rank ? End::host : End::rank,
                                                  words_verified_++, whole.substr(0, bytes)))) {
    met_wrong_signature_ = true;
    is_open_ = false;
    unread_.clear();
    return std::nullopt;
  }
  Word word{static_cast<Word::Kind>(head.kind), head.number,
            unread_.substr(sizeof head, head.length)};
  unread_.erase(0, with_signature);
  return word;
}

}  // namespace commgauge
