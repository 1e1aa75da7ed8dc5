#!/usr/bin/env python3
"""Checks the commands in the manual against the program.

An indented block whose first line begins with "$ " is a session. Each of its commands is run, and
must print the lines below it, where "..." stands for any lines. It must exit with 0, or with the N
of a "# exits N" comment at its end. A command may go on over several lines, as in a shell.

The sessions of one page share a scratch folder, which holds examples/ and build/commgauge. The
program is also on the PATH. Each command has a shell of its own, so only files carry over.

The commands in other indented blocks need a cluster. They are not run, but each command and flag
of commgauge in them must be listed by --help.
"""

import argparse
import difflib
import functools
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PROMPT = "$ "
ELISION = "..."
TIMEOUT_S = 300
# A build without MPI or Gloo lacks these, and --replay too.
MEASURING_COMMANDS = {"check", "bench", "links", "congestion", "messages"}
LAUNCHERS = {"mpirun", "mpiexec", "srun", "torchrun", "testbed.sh", "time"}


@dataclass
class Block:
    start: int  # the index of its first line in the page
    indent: str
    lines: list[str]  # without the indent

    @property
    def is_session(self) -> bool:
        return self.lines[0].startswith(PROMPT)


@dataclass
class Command:
    start: int  # as in Block
    indent: str
    text: str
    shown: list[str]

    @property
    def shown_start(self) -> int:
        return self.start + self.text.count("\n") + 1

    @property
    def exit_code(self) -> int:
        comment = re.search(r"#\s*exits (\d+)\s*$", self.text, re.MULTILINE)
        return int(comment[1]) if comment else 0


def without_blank_end(lines: list[str]) -> list[str]:
    return "\n".join(line.rstrip() for line in lines).rstrip().splitlines()


def blocks_in(page: list[str]) -> Iterator[Block]:
    at = 0
    while at < len(page):
        indent = re.match(r" {4,}(?=\S)", page[at])
        if not indent or (at > 0 and page[at - 1].strip()):
            at += 1
            continue
        # A session in a list is indented further. Any other block may begin with a deeper line.
        margin = indent[0] if page[at].lstrip().startswith(PROMPT) else " " * 4
        start = at
        while at < len(page) and (page[at].startswith(margin) or not page[at].strip()):
            at += 1
        lines = without_blank_end([line[len(margin):] for line in page[start:at]])
        yield Block(start, margin, lines)


def is_whole_command(text: str) -> bool:
    # For an open here-document, bash only warns.
    syntax = subprocess.run(["bash", "-n", "-c", text], capture_output=True, check=False)
    return not text.endswith("\\") and not syntax.stderr


def commands_in(session: Block) -> Iterator[Command]:
    lines = session.lines
    at = 0
    while at < len(lines):
        start = at
        text = lines[at][len(PROMPT):]
        at += 1
        while at < len(lines) and not is_whole_command(text):
            text += "\n" + lines[at]
            at += 1
        shown_start = at
        while at < len(lines) and not lines[at].startswith(PROMPT):
            at += 1
        shown = without_blank_end(lines[shown_start:at])
        yield Command(session.start + start, session.indent, text, shown)


def excerpts_in(shown: list[str]) -> list[list[str]]:
    """The parts between the elisions. The first or last is empty if an elision stands there."""
    excerpts: list[list[str]] = [[]]
    for line in shown:
        if line.strip() == ELISION:
            excerpts.append([])
        else:
            excerpts[-1].append(line)
    return excerpts


def matches(shown: list[str], output: list[str]) -> bool:
    pattern = r"(?:.*\n)*?".join(
        "".join(re.escape(line) + "\n" for line in excerpt) for excerpt in excerpts_in(shown))
    return re.fullmatch(pattern, "".join(line + "\n" for line in output)) is not None


def closest_span(excerpt: list[str], output: list[str], spans: list[slice]) -> slice:
    """The span of the output whose words are most like the excerpt's."""
    matcher = difflib.SequenceMatcher(None, b=" ".join(excerpt).split(), autojunk=False)

    def likeness(span: slice) -> tuple[float, int]:
        matcher.set_seq1(" ".join(output[span]).split())
        growth = span.stop - span.start - len(excerpt)
        # Without this penalty, a line that was wholly reworded would drop out of the excerpt.
        return matcher.ratio() + 0.5 * min(growth, 0) / len(excerpt), -abs(growth)

    return max(spans, key=likeness)


def updated(shown: list[str], output: list[str]) -> list[str]:
    """The output, cut down to the parts that correspond to those that were shown."""
    excerpts = excerpts_in(shown)
    if len(excerpts) == 1:
        return output
    elisions = [line for line in shown if line.strip() == ELISION]
    lines: list[str] = []
    done = 0
    for number, excerpt in enumerate(excerpts):
        is_last = number == len(excerpts) - 1
        spans = [
            slice(start, stop)
            for start in ([0] if number == 0 else range(done, len(output)))
            for stop in range(start + 1, min(start + 2 * len(excerpt) + 2, len(output)) + 1)
            if stop == len(output) or not is_last
        ]
        if not excerpt or not spans:
            continue
        span = closest_span(excerpt, output, spans)
        if span.start > done:
            lines.append(elisions[number - 1])
        lines += output[span]
        done = span.stop
    return lines + ([elisions[-1]] if done < len(output) else [])


def run(command: Command, folder: Path) -> tuple[int, list[str]]:
    settings = {"PATH": f"{folder / 'build'}:{os.environ['PATH']}", "NO_COLOR": "1",
                "LC_ALL": "C", "TZ": "UTC"}
    # timeout(1) also ends what the shell started, and exits with 124.
    result = subprocess.run(
        ["timeout", str(TIMEOUT_S), "bash", "-c", command.text], cwd=folder,
        env={**os.environ, **settings}, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT, encoding="utf-8", errors="replace", check=False)
    return result.returncode, without_blank_end(result.stdout.splitlines())


def simple_commands_in(line: str) -> Iterator[list[str]]:
    """The words of each command in a line of shell. A line that is not shell has none."""
    while inner := re.search(r"\$\(([^()]*)\)", line):
        yield from simple_commands_in(inner[1])
        line = line.replace(inner[0], "X")
    lexer = shlex.shlex(line, posix=True, punctuation_chars=True)
    lexer.whitespace_split = True
    try:
        tokens = list(lexer)
    except ValueError:
        return
    words: list[str] = []
    for token in tokens + [";"]:
        if token in {";", "|", "||", "&", "&&"}:
            yield words
            words = []
        elif words or not re.fullmatch(r"\w+=.*|do|then|else|if|!", token):
            words.append(token)


@functools.lru_cache(maxsize=None)
def help_of(program: Path, *words: str) -> str:
    return subprocess.run([str(program), *words, "--help"], capture_output=True,
                          encoding="utf-8", check=True).stdout


def commands_of(program: Path) -> set[str]:
    return set(re.findall(r"^ +([a-z]+) {2,}\S", help_of(program), re.MULTILINE))


def flags_of(program: Path, *words: str) -> set[str]:
    lists = re.findall(r"^ {1,4}(-[\w-]+(?:, ?-[\w-]+)*)", help_of(program, *words), re.MULTILINE)
    return {flag.strip() for names in lists for flag in names.split(",")}


def arguments_in(words: list[str], commands: set[str]) -> list[str]:
    """What follows commgauge, if these words call it. A folder or a package has that name too."""
    calls = [words[at + 1:] for at, word in enumerate(words) if Path(word).name == "commgauge"]
    for call in calls:
        if call and call[0] in commands:
            return call
    return calls[-1] if calls and Path(words[0]).name in LAUNCHERS | {"commgauge"} else []


def mistakes_in(words: list[str], program: Path) -> Iterator[str]:
    commands = commands_of(program)
    arguments = arguments_in(words, commands | MEASURING_COMMANDS)
    if arguments[:1] == ["help"]:
        arguments = arguments[1:]
    if not arguments or not re.match(r"[a-z-]", arguments[0]):  # such as COMMAND
        return
    asked = [] if arguments[0].startswith("-") else arguments[:1]
    if asked and asked[0] not in commands:
        if asked[0] not in MEASURING_COMMANDS:
            yield f"commgauge has no command {asked[0]}"
        return
    if "--replay" in arguments:
        if not commands & MEASURING_COMMANDS:
            return
        asked.append("--replay")
    for argument in arguments:
        flag = re.match(r"\[?(--[\w-]+|-[A-Za-z])", argument)
        if flag and flag[1] not in flags_of(program, *asked):
            yield f"{' '.join(['commgauge', *asked])} has no flag {flag[1]}"


class Checker:
    def __init__(self, program: Path, update: bool) -> None:
        self.program = program
        self.update = update
        self.commands_run = 0
        self.failures = 0

    def fail(self, path: Path, index: int, message: str) -> None:
        print(f"{os.path.relpath(path)}:{index + 1}: {message}")
        self.failures += 1

    def check_page(self, path: Path) -> None:
        page = path.read_text(encoding="utf-8").splitlines()
        commands: list[Command] = []
        in_sessions: set[int] = set()
        for block in blocks_in(page):
            if block.is_session:
                commands += commands_in(block)
                in_sessions.update(range(block.start, block.start + len(block.lines)))
            else:
                self.check_flags(path, block)
        for index, line in enumerate(page):
            if line.lstrip().startswith(PROMPT) and index not in in_sessions:
                self.fail(path, index, "this command would never be run. A session is an indented "
                          f"block that begins with '{PROMPT}', after a blank line")
        rewrites = self.check_sessions(path, commands)
        for command, lines in reversed(rewrites):
            shown = slice(command.shown_start, command.shown_start + len(command.shown))
            page[shown] = [(command.indent + line).rstrip() for line in lines]
        if rewrites:
            path.write_text("\n".join(page) + "\n", encoding="utf-8")
            print(f"{os.path.relpath(path)}: rewrote {len(rewrites)} of {len(commands)} outputs")

    def check_flags(self, path: Path, block: Block) -> None:
        index = block.start
        for line in re.split(r"(?<!\\)\n", "\n".join(block.lines)):
            for words in simple_commands_in(line.replace("\\\n", " ")):
                for mistake in mistakes_in(words, self.program):
                    self.fail(path, index, mistake)
            index += line.count("\n") + 1

    def check_sessions(self, path: Path,
                       commands: list[Command]) -> list[tuple[Command, list[str]]]:
        """Returns the outputs to rewrite."""
        rewrites = []
        with tempfile.TemporaryDirectory(prefix="commgauge-manual-") as name:
            folder = Path(name)
            shutil.copytree(ROOT / "examples", folder / "examples")
            (folder / "build").mkdir()
            (folder / "build" / "commgauge").symlink_to(self.program)
            for command in commands:
                code, output = run(command, folder)
                self.commands_run += 1
                if code != command.exit_code:
                    self.fail(path, command.start, "\n".join([
                        f"the exit code is {code}, but the page expects {command.exit_code}",
                        PROMPT + command.text, *output]))
                elif matches(command.shown, output):
                    continue
                elif self.update:
                    rewrites.append((command, updated(command.shown, output)))
                else:
                    diff = difflib.unified_diff(command.shown, updated(command.shown, output),
                                                "the page", "the program", lineterm="")
                    self.fail(path, command.start, "\n".join([
                        "the output differs; --update rewrites it", PROMPT + command.text, *diff]))
        return rewrites


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__,
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("program", metavar="PROGRAM", type=Path, help="the commgauge to run")
    parser.add_argument("--update", action="store_true", help="rewrite the outputs that differ")
    parser.add_argument("pages", metavar="PAGE", type=Path, nargs="*", default=[],
                        help="the pages to check (README.md and all of docs/)")
    arguments = parser.parse_intermixed_args()
    pages = arguments.pages or [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
    checker = Checker(arguments.program.resolve(), arguments.update)
    try:
        if not commands_of(checker.program):
            parser.error(f"{arguments.program} --help lists no commands")
        for page in pages:
            checker.check_page(page)
    except (OSError, subprocess.CalledProcessError) as error:
        parser.error(str(error))
    if checker.commands_run == 0:
        print("No session was found, so no output was checked.")
        return 1
    print(f"Pages: {len(pages)}. Commands run: {checker.commands_run}. "
          f"Failures: {checker.failures}.")
    return 1 if checker.failures else 0


if __name__ == "__main__":
    sys.exit(main())
