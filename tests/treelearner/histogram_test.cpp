// Partitions and histograms of both learners against plain loops, with gradients that no objective
// would give: tiny, huge, of either sign, and piled on few bins so that 32-bit sums wrap.
#include "common/call_scope.h"
#include "support/fixtures.h"
#include "treelearner/cpu/histogram_builder.h"
#include "treelearner/cpu/host_histograms.h"
#include "treelearner/opencl/device_histograms.h"
#include "treelearner/routing.h"

namespace ramet {
namespace {

struct Scene {
  // With `is_bounded`, the sums are just small enough for a kernel to store them directly.
  Scene(u64 seed, bool has_unit_hessians, bool is_bounded = false)
      : draws(seed), unit_hessians(has_unit_hessians) {
    const RandomTable table({.rows = draws.pick<size_t>({40, 700, 9000}),
                             .smooth = 1 + draws.below(40),
                             .categories = {draws.pick<size_t>({3, 3000})},
                             .one_hot = draws.pick<size_t>({0, 30}),
                             .thin = draws.pick<size_t>({0, 400}),
                             .seed = seed});
    data = table.dataset(fmt::format("min_data_in_bin=1 max_bin={} enable_bundle={}",
                                     draws.pick({2, 16, 17, 64, 255, 256, 257, 5000}),
                                     draws.below(2)));
    largest_step = is_bounded ? 0x1.fp37 / static_cast<double>(data->rows) : 0x1p60;
    const auto value = [&] {
      if (is_bounded)
        return largest_step * 0x1p-20 * draws.pick({-1.0, -1.0, -1.0, draws.uniform()});
      // At the scales below, these lie on the ends of the 32-bit range.
      if (draws.below(50) == 0) return draws.pick({-4096.0, -2048.0, 2048.0, 4096.0});
      return draws.bell() * draws.pick({0.0, 1e-9, 1.0, 1.0, 700.0, 700.0, 1e8});
    };
    for (size_t row = 0; row < data->rows; ++row) {
      const double gradient = value();
      pairs.push_back(gradient_pair(gradient, unit_hessians ? 1 : value()));
    }
    const size_t feature = draws.below(data->features().size());
    const u32 threshold = draws.below(data->features()[feature].mapper.bins());
    const std::vector<u16> listed{static_cast<u16>(threshold), 1};
    batch.partitions = {{0, 0, 1,
                         draws.below(2) == 0
                             ? threshold_rule(*data, feature, threshold, draws.below(2) == 0)
                             : category_rule(*data, feature, listed, batch.words)}};
    const auto rows = static_cast<i64>(data->rows);
    batch.histograms = {{0, 0, 0, rows, kNone}, {0, 1, 1, rows / 2, 0}, {0, 2, 2, rows / 2, 0}};
    batch.nodes = 3;
  }

  void check(HostHistograms& built) const {
    const SplitRule& rule = batch.partitions[0].rule;
    for (size_t feature = 0; feature < data->features().size(); ++feature) {
      const FeaturePlace& place = data->layout.places[feature];
      std::vector expected(3, std::vector<Sums>(place.bins));
      for (size_t row = 0; row < data->rows; ++row) {
        const bool left =
            goes_left(rule, batch.words.data(), read_bin(data->bin_rows(), rule.place, row));
        for (const size_t node : {0, left ? 1 : 2}) {
          Sums& sums = expected[node][read_bin(data->bin_rows(), place, row)];
          sums = add_sums(sums, quantize(pairs[row], scale));
        }
      }
      const size_t first =
          built.first_entry(data->layout.column_or_end(feature)) + place.first_value;
      for (size_t node = 0; node < 3; ++node) {
        if (place.implied_bin != kNoBin)
          expected[node].erase(expected[node].begin() + place.implied_bin);
        ASSERT_EQ(std::memcmp(&built.slot(node)[first], expected[node].data(),
                              expected[node].size() * sizeof(Sums)),
                  0)
            << "feature " << feature << ", node " << node;
      }
    }
  }

  Draws draws;
  bool unit_hessians;
  std::shared_ptr<Dataset> data;
  std::vector<GradientPair> pairs;
  FixedScale scale{0x1p20F, 0x1p19F};
  double largest_step;
  Batch batch;
};

void build_on_device(const Scene& scene, const Config& config, HostHistograms& host) {
  ocl::Queue queue(ocl::capped_device(ocl::DeviceSettings(config)));
  const auto blocks = DeviceBins::of(queue, *scene.data, {8, 0, true});
  const HistogramShape shape(scene.data->layout, queue.device(), {scene.unit_hessians});
  OutputBuffers pairs(queue, *blocks, 1, sizeof(GradientPair));
  pairs.write(0, std::as_bytes(std::span(scene.pairs)));
  DeviceRowOrder order(queue, *blocks, 1, 1, 1, {});
  const ocl::Buffer pool = queue.allocate(3 * shape.bytes());
  DeviceHistograms histograms(queue, *blocks, scene.data->layout, shape, pool);
  order.start_trees(1);
  const TreeTask task{.scale = scene.scale, .largest_step = scene.largest_step};
  histograms.start_trees({&task, 1});
  Batch batch = scene.batch;
  const std::array batches{&batch};
  ocl::Mailbox mail(queue);
  order.put_tasks(batches, std::array{mail.put(batch.words)}, mail);
  const TaskList clears = histograms.put_tasks(batches, {&task, 1}, order, mail);
  order.put_cursors(mail);
  mail.send();
  blocks->visit_bins([&](size_t index, const RowBlock& block) {
    order.launch(index, block, mail, clears, pool, shape.entries);
    histograms.launch(index, block, mail, order, pairs);
  });
  std::vector<i64> built(pool.bytes / sizeof(i64));
  queue.read(pool, 0, std::as_writable_bytes(std::span(built)));
  host.reserve(batch);
  std::vector<u32> values = scene.data->layout.column_values;
  values.push_back(scene.data->layout.sparse_values);
  for (u32 slot = 0; slot < 3; ++slot) {
    const Histogram histogram =
        histogram_in(reinterpret_cast<u8*>(built.data()), shape.entries, slot);
    for (size_t column = 0; column < values.size(); ++column) {
      const auto [first, stride] = shape.columns[column];
      for (u32 value = 0; value < values[column]; ++value)
        host.slot(slot)[host.first_entry(column) + value] =
            load_entry(histogram, first + value * stride);
    }
  }
}

TEST(Histograms, CpuEqualsPlainLoops) {
  for (u64 seed = 0; seed < 16; ++seed) {
    SCOPED_TRACE(seed);
    const CallScope scope(seed % 2 == 0 ? 1 : 5, 0);  // many threads take narrower panels
    const Scene scene(seed, false);
    HostHistograms host(scene.data->layout);
    const RowSet rows(scene.data);
    RowOrder order(rows, 1);
    order.start_trees(1);
    order.partition(scene.batch);
    host.reserve(scene.batch);
    const std::vector<bool> columns = columns_holding(scene.data->layout, {});
    std::vector<HistogramRequest> requests;
    for (size_t node = 0; node < 3; ++node) {
      requests.push_back(
          {order.rows_of(node), scene.pairs.data(), scene.scale, host.slot(node).data(), &columns});
    }
    HistogramBuilder(*scene.data, host).build(requests);
    scene.check(host);
  }
}

TEST(Histograms, KernelsEqualPlainLoops) {
  for (u64 seed = 0; seed < 24; ++seed) {
    SCOPED_TRACE(seed);
    const Scene scene(seed, seed % 4 == 0, seed >= 16);
    const Config config(seed % 4 == 1 ? "device=opencl gpu_disable=int64_atomics "
                                        "gpu_max_local_memory_kb=32 gpu_max_buffer_mb=0.05"
                                      : "device=opencl");
    HostHistograms host(scene.data->layout);
    build_on_device(scene, config, host);
    scene.check(host);
  }
}

}  // namespace
}  // namespace ramet
