// Takes out of results whatever users typed that is not known to be harmless.
#pragma once

#include "commgauge/results.hpp"

namespace commgauge {

// Of the command line, the settings and the error. Doing it twice changes nothing more.
void redact(Provenance& run);
// Of what the reason quotes from the file.
void redact(Coverage& unread);
// Of all those, and of the reasons of records that another tool gave.
void redact(Results& results);

// From the names of the files that were just read, and if asked from those that result files hold.
void remove_input_folders(Results& results, bool of_result_files_too = true);

}  // namespace commgauge
