#include "mpi_world.h"

#include <cstdlib>
#include <numeric>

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

namespace {

void sum_over_ranks(std::span<i64> values) {
  MPI_Allreduce(MPI_IN_PLACE, values.data(), static_cast<int>(values.size()), MPI_INT64_T, MPI_SUM,
                MPI_COMM_WORLD);
}

void gather_from_ranks(std::span<i64> values, std::span<const i64> counts) {
  const std::vector<int> sizes(counts.begin(), counts.end());
  std::vector<int> starts(sizes.size());
  std::exclusive_scan(sizes.begin(), sizes.end(), starts.begin(), 0);
  MPI_Allgatherv(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, values.data(), sizes.data(), starts.data(),
                 MPI_INT64_T, MPI_COMM_WORLD);
}

}  // namespace

// MPI's own errors end all ranks, as they should.
MpiWorld::MpiWorld() {
  int provided = 0;
  int rank = 0;
  int ranks = 0;
  MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  collective_ = Collective(rank, ranks, {sum_over_ranks, gather_from_ranks});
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
