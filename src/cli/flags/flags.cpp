#include "cli/flags/flags.hpp"

#include <CLI/CLI.hpp>

#include <fmt/ranges.h>
#include <sstream>
#include "cli/flags/examples.hpp"
#include "cli/flags/spelling.hpp"
#include "cli/output/reading_progress.hpp"
#include "formats/archive/archives.hpp"
#include "formats/csv/figure_units.hpp"
#include "results/text.hpp"

namespace commgauge::cli {
namespace {

Flags::Handler naming_errors(std::string name, Flags::Handler handler) {
  return [name = std::move(name), handler = std::move(handler)](const std::string& text) {
    try {
      handler(text);
    } catch (const InputError& error) {
      throw InputError(fmt::format("{}: {}", name, error.what()));
    }
  };
}

std::function<void(const std::vector<std::string>&)> for_each_word(Flags::Handler handler) {
  return [each = std::move(handler)](const std::vector<std::string>& words) {
    for (const std::string& word : words) each(word);
  };
}

Flags::Handler reading_into(CommandFiles& files, std::vector<std::string>& paths) {
  return [&files, &paths](const std::string& path) { files.add_input(paths.emplace_back(path)); };
}

// Programs go by a file's ending, and would fail to open HTML under that of another format.
void require_name_of_page(const std::filesystem::path& path) {
  constexpr std::array others{".pdf", ".png", ".svg", ".jpg", ".md", ".csv", ".docx", ".xlsx"};
  if (std::ranges::count(others, lower_case(path.extension().string())) == 0) return;
  throw InputError(
      fmt::format("the report is an HTML page, so name it {}; a browser can print that as PDF",
                  std::filesystem::path(path).replace_extension(".html").string()));
}

// "help check" stands for "check --help".
std::vector<std::string> with_help_as_flag(std::vector<std::string> arguments) {
  if (arguments.empty() || arguments.front() != "help") return arguments;
  arguments.erase(arguments.begin());
  arguments.emplace_back("--help");
  return arguments;
}

// They go after the first line, which says what the command is for.
std::string with_examples(std::string help, const std::string& command) {
  const std::vector<std::string_view> examples = examples_of(command);
  return help.insert(help.find('\n') + 1,
                     fmt::format("\nExample{}:\n  {}\n\n", examples.size() > 1 ? "s" : "",
                                 fmt::join(examples, "\n  ")));
}

// For the first word that was not expected, the command or flag that it nearly spells.
std::string with_suggestion(const std::string& error, const CLI::App& app) {
  std::vector<std::string> names;
  for (const CLI::App* command : app.get_subcommands({})) names.push_back(command->get_name());
  for (const CLI::Option* option : app.get_options()) {
    for (const std::string& name : option->get_lnames()) names.push_back("--" + name);
  }
  const std::vector<std::string> words = app.remaining();
  if (words.empty()) return error;
  const std::string word = words[0].substr(0, words[0].find('='));
  const std::string meant = nearest_spelling(word, names);
  return meant.empty() ? error : fmt::format("'{}' is unknown (did you mean {}?)", word, meant);
}

}  // namespace

std::vector<std::string> split_list(const std::string& text) {
  std::vector<std::string> items;
  std::istringstream in(text + ',');
  for (std::string item; std::getline(in, item, ',');) items.push_back(item);
  return items;
}

double parse_number(const std::string& text, double least, double most) {
  if (const auto value = number_in<double>(text); value >= least && value <= most) return *value;
  throw InputError(fmt::format("'{}' is not a number from {} to {}", text, least, most));
}

double parse_share(const std::string& text) {
  const bool is_percent = text.ends_with('%');
  const double number = parse_number(text.substr(0, text.size() - (is_percent ? 1 : 0)), 0, 1000);
  if (number == 0) throw InputError("it must be above 0");
  return is_percent || number >= 1 ? number / 100 : number;
}

Operation parse_operation(const std::string& text) {
  const auto op = operation_called(text);
  return op ? *op : parse_choice<Operation>(text);
}

void Flags::value(const std::string& names, const std::string& placeholder, const std::string& help,
                  Handler handler) {
  app_->add_option_function<std::string>(names, naming_errors(names, std::move(handler)), help)
      ->type_name(placeholder)
      ->group(section_);
}

void Flags::toggle(const std::string& names, const std::string& help, bool& target) {
  app_->add_flag(names, target, help)->group(section_);
}

void Flags::positional(const std::string& name, const std::string& help, std::string& target) {
  app_->add_option(name, target, help)->required()->type_name("");
}

void Flags::positionals(const std::string& name, const std::string& help, Handler handler) {
  app_->add_option_function<std::vector<std::string>>(
          name, for_each_word(naming_errors(name, std::move(handler))), help)
      ->required()
      ->type_name("");
}

void Flags::inputs(std::vector<std::string>& paths) {
  positionals("INPUT", "Result files, logs, tidy CSV, folders of them, or - for standard input",
              reading_into(*files_, paths));
}

void Flags::input(const std::string& name, const std::string& help, std::string& path,
                  bool is_needed) {
  const auto take = [&path, files = files_](const std::string& text) {
    files->add_input(path = text);
  };
  app_->add_option_function<std::string>(name, take, help)->required(is_needed)->type_name("");
}

void Flags::input_file(const std::string& names, const std::string& help,
                       std::optional<std::string>& path, const std::string& placeholder) {
  value(names, placeholder, help,
        [&path, files = files_](const std::string& text) { files->add_input(path.emplace(text)); });
}

void Flags::input_files(const std::string& names, const std::string& help,
                        std::vector<std::string>& paths) {
  app_->add_option_function<std::vector<std::string>>(
          names, for_each_word(reading_into(*files_, paths)), help)
      ->type_name("INPUT")
      ->group(section_);
}

void Flags::topology_file(const std::string& name, const std::string& help,
                          std::optional<std::string>& path) {
  value(name, "FILE", help, [&path, files = files_](const std::string& text) {
    files->add_topology(path.emplace(text));
  });
}

void Flags::output_file(const std::string& name, const std::string& help, OutputKind kind,
                        std::optional<OutputFile>& file) {
  value(name, "FILE", help, [&file, name, kind, files = files_](const std::string& path) {
    if (path == "-") throw InputError("it cannot write to standard output; give a file's name");
    if (kind == OutputKind::page) require_name_of_page(path);
    file = files->add_output(name, path, kind);
  });
}

void Flags::input_options(InputOptions& options, const std::string& prefix,
                          const std::string& help_of_op) {
  options.warn = [](const std::string& warning) { say(warning); };
  options.observer = &reading_progress();
  options.flag_prefix = prefix;
  options.unpack = unpacker();
  options.redacts_result_files = true;
  const std::string before = std::exchange(section_, "For logs that do not say");
  value(prefix + "op", "OP", help_of_op,
        [&](const std::string& text) { options.op = parse_operation(text); });
  value(prefix + "ranks", "N", "The ranks that ran it",
        [&](const std::string& text) { options.ranks = parse_count(text, 1, 1 << 20); });
  value(prefix + "nodes", "N", "The hosts that they were on",
        [&](const std::string& text) { options.nodes = parse_count(text, 1, 1 << 20); });
  value(
      "--input-unit", "UNIT",
      "The unit of a matrix or column that gives none, such as GB/s, Gb/s or us",
      [&](const std::string& text) {
        options.unit = text;
        if (unit_in(text).value_or(FigureUnit{true, 0}).factor == 0)
          throw InputError(fmt::format("'{}' is not a unit such as GB/s, Gb/s, MiB/s or us", text));
      });
  section_ = before;
}

BackendKind parse_backend(const std::string& text) {
  const std::optional<BackendKind> backend = parse_name<BackendKind>(text);
  if (backend && (*backend == BackendKind::nccl || is_host_library(*backend))) return *backend;
  throw InputError(fmt::format("'{}' is not one of mpi, nccl, gloo", text));
}

void Flags::path(std::optional<BackendKind>& backend, std::optional<MemoryKind>& kind) {
  value("--backend", "mpi|nccl|gloo", "The library that carries the data",
        [&](const std::string& text) { backend = parse_backend(text); });
  memory(kind);
}

void Flags::memory(std::optional<MemoryKind>& kind) {
  value("--memory", names_up_to(MemoryKind::cuda, "|"), "Where the buffers lie (cuda with NCCL)",
        [&](const std::string& text) { kind = parse_choice(text, MemoryKind::cuda); });
}

void Flags::output(OutputOptions& options, Format last, std::span<const Format> more) {
  std::vector<std::string_view> offered;
  for (const char* name : names_of(Format{})) {
    const std::optional<Format> format = parse_name<Format>(name);
    if (format <= last || std::ranges::count(more, format) > 0) offered.emplace_back(name);
  }
  value("--format", fmt::to_string(fmt::join(offered, "|")), "What goes to standard output (table)",
        [&options, offered](const std::string& text) {
          const std::optional<Format> format = parse_name<Format>(text);
          if (!format || std::ranges::count(offered, name_of(*format)) == 0)
            throw InputError(fmt::format("'{}' is not one of {}", text, fmt::join(offered, ", ")));
          options.format = *format;
        });
  app_->add_flag_callback(
          "--json", [&options] { options.format = Format::json; }, "Short for --format json")
      ->excludes("--format")
      ->group(section_);
  toggle("-v,--verbose", "Also print the details and the reasoning", options.is_verbose);
  unit(options);
}

void Flags::unit(OutputOptions& options) {
  shown_ = &options;
  value("--unit", names_up_to(last_of<RateUnit>, "|"),
        "The unit of rates (that of --expect, or one that suits them)",
        [&options](const std::string& text) {
          options.unit = parse_choice<RateUnit>(text);
          options.is_unit_chosen = true;
        });
}

void Flags::line_rate(const std::string& name, const std::string& help,
                      std::optional<double>& GBps) {
  value(name, "RATE", help, [&GBps, shown = shown_](const std::string& text) {
    GBps = parse_rate(text);
    // CLI11 runs the handlers in the order of declaration, so that of --unit has run.
    if (shown != nullptr && !std::exchange(shown->is_unit_chosen, true))
      shown->unit = unit_of_rate(text);
  });
}

Command* parse_command_line(const std::vector<std::string>& arguments,
                            std::vector<CommandEntry>& commands, std::string& printed) {
  CLI::App app("Measures how fast an MPI or GPU cluster communicates.", "commgauge");
  app.set_version_flag("--version", "commgauge " COMMGAUGE_VERSION);
  app.require_subcommand(0, 1);
  app.footer(
      "Exit codes: 0 nothing wrong, 1 a fault was found, 2 bad usage or input, 3 no answer.");
  app.get_formatter()->column_width(34);
  for (const CommandEntry& entry : commands) {
    Flags flags(*app.add_subcommand(entry.name, entry.summary), entry.command->files);
    entry.command->declare(flags);
    flags.section("Options");
    flags.toggle("--quiet", "Show no progress", entry.command->is_quiet);
  }
  try {
    const std::vector<std::string> words = with_help_as_flag(arguments);
    app.parse(std::vector(words.rbegin(), words.rend()));
  } catch (const CLI::Success& request) {
    std::ostringstream out;
    app.exit(request, out, out);
    const auto chosen = app.get_subcommands();
    printed = chosen.empty() ? out.str() : with_examples(out.str(), chosen.front()->get_name());
    return nullptr;
  } catch (const CLI::ParseError& error) {
    const auto chosen = app.get_subcommands();
    throw InputError(
        fmt::format("{}; see commgauge {}--help",
                    with_suggestion(error.what(), chosen.empty() ? app : *chosen.front()),
                    chosen.empty() ? "" : chosen.front()->get_name() + " "));
  }
  for (const CommandEntry& entry : commands) {
    if (app.got_subcommand(entry.name)) return entry.command.get();
  }
  throw InputError("give a command, such as check; see commgauge --help");
}

}  // namespace commgauge::cli
