#include "predict/fetched_prediction.h"

#include "common/log.h"
#include "resident/device_tables.h"
#include "resident/fetched_rows.h"

namespace ramet {

void predict_fetched(const Predictor& predictor, const Table& names, const DeviceTable& table,
                     FunctionRef<std::unique_ptr<ocl::Launcher>()> open_launcher) {
  log(LogLevel::kInfo, "the model has derived features, so the rows pass through the host");
  const std::unique_ptr<ocl::Launcher> launcher = open_launcher();
  std::vector<double> results(table.rows * predictor.width());
  const DeviceArray target(*launcher, table.results, results.size(), sizeof(double));
  const FetchedMatrix margins = table.margins.data == nullptr
                                    ? FetchedMatrix(table.margins)
                                    : FetchedMatrix(*launcher, table.margins, "margins");
  predictor.predict(resident_table(names, table.columns, table.rows, open_launcher()), margins.view,
                    results.data());
  launcher->write(target.buffer, target.first * sizeof(double), std::as_bytes(std::span(results)));
  launcher->finish();
}

}  // namespace ramet
