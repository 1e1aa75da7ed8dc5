#include "report/html/markup.hpp"

#include <algorithm>
#include <array>

#include <span>
#include "formats/text/harmless.hpp"
#include "results/text.hpp"

extern "C" const char commgauge_page_css[];
extern "C" const char commgauge_page_js[];
extern "C" const char commgauge_heat_map_js[];

namespace commgauge::html {

std::string escaped(std::string_view text) {
  std::string safe;
  for (const char c : printable(without_folders(text))) {
    const bool is_special = std::string_view("<>&\"'").find(c) != std::string_view::npos;
    safe += is_special ? fmt::format("&#{};", int{c}) : std::string(1, c);
  }
  return safe;
}

Html folded(std::string_view summary, const Html& content) {
  return content.empty() ? content
                         : fill("<details><summary>{}</summary>{}</details>\n", summary, content);
}

Html list_of(const std::vector<Html>& items, std::size_t most) {
  std::array<Html, 2> parts;
  for (std::size_t i = 0; i < items.size(); ++i)
    parts.at(i < most ? 0 : 1) += fill("<li>{}</li>\n", items[i]);
  for (Html& part : parts) {
    if (!part.empty()) part = fill("<ul>{}</ul>\n", part);
  }
  return parts[0] + folded(fmt::format("{} more", items.size() - most), parts[1]);
}

Html list_of(const std::vector<std::string>& items, std::size_t most) {
  std::vector<Html> texts;
  for (const std::string& item : items) texts.push_back(fill("{}", item));
  return list_of(texts, most);
}

Html table_of(const std::vector<Row>& rows, std::string_view alignment, std::size_t most) {
  if (rows.size() < 2) return {};
  std::vector<bool> has_text(rows[0].size());
  for (const Row& row : std::span(rows).subspan(1)) {
    for (std::size_t i = 0; i < std::min(row.size(), has_text.size()); ++i)
      has_text[i] = has_text[i] || !row[i].empty();
  }
  const auto line_of = [&](const Row& row, const char* tag) {
    Html cells;
    for (std::size_t i = 0; i < std::min(row.size(), has_text.size()); ++i) {
      const bool is_text = alignment[std::min(i, alignment.size() - 1)] == 'l';
      if (has_text[i])
        cells += fill("<{0}{1}>{2}</{0}>", tag, Html{is_text ? "" : R"( class="r")"}, row[i]);
    }
    return fill("<tr>{}</tr>\n", cells);
  };
  std::array<Html, 2> parts;
  for (std::size_t i = 1; i < rows.size(); ++i)
    parts.at(i <= most ? 0 : 1) += line_of(rows[i], "td");
  for (Html& part : parts) {
    if (!part.empty())
      part = fill(
          "<div class=\"wide\" "
          "tabindex=\"0\"><table><thead>{}</thead><tbody>{}</tbody></table></div>\n",
          line_of(rows[0], "th"), part);
  }
  return parts[0] + folded(fmt::format("{} more", rows.size() - 1 - most), parts[1]);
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
<main>{3}{4}</main><div id="tip" role="status" hidden></div>
<script>{5}{6}</script></body></html>
)",
              title, Html{commgauge_page_css}, links, lead, body, Html{commgauge_heat_map_js},
              Html{commgauge_page_js})
      .markup;
}

}  // namespace commgauge::html
