#pragma once

#include "network/collective.h"

namespace ramet {

// The processes that mpirun or srun has started with this one. MPI is in use while it lives.
class MpiWorld {
 public:
  static bool is_launched();
  // How many processes the launcher says that it has started, whether or not MPI knows of them.
  static size_t launched_processes();

  MpiWorld();
  MpiWorld(const MpiWorld&) = delete;
  MpiWorld& operator=(const MpiWorld&) = delete;
  ~MpiWorld();

  Collective& collective() { return collective_; }

 private:
  Collective collective_;
};

}  // namespace ramet
