// The baseline for copies: cudaMemcpyAsync in a loop between two events, and nothing else.
// usage: bare_copy host_to_device|device_to_host BYTES ITERATIONS; it prints microseconds a copy.
#include <cuda_runtime.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string>

namespace {

void require(cudaError_t result) {
  if (result == cudaSuccess) return;
  std::fprintf(stderr, "bare_copy: %s\n", cudaGetErrorString(result));
  std::exit(1);
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 4) return 2;
  const bool to_device = std::strcmp(argv[1], "host_to_device") == 0;
  const std::size_t bytes = std::stoul(argv[2]);
  const int iterations = std::stoi(argv[3]);

  void* host = nullptr;
  void* device = nullptr;
  cudaStream_t stream = nullptr;
  cudaEvent_t start = nullptr;
  cudaEvent_t end = nullptr;
  require(cudaMallocHost(&host, bytes));
  require(cudaMalloc(&device, bytes));
  std::memset(host, 1, bytes);
  require(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  require(cudaEventCreate(&start));
  require(cudaEventCreate(&end));

  for (int i = -iterations / 4; i < iterations; ++i) {
    if (i == 0) require(cudaEventRecord(start, stream));
    require(to_device ? cudaMemcpyAsync(device, host, bytes, cudaMemcpyHostToDevice, stream)
                      : cudaMemcpyAsync(host, device, bytes, cudaMemcpyDeviceToHost, stream));
  }
  require(cudaEventRecord(end, stream));
  require(cudaStreamSynchronize(stream));
  float milliseconds = 0;
  require(cudaEventElapsedTime(&milliseconds, start, end));
  std::printf("%.4f\n", 1e3 * milliseconds / iterations);
}
