// The time by which ranks keep to budgets and deadlines. In a simulation it is the simulator's.
#pragma once

namespace commgauge {

// Then this machine's threads, sleeps and devices say nothing about the cluster.
bool is_simulated();

// From an origin of this rank's own.
double now_s();

void sleep_for(double seconds);
// The same, but it keeps the core, as computation does.
void stay_busy_for(double seconds);

// For a loop that polls: gives way for a time that is small beside the wait so far.
void pause_after(double waited_s);

}  // namespace commgauge
