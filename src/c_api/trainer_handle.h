#pragma once

#include <optional>

#include "c_api/handles.h"
#include "resident/device_arrays.h"
#include "training/job.h"

struct ramet_trainer {
  ramet_trainer(const ramet_dataset& training, const ramet::Config& config);

  // Checks that the dataset may join, and notes that it is in use.
  const ramet::RowSet& take(const ramet_dataset& dataset);
  // The member's number for a validation set, or for the training set if it is watched.
  size_t watched_number(int64_t set) const;
  ramet_metric describe(const ramet::MetricValue& value) const;
  void require_unspoilt() const;
  // A round that fails half way leaves the scores in doubt.
  void note(ramet_status status);

  std::shared_ptr<const ramet::Model> earlier;
  std::shared_ptr<ramet::Collective> collective;
  ramet::Member member;
  size_t first_set;                // the number of the first that the member watches
  std::vector<std::string> files;  // of its datasets
  std::shared_ptr<void> training_use;
  std::vector<std::shared_ptr<void>> validation_uses;
  bool is_spoilt = false;
  ramet::DeviceArrays device_arrays;

  std::vector<ramet::MetricValue> metrics;         // of the last evaluation
  std::vector<ramet::MetricValue> custom_metrics;  // that an observer is giving
  std::optional<ramet::Job> last_job;              // in which it was the first member
};
