// Keeps the progress display out of whatever is written to std::cout and std::cerr.
#pragma once

namespace commgauge::cli {

// From now on, a write to either erases the bar, and no progress is shown until the stream has been
// flushed at the end of a line. Call it before any other thread uses them.
void make_streams_take_turns();

}  // namespace commgauge::cli
