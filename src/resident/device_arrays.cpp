#include "resident/device_arrays.h"

#include "common/error.h"
#include "math/fixed_point.h"

namespace ramet {

void DeviceArrays::use_context_of(ocl::Launcher& launcher) {
  if (context_ == launcher.context()) return;
  scores_ = pairs_ = {};
  refusals_.emplace(launcher);
  context_ = launcher.context();
}

void DeviceArrays::export_scores(ocl::Launcher& launcher, FunctionRef<void(TakePiece)> read_scores,
                                 const Link& link, size_t rows, Address target) {
  use_context_of(launcher);
  const DeviceArray results(launcher, target, rows * link.outputs, sizeof(double));
  launcher.reserve(scores_, rows * link.outputs * sizeof(double));
  read_scores([&](size_t offset, std::span<const std::byte> piece) {
    launcher.write(scores_, offset, piece);
  });
  const ocl::Kernel kernel = launcher.kernel("arrays.cl", "export_scores");
  launcher.run(kernel, ceil_div(rows, kernel.group_size), scores_, link, static_cast<u32>(rows),
               results.buffer, results.first);
  launcher.finish();
}

ocl::Buffer DeviceArrays::import_gradients(ocl::Launcher& launcher, const MatrixView& gradients,
                                           const MatrixView& hessians) {
  use_context_of(launcher);
  const u32 rows = gradients.rows;
  const u32 outputs = gradients.columns;
  launcher.reserve(pairs_, size_t{rows} * outputs * sizeof(GradientPair));
  const ocl::Kernel kernel = launcher.kernel("arrays.cl", "import_derivatives");
  const auto import = [&](const MatrixView& matrix, std::string_view name, u32 part) {
    const DeviceColumn first = first_column_of(launcher, matrix, name);
    launcher.run(kernel, ceil_div(rows, kernel.group_size), first.values, first.shape,
                 matrix.column_stride, outputs, rows, part, pairs_, refusals_.value().buffer());
    if (const auto row = refusals_.value().take(launcher))
      fail(ErrorKind::kData, "{}: row {} is not finite", name, *row);
  };
  import(gradients, "gradients", 0);
  import(hessians, "hessians", 1);
  return pairs_;
}

}  // namespace ramet
