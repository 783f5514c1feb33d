#include "resident/device_features.h"

#include <algorithm>
#include <cstring>

#include "common/error.h"
#include "common/text.h"

namespace ramet {
namespace {

void append_entries(const InputSchema& schema, size_t feature, const CategoryIndex& index,
                    std::vector<DictionaryEntry>& entries) {
  const auto is_long = [](const std::string& word) { return !word.empty() && !exact_number(word); };
  if (std::ranges::any_of(schema.column(feature).dictionary->words, is_long)) {
    fail(ErrorKind::kData,
         "the ids of {} are too long to be looked up on a device; use hash_feature",
         in_quotes(schema.feature_name(feature)));
  }
  for (const auto& [number, code] : index.numbers())
    entries.push_back({ordered_key(number), double_bits(static_cast<double>(code))});
  std::ranges::sort(std::span(entries).last(index.numbers().size()), {}, &DictionaryEntry::key);
}

}  // namespace

DeviceFeatures::DeviceFeatures(ocl::Launcher& launcher, const InputSchema& schema,
                               const Preparation& preparation, const CategoryCoder* coder,
                               std::span<const u32> features)
    : hashing_(preparation.hashing()),
      sentinel_(preparation.sentinel()),
      on_device_(launcher.allocate(features.size() * sizeof(FeatureTask))),
      refusals_(launcher) {
  std::vector<DictionaryEntry> entries;
  for (const u32 feature : features) {
    const u32 first = entries.size();
    const CategoryIndex* index = coder != nullptr ? coder->index_for_numbers(feature) : nullptr;
    if (index != nullptr) append_entries(schema, feature, *index, entries);
    tasks_.push_back({{},
                      first,
                      static_cast<u32>(entries.size()),
                      index != nullptr ? 1U : 0U,
                      preparation.is_hashed(feature) ? 1U : 0U});
  }
  entries_ = launcher.upload(entries);
}

void DeviceFeatures::set_columns(ocl::Launcher& launcher, std::vector<DeviceColumn> columns) {
  // One batch after another mostly has the same shape, and then the device has it already.
  bool has_changed = columns_.empty();
  columns_.clear();
  runs_.clear();
  for (u32 i = 0; i < columns.size(); ++i) {
    has_changed |= std::memcmp(&tasks_[i].shape, &columns[i].shape, sizeof(ColumnShape)) != 0;
    tasks_[i].shape = columns[i].shape;
    if (i == 0 || !columns[i].shares_buffers(columns[i - 1])) runs_.push_back({i, i});
    ++runs_.back().end;
  }
  if (has_changed) launcher.write(on_device_, 0, std::as_bytes(std::span(tasks_)));
  columns_ = std::move(columns);
}

void DeviceFeatures::check_hashing(ocl::Launcher& launcher) const {
  if (std::ranges::any_of(tasks_, &FeatureTask::is_hashed)) refusals_.check_hashing(launcher, 0);
}

}  // namespace ramet
