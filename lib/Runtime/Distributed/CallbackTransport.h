//===- CallbackTransport.h - Ranks of the host program ----------*- C++ -*-===//

#ifndef EDGEWISE_LIB_RUNTIME_DISTRIBUTED_CALLBACKTRANSPORT_H
#define EDGEWISE_LIB_RUNTIME_DISTRIBUTED_CALLBACKTRANSPORT_H

#include "Transport.h"

namespace edgewise::runtime {

/// Throws unless `callbacks` has a function, and a rank within its world.
std::unique_ptr<Transport> makeTransport(const EwTransport &callbacks);

} // namespace edgewise::runtime

#endif // EDGEWISE_LIB_RUNTIME_DISTRIBUTED_CALLBACKTRANSPORT_H
