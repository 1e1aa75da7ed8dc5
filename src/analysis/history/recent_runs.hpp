// A folder of nights holds faults that are long gone. A diagnosis is about the cluster as it is.
#pragma once

#include "commgauge/diagnosis.hpp"

namespace commgauge {

// Without the runs that later ones have overtaken. Results::unread says which those were.
Results recent_runs(Results results, const DiagnoseOptions& options);

}  // namespace commgauge
