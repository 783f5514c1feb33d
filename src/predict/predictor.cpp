#include "predict/predictor.h"

#include "common/error.h"
#include "ocl/auto_choice.h"
#include "predict/resident_rows.h"
#include "predict/streamed_rows.h"

namespace ramet {

namespace {

// A derived feature's contribution goes to its columns, in equal shares.
class DerivedShares {
 public:
  explicit DerivedShares(const InputSchema& schema) : columns_(schema.features) {
    for (size_t feature = columns_; feature < schema.all_features(); ++feature)
      sources_.push_back(schema.sources_of(feature));
  }

  // Each list ends in the expected score, and has its values `stride` apart.
  void fold(const double* from, double* to, size_t stride = 1) const {
    for (size_t column = 0; column < columns_; ++column, from += stride)
      to[column * stride] = *from;
    for (const std::vector<size_t>& columns : sources_) {
      for (const size_t column : columns)
        to[column * stride] += *from / static_cast<double>(columns.size());
      from += stride;
    }
    to[columns_ * stride] = *from;
  }

  void fold_matrix(const double* from, double* to) const {
    const size_t wide = columns_ + sources_.size() + 1;
    const size_t narrow = columns_ + 1;
    std::vector<double> rows(wide * narrow);
    for (size_t row = 0; row < wide; ++row) fold(from + row * wide, &rows[row * narrow]);
    for (size_t column = 0; column < narrow; ++column) fold(&rows[column], to + column, narrow);
  }

 private:
  size_t columns_;
  std::vector<std::vector<size_t>> sources_;
};

}  // namespace

Predictor::Predictor(const Model& model, const Config& config)
    : config_(config),
      compiled_(Request(model, config)),
      input_(compiled_, config_),
      cpu_(compiled_) {
  constexpr double kSecondsPerLevel = 0.5e-9;
  constexpr double kSecondsPerFactor = 2e-9;
  for (const Tree& tree : compiled_.request.trees)
    cpu_seconds_per_row_ += kSecondsPerLevel * std::bit_width(tree.leaves.size());
  if (compiled_.shap)
    cpu_seconds_per_row_ = kSecondsPerFactor * static_cast<double>(compiled_.shap->factors.size());
  if (ocl::DeviceSettings(config).insists_on_opencl())
    ocl::choose_device(ocl::DeviceSettings(config));
}

Predictor::~Predictor() = default;

MatrixView Predictor::margins_for(MatrixView margins, size_t rows) const {
  const Model& model = compiled_.request.model;
  if (margins.columns == 1) margins.column_stride = 0;
  if (margins.data == nullptr || (margins.rows == rows && model.takes_offsets(margins.columns)))
    return margins;
  fail(ErrorKind::kArgument, "the margins have {} rows and {} columns, not {} and {}", margins.rows,
       margins.columns, rows, model.outputs);
}

// A GPU is started once the CPU has had as much work as that costs, and then takes the larger
// calls.
bool Predictor::repays_device(size_t rows) const {
  constexpr double kLeastCallSeconds = 0.005;
  if (config_.device_type != "auto") return false;
  const double seconds =
      cpu_seconds_per_row_ * static_cast<double>(rows) / static_cast<double>(thread_count());
  return seconds >= kLeastCallSeconds && (cpu_seconds_ += seconds) >= ocl::kStartUpSeconds &&
         ocl::has_gpu_for_auto(ocl::DeviceSettings(config_));
}

size_t Predictor::width() const {
  const Request& request = compiled_.request;
  return request.width_for(request.model.schema.features);
}

void Predictor::predict(HostRows& rows, size_t first, size_t count, double* results) const {
  if (count == 0 || width() == 0) return;
  const Request& request = compiled_.request;
  if (width() == request.width()) return run_engine(rows, first, count, results);

  const DerivedShares shares(request.model.schema);
  constexpr size_t kValuesAtOnce = size_t{8} << 20;
  const size_t step =
      round_up(kValuesAtOnce / request.width() + 1,
               request.output == Output::kInteractions ? size_t{kShapLanes} : size_t{kLanes});
  for (size_t done = 0; done < count; done += step) {
    std::vector<double> all(std::min(step, count - done) * request.width());
    run_engine(rows, first + done, all.size() / request.width(), all.data());
    const size_t outputs = request.outputs();
    for (size_t at = 0; at < all.size();
         at += request.width() / outputs, results += width() / outputs)
      request.output == Output::kInteractions ? shares.fold_matrix(&all[at], results)
                                              : shares.fold(&all[at], results);
  }
}

void Predictor::run_engine(HostRows& rows, size_t first, size_t count, double* results) const {
  const ocl::DeviceSettings device(config_);
  if (device.insists_on_opencl() || repays_device(count)) {
    const std::lock_guard lock(mutex_);
    try {
      if (!streamed_)
        streamed_ = std::make_unique<StreamedRows>(compiled_, ocl::capped_device(device));
      return streamed_->run(rows, first, count, results);
    } catch (const Error& error) {
      if (!ocl::pass_over_gpu(device, error)) throw;
      streamed_.reset();
    }
  }
  cpu_.run(rows, first, count, results);
}

void Predictor::predict(Table table, const MatrixView& margins, double* results) const {
  HostRows rows = input_.rows_of(std::move(table));
  if (margins.data != nullptr) rows.margins = margins_for(margins, rows.size());
  if (rows.margins.data == nullptr) compiled_.request.report_missing_offsets("the table");
  predict(rows, 0, rows.size(), results);
}

void Predictor::predict_in_place(ocl::Launcher& launcher, DeviceTable table) const {
  table.margins = margins_for(table.margins, table.rows);
  const std::lock_guard lock(mutex_);
  if (!resident_ || !resident_->suits(launcher))
    resident_ = std::make_unique<ResidentRows>(compiled_, launcher);
  resident_->run(launcher, table);
}

std::string Predictor::device_name() const {
  const std::lock_guard lock(mutex_);
  if (!streamed_) return "the CPU";
  const ocl::DeviceInfo device = ocl::capped_device(ocl::DeviceSettings(config_));
  return device.describe() + " through OpenCL" + (device.has_fp64 ? "" : ", in software doubles");
}

}  // namespace ramet
