# rattler-build reads this with recipe.yaml. glibc 2.28 is that of Rocky and RHEL 8.
mpi: [openmpi]
c_stdlib: [sysroot]
c_stdlib_version: ["2.28"]
c_compiler_version: ["12"]
cxx_compiler_version: ["12"]
