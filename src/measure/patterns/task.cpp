#include "measure/patterns/task.hpp"

#include <fmt/format.h>

#include "measure/patterns/catalogue.hpp"
#include "results/numbers.hpp"

namespace commgauge {

Bytes volume_of(const Task& task) {
  if (task.counts != nullptr)
    return static_cast<Bytes>(static_cast<double>(task.bytes) * task.counts->imbalance());
  const int messages = has(task.op, trait::to_each_peer) ? task.ranks - 1 : task.window;
  return task.bytes * static_cast<Bytes>(messages);
}

std::string describe(const Task& task) {
  std::string details = has(task.op, trait::sizeless) ? "" : format_memory(task.bytes);
  if (!task.path.is_host()) {
    details += fmt::format("{}{}, {} memory", details.empty() ? "" : ", ",
                           name_of(task.path.backend), name_of(task.path.memory));
  }
  return details.empty() ? std::string(name_of(task.op))
                         : fmt::format("{} ({})", name_of(task.op), details);
}

Record record_of(const Task& task) {
  Record record;
  record.op = task.op;
  record.backend = task.path.backend;
  record.memory = task.path.memory;
  record.in_place = task.in_place;
  record.ranks = task.ranks;
  record.bytes = task.bytes;
  if (!has(task.op, trait::sizeless)) {
    record.method.edit()->type = task.type;
    record.method.edit()->buffers = task.buffers;
  }
  if (has(task.op, trait::reduces)) record.method.edit()->reduction = task.reduction;
  if (has(task.op, trait::rooted)) record.method.edit()->root = task.root;
  if (has(task.op, trait::windowed)) record.method.edit()->window = task.window;
  if (task.counts != nullptr) {
    record.method.edit()->test = task.counts->name();
    record.details.edit()->imbalance = static_cast<float>(rounded_to(task.counts->imbalance(), 4));
  }
  record.method.edit()->async = task.async;
  record.method.edit()->timing = task.timing;
  return record;
}

Layout layout_of(const Task& task) {
  Layout layout;
  with_pattern(task, [&]<class Pattern>() { Pattern::lay_out(task, layout); });
  return layout;
}

}  // namespace commgauge
