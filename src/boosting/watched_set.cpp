#include "boosting/watched_set.h"

#include "common/error.h"

namespace ramet {
namespace {

bool can_use_training_scores(const RowSet& rows, const MemberSetup& setup) {
  // A forest's training scores stay at their start, and under an encoding they are out-of-fold.
  if (setup.is_forest || setup.encoding) return false;
  if (rows == setup.given_rows) return true;
  // DART takes trees out of the training scores and puts them back, which rounds differently.
  return rows.data() == setup.rows.data() && !setup.dropout.may_drop() && !rows.has_repeats() &&
         rows.size() > 0 && rows.data()->targets.queries() == 0;
}

}  // namespace

WatchedSet::WatchedSet(std::string set_name, RowSet rows, const MemberSetup& setup,
                       Collective& collective)
    : name(std::move(set_name)),
      given_rows(std::move(rows)),
      is_validation(given_rows != setup.given_rows),
      uses_training_scores(can_use_training_scores(given_rows, setup)),
      scored_rows(!uses_training_scores ? RowSet(given_rows.as_dataset())
                  : is_validation       ? given_rows
                                        : setup.rows) {
  if (!setup.data().binning->gives_same_bins(*given_rows.data()->binning))
    fail(ErrorKind::kArgument, "{} was not binned with the training data as its reference", name);
  check_initial_scores(given_rows, setup);
  if (setup.fitter.fits_linear_leaves()) require_raw_values(*given_rows.data());
  check_rows(given_rows, collective);
  metrics = make_metrics(setup.metrics, *setup.objective, scored_rows, collective);
}

}  // namespace ramet
