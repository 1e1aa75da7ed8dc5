#include "measure/coordination/meeting/munge.hpp"

#include <unistd.h>

#include <memory>

#include "measure/coordination/launcher.hpp"
#include "system/shared_library.hpp"

namespace commgauge {
namespace {

// The calls and options of libmunge.so.2, so that a build needs no munge.h.
struct MungeLibrary {
  static constexpr int socket_option = 8;
  static constexpr int uid_restriction_option = 9;

  SharedLibrary library{"libmunge.so.2", "munge is not installed"};
  void* (*create)() = library.find<void*()>("munge_ctx_create");
  void (*destroy)(void*) = library.find<void(void*)>("munge_ctx_destroy");
  int (*set)(void*, int, ...) = library.find<int(void*, int, ...)>("munge_ctx_set");
  using Encode = int(char**, void*, const void*, int);
  using Decode = int(const char*, void*, void**, int*, uid_t*, gid_t*);
  Encode* encode = library.find<Encode>("munge_encode");
  Decode* decode = library.find<Decode>("munge_decode");

  [[nodiscard]] std::unique_ptr<void, void (*)(void*)> context() const {
    std::unique_ptr<void, void (*)(void*)> made(create(), destroy);
    if (const std::string socket(variable("COMMGAUGE_MUNGE_SOCKET")); !socket.empty())
      set(made.get(), socket_option, socket.c_str());
    set(made.get(), uid_restriction_option, geteuid());
    return made;
  }
};

const MungeLibrary* munge_library() {
  try {
    static const MungeLibrary library;
    return &library;
  } catch (const Unavailable&) {
    return nullptr;
  }
}

using MungeMemory = std::unique_ptr<void, void (*)(void*)>;

}  // namespace

std::optional<std::string> munge_seal(const std::string& text) {
  const MungeLibrary* const munge = munge_library();
  char* credential = nullptr;
  if (munge == nullptr || munge->encode(&credential, munge->context().get(), text.data(),
                                        static_cast<int>(text.size())) != 0)
    return std::nullopt;
  const MungeMemory owner(credential, std::free);
  return credential;
}

std::optional<std::string> munge_open(const std::string& credential) {
  const MungeLibrary* const munge = munge_library();
  if (munge == nullptr) return std::nullopt;
  void* text = nullptr;
  int length = 0;
  uid_t maker = 0;
  const int error =
      munge->decode(credential.c_str(), munge->context().get(), &text, &length, &maker, nullptr);
  const MungeMemory owner(text, std::free);
  if (error != 0 || maker != geteuid() || text == nullptr) return std::nullopt;
  return std::string(static_cast<const char*>(text), static_cast<std::size_t>(length));
}

}  // namespace commgauge
