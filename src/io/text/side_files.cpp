#include "io/text/side_files.h"

#include <cmath>
#include <filesystem>
#include <numeric>
#include <optional>

#include "common/error.h"
#include "common/log.h"
#include "io/target_reader.h"
#include "io/text/text_file.h"

namespace ramet {
namespace {

void require_rows(const std::string& path, size_t found, size_t rows) {
  if (found != rows)
    fail(ErrorKind::kData, "{} has {} rows, but its data has {}", path, found, rows);
}

class SideFile {
 public:
  SideFile(const std::string& path, CellType type, bool one_column) {
    const Config config(one_column ? "delimiter=tab header=false" : "header=false");
    TextFile file(path, config);
    table_.columns.resize(file.layout().columns);
    std::iota(table_.columns.begin(), table_.columns.end(), 0);
    file.settle_decimal_mark(table_.columns, config);
    const std::vector<CellType> types(columns(), type);
    file.fill(table_, file.all_batches(types, config));
    file.refuse_misfits(types, [](size_t) { return ""; });
    if (one_column && columns() > 1) fail(ErrorKind::kData, "{}: expected one value a line", path);
  }

  size_t rows() const { return table_.rows(); }
  size_t columns() const { return table_.columns.size(); }
  TargetReader reader() const { return TargetReader(table_); }
  std::string locate(size_t row) const { return table_.locate(row, 0); }

  const SideFile& expect_rows(size_t wanted) const {
    require_rows(table_.source, rows(), wanted);
    return *this;
  }

 private:
  Table table_;
};

// `values` has all rows of one list, then of the next.
template <typename Value>
std::vector<Value> own_part(std::vector<Value> values, RowShare share) {
  if (share.rows == share.file_rows) return values;
  std::vector<Value> own;
  for (size_t first = share.first; first < values.size(); first += share.file_rows)
    own.insert(own.end(), &values[first], &values[first] + share.rows);
  return own;
}

}  // namespace

std::string side_file_of(const std::string& data, const std::string& suffix) {
  std::string path = data + suffix;
  if (!std::filesystem::exists(path) && data.ends_with(".gz"))
    path = data.substr(0, data.size() - 3) + suffix;
  return std::filesystem::exists(path) ? path : std::string();
}

std::vector<u64> read_query_starts(const std::string& path, size_t rows) {
  const SideFile file(path, CellType::kNumber, true);
  std::vector<u64> starts{0};
  double total = 0;
  for (const double size : file.reader().finite_numbers(0, "query size")) {
    if (size < 1 || size != std::floor(size)) {
      fail(ErrorKind::kData, "{}: {} is no number of rows", file.locate(starts.size() - 1), size);
    }
    total += size;
    starts.push_back(static_cast<u64>(std::min(total, static_cast<double>(rows))));
  }
  if (total != static_cast<double>(rows)) {
    fail(ErrorKind::kData, "{} covers {} rows, but its data has {}", path, total, rows);
  }
  return starts;
}

std::vector<double> read_scores_file(const std::string& path, size_t& rows) {
  const SideFile file(path, CellType::kNumber, false);
  rows = file.rows();
  std::vector<double> all;
  for (size_t output = 0; output < file.columns(); ++output) {
    const std::vector<double> scores = file.reader().finite_numbers(output, "initial score");
    all.insert(all.end(), scores.begin(), scores.end());
  }
  return all;
}

void read_offsets(const std::string& path, RowShare share, Targets& targets) {
  if (!targets.initial_scores.empty())
    fail(ErrorKind::kArgument, "both {} and the data itself hold offsets; give only one", path);
  size_t found = 0;
  std::vector<double> scores = read_scores_file(path, found);
  require_rows(path, found, share.file_rows);
  targets.initial_scores = own_part(std::move(scores), share);
}

std::vector<std::string> side_files_of(const std::string& path) {
  std::vector<std::string> found;
  for (const char* suffix : {".weight", ".query", ".init", ".position"})
    found.push_back(side_file_of(path, suffix));
  std::erase(found, "");
  return found;
}

void read_side_files(const std::string& path, const std::string& base_margin, RowShare share,
                     Collective& collective, Targets& targets) {
  std::string side;
  const auto finds = [&](const std::string& suffix, bool is_in_column) {
    side = side_file_of(path, suffix);
    if (side.empty() || share.rows == 0) return false;
    if (is_in_column) {
      alert("{} is ignored, since a column of {}, or base_margin, has these values", side, path);
    } else {
      log(LogLevel::kInfo, "reading {}", side);
    }
    return !is_in_column;
  };
  if (finds(".weight", !targets.weights.empty())) {
    targets.weights = own_part(
        SideFile(side, CellType::kNumber, true).expect_rows(share.file_rows).reader().weights(0),
        share);
  }
  if (finds(".query", !targets.query_starts.empty())) {
    for (const u64 start : read_query_starts(side, share.file_rows)) {
      if (start >= share.first && start <= share.first + share.rows)
        targets.query_starts.push_back(start - share.first);
    }
  }
  if (!base_margin.empty() && share.rows > 0) read_offsets(base_margin, share, targets);
  if (finds(".init", !targets.initial_scores.empty())) read_offsets(side, share, targets);

  std::optional<SideFile> file;
  if (finds(".position", false))
    file.emplace(side, CellType::kText, true).expect_rows(share.file_rows);
  const auto names =
      words_of_all_ranks(file ? file->reader().words(0) : std::vector<std::string>(), collective);
  if (!file) return;
  const std::vector<double> positions = own_part(file->reader().word_numbers(0, names), share);
  targets.positions.assign(positions.begin(), positions.end());
  check_targets(targets, share.rows);
}

}  // namespace ramet
