#pragma once

#include <functional>

#include "common/byte_pieces.h"
#include "math/link.h"
#include "resident/device_columns.h"

namespace ramet {

// Scores for a caller's objective or metric on a device, and its gradients back. They have to cross
// the host, since no context can read another's memory. It keeps its buffers from round to round.
class DeviceArrays {
 public:
  // `read_scores` gives the raw scores of `rows` rows, output after output. The caller's array gets
  // them through `link`, row after row.
  void export_scores(ocl::Launcher& launcher, FunctionRef<void(TakePiece)> read_scores,
                     const Link& link, size_t rows, Address target);

  // Packs a caller's matrices into gradient pairs, output after output, and returns their buffer.
  // It stays as it is until the next call.
  ocl::Buffer import_gradients(ocl::Launcher& launcher, const MatrixView& gradients,
                               const MatrixView& hessians);

 private:
  void use_context_of(ocl::Launcher& launcher);

  const void* context_ = nullptr;
  ocl::Buffer scores_;
  ocl::Buffer pairs_;
  std::optional<Refusals> refusals_;
};

}  // namespace ramet
