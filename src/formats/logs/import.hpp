// Puts a log's tables on our convention.
#pragma once

#include "commgauge/formats.hpp"
#include "formats/logs/log.hpp"

namespace commgauge {

// Runs that were given other algorithms are other tests. Where all had the same, that is a setting,
// which `compare` may hold against another.
void tell_choices_apart(std::span<Log> logs);

// Throws InputError, naming the flag to give, where the operation or the rank count is uncertain.
// The log loses its rows, and gains what was found amiss.
Results import_log(Log& log, const InputOptions& options);

}  // namespace commgauge
