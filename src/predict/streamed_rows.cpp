#include "predict/streamed_rows.h"

namespace ramet {

StreamedRows::StreamedRows(const CompiledModel& model, const ocl::DeviceInfo& device)
    : model_(model),
      turns_{{{ocl::open_queue(device)}, {ocl::open_queue(device)}}},
      engine_(model, *turns_[0].queue) {}

void StreamedRows::start(Turn& turn, HostRows& rows, size_t first, size_t count) {
  ocl::Launcher& queue = *turn.queue;
  const size_t block_bytes = model_.plan.block_bytes;
  const size_t bytes = ceil_div(count, kLanes) * block_bytes;
  if (cells_.size() < bytes) cells_ = HostBuffer<u8>(bytes);
  parallel_ranges(count, kLanes, [&](size_t begin, size_t end) {
    rows.write_block(first + begin, end - begin, cells_.data() + begin / kLanes * block_bytes);
  });
  queue.write(queue.reserve(turn.blocks, bytes), 0, std::as_bytes(std::span(cells_.data(), bytes)));

  std::vector<double> margins(rows.margins.data == nullptr ? 0 : count * model_.request.outputs());
  for (size_t output = 0; output * count < margins.size(); ++output)
    rows.read_margins(output, first, count, &margins[output * count], 1);
  turn.margins.values = queue.upload(margins);
  turn.margins.shape.stride = sizeof(double);
  turn.margins.shape.type = kFloat64;

  queue.reserve(turn.results, count * model_.request.width() * sizeof(double));
  engine_.run(queue, {turn.blocks, static_cast<u32>(count), turn.margins, 0,
                      static_cast<i64>(count * sizeof(double)), turn.results, 0, turn.scratch});
  queue.flush();
}

void StreamedRows::collect(Turn& turn) {
  const std::span<double> results = std::exchange(turn.awaited, {});
  if (results.empty()) return;
  turn.queue->read(turn.results, 0, std::as_writable_bytes(results));
}

void StreamedRows::run(HostRows& rows, size_t first, size_t count, double* results) {
  const size_t step = engine_.rows_per_pass();
  const size_t width = model_.request.width();
  // A failed call may have left some.
  for (Turn& turn : turns_) turn.awaited = {};
  for (size_t done = 0, pass = 0; done < count; done += step, ++pass) {
    Turn& turn = turns_[pass % 2];
    const size_t size = std::min(step, count - done);
    collect(turn);
    start(turn, rows, first + done, size);
    turn.awaited = {results + done * width, size * width};
  }
  for (Turn& turn : turns_) collect(turn);
}

}  // namespace ramet
