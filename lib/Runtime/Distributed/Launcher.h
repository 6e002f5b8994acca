//===- Launcher.h - What a job's launcher tells its processes ---*- C++ -*-===//

#ifndef EDGEWISE_LIB_RUNTIME_DISTRIBUTED_LAUNCHER_H
#define EDGEWISE_LIB_RUNTIME_DISTRIBUTED_LAUNCHER_H

#include <cstdint>
#include <optional>

namespace edgewise::runtime {

/// Returns this process's number among those of its job on this host, if a
/// launcher of MPI has started it. Loads nothing.
std::optional<int32_t> getLocalRank();

/// Throws if this process's launcher has started another number of processes
/// than `size`, so that ranks would silently work alone.
void checkLaunchedSize(int32_t size);

} // namespace edgewise::runtime

#endif // EDGEWISE_LIB_RUNTIME_DISTRIBUTED_LAUNCHER_H
