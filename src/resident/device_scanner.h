#pragma once

#include "io/table.h"
#include "resident/device_features.h"
#include "resident/fetched_rows.h"

namespace ramet {

class DeviceScanner final : public TableScanner {
 public:
  explicit DeviceScanner(std::shared_ptr<ResidentColumns> resident)
      : resident_(std::move(resident)) {}

  bool has_only_copy() const override { return resident_->copies.empty(); }

  std::optional<IntegerCounts> count_integers(const Table& table, size_t feature,
                                              bool as_category) override;
  void visit_sorted_samples(const Table& table, std::span<const size_t> features,
                            std::span<const u32> rows, SampleUser use) override;
  void write_records(const Table& table, const CategoryCoder& coder, ValueRanges& ranges,
                     Dataset& dataset) override;

 private:
  ocl::Launcher& launcher() const { return *resident_->launcher; }
  DeviceFeatures read_as(const Table& table, const Preparation& preparation,
                         const CategoryCoder* coder, std::span<const u32> features) const;
  // Empty unless some rows are weightless.
  const ocl::Buffer& weights_of(const Table& table);
  // Few enough for a short launch, if each has so many values.
  size_t rows_per_launch(size_t values) const;

  template <typename Key>
  void visit_some_samples(const Table& table, std::span<const u32> features,
                          std::span<const u32> rows, SampleUser use);

  std::shared_ptr<ResidentColumns> resident_;
  std::optional<ocl::Buffer> weights_;
  ocl::Buffer counts_;
};

}  // namespace ramet
