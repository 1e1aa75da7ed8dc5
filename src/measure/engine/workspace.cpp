#include "measure/engine/workspace.hpp"

#include <algorithm>
#include <stdexcept>

namespace commgauge {
namespace {

// Rotating through this much on each side outruns the caches of today's CPUs and GPUs.
constexpr Bytes rotation_bytes = 128 * mebibyte;

struct Geometry {
  Bytes send_stride;
  Bytes recv_stride;
  std::size_t sets;
};

Bytes aligned(Bytes bytes) {
  const Bytes unit = bytes >= 4 * kibibyte ? 4 * kibibyte : 256;
  return (bytes + unit - 1) / unit * unit;
}

Geometry geometry_of(const Task& task, const Layout& layout) {
  const Bytes larger = aligned(std::max(layout.send_bytes, layout.recv_bytes));
  const bool rotates = task.buffers == BufferPolicy::rotated && larger > 0;
  const std::size_t sets = rotates ? std::max<Bytes>(rotation_bytes / larger, 1) : 1;
  if (task.in_place) return {0, larger, sets};
  return {aligned(layout.send_bytes), aligned(layout.recv_bytes), sets};
}

}  // namespace

// The pace of a slow host that shares its cores, and of a GPU's kernels.
double fill_seconds(Bytes bytes, MemoryKind memory) {
  return static_cast<double>(bytes) / (is_on_device(memory) ? 4e10 : 4e8);
}

Bytes memory_needed(const Task& task) {
  const Geometry geometry = geometry_of(task, layout_of(task));
  return (geometry.send_stride + geometry.recv_stride) * geometry.sets;
}

void Workspace::Side::reserve(Bytes bytes) {
  if (bytes <= span().size()) return;
  arena.reset();
  arena = make(bytes);
  arena->fill(arena->span(), payload::filler());
  arena->finish();
}

void Workspace::load(const Task& task, Layout layout) {
  task_ = task;
  layout_ = std::move(layout);
  const auto [send_stride, recv_stride, sets] = geometry_of(task, layout_);
  send_.reserve(send_stride * sets);
  recv_.reserve(recv_stride * sets);

  const auto place = [&](const Side& side, Bytes bytes, Bytes other_bytes) {
    if (!task.in_place) return side.span().first(bytes);
    return recv_.span().subspan(bytes < other_bytes ? layout_.nested_at : 0, bytes);
  };
  const Buffers first{place(send_, layout_.send_bytes, layout_.recv_bytes),
                      place(recv_, layout_.recv_bytes, layout_.send_bytes), &layout_};
  ring_ =
      Ring(first, task.in_place ? recv_stride : send_stride, recv_stride, sets, ring_.position());
}

payload::Content Workspace::input(const Part& part) const {
  if (part.source != all_ranks) return payload::message(round_, part.source, part.stream);
  return payload::operand(round_, task_.type, task_.reduction, task_.rank, task_.ranks);
}

payload::Content Workspace::output(const Part& part) const {
  if (part.source != all_ranks) return input(part);
  return payload::result_of(input(part), part.operand_offset / size_of(task_.type));
}

void Workspace::fill(std::uint64_t round) {
  round_ = round;
  filled_ = ring_.current();
  const Side& source = task_.in_place ? recv_ : send_;
  for (const Part& part : layout_.outputs) {
    if (part.bytes == 0) continue;
    recv_.arena->fill(filled_.recv.subspan(part.offset, part.bytes),
                      payload::poison_for(output(part)));
  }
  if (recv_.arena) recv_.arena->finish();
  for (const Part& part : layout_.inputs) {
    if (part.bytes == 0) continue;
    source.arena->fill(filled_.send.subspan(part.offset, part.bytes), input(part));
  }
  if (source.arena) source.arena->finish();
}

std::optional<Mismatch> Workspace::check() {
  if (layout_.recv_bytes == 0) return std::nullopt;
  for (const Part& part : layout_.outputs) {
    if (part.bytes == 0) continue;
    recv_.arena->check(filled_.recv.subspan(part.offset, part.bytes), output(part));
  }
  const std::optional<WrongByte> wrong = recv_.arena->finish();
  if (!wrong) return std::nullopt;

  const auto offset = static_cast<Bytes>(wrong->address - filled_.recv.data());
  const Part& part = *std::ranges::find_if(
      layout_.outputs, [&](const Part& one) { return offset < one.offset + one.bytes; });
  const Bytes within = offset - part.offset;
  const std::uint64_t word = payload::word_at(output(part), within / 8);
  return Mismatch{.source = part.source,
                  .offset = family_of(task_.op) == Family::collective ? offset : within,
                  .expected = static_cast<unsigned char>(word >> (8 * (within % 8))),
                  .found = wrong->value};
}

}  // namespace commgauge
