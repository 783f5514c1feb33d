// A device must make the very dataset that the host makes.
#include <numeric>

#include "common/call_scope.h"
#include "dataset/data_file.h"
#include "resident/device_tables.h"
#include "support/fixtures.h"

namespace ramet {
namespace {

// Columns of every type, with gaps, ties, infinities, tiny values and odd categories.
struct MixedColumns {
  explicit MixedColumns(u64 seed) : draws(seed), rows(draws.pick<size_t>({1, 300, 6000})) {
    add<float>(kFloat32, [&] {
      return draws.pick({draws.bell(), 0.0, 1e-38, HUGE_VAL, std::nan("")});
    });
    add<double>(kFloat64, [&] {
      return draws.pick({draws.bell(), -HUGE_VAL, 1e305, -7.0, 1e-200});
    });
    add<i16>(kInt16, [&] { return static_cast<double>(draws.below(900)) - 1; });
    add<float>(kFloat32, [&] { return std::round(4 * draws.bell()) / 2; });
    add<i64>(kInt64, [&] { return std::ldexp(draws.below(9), 33); });
    add<u8>(kUInt8, [&] { return draws.below(7); });
    add<u32>(kUInt32, [&] { return draws.below(30) * 5000; });
    for (size_t more = draws.pick({0, 40}); more > 0; --more)
      add<float>(kFloat32, [&] { return std::exp(9 * draws.bell()); });
    for (size_t row = 0; row < rows; ++row) {
      targets.labels.push_back(draws.bell());
      if (seed % 3 == 0) targets.weights.push_back(row % 4 == 1 ? 0 : 2);
    }
  }

  template <typename Value, typename Draw>
  void add(u32 type, const Draw& draw) {
    memory.resize(round_up(memory.size(), 8));
    ColumnView& view = views.emplace_back(
        ColumnView{{nullptr, static_cast<i64>(memory.size())}, type, sizeof(Value)});
    for (size_t row = 0; row < rows; ++row) {
      const auto bytes = std::bit_cast<std::array<u8, sizeof(Value)>>(static_cast<Value>(draw()));
      memory.insert(memory.end(), bytes.begin(), bytes.end());
    }
    if (draws.below(3) != 0) return;
    view.validity.offset = static_cast<i64>(memory.size());
    view.first_bit = 3;
    for (size_t byte = 0; byte <= rows / 8 + 1; ++byte)
      memory.push_back(draws.next() | draws.next());
  }

  std::vector<SourceColumn> columns_in(const void* place) const {
    std::vector<SourceColumn> columns;
    for (ColumnView view : views) {
      view.values.memory = place;
      if (view.first_bit != 0) view.validity.memory = place;
      columns.push_back({"", view});
    }
    return columns;
  }

  Dataset bin(Table table, const Config& config,
              const std::shared_ptr<const Binning>& binning) const {
    table.targets = targets;
    return bin_table(std::move(table), config, binning);
  }

  Draws draws;
  size_t rows;
  std::vector<u8> memory;
  std::vector<ColumnView> views;
  Targets targets;
};

void expect_equal(const Dataset& found, const Dataset& expected) {
  ASSERT_TRUE(found.binning->features == expected.binning->features);
  EXPECT_TRUE(found.binning->schema == expected.binning->schema);
  EXPECT_TRUE(std::ranges::equal(found.records, expected.records));
  EXPECT_TRUE(std::ranges::equal(std::as_bytes(std::span(found.raw_values)),
                                 std::as_bytes(std::span(expected.raw_values))));
}

TEST(DeviceBinning, MakesTheHostsDataset) {
  const CallScope quiet(0, -1);
  for (u64 seed = 0; seed < 40; ++seed) {
    MixedColumns table(seed);
    Draws& draws = table.draws;
    const std::string options = fmt::format(
        "device=opencl enable_bundle=false is_enable_sparse=false max_bin={} "
        "bin_construct_sample_cnt={} {} {}",
        draws.pick({3, 15, 255, 3000}), draws.pick({40, 2000, 200000}),
        draws.pick({"", "categorical_feature=2,5,6", "categorical_feature=3,4",
                    "hash_feature=4,6 hash_buckets=50"}),
        draws.pick({"", "missing=-7", "zero_as_missing=true", "use_missing=false",
                    "linear_tree=true", "ignore_column=0",
                    "gpu_max_buffer_mb=0.02 gpu_disable=fp64"}));
    SCOPED_TRACE(fmt::format("seed {}: {}", seed, options));
    const Config config(options);
    const auto on_device = [&](const MixedColumns& rows,
                               const std::shared_ptr<const Binning>& binning) {
      auto queue = ocl::open_queue(ocl::capped_device(ocl::DeviceSettings(config)));
      const ocl::Buffer copy = queue->upload(rows.memory);
      return rows.bin(resident_table(empty_table(rows.views.size()), rows.columns_in(copy.handle),
                                     rows.rows, std::move(queue)),
                      config, binning);
    };
    const auto on_host = [&](const MixedColumns& rows,
                             const std::shared_ptr<const Binning>& binning) {
      return rows.bin(columns_table(rows.columns_in(rows.memory.data()), rows.rows), config,
                      binning);
    };
    const Dataset expected = on_host(table, nullptr);
    expect_equal(on_device(table, nullptr), expected);
    const MixedColumns other(seed + 1000);
    if (other.views.size() == table.views.size())
      expect_equal(on_device(other, expected.binning), on_host(other, expected.binning));
  }
}

TEST(DeviceBinning, TakesTablesFromTheHost) {
  constexpr size_t kColumns = 70;
  const Config config(
      "device=opencl bin_construct_sample_cnt=2 min_data_in_bin=1 enable_bundle=false "
      "is_enable_sparse=false");
  const size_t rows = 1500 * ocl::capped_device(ocl::DeviceSettings(config)).compute_units;
  // Rising values, of which so small a sample leaves more outside its range than one pass can list.
  std::vector<float> cells(rows * kColumns);
  std::iota(cells.begin(), cells.end(), -1000);
  const auto length = static_cast<i64>(rows);
  for (const MatrixView& view :
       {MatrixView{cells.data(), kFloat32, rows, kColumns, 4 * kColumns, 4},
        MatrixView{cells.data(), kFloat32, rows, kColumns, 4, 4 * length},
        MatrixView{&cells.back(), kFloat32, rows, kColumns - 9, -4 * i64{kColumns}, -4}}) {
    Table table = matrix_table(view);
    const Dataset expected = bin_table(table, config);
    table.scanner = upload_to_scan(columns_of(view), rows, ocl::DeviceSettings(config));
    ASSERT_NE(table.scanner, nullptr);
    expect_equal(bin_table(table, config), expected);
  }
}

}  // namespace
}  // namespace ramet
