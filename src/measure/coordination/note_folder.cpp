#include "measure/coordination/note_folder.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>

#include "host/hardware.hpp"
#include "measure/coordination/clock.hpp"

namespace commgauge {
namespace {

namespace fs = std::filesystem;

class NoteFolder final : public NoteBoard {
 public:
  explicit NoteFolder(fs::path path) : path_(std::move(path)) {}

  // Those of its own machine, and every rank that sees the same file as rank 0 if this one does.
  std::vector<bool> find_audible(const Control& control) override {
    const std::string probe = path_.string() + ".probe";
    if (control.rank() == 0) std::ofstream{probe}.put('\n');
    control.barrier();
    const bool writes = access(fs::absolute(path_).parent_path().c_str(), W_OK) == 0;
    const std::string disk = !writes ? "" : std::ifstream(probe).is_open() ? "/" : host_name();
    std::vector<bool> audible;
    for (const std::string& theirs : control.all_gather(disk))
      audible.push_back(writes && theirs == disk);
    if (control.rank() == 0) unlink(probe.c_str());
    return audible;
  }

  void write(const Note& note) override { put(file_name(note.rank), text_of(note)); }
  void withdraw(int rank) override { erase(file_name(rank)); }

  std::vector<Note> read() override {
    std::vector<Note> notes;
    std::error_code ignored;
    for (const auto& entry : fs::directory_iterator(path_, ignored)) {
      if (auto note = note_from(get(entry.path().filename()))) notes.push_back(std::move(*note));
    }
    std::ranges::sort(notes, {}, &Note::rank);
    return notes;
  }

  void clear() override {
    erase("reported");
    for (const Note& note : read()) withdraw(note.rank);
  }

  bool is_reported() override {
    std::error_code ignored;
    return fs::exists(path_ / "reported", ignored);
  }

  bool claim_report() override {
    std::error_code error;
    return fs::create_directory(path_ / "reported", error) || error;
  }

  // The launcher tells rank 0 of any other ending.
  void announce(int rank, const Ending& ending) override {
    if (rank != 0 && ending.state == RunState::failed) put("failure.txt", ending.detail);
  }

  std::optional<Ending> announced(bool is_signalled) override {
    const std::string failure = is_signalled ? get("failure.txt") : "";
    if (failure.empty()) return std::nullopt;
    erase("failure.txt");
    return Ending{.detail = failure};
  }

  // It makes no folder.
  void write_exit_code(int code) override { std::ofstream(path_ / "exit-code.txt") << code; }

  std::optional<int> await_exit_code(double linger_s) override {
    sleep_for(linger_s);
    int code = 0;
    return std::ifstream(path_ / "exit-code.txt") >> code ? std::optional(code) : std::nullopt;
  }

 private:
  static std::string file_name(int rank) { return fmt::format("rank-{}.txt", rank); }

  void put(const std::string& name, const std::string& text) const {
    std::error_code ignored;
    fs::create_directory(path_, ignored);
    std::ofstream(path_ / name) << text;
  }

  [[nodiscard]] std::string get(const std::string& name) const {
    std::string text;
    std::getline(std::ifstream(path_ / name), text, '\0');
    return text;
  }

  void erase(const std::string& name) const {
    std::error_code ignored;
    fs::remove(path_ / name, ignored);
    fs::remove(path_, ignored);  // succeeds for the last rank to leave
  }

  fs::path path_;
};

}  // namespace

std::shared_ptr<NoteBoard> note_folder(const std::string& prefix, const std::string& job) {
  return std::make_shared<NoteFolder>(
      fmt::format("{}.hang-{:06x}", prefix, std::hash<std::string>{}(job)&0xffffffU));
}

}  // namespace commgauge
