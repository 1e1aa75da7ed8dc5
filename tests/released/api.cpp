// The library's interface in release 0.1.0. This program compiles and links only while all of it is
// there. What later releases add needs no change here.

// The order matters: each of these headers includes the one before it, so each is seen as if it
// stood alone. headers.sh does the same for the others.
#include "commgauge/label.hpp"

// It uses fmt without including it, as a program may.
static std::string formatted(commgauge::Label label) {
  return fmt::format("{}|{:>3}", label, label);
}

#include "commgauge/record.hpp"

#include "commgauge/results.hpp"

#include "commgauge/prediction.hpp"

#include "commgauge/training.hpp"

#include "commgauge/comparison.hpp"
#include "commgauge/diagnosis.hpp"
#include "commgauge/error.hpp"
#include "commgauge/formats.hpp"
#include "commgauge/statistics.hpp"
#include "commgauge/text.hpp"

#include <algorithm>
#include <iostream>

#include "api_checks.hpp"

namespace commgauge::released {
namespace {

template <Named E>
constexpr bool named(std::initializer_list<std::string_view> names) {
  std::size_t value = 0;
  return std::ranges::all_of(names, [&](std::string_view name) {
    const auto enumerator = static_cast<E>(value);
    return names_of(E{}).at(value++) == name && name_of(enumerator) == name &&
           parse_name<E>(name) == enumerator;
  });
}

// units.hpp
static_assert(numbered({RateUnit::gigabytes, RateUnit::gigabits}));
static_assert(named<RateUnit>({"GB/s", "Gb/s"}));

// data_type.hpp
static_assert(numbered({DataType::int8, DataType::uint8, DataType::int32, DataType::uint32,
                        DataType::int64, DataType::uint64, DataType::half, DataType::bfloat16,
                        DataType::float32, DataType::float64}));
static_assert(named<DataType>({"int8", "uint8", "int32", "uint32", "int64", "uint64", "half",
                               "bfloat16", "float", "double"}));
static_assert(numbered({Reduction::sum, Reduction::prod, Reduction::min, Reduction::max,
                        Reduction::avg}));
static_assert(named<Reduction>({"sum", "prod", "min", "max", "avg"}));

// operation.hpp
static_assert(numbered({Operation::latency, Operation::bandwidth, Operation::bibandwidth,
                        Operation::multipair, Operation::sendrecv, Operation::mesh,
                        Operation::allreduce, Operation::allgather, Operation::reduce_scatter,
                        Operation::alltoall, Operation::broadcast, Operation::reduce,
                        Operation::gather, Operation::scatter, Operation::barrier,
                        Operation::host_to_device, Operation::device_to_host,
                        Operation::messages}));
static_assert(named<Operation>({"latency", "bandwidth", "bibandwidth", "multipair", "sendrecv",
                                "mesh", "allreduce", "allgather", "reduce_scatter", "alltoall",
                                "broadcast", "reduce", "gather", "scatter", "barrier",
                                "host_to_device", "device_to_host", "messages"}));
static_assert(numbered({Family::pair, Family::pairs, Family::exchange, Family::collective,
                        Family::copy, Family::mailbox}));

// record.hpp
static_assert(numbered({Status::ok, Status::corrupt, Status::failed, Status::timeout,
                        Status::skipped}));
static_assert(named<Status>({"ok", "corrupt", "failed", "timeout", "skipped"}));
static_assert(numbered({BackendKind::mpi, BackendKind::nccl, BackendKind::cuda}));
static_assert(named<BackendKind>({"mpi", "nccl", "cuda"}));
static_assert(numbered({MemoryKind::host, MemoryKind::pinned, MemoryKind::cuda,
                        MemoryKind::cuda_staged}));
static_assert(named<MemoryKind>({"host", "pinned", "cuda", "cuda-staged"}));
static_assert(numbered({BufferPolicy::reused, BufferPolicy::rotated}));
static_assert(named<BufferPolicy>({"reused", "rotated"}));
static_assert(numbered({Timing::queued, Timing::single, Timing::graph}));
static_assert(named<Timing>({"queued", "single", "graph"}));
static_assert(numbered({Statistic::median_of_slowest, Statistic::mean_of_ranks,
                        Statistic::first_rank}));
static_assert(named<Statistic>({"median_of_slowest", "mean_of_ranks", "first_rank"}));
static_assert(numbered({StopReason::converged, StopReason::budget, StopReason::count,
                        StopReason::unfinished}));
static_assert(named<StopReason>({"converged", "budget", "count", "unfinished"}));
static_assert(numbered({Payload::int64, Payload::vector, Payload::string, Payload::alternating,
                        Payload::forwarding}));
static_assert(named<Payload>({"int64", "vector", "string", "alternating", "forwarding"}));
static_assert(numbered({Destinations::random, Destinations::hotspot}));
static_assert(named<Destinations>({"random", "hotspot"}));
static_assert(numbered({Routing::direct, Routing::node}));
static_assert(named<Routing>({"direct", "node"}));
AGGREGATE(Record, MEMBER(op, Operation), MEMBER(backend, BackendKind), MEMBER(memory, MemoryKind),
          MEMBER(in_place, bool), MEMBER(status, Status), MEMBER(ranks, int),
          MEMBER(nodes, std::optional<int>), MEMBER(src, Label), MEMBER(dst, Label),
          MEMBER(bytes, Bytes), MEMBER(time_us, std::optional<double>),
          MEMBER(time_low_us, std::optional<double>), MEMBER(time_high_us, std::optional<double>),
          MEMBER(reason, Label), MEMBER(receiver, Label), MEMBER(tool, Label),
          MEMBER(type, std::optional<DataType>), MEMBER(reduction, std::optional<Reduction>),
          MEMBER(async, std::optional<bool>), MEMBER(buffers, std::optional<BufferPolicy>),
          MEMBER(timing, std::optional<Timing>), MEMBER(statistic, std::optional<Statistic>),
          MEMBER(verified, std::optional<bool>), MEMBER(noisy, std::optional<bool>),
          MEMBER(recheck, std::optional<bool>), MEMBER(stopped, std::optional<StopReason>),
          MEMBER(root, std::optional<int>), MEMBER(window, std::optional<int>),
          MEMBER(concurrent, std::optional<int>), MEMBER(stride, std::optional<int>),
          MEMBER(slowest, Label), MEMBER(iterations, std::optional<std::uint64_t>),
          MEMBER(batches, std::optional<int>), MEMBER(passes, std::optional<int>),
          MEMBER(spread, std::optional<float>), MEMBER(min_us, std::optional<float>),
          MEMBER(max_us, std::optional<float>), MEMBER(p50_us, std::optional<float>),
          MEMBER(p95_us, std::optional<float>), MEMBER(p99_us, std::optional<float>),
          MEMBER(payload, std::optional<Payload>), MEMBER(pattern, std::optional<Destinations>),
          MEMBER(routing, std::optional<Routing>), MEMBER(shared_memory, std::optional<bool>),
          MEMBER(buffer_bytes, std::optional<int>), MEMBER(wire_bytes, std::optional<float>),
          MEMBER(network_bytes, std::optional<float>), MEMBER(run, int));
AGGREGATE(MessageRates, MEMBER(messages_per_s, std::optional<double>),
          MEMBER(payload_GBps, std::optional<double>), MEMBER(wire_GBps, std::optional<double>),
          MEMBER(network_GBps, std::optional<double>));

// results.hpp
static_assert(numbered({RunState::complete, RunState::running, RunState::interrupted,
                        RunState::timeout, RunState::failed}));
static_assert(named<RunState>({"complete", "running", "interrupted", "timeout", "failed"}));
AGGREGATE(GpuInfo, MEMBER(name, std::string), MEMBER(uuid, std::string),
          MEMBER(pci_address, std::string), MEMBER(numa_node, std::optional<int>));
AGGREGATE(RankInfo, MEMBER(host, std::string), MEMBER(local_rank, int), MEMBER(cpus, std::string),
          MEMBER(numa_nodes, std::string), MEMBER(cores, std::optional<int>),
          MEMBER(gpu, std::optional<GpuInfo>), MEMBER(no_gpu, std::string),
          MEMBER(libraries, Facts), MEMBER(settings, Facts), MEMBER(network, Facts),
          MEMBER(counters, Facts));
AGGREGATE(Provenance, MEMBER(state, RunState), MEMBER(state_detail, std::string),
          MEMBER(silent_hosts, std::vector<std::string>), MEMBER(imported_from, std::string),
          MEMBER(version, std::string), MEMBER(command, std::vector<std::string>),
          MEMBER(started, std::string), MEMBER(duration_s, double),
          MEMBER(hosts, std::vector<std::string>), MEMBER(ranks, std::vector<RankInfo>),
          MEMBER(libraries, Facts), MEMBER(settings, Facts), MEMBER(network, Facts),
          MEMBER(slurm, Facts), MEMBER(notes, std::vector<std::string>));
AGGREGATE(Results, MEMBER(provenance, std::vector<Provenance>),
          MEMBER(records, std::vector<Record>));

// statistics.hpp
AGGREGATE(Interval, MEMBER(low, double), MEMBER(high, double));
AGGREGATE(Summary, MEMBER(median, double), MEMBER(interval, std::optional<Interval>),
          MEMBER(min, double), MEMBER(max, double), MEMBER(spread, double));

// diagnosis.hpp
static_assert(numbered({Verdict::pass, Verdict::fail, Verdict::unknown}));
static_assert(named<Verdict>({"pass", "fail", "unknown"}));
static_assert(numbered({FindingKind::host, FindingKind::pair, FindingKind::group}));
static_assert(named<FindingKind>({"host", "pair", "group"}));
static_assert(numbered({Direction::send, Direction::receive, Direction::both}));
static_assert(named<Direction>({"send", "receive", "both"}));
static_assert(numbered({Symptom::slow, Symptom::latency, Symptom::unreachable, Symptom::corrupt,
                        Symptom::intermittent}));
static_assert(named<Symptom>({"slow", "latency", "unreachable", "corrupt", "intermittent"}));
static_assert(numbered({Layer::host_memory, Layer::gpu_copies, Layer::gpu_local, Layer::gpu_network,
                        Layer::gpu_collectives}));
static_assert(named<Layer>({"host memory", "host-device copies", "GPU to GPU inside a host",
                            "GPU to GPU across hosts", "GPU collectives"}));
static_assert(numbered({Metric::bandwidth, Metric::latency}));
static_assert(named<Metric>({"bandwidth", "latency"}));
AGGREGATE(NamedPair, MEMBER(src, Label), MEMBER(dst, Label));
AGGREGATE(Finding, MEMBER(kind, FindingKind), MEMBER(hosts, std::vector<std::string>),
          MEMBER(endpoints, std::vector<std::string>), MEMBER(direction, Direction),
          MEMBER(symptom, Symptom), MEMBER(layer, Layer), MEMBER(metric, Metric),
          MEMBER(measured, std::optional<double>), MEMBER(expected, std::optional<double>),
          MEMBER(pair_count, std::size_t), MEMBER(pairs, std::vector<NamedPair>),
          MEMBER(remeasured, bool), MEMBER(summary, std::string), MEMBER(evidence, std::string),
          MEMBER(doubt, std::string), MEMBER(next_step, std::string), MEMBER(reach, double),
          MEMBER(blames_hosts, bool), MEMBER(suspected_ends, std::vector<std::string>));
AGGREGATE(Tier, MEMBER(layer, Layer), MEMBER(name, std::string), MEMBER(local, bool),
          MEMBER(pairs, std::size_t), MEMBER(GBps, std::optional<double>),
          MEMBER(latency_us, std::optional<double>),
          MEMBER(share_of_expected, std::optional<double>));
AGGREGATE(Suspect, MEMBER(pair, NamedPair), MEMBER(backend, BackendKind),
          MEMBER(memory, MemoryKind), MEMBER(metric, Metric), MEMBER(rechecks, int));
AGGREGATE(Diagnosis, MEMBER(verdict, Verdict), MEMBER(basis, std::string),
          MEMBER(findings, std::vector<Finding>), MEMBER(first_short_layer, std::optional<Layer>),
          MEMBER(unknowns, std::vector<std::string>), MEMBER(warnings, std::vector<std::string>),
          MEMBER(properties, std::vector<std::string>), MEMBER(tiers, std::vector<Tier>),
          MEMBER(switches, std::vector<std::vector<std::string>>),
          MEMBER(healthy_hosts, std::vector<std::string>),
          MEMBER(excluded_hosts, std::vector<std::string>), MEMBER(suspects, std::vector<Suspect>));
AGGREGATE(DiagnoseOptions, MEMBER(topology, Topology), MEMBER(expected_GBps, std::optional<double>),
          MEMBER(unit, RateUnit));

// comparison.hpp
static_assert(numbered({Trend::same, Trend::slower, Trend::faster, Trend::inconclusive}));
static_assert(named<Trend>({"same", "slower", "faster", "inconclusive"}));
AGGREGATE(Change, MEMBER(example, Record), MEMBER(subject, std::string),
          MEMBER(hosts, std::vector<std::string>), MEMBER(min_bytes, Bytes),
          MEMBER(max_bytes, Bytes), MEMBER(time_ratio, double),
          MEMBER(interval, std::optional<Interval>));
AGGREGATE(Difference, MEMBER(what, std::string), MEMBER(baseline, std::string),
          MEMBER(candidate, std::string));
AGGREGATE(Comparison, MEMBER(verdict, Trend), MEMBER(basis, std::string),
          MEMBER(changes, std::vector<Change>), MEMBER(undecided, std::vector<Change>),
          MEMBER(failures, std::vector<Change>), MEMBER(rows, std::size_t),
          MEMBER(launches, std::array<int, 2>), MEMBER(resolution, std::optional<double>),
          MEMBER(launches_needed, std::optional<int>), MEMBER(differences, std::vector<Difference>),
          MEMBER(warnings, std::vector<std::string>));
AGGREGATE(CompareOptions, MEMBER(threshold, double));

// prediction.hpp
static_assert(numbered({Basis::measured, Basis::interpolated, Basis::extrapolated}));
static_assert(named<Basis>({"measured", "interpolated", "extrapolated"}));
AGGREGATE(Shape, MEMBER(nodes, int), MEMBER(ranks, int), MEMBER(sharing, int));
AGGREGATE(Estimate, MEMBER(time_us, double), MEMBER(low_us, double), MEMBER(high_us, double),
          MEMBER(basis, Basis), MEMBER(derived_from, std::string),
          MEMBER(caveats, std::vector<std::string>));
AGGREGATE(LinkRates, MEMBER(intra_GBps, std::optional<double>),
          MEMBER(inter_GBps, std::optional<double>), MEMBER(nics, std::optional<int>),
          MEMBER(latency_us, std::optional<double>),
          MEMBER(intra_latency_us, std::optional<double>));
AGGREGATE(CostOptions, MEMBER(backend, std::optional<BackendKind>),
          MEMBER(memory, std::optional<MemoryKind>), MEMBER(rates, LinkRates),
          MEMBER(ranks_per_node, std::optional<int>));
AGGREGATE(Backtest, MEMBER(op, Operation), MEMBER(shape, Shape), MEMBER(sizes, std::size_t),
          MEMBER(median_error, double), MEMBER(p90_error, double));
AGGREGATE(PredictedRow, MEMBER(record, Record), MEMBER(estimate, Estimate));
AGGREGATE(Forecast, MEMBER(op, Operation), MEMBER(shape, Shape),
          MEMBER(rows, std::vector<PredictedRow>), MEMBER(latency_us, double),
          MEMBER(peak_busbw_GBps, std::optional<double>),
          MEMBER(half_peak_bytes, std::optional<Bytes>), MEMBER(backtest, std::optional<Backtest>),
          MEMBER(warnings, std::vector<std::string>));

// workload.hpp
static_assert(numbered({Parallelism::tp, Parallelism::dp, Parallelism::ep, Parallelism::dp_ep,
                        Parallelism::pp}));
static_assert(named<Parallelism>({"tp", "dp", "ep", "dp_ep", "pp"}));
static_assert(numbered({Pass::forward, Pass::input_gradient, Pass::weight_gradient}));
static_assert(named<Pass>({"fwd", "ig", "wg"}));
static_assert(numbered({PipelineSchedule::one_f_one_b, PipelineSchedule::interleaved}));
static_assert(named<PipelineSchedule>({"1f1b", "interleaved"}));
static_assert(numbered({Slot::forward, Slot::backward, Slot::outside}));
AGGREGATE(Phase, MEMBER(pass, Pass), MEMBER(compute_ns, double),
          MEMBER(op, std::optional<Operation>), MEMBER(group, Parallelism), MEMBER(bytes, Bytes));
AGGREGATE(WorkloadRow, MEMBER(name, std::string), MEMBER(line, std::size_t),
          MEMBER(phases, std::array<Phase, 3>));
AGGREGATE(JobSizes, MEMBER(gpus, std::optional<int>), MEMBER(tp, std::optional<int>),
          MEMBER(ep, std::optional<int>), MEMBER(pp, std::optional<int>),
          MEMBER(vpp, std::optional<int>), MEMBER(ga, std::optional<int>),
          MEMBER(pp_bytes, std::optional<Bytes>));
AGGREGATE(Workload, MEMBER(name, std::string), MEMBER(sizes, JobSizes), MEMBER(recomputes, bool),
          MEMBER(checkpoints, std::vector<std::size_t>),
          MEMBER(checkpoint_initiators, std::vector<std::size_t>),
          MEMBER(rows, std::vector<WorkloadRow>));
AGGREGATE(JobLayout, MEMBER(gpus, int), MEMBER(gpus_per_server, int), MEMBER(tp, int),
          MEMBER(ep, int), MEMBER(pp, int), MEMBER(chunks, int), MEMBER(micro_batches, int),
          MEMBER(pp_bytes, Bytes));
AGGREGATE(Work, MEMBER(phase, Phase), MEMBER(row, std::size_t), MEMBER(slot, Slot),
          MEMBER(first_stage_only, bool));
AGGREGATE(BusTable, MEMBER(name, std::string), MEMBER(is_binary, bool),
          MEMBER(rates, std::map<std::pair<Parallelism, Operation>, double>));

// training.hpp
AGGREGATE(LayoutOptions, MEMBER(sizes, JobSizes), MEMBER(gpus_per_server, int),
          MEMBER(schedule, PipelineSchedule), MEMBER(allows_unsized_pipeline, bool));
AGGREGATE(OperationCost, MEMBER(group, Parallelism), MEMBER(op, Operation), MEMBER(bytes, Bytes),
          MEMBER(calls, std::size_t), MEMBER(each, Estimate));
AGGREGATE(RowCost, MEMBER(compute_us, double), MEMBER(communication_us, std::array<double, 3>),
          MEMBER(exposed_us, double));
AGGREGATE(NetworkFault, MEMBER(hosts, std::vector<std::string>), MEMBER(share, double),
          MEMBER(summary, std::string));
AGGREGATE(StepTime, MEMBER(layout, JobLayout), MEMBER(total_us, double), MEMBER(compute_us, double),
          MEMBER(exposed_us, ByGroup<double>), MEMBER(bubble_us, double), MEMBER(low_us, double),
          MEMBER(high_us, double), MEMBER(no_overlap_us, double), MEMBER(full_overlap_us, double),
          MEMBER(operations, std::vector<OperationCost>), MEMBER(rows, std::vector<RowCost>),
          MEMBER(warnings, std::vector<std::string>), MEMBER(fault, std::optional<NetworkFault>),
          MEMBER(healthy_us, std::optional<double>), MEMBER(network_scale, double),
          MEMBER(unscaled_us, std::optional<double>), MEMBER(measured_us, std::optional<double>));
AGGREGATE(StepOptions, MEMBER(overlap, ByGroup<double>), MEMBER(network_scale, double),
          MEMBER(fault, std::optional<NetworkFault>));

// formats.hpp
AGGREGATE(InputOptions, MEMBER(op, std::optional<Operation>), MEMBER(ranks, std::optional<int>),
          MEMBER(nodes, std::optional<int>), MEMBER(warn, std::function<void(const std::string&)>));

static_assert(kibibyte == 1U << 10U && mebibyte == 1U << 20U && gibibyte == 1U << 30U);
static_assert(largest_size >= 1024 * gibibyte && result_format_version >= 1);
static_assert(in_unit(1, RateUnit::gigabits) == 8 && size_of(DataType::bfloat16) == 2);
static_assert(unknown_fact == "unknown" && from_link_rates == "link rates");
static_assert(Finding::most_listed_pairs == 64);
static_assert(parallelisms[4] == Parallelism::pp &&
              bus_table_collectives[3] == Operation::alltoall);
static_assert(bus_table_key(Operation::sendrecv) == "busbw");
static_assert(trait::plain == 0 && trait::round_trip == 1 && trait::windowed == 2 &&
              trait::both_ways == 4 && trait::to_each_peer == 8 && trait::in_blocks == 16 &&
              trait::reduces == 32 && trait::rooted == 64 && trait::sizeless == 128);

static_assert(std::is_same_v<Bytes, std::uint64_t>);
static_assert(std::is_same_v<Facts, std::map<std::string, std::string>>);
static_assert(std::is_same_v<Topology, std::map<std::string, std::string, std::less<>>>);
static_assert(
    std::is_same_v<Pricer, std::function<Estimate(Parallelism, Operation, Shape, Bytes, double)>>);
static_assert(std::is_same_v<decltype(ByGroup<int>{{1, 2, 3, 4, 5}}.values[0]), int&>);

template <class... Types>
constexpr bool regular = (std::regular<Types> && ...);
static_assert(regular<Label, Record, GpuInfo, RankInfo, Provenance, Results, NamedPair, Shape>);
static_assert(std::is_convertible_v<std::string_view, Label> &&
              std::is_convertible_v<std::string, Label> &&
              std::is_convertible_v<const char*, Label>);
static_assert(std::derived_from<InputError, std::runtime_error> &&
              std::derived_from<Unavailable, std::runtime_error>);
static_assert(std::constructible_from<InputError, std::string> &&
              std::constructible_from<Unavailable, const char*>);
static_assert(std::copyable<CostModel>);

// Arguments that may be left out.
static_assert(requires {
  list_some(an<std::vector<std::string>>());
  diagnose(an<Results>());
  compare(an<Results>(), an<Results>());
  predict(an<CostModel>(), an<Operation>(), an<Shape>(), an<std::vector<Bytes>>());
  pricer_of(an<BusTable>());
  predict_step(an<Workload>(), an<JobLayout>(), an<Pricer>());
  read_inputs(an<std::vector<std::string>>());
  read_input(an<std::istream>(), an<std::string>());
  read_csv(an<std::istream>(), an<std::string>());
  write_json(an<std::ostream>(), an<Results>());
  CostModel(an<Results>());
  an<CostModel>().price(an<Operation>(), an<Shape>(), an<Bytes>());
  an<CostModel>().shapes();
});

void link_what_results_need() {
  keep<Bytes(std::string_view)>(parse_size);
  keep<std::uint64_t(std::string_view)>(parse_shape);
  keep<double(std::string_view)>(parse_duration);
  keep<double(std::string_view)>(parse_latency);
  keep<double(double, RateUnit)>(in_unit);
  keep<double(std::string_view)>(parse_rate);
  keep<std::string(Bytes)>(format_size);
  keep<std::string(Bytes)>(format_memory);
  keep<std::string(double)>(format_number);
  keep<std::string(double)>(format_time);
  keep<std::string(double, RateUnit)>(format_rate);

  keep<std::size_t(DataType)>(size_of);

  keep<Family(Operation)>(family_of);
  keep<bool(Operation, trait::Trait)>(has);
  keep<std::optional<Operation>(std::string_view)>(operation_called);
  keep<double(Operation, int)>(bus_factor);

  keep<std::optional<double>(const Record&)>(algbw_GBps);
  keep<std::optional<double>(const Record&)>(busbw_GBps);
  keep<MessageRates(const Record&)>(total_rates);
  keep<MessageRates(const Record&)>(rates_per_node);

  keep<bool(const Results&)>(is_complete);
  keep<void(Results&, Results)>(append);
  keep<std::string_view(std::string_view)>(host_of);

  keep<Summary(std::vector<double>)>(summarize);
  keep<double(std::vector<double>)>(median);
  keep<double(std::span<const double>, double)>(quantile);
  keep<double(std::vector<double>, double)>(order_statistic);
  keep<double(std::vector<double>)>(robust_deviation);
  keep<double(std::size_t, std::size_t, double)>(chance_of_at_least);
  keep<double(double, double)>(t_exceeded_with);
  keep<bool(const Summary&, double)>(is_precise);

  keep<std::string(std::string_view)>(printable);
  keep<std::string(std::string_view)>(csv_cell);
  keep<std::string(std::string_view)>(lower_case);
  keep<std::string(std::string_view)>(upper_case);
  keep<void(std::vector<std::string>&, const std::string&)>(add_once);
  keep<std::string_view(std::string_view)>(trimmed);
  keep<std::string_view(std::string_view)>(first_line);
  keep<std::string(std::size_t, std::string_view)>(count_of);
  keep<std::string(const std::vector<std::string>&, std::size_t)>(list_some);
  keep<std::string(const std::vector<int>&)>(format_ranges);
  keep<bool(std::string_view, std::string_view)>(natural_less);

  keep<const std::string*(const Topology&, std::string_view)>(switch_of);

  keep<std::string()>(all_names<Operation>);
  keep<Label, std::string_view() const>(&Label::view);
  keep<Label, std::string() const>(&Label::str);
  keep<Label, bool() const>(&Label::empty);
  keep<std::size_t(Label)>([](Label label) { return std::hash<Label>{}(label); });
}

void link_analyses_and_formats() {
  keep<Diagnosis(const Results&, const DiagnoseOptions&)>(diagnose);

  keep<Comparison(const Results&, const Results&, const CompareOptions&)>(compare);
  keep<std::string(const Change&)>(describe);

  keep<std::string(const Shape&)>(describe);
  keep<Forecast(const CostModel&, Operation, Shape, const std::vector<Bytes>&, double)>(predict);

  keep<std::string_view(Operation)>(bus_table_key);

  keep<JobLayout(const Workload&, const LayoutOptions&)>(lay_out);
  keep<std::vector<std::string>(const Workload&, const JobLayout&)>(misfits);
  keep<Shape(const JobLayout&, Parallelism)>(shape_of);
  keep<std::vector<Work>(const Workload&)>(work_of);
  keep<Pricer(CostModel)>(pricer_of);
  keep<Pricer(BusTable, std::optional<double>)>(pricer_of);
  keep<StepTime(const Workload&, const JobLayout&, const Pricer&, const StepOptions&)>(
      predict_step);
  keep<StepTime(const Workload&, const JobLayout&, const BusTable&, const ByGroup<double>&)>(
      simai_step);
  keep<std::optional<NetworkFault>(Results&, std::vector<std::string>&)>(extract_fault);
  keep<BusTable(const CostModel&, int, std::vector<std::string>&)>(bus_table_of);

  keep<Results(const std::vector<std::string>&, const InputOptions&)>(read_inputs);
  keep<Results(std::istream&, const std::string&, const InputOptions&)>(read_input);
  keep<Results(std::istream&, const std::string&)>(read_result_file);
  keep<Results(std::istream&, const std::string&, const InputOptions&)>(read_csv);
  keep<Topology(std::istream&, const std::string&)>(read_topology);
  keep<Topology(const std::filesystem::path&)>(read_topology);
  keep<Workload(std::istream&, const std::string&)>(read_workload);
  keep<Workload(const std::filesystem::path&)>(read_workload);
  keep<BusTable(std::istream&, const std::string&)>(read_bus_table);
  keep<BusTable(const std::filesystem::path&)>(read_bus_table);
  keep<void(std::ostream&, const BusTable&)>(write_bus_table);
  keep<void(std::ostream&, const Results&)>(write_result_file);
  keep<void(std::ostream&, const Results&, std::string_view)>(write_json);
  keep<void(std::ostream&, const Results&)>(write_csv);
  keep<void(std::ostream&, const Results&)>(write_nccl_tests);
  keep<void(std::ostream&, const Results&)>(write_osu);
  keep<void(const std::filesystem::path&, const Results&)>(save_result_file);
  keep<void(const std::filesystem::path&, std::string_view)>(save_text);
  keep<void(const std::filesystem::path&)>(require_writable);

  keep<CostModel(const Results&, const CostOptions&)>(
      [](const Results& results, const CostOptions& options) {
        return CostModel(results, options);
      });
  keep<CostModel, Estimate(Operation, Shape, Bytes, double) const>(&CostModel::price);
  keep<CostModel, std::vector<Shape>(std::optional<Operation>) const>(&CostModel::shapes);
  keep<CostModel, std::optional<Backtest>(Operation, Shape) const>(&CostModel::backtest);
  keep<CostModel, BackendKind() const>(&CostModel::backend);
  keep<CostModel, MemoryKind() const>(&CostModel::memory);
  keep<CostModel, const std::vector<std::string>&() const>(&CostModel::warnings);
  keep<Shape, int() const>(&Shape::ranks_per_node);
  keep<JobLayout, int() const>(&JobLayout::dp);
  keep<JobLayout, ByGroup<int>() const>(&JobLayout::sizes);
  keep<JobLayout, ByGroup<int>() const>(&JobLayout::strides);
  keep<OperationCost, double() const>(&OperationCost::total_us);
  keep<ByGroup<int>, int&(Parallelism)>(&ByGroup<int>::operator[]);
  keep<ByGroup<int>, const int&(Parallelism) const>(&ByGroup<int>::operator[]);
}

bool visits_fields_and_columns() {
  Record record;
  std::vector<std::string> fields;
  std::vector<std::string> columns;
  for_each_field(record, [&](const char* name, auto& /*field*/) { fields.emplace_back(name); });
  for_each_column(
      record, [&](std::string_view name, const auto& /*field*/) { columns.emplace_back(name); });
  return fields.at(47) == "reason" && columns.at(57) == "reason";
}

}  // namespace
}  // namespace commgauge::released

int main() {
  using namespace commgauge::released;
  link_what_results_need();
  link_analyses_and_formats();
  if (formatted("h0") == "h0| h0" && visits_fields_and_columns()) return 0;
  std::cerr << "a Label prints differently, or a field of Record has moved\n";
  return 1;
}
