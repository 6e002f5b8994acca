//===- Launcher.cpp - What a job's launcher tells its processes -----------===//

#include "Launcher.h"

#include "edgewise/Runtime/Error.h"

#include <algorithm>
#include <cstdlib>

using namespace edgewise;

namespace {
/// The variables that a launcher sets in each of its processes.
struct Launcher {
  const char *name;
  const char *rank;
  const char *size;
};
} // namespace

/// Where launchers are nested, the inner one is likely to come first.
constexpr Launcher kLaunchers[] = {
    {"torchrun", "RANK", "WORLD_SIZE"},
    {"Paddle's launcher", "PADDLE_TRAINER_ID", "PADDLE_TRAINERS_NUM"},
    {"mpirun", "OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"},
    {"MPICH's mpiexec", "PMI_RANK", "PMI_SIZE"},
    {"srun", "SLURM_PROCID", "SLURM_STEP_NUM_TASKS"}};

std::optional<int32_t> runtime::getLocalRank() {
  for (const char *name : {"OMPI_COMM_WORLD_LOCAL_RANK", "MPI_LOCALRANKID"})
    if (const char *text = std::getenv(name))
      return std::max(std::atoi(text), 0);
  if (!std::getenv("PMIX_RANK") && !std::getenv("PMI_RANK"))
    return std::nullopt;
  const char *text = std::getenv("SLURM_LOCALID");
  return text ? std::max(std::atoi(text), 0) : 0;
}

void runtime::checkLaunchedSize(int32_t size) {
  for (const Launcher &launcher : kLaunchers) {
    const char *text = std::getenv(launcher.size);
    if (!text || !std::getenv(launcher.rank) || std::atoi(text) <= 0)
      continue;
    if (std::atoi(text) == size)
      return;
    throw Error(
        EW_INVALID_ARGUMENT, launcher.name, " has started ", text,
        " processes (", launcher.size, "), but Edgewise's world has ", size,
        size == 1 ? " rank" : " ranks",
        "; its ranks are those of Open MPI, so start it with that mpirun");
  }
}
