#include "report/html/markup.hpp"

#include <algorithm>
#include <array>

#include "commgauge/text.hpp"

extern "C" const char commgauge_page_css[];
extern "C" const char commgauge_page_js[];

namespace commgauge::html {

std::string escaped(std::string_view text) {
  std::string safe;
  for (const char c : printable(text)) {
    const bool is_special = std::string_view("<>&\"'").find(c) != std::string_view::npos;
    safe += is_special ? fmt::format("&#{};", int{c}) : std::string(1, c);
  }
  return safe;
}

Html list_of(const std::vector<std::string>& items, std::size_t most) {
  Html list;
  for (std::size_t i = 0; i < std::min(items.size(), most); ++i)
    list += fill("<li>{}</li>", items[i]);
  if (items.size() > most) list += fill("<li>and {} more</li>", items.size() - most);
  return list.empty() ? list : fill("<ul>{}</ul>\n", list);
}

Html table_of(const std::vector<Row>& rows, std::string_view alignment) {
  if (rows.size() < 2) return {};
  Html body;
  for (const Row& row : rows) {
    Html cells;
    for (std::size_t i = 0; i < row.size(); ++i) {
      const auto has_text = [&](const Row& other) { return i < other.size() && !other[i].empty(); };
      if (std::none_of(rows.begin() + 1, rows.end(), has_text)) continue;
      const bool is_text = alignment[std::min(i, alignment.size() - 1)] == 'l';
      cells += fill("<{0}{1}>{2}</{0}>", &row == rows.data() ? "th" : "td",
                    Html{is_text ? "" : R"( class="r")"}, row[i]);
    }
    body += fill("<tr>{}</tr>\n", cells);
  }
  return fill("<div class=\"wide\"><table>{}</table></div>\n", body);
}

Html grid_of(const Html& figures) {
  return figures.empty() ? figures : fill("<div class=\"grid\">{}</div>\n", figures);
}

Html banner(Tone tone, std::string_view headline, const Html& body) {
  constexpr std::array names{"good", "bad", "unsure", "plain"};
  return fill("<div class=\"banner {}\"><p class=\"headline\">{}</p>{}</div>\n",
              names.at(static_cast<std::size_t>(tone)), headline, body);
}

std::string page_of(std::string_view title, const Html& lead,
                    const std::vector<Section>& sections) {
  Html links;
  Html body;
  for (std::size_t i = 0; i < sections.size(); ++i) {
    if (sections[i].content.empty()) continue;
    links += fill(R"(<a href="#s{}">{}</a>)", i, sections[i].title);
    body += fill("<section id=\"s{}\"><h2>{}</h2>\n{}</section>\n", i, sections[i].title,
                 sections[i].content);
  }
  return fill(R"(<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'; img-src data:">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="generator" content="commgauge"><link rel="icon" href="data:,">
<title>{0} - commgauge</title>
<style>{1}</style></head>
<body><header><h1><span>commgauge</span> {0}</h1><nav>{2}</nav></header>
<main>{3}{4}</main><div id="tip" role="tooltip" hidden></div>
<script>{5}</script></body></html>
)",
              title, Html{commgauge_page_css}, links, lead, body, Html{commgauge_page_js})
      .markup;
}

}  // namespace commgauge::html
