#include "io/text/side_files.h"

#include <cmath>
#include <filesystem>

#include "common/error.h"
#include "common/log.h"
#include "io/text/target_reader.h"

namespace ramet {
namespace {

void require_rows(const std::string& path, size_t found, size_t rows) {
  if (found != rows)
    fail(ErrorKind::kData, "{} has {} rows, but its data has {}", path, found, rows);
}

class SideFile {
 public:
  SideFile(const std::string& path, CellType type, bool one_column)
      : file_(path, one_column ? Config("delimiter=tab header=false") : Config("header=false")) {
    const std::vector<CellType> types(columns(), type);
    batches_ = file_.all_batches(types);
    file_.refuse_misfits(types, [](size_t) { return ""; });
    if (one_column && columns() > 1) fail(ErrorKind::kData, "{}: expected one value a line", path);
    for (const auto& batch : batches_) rows_ += batch->rows();
  }

  size_t rows() const { return rows_; }
  size_t columns() const { return file_.layout().columns; }
  TargetReader reader() const { return {file_, batches_}; }
  const SideFile& expect_rows(size_t rows) const {
    require_rows(file_.path(), rows_, rows);
    return *this;
  }

 private:
  TextFile file_;
  TextBatches batches_;
  size_t rows_ = 0;
};

std::vector<u32> read_query_starts(const std::string& path, size_t rows) {
  const SideFile file(path, CellType::kNumber, true);
  std::vector<u32> starts{0};
  double total = 0;
  for (const double size : file.reader().finite_numbers(0, "query size")) {
    if (size < 1 || size != std::floor(size)) {
      fail(ErrorKind::kData, "{}: {} is no number of rows",
           file.reader().locator(0)(starts.size() - 1), size);
    }
    total += size;
    starts.push_back(static_cast<u32>(std::min(total, static_cast<double>(rows))));
  }
  if (total != static_cast<double>(rows)) {
    fail(ErrorKind::kData, "{} covers {} rows, but its data has {}", path, total, rows);
  }
  return starts;
}

// Empty if there is none. A gzip file's side files may leave out the .gz.
std::string find_side_file(const std::string& data, const std::string& suffix, bool in_column) {
  std::string path = data + suffix;
  if (!std::filesystem::exists(path) && data.ends_with(".gz")) {
    path = data.substr(0, data.size() - 3) + suffix;
  }
  if (!std::filesystem::exists(path)) return {};
  if (in_column) {
    log(LogLevel::kWarning, "{} is ignored, since {} holds these values itself", path, data);
    return {};
  }
  log(LogLevel::kInfo, "reading {}", path);
  return path;
}

}  // namespace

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

void read_side_files(const std::string& path, size_t rows, Targets& targets) {
  if (const auto side = find_side_file(path, ".weight", !targets.weights.empty()); !side.empty()) {
    targets.weights = SideFile(side, CellType::kNumber, true).expect_rows(rows).reader().weights(0);
  }
  if (const auto side = find_side_file(path, ".query", !targets.query_starts.empty());
      !side.empty()) {
    targets.query_starts = read_query_starts(side, rows);
  }
  if (const auto side = find_side_file(path, ".init", false); !side.empty()) {
    size_t found = 0;
    targets.initial_scores = read_scores_file(side, found);
    require_rows(side, found, rows);
  }
  if (const auto side = find_side_file(path, ".position", false); !side.empty()) {
    const SideFile file(side, CellType::kText, true);
    const TargetReader reader = file.expect_rows(rows).reader();
    const std::vector<float> positions = reader.word_numbers(0, reader.words(0));
    targets.positions.assign(positions.begin(), positions.end());
  }
}

}  // namespace ramet
