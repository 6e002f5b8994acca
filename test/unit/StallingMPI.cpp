//===- StallingMPI.cpp - A rank that stops in mid-transfer ----------------===//
//
// Preloaded into a job, this makes rank 1 stop when it is about to send a large
// block, after the ranks have met and agreed on a collective.
//
//===----------------------------------------------------------------------===//

#include <mpi.h>
#include <unistd.h>

// NOLINTNEXTLINE(readability-identifier-naming)
int MPI_Isend(const void *data, int count, MPI_Datatype type, int peer, int tag,
              MPI_Comm communicator, MPI_Request *request) {
  int rank = 0;
  PMPI_Comm_rank(MPI_COMM_WORLD, &rank);
  while (rank == 1 && count > 1 << 16)
    pause();
  return PMPI_Isend(data, count, type, peer, tag, communicator, request);
}
