// Takes out of results whatever users typed that is not known to be harmless.
#pragma once

#include "commgauge/results.hpp"

namespace commgauge {

// Of the command line and the settings. Doing it twice changes nothing more.
void redact(Provenance& run);

// From the names of the files that were just read, before the results are saved.
void remove_input_folders(Results& results);

}  // namespace commgauge
