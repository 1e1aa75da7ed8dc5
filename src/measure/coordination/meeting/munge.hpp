// munge, with which Slurm's own daemons tell who calls them. Its library is loaded only if needed.
#pragma once

#include <optional>
#include <string>

namespace commgauge {

// A credential that holds `text`, and that only this user can open, on any host of the cluster.
// Nothing if this host has no munged.
std::optional<std::string> munge_seal(const std::string& text);
// Nothing unless this user made it, and it was not opened here before.
std::optional<std::string> munge_open(const std::string& credential);

}  // namespace commgauge
