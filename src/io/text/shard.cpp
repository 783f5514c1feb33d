#include "io/text/shard.h"

#include <algorithm>
#include <filesystem>

#include "common/error.h"
#include "common/text.h"
#include "io/query_cuts.h"
#include "io/text/cell_splitter.h"
#include "io/text/head_rows.h"
#include "io/text/libsvm_parser.h"

namespace ramet {
namespace {

constexpr size_t kPieceBytes = size_t{1} << 20;
constexpr size_t kNone = std::string_view::npos;

// Visits the bytes from `begin` to `end` in pieces, until `visit` returns false.
void scan(const TextFile& text, u64 begin, u64 end,
          FunctionRef<bool(std::string_view piece, u64 offset)> visit) {
  InputFile file = text.reopen();
  file.seek(begin);
  std::string piece;
  for (; begin < end; begin += piece.size()) {
    piece.clear();
    file.append_to(piece, std::min<u64>(kPieceBytes, end - begin));
    if (piece.empty() || !visit(piece, begin)) return;
  }
}

// The offset after that many line ends from `begin` on, or `end`.
u64 skip_lines(const TextFile& file, u64 begin, u64 end, u64 lines) {
  u64 found = lines == 0 ? begin : end;
  scan(file, begin, end, [&](std::string_view piece, u64 offset) {
    for (size_t at = 0; lines > 0 && (at = piece.find(file.layout().dialect.newline, at)) != kNone;
         ++at) {
      if (--lines == 0) found = offset + at + 1;
    }
    return lines > 0;
  });
  return found;
}

// Quotes can hide line ends, so only a walk from the top finds where rows start.
FileStretch cut_by_walking(TextFile& file, u64 begin, u64 end, u64 size) {
  const TextLayout& layout = file.layout();
  FileStretch own{size, size, 0};
  TextBlock block;
  for (u64 offset = file.stretch().begin; offset <= end && file.next_block(block);
       offset += block.text.size()) {
    const std::string_view text = block.text;
    const auto row_before = [&](u64 cut) {
      return end_of_last_row(text.substr(0, cut - offset), layout.dialect);
    };
    if (begin >= offset && begin - offset < text.size()) {
      own.begin = offset + row_before(begin);
      own.first_line = block.first_line + std::ranges::count(text.substr(0, own.begin - offset),
                                                             layout.dialect.newline);
    }
    if (end - offset < text.size()) own.end = offset + row_before(end);
  }
  return own;
}

FileStretch own_stretch(TextFile& file, Collective& collective) {
  const std::string& path = file.path();
  const FileStretch all = file.stretch();
  const bool is_plain = file.reopen().is_plain();
  u64 size = std::filesystem::file_size(path);
  if (!is_plain) {
    scan(file, 0, all.end, [&](std::string_view piece, u64 offset) {
      size = offset + piece.size();
      return true;
    });
  }
  if (collective.largest(size) != size)
    fail(ErrorKind::kData,
         "{} differs between the ranks; for files of their own, set pre_partition=true", path);
  const auto cut_at = [&](size_t rank) {
    return all.begin + (size - all.begin) * rank / collective.ranks();
  };
  const u64 begin = cut_at(collective.rank());
  const u64 end = cut_at(collective.rank() + 1);
  if (!is_plain) return cut_by_walking(file, begin, end, size);

  const auto line_after = [&](u64 cut) {
    return cut == all.begin ? cut : skip_lines(file, cut - 1, size, 1);
  };
  FileStretch own{line_after(begin), line_after(end), all.first_line};
  size_t lines = 0;
  bool has_quotes = false;
  scan(file, own.begin, own.end, [&](std::string_view piece, u64) {
    lines += std::ranges::count(piece, file.layout().dialect.newline);
    has_quotes = file.layout().dialect.has_quotes && piece.find('"') != kNone;
    return !has_quotes;
  });
  if (collective.any(has_quotes)) return cut_by_walking(file, begin, end, size);
  own.first_line += collective.total_before(lines);
  return own;
}

// The start of the ranks' files, joined, without the lines with which the later ones repeat the
// first.
std::string joined_heads(std::string_view own, Collective& collective) {
  const bool is_needed = collective.total_before(own.size()) < kPieceBytes;
  std::string joined;
  size_t first_size = 0;
  for (const std::string& head : collective.gather(is_needed ? own : "")) {
    const std::string_view first(joined.data(), first_size);
    const std::string_view same(head.begin(), std::ranges::mismatch(head, first).in1);
    joined += head.substr(same.find_last_of("\r\n") + 1);
    if (!joined.empty() && joined.find_last_of("\r\n") + 1 != joined.size())
      joined += newline_of(joined);
    if (first_size == 0) first_size = joined.size();
  }
  return joined;
}

// A rank's own file may start with the titles and the header, with the header alone, or with data.
std::unique_ptr<TextFile> open_own_file(const std::string& path, const Config& config,
                                        const InputSchema* known, Collective& collective) {
  const std::string whole_head = TextFile::read_head(path, config);
  const std::string_view head = without_byte_order_mark(whole_head);
  const std::string joined = joined_heads(head, collective);
  TextLayout layout = find_text_layout(joined, path, config, known);
  layout.dialect.newline = newline_of(head);
  const std::string_view top = std::string_view(joined).substr(0, layout.skipped_bytes);
  if (!head.starts_with(top)) {
    layout.skipped_bytes = layout.skipped_lines = 0;
    HeadRows rows = layout.names.empty() ? HeadRows() : read_head_rows(head, layout.dialect, path);
    if (!rows.empty()) rows[0].cells.resize(layout.columns);
    if (!rows.empty() && std::ranges::is_permutation(rows[0].cells, layout.names)) {
      if (rows[0].cells != layout.names)
        fail(ErrorKind::kData, "{}: its columns are in another order than the first rank's", path);
      layout.skipped_bytes = rows[0].end;
      layout.skipped_lines = rows[0].lines_after;
    }
  }
  layout.skipped_bytes += whole_head.size() - head.size();
  return std::make_unique<TextFile>(path, config, std::move(layout));
}

}  // namespace

std::unique_ptr<TextFile> open_shard(const std::string& path, const Config& config,
                                     const InputSchema* known, Collective& collective) {
  if (!collective.is_shared()) return std::make_unique<TextFile>(path, config, known);
  if (std::filesystem::exists(path) && !std::filesystem::is_regular_file(path))
    fail(ErrorKind::kFile, "{} is no regular file, which several ranks need", path);
  if (config.pre_partition) return open_own_file(path, config, known, collective);
  auto file = std::make_unique<TextFile>(path, config, known);
  file->select(own_stretch(*file, collective));
  return file;
}

void keep_queries_whole(TextFile& file, size_t group_column, const Config& config,
                        Collective& collective) {
  if (!collective.is_shared()) return;
  if (group_column == kNoColumn && file.layout().has_query_ids) group_column = kLibsvmQuery;
  if (!has_queries_to_keep(file.path(), group_column, config)) return;

  std::vector<CellType> types(file.layout().columns, CellType::kSkipped);
  if (group_column != kNoColumn && !file.layout().is_libsvm) types[group_column] = CellType::kText;
  TextBatches batches = file.all_batches(types, config);
  const std::vector<RowLines> lines = lines_of(batches);
  Table table;
  file.fill(table, std::move(batches));
  const size_t rows = table.rows();
  const size_t first = first_query_row(table, group_column, config, collective);

  const FileStretch own = file.stretch();
  if (config.pre_partition) return file.select(own);
  const u64 size = collective.largest(own.end);
  const u64 first_line = first < rows ? line_among(lines, first) : 0;
  const auto [begin, end] = until_next_rank(
      first < rows ? skip_lines(file, own.begin, own.end, first_line - own.first_line) : size, size,
      collective);
  file.select({begin, end, first_line});
}

}  // namespace ramet
