// Notes in a folder, which needs no network but reaches only the ranks that share its disk.
#pragma once

#include <memory>
#include <string>

#include "measure/coordination/note_board.hpp"

namespace commgauge {

std::shared_ptr<NoteBoard> note_folder(const std::string& prefix, const std::string& job);

}  // namespace commgauge
