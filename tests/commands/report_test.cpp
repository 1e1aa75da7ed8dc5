// The HTML pages, as text and in headless Chromium.
#include "support/logs.hpp"
#include "support/shell.hpp"

namespace commgauge::testing {
namespace {

const std::string hostile = "</script><img src=x onerror=alert(1)>\"'&\xff";

class Report : public ShellTest {
 protected:
  std::string page_of(const Results& results) {
    save_result_file(folder / "r.json", results);
    const Outcome run = shell("$commgauge report r.json --out r.html");
    EXPECT_EQ(run.code, 0) << run.err;
    return folder.read("r.html");
  }
};

// h2 sends at a quarter of the rate, and h3 has a name that wants to be markup.
Results faulty_cluster() {
  Results results = matrix_of(6, [](int src, int) { return src == 2 ? 3 : 12; });
  results.provenance.push_back(
      {.state = RunState::complete, .settings = {{hostile, hostile}}, .notes = {hostile}});
  for (Record& record : results.records) {
    for (Label* host : {&record.src, &record.dst})
      *host = *host == Label("h3") ? "h3" + hostile : *host;
  }
  for (const int nodes : {2, 4}) {
    for (const Bytes bytes : {kibibyte, mebibyte}) {
      results.records.push_back({.op = Operation::allreduce,
                                 .ranks = nodes,
                                 .nodes = nodes,
                                 .bytes = bytes,
                                 .time_us = 10.0 * nodes + static_cast<double>(bytes) / 1024});
    }
  }
  return results;
}

TEST_F(Report, TheVerdictComesFirstAndTextStaysText) {
  const std::string page = page_of(faulty_cluster());
  EXPECT_LT(page.find("FAIL: 1 finding"), page.find("<canvas"));
  EXPECT_THAT(page,
              AllOf(HasSubstr("<b>h2 is slow to send</b>"), HasSubstr("<h2>Scaling"),
                    HasSubstr("<canvas"), Not(HasSubstr("<img")), Not(HasSubstr("INCOMPLETE")),
                    Not(ContainsRegex("[^a-z](nan|inf)[^a-z]"))));
}

TEST_F(Report, AnIncompleteRunSaysSoAboveAllElse) {
  Results results = matrix_of(4, [](int, int) { return 12; });
  results.provenance.push_back({.state = RunState::timeout, .silent_hosts = {"h9"}});
  const std::string page = page_of(results);
  EXPECT_LT(page.find("INCOMPLETE"), page.find("FAIL: 1 finding"));
  EXPECT_THAT(page,
              AllOf(HasSubstr("FAIL: 1 finding"), HasSubstr("silent: h9"), Not(HasSubstr("PASS"))));
}

TEST_F(Report, NeverReplacesAnInputOrIsTakenForOne) {
  page_of(faulty_cluster());
  for (const char* command :
       {"report r.json --out ./r.json", "compare r.json r.json --report r.json",
        "step $source/examples/workload.txt --from r.json --report r.json", "report r.json",
        "show r.html"}) {
    ASSERT_EXIT_CODE(shell(std::string("$commgauge ") + command), 2);
  }
  const Outcome shown = shell("$commgauge show .");
  ASSERT_EXIT_CODE(shown, 0);
  EXPECT_EQ(shown.err, "");
}

TEST_F(Report, IsSmallAt256Hosts) {
  EXPECT_LT(
      page_of(matrix_of(256, [](int src, int dst) { return 12 + 1e-3 * (src ^ dst); })).size(),
      300'000);
}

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

TEST_F(Browser, HoverGivesValuesWithoutErrorsOrRequests) {
  EXPECT_THAT(
      console_of(page_of(faulty_cluster()), R"(
      const [map] = maps, at = (place) => map.margin + (place + 0.5) * map.cell;
      for (const row of [2, 1]) hover(map.canvas, at(0) / map.canvas.clientWidth, at(row) / map.canvas.clientHeight);
      hover(document.querySelector("[data-tip]"), 0.5, 0.5);
      hover(document.querySelector("h1"), 0.5, 0.5);)"),
      ElementsAre(is_clean, "h2 → h0 / 3 GB/s / 1. h2 is slow to send\n", "h1 → h0 / 12 GB/s\n",
                  HasSubstr("2 ranks on 2 nodes / 1 KiB / 21.00 us"), "no tip\n"));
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
