// Declares a command's flags. It keeps CLI11, which is slow to compile, to one source file.
#pragma once

#include <fmt/format.h>

#include <functional>
#include <limits>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <span>
#include "cli/output/output.hpp"
#include "cli/output/output_file.hpp"
#include "commgauge/error.hpp"
#include "commgauge/formats.hpp"
#include "commgauge/names.hpp"
#include "results/numbers.hpp"

namespace CLI {  // NOLINT(readability-identifier-naming): the library's name
class App;
}

namespace commgauge::cli {

// The program and its arguments, as typed.
using CommandLine = std::vector<std::string>;

template <Named E>
inline constexpr E last_of = static_cast<E>(names_of(E{}).size() - 1);

// Of some enumerations, the later values cannot be asked for.
template <Named E>
std::string names_up_to(E last, std::string_view separator = ", ") {
  std::string text(name_of(E{}));
  for (std::size_t i = 1; i <= static_cast<std::size_t>(last); ++i)
    text.append(separator).append(name_of(static_cast<E>(i)));
  return text;
}

template <Named E>
E parse_choice(const std::string& text, E last = last_of<E>) {
  if (const auto value = parse_name<E>(text); value && *value <= last) return *value;
  throw InputError(fmt::format("'{}' is not one of {}", text, names_up_to(last)));
}

template <class Integer>
Integer parse_count(const std::string& text, Integer least,
                    Integer most = static_cast<Integer>(std::numeric_limits<int>::max())) {
  if (const auto value = number_in<Integer>(text); value >= least && value <= most) return *value;
  throw InputError(fmt::format("'{}' is not a whole number from {} to {}", text, least, most));
}

double parse_number(const std::string& text, double least, double most);
// 5%, 5 and 0.05 are all a twentieth.
double parse_share(const std::string& text);

// Other tools' spellings too.
Operation parse_operation(const std::string& text);
// One that can be asked for.
BackendKind parse_backend(const std::string& text);

// The items of "a,b,c".
std::vector<std::string> split_list(const std::string& text);

// A list of names, or "all".
template <Named E>
std::vector<E> parse_choices(const std::string& text, E last = last_of<E>) {
  std::vector<E> values;
  for (std::size_t i = 0; text == "all" && i <= static_cast<std::size_t>(last); ++i) {
    values.push_back(static_cast<E>(i));
  }
  if (text == "all") return values;
  for (const std::string& item : split_list(text)) values.push_back(parse_choice(item, last));
  return values;
}

class Flags {
 public:
  using Handler = std::function<void(const std::string&)>;

  Flags(CLI::App& app, CommandFiles& files) : app_(&app), files_(&files) {}

  // The heading in --help for the flags that follow.
  void section(std::string name) { section_ = std::move(name); }

  // An InputError from the handler gains the flag's name.
  void value(const std::string& names, const std::string& placeholder, const std::string& help,
             Handler handler);
  void toggle(const std::string& names, const std::string& help, bool& target);
  void positional(const std::string& name, const std::string& help, std::string& target);
  void positionals(const std::string& name, const std::string& help, Handler handler);

  template <Named E, class Target>
  void choice(const std::string& names, const std::string& help, Target& target) {
    std::string placeholder;
    for (const char* name : names_of(E{}))
      placeholder += (placeholder.empty() ? "" : "|") + std::string(name);
    value(names, placeholder, help,
          [&target](const std::string& text) { target = parse_choice<E>(text); });
  }

  // Every flag that names a file is one of these, so that no output can replace an input.
  void inputs(std::vector<std::string>& paths);
  void input(const std::string& name, const std::string& help, std::string& path,
             bool is_needed = true);
  void input_file(const std::string& names, const std::string& help,
                  std::optional<std::string>& path, const std::string& placeholder = "FILE");
  // Takes every word up to the next flag, and may be given again.
  void input_files(const std::string& names, const std::string& help,
                   std::vector<std::string>& paths);
  void topology_file(const std::string& name, const std::string& help,
                     std::optional<std::string>& path);
  void output_file(const std::string& name, const std::string& help, OutputKind kind,
                   std::optional<OutputFile>& file);
  // For a flag whose value is only sometimes a file.
  [[nodiscard]] CommandFiles& files() const { return *files_; }

  // --unit. Without it, rates are shown in the unit in which a later line_rate() was given.
  void unit(OutputOptions& options);
  void line_rate(const std::string& name, const std::string& help, std::optional<double>& GBps);

  // --op, --ranks and --nodes, after `prefix`.
  void input_options(InputOptions& options, const std::string& prefix = "--",
                     const std::string& help_of_op = "The operation that was measured");
  // --backend and --memory.
  void path(std::optional<BackendKind>& backend, std::optional<MemoryKind>& kind);
  void memory(std::optional<MemoryKind>& kind);
  // The formats up to `last` are offered, and `more`.
  void output(OutputOptions& options, Format last = Format::json,
              std::span<const Format> more = {});

 private:
  CLI::App* app_;
  CommandFiles* files_;
  std::string section_ = "Options";
  OutputOptions* shown_ = nullptr;  // that unit() was given
};

class Command {
 public:
  virtual ~Command() = default;
  virtual void declare(Flags& flags) = 0;
  // Checks the flags against each other. It runs on every rank, before they meet.
  virtual void validate() {}
  virtual int run() = 0;
  // Whether other processes run it too, of which only one writes the files.
  [[nodiscard]] virtual bool has_ranks() const { return false; }

  CommandFiles files;
  bool is_quiet = false;
};

struct CommandEntry {
  const char* name;
  const char* summary;
  std::unique_ptr<Command> command;
};

// The command that was chosen, with its flags read. Nothing if help or the version was asked for;
// `printed` then holds that text. Throws InputError.
Command* parse_command_line(const std::vector<std::string>& arguments,
                            std::vector<CommandEntry>& commands, std::string& printed);

}  // namespace commgauge::cli
