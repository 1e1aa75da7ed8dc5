#include "measure/coordination/hang_notes.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <sstream>

#include <set>
#include "results/text.hpp"

namespace commgauge {
namespace {

using Mode = Activity::Mode;

constexpr std::size_t most_lines = 8;

struct Roll {
  std::vector<int> silent;
  std::vector<int> unheard;  // their notes could not have reached us
};

Roll call_roll(const std::vector<Note>& notes, const KnownRanks& known) {
  std::map<int, const Note*> note_of;
  for (const Note& note : notes) note_of[note.rank] = &note;
  // Where the library sleeps while it waits, being asleep means nothing.
  const bool waiting_polls = std::ranges::any_of(
      notes, [](const Note& note) { return !note.asleep && note.activity.mode != Mode::idle; });
  const bool started = !known.hosts.empty();
  Roll roll;
  for (int rank = 0; rank < known.size.value_or(0); ++rank) {
    if (const auto found = note_of.find(rank); found != note_of.end()) {
      if (started && waiting_polls && found->second->asleep) roll.silent.push_back(rank);
    } else if (started && known.is_heard.at(static_cast<std::size_t>(rank))) {
      roll.silent.push_back(rank);
    } else {
      roll.unheard.push_back(rank);
    }
  }
  return roll;
}

// Where most hosts are silent, it is likelier that the rest are cut off from them.
std::optional<Ending> as_the_few(const Roll& roll, const KnownRanks& known, double timeout_s) {
  std::set<std::string> heard(known.hosts.begin(), known.hosts.end());
  const std::size_t hosts = heard.size();
  for (const int rank : roll.silent) heard.erase(known.host(rank));
  if (heard.empty() || 2 * heard.size() >= hosts) return std::nullopt;
  Ending ending{.state = RunState::timeout, .silent_hosts = {heard.begin(), heard.end()}};
  for (int rank = 0; rank < known.size; ++rank) {
    if (heard.contains(known.host(rank))) ending.stuck_ranks.push_back(rank);
  }
  ending.detail =
      fmt::format("{}\n  {} lost contact with the other {} hosts", timed_out_after(timeout_s),
                  list_some(ending.silent_hosts, 32), hosts - heard.size());
  return ending;
}

// One line for each rank that waits for a peer, and one for each thing that others wait in.
std::string describe_waits(const std::vector<Note>& notes, const KnownRanks& known) {
  std::vector<std::string> lines;
  std::map<std::string, std::vector<int>> ranks_in;
  for (const Note& note : notes) {
    if (note.activity.peer >= 0) {
      lines.push_back(describe(note, known));
    } else {
      const bool working = note.activity.mode == Mode::working;
      ranks_in[working ? "in " + note.activity.what : "for the other ranks"].push_back(note.rank);
    }
  }
  if (lines.size() > most_lines) {
    lines[most_lines] =
        fmt::format("{} more ranks are each waiting for one other rank", lines.size() - most_lines);
    lines.resize(most_lines + 1);
  }
  for (const auto& [what, ranks] : ranks_in) {
    lines.push_back(fmt::format("{} {} waiting {}", describe_ranks(ranks),
                                ranks.size() == 1 ? "is" : "are", what));
  }
  std::string text;
  for (const std::string& line : lines) text += "\n  " + line;
  return text;
}

}  // namespace

std::string describe_ranks(const std::vector<int>& ranks) {
  return fmt::format("rank{} {}", ranks.size() == 1 ? "" : "s", format_ranges(ranks));
}

std::string text_of(const Note& note) {
  return fmt::format("rank {}\npeer {}\nmode {}\nasleep {:d}\nhost {}\nin {}\n", note.rank,
                     note.activity.peer, static_cast<int>(note.activity.mode), note.asleep,
                     note.host, note.activity.what);
}

std::optional<Note> note_from(const std::string& text) {
  std::istringstream in(text);
  Note note;
  std::string label;
  int mode = 0;
  in >> label >> note.rank >> label >> note.activity.peer >> label >> mode >> label >> note.asleep;
  std::getline(in >> label >> std::ws, note.host);
  std::getline(in >> label >> std::ws, note.activity.what);
  if (!in || note.rank < 0) return std::nullopt;
  note.activity.mode = static_cast<Mode>(mode);
  return note;
}

std::string describe_wait(const Activity& activity, const KnownRanks& known) {
  // The last work of an idle rank may lie far back, and have nothing to do with the wait.
  if (activity.mode == Mode::idle) return "waiting for the other ranks to finish";
  std::string wait = activity.mode == Mode::working ? "" : " for the other ranks";
  if (activity.peer >= 0 && activity.peer < std::ssize(known.hosts)) {
    wait = fmt::format(" for rank {} on {}", activity.peer, known.host(activity.peer));
  }
  return fmt::format("waiting{} {} {}", wait, activity.mode == Mode::working ? "in" : "after",
                     activity.what);
}

std::string describe(const Note& note, const KnownRanks& known) {
  return fmt::format("rank {} on {} is {}", note.rank, note.host,
                     describe_wait(note.activity, known));
}

std::string timed_out_after(double timeout_s) {
  return fmt::format("timed out: no progress for {:g} s", timeout_s);
}

Ending explain_hang(const std::vector<Note>& notes, const KnownRanks& known, double timeout_s) {
  const Roll roll = call_roll(notes, known);
  if (auto ending = known.may_be_cut_off ? as_the_few(roll, known, timeout_s) : std::nullopt)
    return std::move(*ending);
  Ending ending{.state = RunState::timeout, .stuck_ranks = roll.silent};
  for (const Note& note : notes) {
    if (note.activity.mode == Mode::working) ending.stuck_ranks.push_back(note.rank);
  }
  std::ranges::sort(ending.stuck_ranks);
  for (const int rank : roll.silent) {
    const std::string& host = known.host(rank);
    if (std::ranges::count(ending.silent_hosts, host) == 0) ending.silent_hosts.push_back(host);
  }

  ending.detail = timed_out_after(timeout_s);
  if (!roll.silent.empty()) {
    ending.detail += fmt::format("\n  {} ({}) stopped responding",
                                 list_some(ending.silent_hosts, 32), describe_ranks(roll.silent));
  } else if (roll.unheard.empty() && known.size) {
    ending.detail +=
        "\n  every rank is still running, so the network between the waiting ranks is the likely "
        "cause";
  }
  ending.detail += describe_waits(notes, known);
  if (!roll.unheard.empty()) {
    ending.detail += fmt::format(
        "\n  the state of {} is not known here, perhaps because the hosts share no folder; a rank "
        "that printed no \"is waiting\" line of its own has stopped responding",
        describe_ranks(roll.unheard));
  }
  return ending;
}

std::string advice_on_hang(const Ending& ending) {
  const std::string first =
      ending.silent_hosts.empty()
          ? "Check the links, the MTU and any firewall between the hosts of the waiting ranks."
          : fmt::format(
                "On {}, check that the host and its link are up, and whether the process was "
                "stopped or killed (ps, dmesg).",
                list_some(ending.silent_hosts));
  return first + "\n  If the cluster is only slow, raise --timeout.";
}

}  // namespace commgauge
