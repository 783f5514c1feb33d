#include "ocl/tuning.h"

#include <algorithm>
#include <map>
#include <mutex>

#include "common/error.h"
#include "common/text.h"
#include "ocl/devices.h"
#include "ocl/disk_cache.h"

namespace ramet::ocl {
namespace {

// It names the candidates, so that a result is dropped when those change.
std::string cache_subject() {
  std::string subject = "tuning";
  for (const TuningKnob& knob : tuning_knobs())
    subject += fmt::format(" {}:{}", knob.name, join_numbers(knob.candidates, ':'));
  return subject;
}

struct KnownTunings {
  std::mutex mutex;
  std::map<void*, Tuning> by_device;
};

KnownTunings& known_tunings() {
  static auto* const known = new KnownTunings();
  return *known;
}

}  // namespace

// Only NVIDIA's row has been measured. The others follow from the makers' descriptions: two
// histogram tables should fit in a compute unit, so that one adds while the other merges.
Tuning tuning_of_vendor(const DeviceInfo& device) {
  if (device.kind == DeviceKind::kCpu) return {.histogram_group = 256, .table_kb = 48};
  switch (device.vendor) {
    case Vendor::kNvidia: return {.histogram_group = 512, .table_kb = 48};
    case Vendor::kAmd: return {.histogram_group = 256, .table_kb = 32};
    case Vendor::kIntel: return {.histogram_group = 512, .table_kb = 32};
    default: return {};
  }
}

const std::vector<TuningKnob>& tuning_knobs() {
  static const std::vector<TuningKnob> knobs{
      {"histogram_group", &Tuning::histogram_group, {64, 128, 256, 512, 1024}},
      {"table_kb", &Tuning::table_kb, {16, 32, 48, 64}},
      {"groups_per_unit", &Tuning::groups_per_unit, {1, 2, 4, 8, 16, 64}},
      {"chunk_rows", &Tuning::chunk_rows, {128, 512, 1024, 2048, 4096, 16384}},
      {"partition_group", &Tuning::partition_group, {32, 64, 128, 256, 512}},
      {"segment_bins", &Tuning::segment_bins, {2, 4, 8, 16, 64}},
  };
  return knobs;
}

std::string Tuning::text() const {
  std::vector<std::string> entries;
  for (const TuningKnob& knob : tuning_knobs())
    entries.push_back(fmt::format("{}:{}", knob.name, this->*knob.field));
  return join(entries, ",");
}

void Tuning::apply(std::span<const std::string> entries) {
  for (const std::string& entry : entries) {
    const std::vector<std::string_view> parts = split(entry, ':');
    const auto knob = std::ranges::find(tuning_knobs(), parts[0], &TuningKnob::name);
    if (knob == tuning_knobs().end() || parts.size() != 2) {
      fail(ErrorKind::kArgument, "gpu_tuning: {} is not like any of {}", in_quotes(entry),
           Tuning().text());
    }
    const int value = parse_number<int>(parts[1]).value_or(0);
    if (std::ranges::count(knob->candidates, value) == 0) {
      fail(ErrorKind::kArgument, "gpu_tuning: {} must be one of {}", knob->name,
           join_numbers(knob->candidates, ' '));
    }
    this->*knob->field = value;
  }
}

Tuning known_tuning(const DeviceInfo& device) {
  const std::lock_guard lock(known_tunings().mutex);
  const auto [entry, is_new] =
      known_tunings().by_device.try_emplace(device.handle, tuning_of_vendor(device));
  if (const auto text = is_new ? load_cached(device, cache_subject()) : std::nullopt) {
    const std::vector<std::string_view> entries = split(*text, ',');
    entry->second.apply(std::vector<std::string>(entries.begin(), entries.end()));
  }
  return entry->second;
}

void remember_tuning(const DeviceInfo& device, const Tuning& tuning) {
  store_cached(device, cache_subject(), tuning.text());
  if (load_cached(device, cache_subject()) != tuning.text())
    fail(ErrorKind::kFile, "the tuning cannot be kept: set RAMET_CACHE_DIR to a writable folder");
  const std::lock_guard lock(known_tunings().mutex);
  known_tunings().by_device[device.handle] = tuning;
}

}  // namespace ramet::ocl
