// The pages in headless Chromium, as someone would use them.
#include "support/pages.hpp"

namespace commgauge::testing {
namespace {

class Browser : public Report {
 protected:
  void SetUp() override {
    if (shell("command -v chromium").code != 0) GTEST_SKIP() << "this needs chromium";
  }

  // What the page and `script` write to the console. The browser can reach no host.
  std::vector<std::string> console_of(const std::string& page, const std::string& script,
                                      int width = 1200) {
    folder.write("probe.html", replaced(page, "</body>",
                                        R"(<script>
      const hover = (target, across, down) => {
        const box = target.getBoundingClientRect();
        target.dispatchEvent(new PointerEvent("pointermove", {bubbles: true,
            clientX: box.left + across * box.width, clientY: box.top + down * box.height}));
        console.log(tip.hidden ? "no tip" : tip.textContent.replaceAll("\n", " / "));
      };
      const one = (selector) => document.querySelector(selector);
      const say = (text) => console.log(String(text).replaceAll("\n", " / "));
      const colourOf = (map, row, column) => {
        map.pixels ??= map.picture.getContext("2d").getImageData(0, 0, map.count, map.count).data;
        return [...map.pixels.slice(4 * (row * map.count + column)).slice(0, 3)];
      };
      addEventListener("load", () => {
        const {scrollWidth, clientWidth} = document.documentElement;
        console.log(`${performance.getEntriesByType("resource").length} requests, fits: ${scrollWidth <= clientWidth}`);)" +
                                            script + "});</script></body>"));
    return lines_of(shell(fmt::format("timeout 120 chromium --headless --no-sandbox --disable-gpu "
                                      "--disable-dev-shm-usage --user-data-dir=profile "
                                      "--disable-background-networking --no-proxy-server "
                                      "--host-resolver-rules='MAP * ~NOTFOUND' "
                                      "--enable-logging=stderr --window-size={},900 --dump-dom "
                                      "file://$PWD/probe.html 2>&1 >/dev/null | "
                                      R"sh(sed -nE 's/.*:CONSOLE[^"]*"(.*)", source.*/\1/p')sh",
                                      width))
                        .out);
  }

  const std::string is_clean = "0 requests, fits: true\n";
};

TEST_F(Browser, AMapAnswersThePointerAndTheKeyboard) {
  EXPECT_THAT(console_of(page_of(faulty_cluster()), R"(
      const [map] = maps, at = (place) => map.margin + (place + 0.5) * map.cell;
      hover(map.canvas, at(0) / map.canvas.clientWidth, at(2) / map.canvas.clientHeight);
      hover(one("h1"), 0.5, 0.5);
      map.canvas.focus();
      document.activeElement.dispatchEvent(new KeyboardEvent("keydown", {key: "ArrowDown"}));
      say(tip.textContent);
      dispatchEvent(new Event("beforeprint"));
      say(all("figure").every((figure) => figure.querySelector("table").checkVisibility()));
      say(one(".map tbody").rows[2].innerText.split(/\s+/));)"),
              ElementsAre(is_clean,
                          "h2 → h0 / 3 GB/s / 25% of typical between hosts / h2 is slow to send\n",
                          "no tip\n", HasSubstr("h1 → h0 / 12 GB/s"), "true\n", "h2,3,3,3,3,3\n"));
}

TEST_F(Browser, EachLogHasItsLineAndHoverTakesTheNearest) {
  for (int i = 1; i <= 6; ++i) {
    Results results = sweep_of(4, [&](int) { return 100 + 3 * i; });
    for (Record record : std::exchange(results.records, {})) {
      record.ranks = record.nodes.emplace(2 * i);
      for (const bool in_place : {false, true})
        results.records.emplace_back(record).in_place = in_place;
    }
    save_result_file(folder / fmt::format("n{}.json", i), results);
  }
  ASSERT_EXIT_CODE(shell("$commgauge report n?.json --out r.html"), 0);
  EXPECT_THAT(console_of(folder.read("r.html"), R"(
      const [rates, times] = all(".chart");
      say(all("polyline", rates).length);
      say(rates.querySelector(".peak").textContent);
      const {left, top, width, height} = all("[data-tip]", times)[8].getBoundingClientRect();
      document.elementFromPoint(left + width / 2, top + height / 2).dispatchEvent(
          new PointerEvent("pointermove", {bubbles: true, clientX: left + width / 2, clientY: top + height / 2 - 0.5}));
      say(tip.textContent);)"),
              ElementsAre(is_clean, "6\n", "peak 0.06411 GB/s at 4 KiB\n",
                          HasSubstr("n3.json: 6 ranks on 6 nodes / 1 KiB / 109.0 us")));
}

TEST_F(Browser, ALongSweepKeepsItsSpike) {
  EXPECT_THAT(console_of(page_of(sweep_of(3000, [](int i) { return i == 2777 ? 9000 : 100; })), R"(
      const figure = all("figure")[1];
      const height = (marker) => marker.getBoundingClientRect().top;
      hover(all("[data-tip]", figure).sort((a, b) => height(a) - height(b))[0], 0.5, 0.5);
      say(figure.querySelector(".note").textContent);
      say(all("tbody tr", figure).length);)"),
              ElementsAre(is_clean, HasSubstr("(2843648 B) / 9.000 ms"),
                          HasSubstr("the table has all"), "3000\n"));
}

TEST_F(Browser, WhatWasNotTestedIsAtTheTop) {
  Results results = matrix_of(6, [](int, int) { return 12; });
  results.provenance.push_back(
      {.state = RunState::complete, .notes = {"No GPU was tested: no driver."}});
  EXPECT_THAT(
      console_of(page_of(results), R"(say(one("main > :first-child").innerText);)"),
      ElementsAre(is_clean, AllOf(HasSubstr("PASS"), HasSubstr("Tested: "),
                                  HasSubstr("No GPU was tested"), HasSubstr("would have found"))));
}

TEST_F(Browser, OneOf256HostsCanBeFoundAndSorted) {
  EXPECT_THAT(
      console_of(
          page_of(matrix_of(256, [](int src, int) { return src == 77 ? 3 : 12 + 1e-3 * src; })), R"(
      const shown = () => all(".hosts tbody tr").filter((row) => row.checkVisibility());
      const type = (value) => Object.assign(one(".hosts input"), {value}).dispatchEvent(new Event("input"));
      type("H77");
      say(shown().map((row) => row.innerText.split("\t")));
      type("");
      const sends = all(".hosts button").find((button) => button.textContent.startsWith("sends"));
      for (const click of [1, 2]) { sends.click(); say(shown().length + " " + shown()[0].cells[2].textContent); }
      const choice = Object.assign(one(".map select"), {value: "h200"});
      choice.dispatchEvent(new Event("change"));
      say([...all(".map tbody tr")[77].cells].map((cell) => cell.textContent));)"),
      ElementsAre(is_clean,
                  AllOf(HasSubstr("h77,leave out,3.000,"), HasSubstr("25%,h77 is slow to send")),
                  "256 3.000\n", HasSubstr("256 12.2"), "h77,12.2,3\n"));
}

TEST_F(Browser, EachTierHasItsOwnNormAndLongNamesTheirDifference) {
  Results results = matrix_of(8, [](int src, int dst) { return src / 2 == dst / 2 ? 300 : 40; });
  for (Record& record : results.records) {
    for (Label* end : {&record.src, &record.dst}) {
      const int rank = end->view()[1] - '0';
      *end = fmt::format("gpu-prod-n{}.cluster.example.internal:{}", rank / 2, rank % 2);
    }
  }
  EXPECT_THAT(console_of(page_of(results), R"(
      const [map] = maps;
      say(new Set([1, 2, 3].map((column) => String(colourOf(map, 0, column)))).size);
      say(map.labels[5]);)"),
              ElementsAre(is_clean, "1\n", "…n2…:1\n"));
}

TEST_F(Browser, AComparisonHasOneScaleAndEveryChange) {
  for (const int factor : {1, 2}) {
    Results results = matrix_of(4, [&](int, int) { return 12.0 / factor; });
    for (int ranks = 2; ranks < 42; ++ranks)
      results.records.push_back({.op = Operation::allreduce,
                                 .ranks = ranks,
                                 .bytes = mebibyte,
                                 .time_us = 100.0 * factor * factor});
    save_result_file(folder / fmt::format("{}.json", factor), results);
  }
  EXPECT_THAT(shell("$commgauge compare 1.json 2.json --report r.html").out,
              HasSubstr("2.0 times slower, at 50% of its old rate"));
  EXPECT_THAT(console_of(folder.read("r.html"), R"(
      say(colourOf(maps[1], 0, 1)[0] < colourOf(maps[0], 0, 1)[0] / 2);
      all(".banner summary").forEach((summary) => summary.click());
      say(all(".banner tr").filter((row) => row.checkVisibility() && row.innerText.includes("4.00× the time")).length);)"),
              ElementsAre(is_clean, "true\n", "40\n"));
}

TEST_F(Browser, ProvenanceIsReadableOnAPhone) {
  Results results = faulty_cluster();
  results.provenance[0].settings = {{std::string(80, 'N'), "a value"}};
  EXPECT_THAT(
      console_of(page_of(results),
                 R"(say(all("dd").every((value) => value.clientWidth > 0.8 * innerWidth));)", 500),
      ElementsAre(is_clean, "true\n"));
}

TEST_F(Browser, EveryKindOfPageFitsANarrowWindow) {
  shell(
      "cd $source/examples; out=$OLDPWD\n"
      "$commgauge report healthy.json faulty.json --out $out/report.html\n"
      "$commgauge compare healthy.json faulty.json --report $out/compare.html\n"
      "$commgauge step workload.txt --from faulty.json --report $out/step.html");
  for (const char* name : {"report.html", "compare.html", "step.html"}) {
    EXPECT_THAT(console_of(folder.read(name),
                           R"(hover(document.querySelector("[data-tip]"), 0.5, 0.5);)", 500),
                ElementsAre(is_clean, HasSubstr(" / ")))
        << name;
  }
}

}  // namespace
}  // namespace commgauge::testing
