// Communication beside other traffic, and beside computation.
#include <map>

#include "report/congestion.hpp"
#include "report/html/sections.hpp"
#include "results/variant.hpp"

namespace commgauge::html {

Html congestion_section(const Datasets& datasets, RateUnit unit) {
  constexpr std::size_t most_shown = 4;  // tables of each dataset
  Html all;
  for (const Dataset& dataset : datasets) {
    Html more;
    for (std::size_t count = 0;
         const TitledTable& table : congestion_tables(dataset.results, unit, true)) {
      (count++ < most_shown ? all : more) +=
          fill("<h3>{}</h3>", prefix_of(dataset, datasets) + table.title) +
          (table.answer.empty() ? Html{} : fill("<p>{}</p>", table.answer)) +
          table_of(table.rows, table.alignment) + list_of(table.remarks);
    }
    all += folded("Further launches", more);
  }
  return all;
}

Html overlap_section(const Datasets& datasets) {
  Html all;
  for (const Dataset& dataset : datasets) {
    std::map<std::pair<Variant, int>, std::vector<const Record*>> sweeps;
    for (const Record& record : dataset.results.records) {
      if (record.details->overlap && record.time_us)
        sweeps[{variant_of(record), record.run}].push_back(&record);
    }
    for (const auto& [key, records] : sweeps) {
      const auto time_of = [](std::optional<double> time_us) {
        return time_us ? format_time(*time_us) : "";
      };
      std::vector<Row> rows{{"size", "communication alone", "computation alone", "both together",
                             "communication hidden"}};
      for (const Record* record : records) {
        rows.push_back({format_memory(record->bytes), time_of(record->time_us),
                        time_of(record->details->compute_us), time_of(record->details->overall_us),
                        fmt::format("{:.0f}%", 100 * record->details->overlap.value_or(0))});
      }
      const Record& first = *records.front();
      all += fill("<h3>{}</h3>",
                  prefix_of(dataset, datasets) +
                      with_path(fmt::format("{} on {} ranks", name_of(first.op), first.ranks),
                                first)) +
             table_of(rows, "r");
    }
  }
  return all;
}

}  // namespace commgauge::html
