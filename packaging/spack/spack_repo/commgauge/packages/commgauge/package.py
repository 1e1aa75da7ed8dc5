"""commgauge for Spack 1.0 or newer. docs/reference/installing.md shows how to use it."""

from pathlib import Path
from typing import List

from spack_repo.builtin.build_systems.cmake import CMakePackage

from spack.package import conflicts, depends_on, license, variant, version


class Commgauge(CMakePackage):  # type: ignore[misc]
    """Measures how fast an MPI or GPU cluster communicates, and names the host, link or switch
    at fault."""

    # The source is the last commit of the git checkout that holds this file.
    git = Path(__file__).resolve().parents[6].as_uri()

    license("MIT")

    version("0.2.0", branch="main")

    variant("mpi", default=True, description="Measure over MPI, and build the mailbox library")
    variant("gloo", default=False, description="Measure over Gloo, which needs no mpirun")
    variant("cuda", default=False, description="Measure GPUs, with CUDA and NCCL")

    depends_on("c", type="build")
    depends_on("cxx", type="build")
    depends_on("cmake@3.22:", type="build")
    depends_on("cli11@2.1:", type="build")
    depends_on("nlohmann-json@3.9:", type="build")
    depends_on("boost@1.66:", type="build")

    depends_on("fmt@8.1:")
    depends_on("libarchive@3.3.3:")
    depends_on("libyaml")
    depends_on("zlib-api")

    # The program starts mpiexec itself when it is run without a launcher.
    depends_on("mpi@3.1:", when="+mpi", type=("build", "link", "run"))
    depends_on("hwloc@2:", when="+mpi")
    depends_on("hwloc@2:", when="+gloo")
    # Gloo has no stable interface, and this is the snapshot that Debian 12 packages.
    depends_on("gloo@2022-05-18", when="+gloo")
    depends_on("openssl", when="+gloo")
    depends_on("cuda", when="+cuda", type="build")
    depends_on("nccl", when="+cuda", type=("build", "link", "run"))

    conflicts("%gcc@:10", msg="commgauge needs GCC 11 or newer")
    conflicts("%clang@:15", msg="commgauge needs Clang 16 or newer")
    conflicts("platform=darwin", msg="commgauge runs only on Linux")
    conflicts("platform=windows", msg="commgauge runs only on Linux")
    conflicts("+cuda", when="~mpi~gloo", msg="measuring GPUs needs +mpi or +gloo")

    def cmake_args(self) -> List[str]:
        args = [
            self.define_from_variant("COMMGAUGE_MPI", "mpi"),
            self.define_from_variant("COMMGAUGE_GLOO", "gloo"),
            self.define_from_variant("COMMGAUGE_CUDA", "cuda"),
        ]
        if self.spec.satisfies("+mpi"):
            args.append(self.define("MPI_C_COMPILER", self.spec["mpi"].mpicc))
        if self.spec.satisfies("+cuda"):
            args.append(self.define("CUDAToolkit_ROOT", self.spec["cuda"].prefix))
            args.append(self.define("NCCL_ROOT", self.spec["nccl"].prefix))
        return args
