#include "io/query_cuts.h"

#include "common/error.h"
#include "common/text.h"
#include "io/target_reader.h"
#include "io/text/side_files.h"

namespace ramet {

bool has_queries_to_keep(const std::string& path, size_t group_column, const Config& config) {
  return group_column != kNoColumn ||
         (!config.pre_partition && !side_file_of(path, ".query").empty());
}

namespace {

bool starts_within_query(const Table& own, size_t group_column, Collective& collective) {
  const TargetReader reader(own);
  const size_t rows = own.rows();
  std::string earlier;
  const std::vector<std::string> last_ids =
      collective.gather(rows == 0 ? "" : reader.word(group_column, rows - 1));
  for (size_t rank = 0; rank < collective.rank(); ++rank) {
    if (!last_ids[rank].empty()) earlier = last_ids[rank];
  }
  return rows > 0 && reader.word(group_column, 0) == earlier;
}

}  // namespace

size_t first_query_row(const Table& own, size_t group_column, const Config& config,
                       Collective& collective) {
  const size_t rows = own.rows();
  if (group_column == kNoColumn) {
    const size_t before = collective.total_before(rows);
    const std::vector<u64> starts =
        read_query_starts(side_file_of(own.source, ".query"), collective.total(rows));
    return *std::ranges::lower_bound(starts, before) - before;
  }
  if (!starts_within_query(own, group_column, collective)) return 0;
  if (config.pre_partition)
    fail(ErrorKind::kData, "{}: this query starts in the file of an earlier rank",
         own.locate(0, group_column));
  return TargetReader(own).query_starts(group_column)[1];
}

void require_whole_queries(const Table& own, Collective& collective) {
  const size_t column = column_with(ColumnRole::kGroup, own);
  if (collective.is_shared() && column != kNoColumn && starts_within_query(own, column, collective))
    fail(ErrorKind::kData, "the query {} is split between two ranks or partitions",
         in_quotes(TargetReader(own).word(column, 0)));
}

std::pair<u64, u64> until_next_rank(u64 begin, u64 size, Collective& collective) {
  std::vector<u64> begins = collective.gather_items(std::vector{begin});
  begins.push_back(size);
  const u64 end =
      *std::min_element(begins.data() + collective.rank() + 1, begins.data() + begins.size());
  return {std::min(begin, end), end};
}

}  // namespace ramet
