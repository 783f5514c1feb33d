#pragma once

#include <atomic>
#include <mutex>

#include "io/table.h"
#include "predict/cpu_engine.h"
#include "predict/model_input.h"

namespace ramet {

namespace ocl {
class Launcher;
}
struct DeviceTable;
class ResidentRows;
class StreamedRows;

// Applies a model, which must outlive it, as the prediction parameters ask. Any number of threads
// may share one; on a device they take turns.
class Predictor {
 public:
  Predictor(const Model& model, const Config& config);
  ~Predictor();

  const CompiledModel& compiled() const { return compiled_; }
  const ModelInput& input() const { return input_; }
  // Of a row's results.
  size_t width() const;

  void predict(HostRows& rows, size_t first, size_t count, double* results) const;
  // These find the model's features among the table's. Margins take the place of its offsets.
  void predict(Table table, const MatrixView& margins, double* results) const;
  // Only for a model without derived features.
  void predict_in_place(ocl::Launcher& launcher, DeviceTable table) const;

  // Where rows in host memory went, such as "the CPU".
  std::string device_name() const;

 private:
  // With a single column standing for all outputs. Throws if they suit neither that nor the rows.
  MatrixView margins_for(MatrixView margins, size_t rows) const;
  bool repays_device(size_t rows) const;
  void run_engine(HostRows& rows, size_t first, size_t count, double* results) const;

  Config config_;
  CompiledModel compiled_;
  ModelInput input_;
  CpuEngine cpu_;
  double cpu_seconds_per_row_ = 0;
  mutable std::atomic<double> cpu_seconds_ = 0;  // so far, as estimated
  mutable std::mutex mutex_;                     // of the next two
  mutable std::unique_ptr<StreamedRows> streamed_;
  mutable std::unique_ptr<ResidentRows> resident_;
};

}  // namespace ramet
