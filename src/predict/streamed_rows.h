#pragma once

#include <array>

#include "common/host_buffer.h"
#include "predict/device_engine.h"
#include "predict/host_rows.h"

namespace ramet {

// Predicts rows in host memory on an OpenCL device. The host makes their cells, which are a
// fraction of their size. Two queues take turns, so that one computes while the other copies.
class StreamedRows {
 public:
  StreamedRows(const CompiledModel& model, const ocl::DeviceInfo& device);

  void run(HostRows& rows, size_t first, size_t count, double* results);

 private:
  struct Turn {
    std::unique_ptr<ocl::Launcher> queue;
    ocl::Buffer blocks{};
    DeviceColumn margins{};
    ocl::Buffer results{};
    ocl::Buffer scratch{};
    std::span<double> awaited{};
  };

  void start(Turn& turn, HostRows& rows, size_t first, size_t count);
  static void collect(Turn& turn);

  const CompiledModel& model_;
  std::array<Turn, 2> turns_;
  DeviceEngine engine_;
  HostBuffer<u8> cells_;
};

}  // namespace ramet
