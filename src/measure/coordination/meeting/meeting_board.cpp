#include "measure/coordination/meeting/meeting_board.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace commgauge {
namespace {

// For a word that rank 0's watchdog must give, and for one that its meeting only passes on.
constexpr double report_within_s = 3;
constexpr double echo_within_s = 1;
// Rank 0 saves and judges the results before it knows the exit code.
constexpr double saving_within_s = 20;

class MeetingBoard final : public NoteBoard {
 public:
  MeetingBoard(Meeting& meeting, const std::string& job, int rank, const Waiting& waiting)
      : meeting_(meeting), heading_(job + '\0'), rank_(rank), waiting_(waiting) {}

  std::vector<bool> find_audible(const Control& control) override {
    rank_ = control.rank();
    is_renumbered_ = control.size() != meeting_.size();
    if (rank_ == 0) meeting_.post({Word::Kind::read_notes});
    std::vector<bool> audible(static_cast<std::size_t>(control.size()), true);
    return audible;
  }

  void write(const Note& note) override {
    meeting_.post({Word::Kind::note, 0, heading_ + text_of(note)});
  }
  void withdraw(int /*rank*/) override { meeting_.post({Word::Kind::note}); }

  std::vector<Note> read() override {
    meeting_.post({Word::Kind::read_notes});
    std::vector<Note> notes;
    for (const auto& [seat, text] : meeting_.news().notes) {
      if (!text.starts_with(heading_)) continue;
      if (auto note = note_from(text.substr(heading_.size()))) notes.push_back(std::move(*note));
    }
    std::ranges::sort(notes, {}, &Note::rank);
    return notes;
  }

  void complete(Note& note) const override {
    note.asleep = note.asleep && !waiting_.for_message;
    const bool names_peer = waiting_.to_connect || note.activity.mode != Activity::Mode::working;
    if (waiting_.for_message && names_peer && !is_renumbered_) note.activity.peer = waiting_.peer;
  }

  [[nodiscard]] std::vector<std::string> hosts() const override {
    std::vector<std::string> hosts = meeting_.news().hosts;
    return std::ssize(hosts) == meeting_.size() ? hosts : std::vector<std::string>();
  }

  [[nodiscard]] bool needs_network() const override { return true; }

  bool is_reported() override {
    return meeting_.await(0, [](const Meeting::News& news) { return news.is_report_due; });
  }

  std::optional<Ending> hand_over_report(const Ending& own) override {
    if (rank_ == 0) return std::nullopt;
    meeting_.post({Word::Kind::report});
    if (auto ending = await_ending(report_within_s)) return ending;
    post(own);
    if (auto ending = await_ending(echo_within_s)) return ending;
    is_deserted_ = true;
    return Ending{.state = own.state,
                  .detail = fmt::format(
                      "{}\n  {} (rank 0) stopped responding, or this host has lost its network",
                      own.detail, meeting_.first_host()),
                  .is_unsaid = true};
  }

  bool claim_report() override { return true; }

  void announce(int rank, const Ending& ending) override {
    Ending told = ending;
    if (ending.state == RunState::interrupted)
      told.detail = fmt::format("rank {} was {}", rank, ending.detail);
    has_announced_ = true;
    post(told);
    is_deserted_ = !await_ending(echo_within_s);
  }

  std::optional<Ending> announced(bool /*is_signalled*/) override {
    return has_announced_ ? std::nullopt : await_ending(0);
  }

  void write_exit_code(int code) override { meeting_.post({Word::Kind::exit_code, code}); }

  std::optional<int> await_exit_code(double /*linger_s*/) override {
    return meeting_.await(is_deserted_ ? 0 : saving_within_s,
                          [](const Meeting::News& news) { return news.exit_code; });
  }

 private:
  void post(const Ending& ending) {
    meeting_.post({Word::Kind::ending, static_cast<int>(ending.state), ending.detail});
  }

  std::optional<Ending> await_ending(double patience_s) {
    return meeting_.await(patience_s, [](const Meeting::News& news) { return news.ending; });
  }

  Meeting& meeting_;
  std::string heading_;
  int rank_;
  bool is_renumbered_ = false;
  const Waiting& waiting_;
  std::atomic<bool> has_announced_ = false;
  std::atomic<bool> is_deserted_ = false;
};

}  // namespace

std::shared_ptr<NoteBoard> meeting_board(Meeting& meeting, const std::string& job, int rank,
                                         const Waiting& waiting) {
  return std::make_shared<MeetingBoard>(meeting, job, rank, waiting);
}

}  // namespace commgauge
