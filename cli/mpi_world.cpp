#include "mpi_world.h"

#include <cstdlib>

#include "common/error.h"
#include "common/text.h"

#if RAMET_MPI
#include <mpi.h>
#endif

namespace ramet {

bool MpiWorld::is_launched() {
  return std::getenv("PMIX_RANK") != nullptr || std::getenv("PMI_RANK") != nullptr;
}

size_t MpiWorld::launched_processes() {
  for (const char* name : {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"}) {
    if (const char* value = std::getenv(name)) return parse_number<size_t>(value).value_or(1);
  }
  return 1;
}

#if RAMET_MPI

// MPI's own errors end all ranks, as they should.
MpiWorld::MpiWorld() {
  int provided = 0;
  int rank = 0;
  int ranks = 0;
  MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  collective_ = Collective(rank, ranks, [](std::span<i64> values) {
    MPI_Allreduce(MPI_IN_PLACE, values.data(), static_cast<int>(values.size()), MPI_INT64_T,
                  MPI_SUM, MPI_COMM_WORLD);
  });
}

MpiWorld::~MpiWorld() { MPI_Finalize(); }

#else

MpiWorld::MpiWorld() {
  fail(ErrorKind::kArgument,
       "this ramet was built without MPI; install libopenmpi-dev and build it from source");
}

MpiWorld::~MpiWorld() = default;

#endif

}  // namespace ramet
