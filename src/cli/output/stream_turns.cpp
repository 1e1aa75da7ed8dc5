#include "cli/output/stream_turns.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <iostream>

#include "system/console.hpp"

namespace commgauge::cli {
namespace {

class TurnTaker final : public std::streambuf {
 public:
  explicit TurnTaker(std::ostream& stream) : target_(stream.rdbuf(this)) {}

 private:
  void before_writing(char last) {
    if (!has_turn_.load(std::memory_order_relaxed) && !has_turn_.exchange(true)) console().hold();
    ends_line_.store(last == '\n', std::memory_order_relaxed);
  }

  std::streamsize xsputn(const char* text, std::streamsize count) override {
    if (count > 0) before_writing(text[count - 1]);
    return target_->sputn(text, count);
  }

  int_type overflow(int_type next) override {
    if (next == traits_type::eof()) return traits_type::not_eof(next);
    before_writing(traits_type::to_char_type(next));
    return target_->sputc(traits_type::to_char_type(next));
  }

  int sync() override {
    const int result = target_->pubsync();
    if (ends_line_ && has_turn_.exchange(false)) console().release();
    return result;
  }

  std::streambuf* target_;
  std::atomic<bool> has_turn_ = false;
  std::atomic<bool> ends_line_ = true;
};

// Progress may then go on while a large result is written.
bool has_output_a_file_of_its_own() {
  struct stat output {};
  struct stat errors {};
  return fstat(STDOUT_FILENO, &output) == 0 && fstat(STDERR_FILENO, &errors) == 0 &&
         S_ISREG(output.st_mode) && output.st_ino != errors.st_ino;
}

}  // namespace

// They are never freed, since the streams are flushed once more as the process ends.
void make_streams_take_turns() {
  [[maybe_unused]] static const TurnTaker* const errors = new TurnTaker(std::cerr);
  [[maybe_unused]] static const TurnTaker* const output =
      has_output_a_file_of_its_own() ? nullptr : new TurnTaker(std::cout);
}

}  // namespace commgauge::cli
