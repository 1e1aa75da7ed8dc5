// Streams, and the events and graphs that go on them.
#pragma once

#include <span>

#include "gpu/driver.hpp"

namespace commgauge::gpu {

class Stream {
 public:
  Stream() {
    CUstream stream = nullptr;
    COMMGAUGE_CUDA(cuStreamCreate, &stream, CU_STREAM_NON_BLOCKING);
    stream_.reset(stream);
  }

  [[nodiscard]] CUstream get() const { return stream_.get(); }

  void to_device(void* device, const void* host, std::size_t bytes) const {
    COMMGAUGE_CUDA(cuMemcpyHtoDAsync, address_of(device), host, bytes, get());
  }

  void to_host(void* host, const void* device, std::size_t bytes) const {
    COMMGAUGE_CUDA(cuMemcpyDtoHAsync, host, address_of(device), bytes, get());
  }

  void wait() const { COMMGAUGE_CUDA(cuStreamSynchronize, get()); }

  [[nodiscard]] bool is_idle() const {
    const CUresult result = driver().cuStreamQuery(get());
    if (result == CUDA_ERROR_NOT_READY) return false;
    check(result, "cuStreamQuery");
    return true;
  }

 private:
  Owned<CUstream, &Driver::cuStreamDestroy> stream_;
};

class Event {
 public:
  Event() {
    CUevent event = nullptr;
    COMMGAUGE_CUDA(cuEventCreate, &event, CU_EVENT_DEFAULT);
    event_.reset(event);
  }

  void record(const Stream& stream) const {
    COMMGAUGE_CUDA(cuEventRecord, event_.get(), stream.get());
  }

  // Until this has happened.
  void hold_back(const Stream& stream) const {
    COMMGAUGE_CUDA(cuStreamWaitEvent, stream.get(), event_.get(), 0);
  }

  // Both events must have happened.
  [[nodiscard]] double seconds_since(const Event& start) const {
    float milliseconds = 0;
    COMMGAUGE_CUDA(cuEventElapsedTime, &milliseconds, start.event_.get(), event_.get());
    return static_cast<double>(milliseconds) / 1e3;
  }

 private:
  Owned<CUevent, &Driver::cuEventDestroy> event_;
};

class Graph {
 public:
  // Captures what `enqueue` puts on the stream, without running it.
  template <class Enqueue>
  Graph(const Stream& stream, Enqueue enqueue) {
    // NCCL allocates when it first meets a peer, which the global mode forbids.
    COMMGAUGE_CUDA(cuStreamBeginCapture, stream.get(), CU_STREAM_CAPTURE_MODE_THREAD_LOCAL);
    CUgraph graph = nullptr;
    try {
      enqueue();
    } catch (...) {
      driver().cuStreamEndCapture(stream.get(), &graph);
      graph_.reset(graph);
      throw;
    }
    COMMGAUGE_CUDA(cuStreamEndCapture, stream.get(), &graph);
    graph_.reset(graph);
    CUgraphExec executable = nullptr;
    COMMGAUGE_CUDA(cuGraphInstantiateWithFlags, &executable, graph, 0);
    executable_.reset(executable);
    COMMGAUGE_CUDA(cuGraphUpload, executable, stream.get());
  }

  void launch(const Stream& stream) const {
    COMMGAUGE_CUDA(cuGraphLaunch, executable_.get(), stream.get());
  }

 private:
  // These go even while an exception unwinds: they do not wait, and NCCL's abort waits for them.
  struct Destroy {
    void operator()(CUgraph graph) const { driver().cuGraphDestroy(graph); }
    void operator()(CUgraphExec executable) const { driver().cuGraphExecDestroy(executable); }
  };
  std::unique_ptr<CUgraph_st, Destroy> graph_;
  std::unique_ptr<CUgraphExec_st, Destroy> executable_;
};

}  // namespace commgauge::gpu
