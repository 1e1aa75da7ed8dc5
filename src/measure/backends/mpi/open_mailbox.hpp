#pragma once

#include "commgauge/mailbox.hpp"
#include "measure/coordination/mpi/mpi_control.hpp"

namespace commgauge {

inline Mailbox open_mailbox(const Control& group, const MailboxOptions& options) {
  return Mailbox(communicator_of(group), options);
}

}  // namespace commgauge
