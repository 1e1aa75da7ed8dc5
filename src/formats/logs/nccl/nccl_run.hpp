// One run of nccl-tests, whether it was saved as text or as JSON.
#pragma once

#include "formats/logs/log.hpp"

namespace commgauge {

// Of single iterations.
struct NcclTails {
  std::optional<float> min_us;
  std::optional<float> max_us;
  std::optional<float> p50_us;
  std::optional<float> p95_us;
  std::optional<float> p99_us;
};

struct NcclPlacement {
  bool in_place = false;
  double time_us = 0;
  double algbw_GBps = 0;
  double busbw_GBps = 0;
  std::optional<double> wrong;  // elements; in the old layout, the largest deviation
  bool may_be_garbled =
      false;  // `wrong` is lost or may be another program's text, so the footer decides
  NcclTails tails;
};

struct NcclRow {
  Bytes size = 0;
  std::uint64_t count = 0;
  std::optional<DataType> type;
  std::optional<Reduction> reduction;
  std::optional<int> root;
  std::vector<NcclPlacement> placements;
};

struct NcclDevice {
  int group = 0;
  Label host;
  Label name;
  Label address;  // its number, and its place on the PCI bus
};

// In the old layout, each program has leading columns of its own.
struct NcclLayout {
  bool is_old = false;
  bool has_redop = true;
  bool has_root = true;
  bool is_first = false;  // until 2019, with times in milliseconds
};

struct NcclRun {
  std::string program;
  bool names_itself = true;  // and not only by a command line above it
  NcclLayout layout;
  std::map<int, NcclDevice> devices;  // by rank
  bool has_all_devices = false;       // as far as the last one goes

  std::optional<int> gpus_per_process;
  Bytes first_size = 0;
  Bytes last_size = 0;
  Bytes factor = 0;
  Bytes step = 0;
  std::vector<NcclRow> rows;
  std::optional<bool> is_correct;  // the footer's verdict on the data
  std::string failure;
  bool breaks_off = false;  // inside a row
  bool times_the_cpu = false;
};

// The operation of "all_reduce_perf", or nothing if it is not one that we measure.
std::optional<Operation> operation_of_program(std::string_view program);

// Also under rccl-tests' names.
std::optional<DataType> nccl_type_called(std::string_view name);

// With -m, several operations are issued as one, and each then takes less time.
void note_aggregation(std::optional<int> operations, Table& table);

// "2.28.7" for 22807.
std::string nccl_version_text(int code);

// What the columns allow. An absent operation is one that we do not measure.
struct NcclReading {
  std::optional<Operation> op;
  std::optional<int> ranks;
};
std::vector<NcclReading> possible_readings(const NcclRun& run, std::optional<int> ranks);

// Fills the table with the run's rows, group and fate.
void conclude(const NcclRun& run, Table& table, Log& log);

}  // namespace commgauge
