"""Times torch.distributed's all-reduce on Gloo as `commgauge bench allreduce --in-place` does.

Run it under torchrun, with sizes in bytes. Rank 0 prints "bytes microseconds" for each.
"""

import statistics
import sys
import time

import torch
import torch.distributed as dist

WARM_UPS = 3
STEPS = 18


def step_seconds(data: torch.Tensor) -> float:
    dist.barrier()
    start = time.perf_counter()
    dist.all_reduce(data)
    return time.perf_counter() - start


def main() -> None:
    dist.init_process_group("gloo")
    for size in map(int, sys.argv[1:]):
        data = torch.zeros(size // 4)
        seconds = torch.tensor([step_seconds(data) for _ in range(WARM_UPS + STEPS)][WARM_UPS:])
        dist.all_reduce(seconds, dist.ReduceOp.MAX)
        if dist.get_rank() == 0:
            print(size, 1e6 * statistics.median(seconds.tolist()))
    dist.barrier()
    dist.destroy_process_group()


if __name__ == "__main__":
    main()
