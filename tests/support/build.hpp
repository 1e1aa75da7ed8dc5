// What differs between the builds. It is kept out of the tests' flags, so that those compile alike.
#pragma once

namespace commgauge::testing::build {

extern const char* const folder;
extern const char* const mpiexec;
extern const char* const mpicc;
extern const bool has_mpi;
extern const bool has_gloo;
extern const bool open_mpi;

}  // namespace commgauge::testing::build
