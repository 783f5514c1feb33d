#include "io/text/text_file.h"

#include <algorithm>
#include <mutex>

#include "common/error.h"
#include "common/parallel.h"
#include "common/text.h"
#include "io/text/cell_splitter.h"
#include "io/text/libsvm_parser.h"
#include "io/text/spilled_batch.h"

namespace ramet {
namespace {

constexpr size_t kBlockBytes = size_t{1} << 20;

RAMET_VECTORIZED size_t count_lines(std::string_view text, char newline) {
  u32 lines = 0;
  for (const char c : text) lines += c == newline ? 1 : 0;
  return lines;
}

// Such as "column 3 ('price')", counting from 1.
std::string describe_column(bool is_libsvm, std::span<const std::string> names, size_t column) {
  if (is_libsvm) return column >= kLibsvmLabel ? "column 1" : fmt::format("index {}", column);
  return fmt::format("column {}{}", column + 1,
                     names.empty() ? "" : " (" + in_quotes(names[column]) + ")");
}

}  // namespace

std::vector<RowLines> lines_of(const TextBatches& batches) {
  std::vector<RowLines> lines;
  lines.reserve(batches.size());
  for (const auto& batch : batches) lines.push_back(batch->lines);
  return lines;
}

u64 line_among(std::span<const RowLines> lines, size_t row) {
  auto batch = lines.begin();
  for (; row >= batch->rows(); ++batch) row -= batch->rows();
  return batch->line_of(row);
}

TextFile::TextFile(const std::string& path, const Config& config, const InputSchema* known)
    : file_(path, config.encoding) {
  layout_ = find_text_layout(buffer_head(), path, config, known);
  pending_.erase(0, layout_.skipped_bytes);
  stretch_.begin = layout_.skipped_bytes;
  stretch_.first_line = next_line_ += layout_.skipped_lines;
}

TextFile::TextFile(const std::string& path, const Config& config, TextLayout layout)
    : file_(path, config.encoding), layout_(std::move(layout)) {
  select({.begin = layout_.skipped_bytes, .first_line = 1 + layout_.skipped_lines});
}

std::string TextFile::read_head(const std::string& path, const Config& config) {
  return std::string(TextFile(InputFile(path, config.encoding)).buffer_head());
}

std::string_view TextFile::buffer_head() {
  // Enough lines to tell a header from data, even if they are long.
  constexpr size_t kFewestHeadLines = 8;
  do {
    read_more(std::max(kBlockBytes, pending_.size()));
  } while (has_more_ && pending_.size() <= kLongestRow &&
           count_lines(pending_, newline_of(pending_)) < kFewestHeadLines);
  const size_t size = buffer_rows(0, {',', newline_of(pending_), false});
  return {pending_.data(), size};
}

void TextFile::select(const FileStretch& stretch) {
  stretch_ = stretch;
  file_ = reopen();
  file_.seek(stretch_.begin);
  bytes_left_ = stretch_.end - stretch_.begin;
  has_more_ = true;
  pending_.clear();
  next_line_ = stretch_.first_line;
  misfits_.clear();
}

void TextFile::read_more(size_t bytes) {
  bytes = std::min<u64>(bytes, bytes_left_);
  bytes_left_ -= bytes;
  has_more_ = file_.append_to(pending_, bytes) && bytes_left_ > 0;
}

size_t TextFile::buffer_rows(size_t bytes, Dialect dialect) {
  for (size_t wanted = bytes;; wanted = std::min(2 * pending_.size(), kLongestRow) + 1) {
    if (has_more_ && pending_.size() < wanted) read_more(wanted - pending_.size());
    if (!has_more_ && pending_.size() <= kLongestRow) return pending_.size();
    const size_t end =
        end_of_last_row({pending_.data(), std::min(pending_.size(), kLongestRow)}, dialect);
    if (end > 0) return end;
    if (pending_.size() > kLongestRow) {
      fail(ErrorKind::kData,
           "{}:{}: the row is longer than the limit of {} MiB, or a quote is not closed", path(),
           next_line_, kLongestRow >> 20);
    }
  }
}

bool TextFile::next_block(TextBlock& block) {
  // A block of a wide file still needs many rows, or its columns would cost more than their cells.
  const size_t bytes = std::clamp(layout_.columns * 2048, kBlockBytes, kLongestRow);
  const size_t end = buffer_rows(bytes, layout_.dialect);
  block.text.assign(pending_, end);
  block.text.swap(pending_);
  block.text.resize(end);
  block.first_line = next_line_;
  next_line_ += count_lines(block.text, layout_.dialect.newline);
  // Blank lines at the end are no rows, even in a file of one column.
  if (layout_.keeps_empty_rows && !has_more_ && pending_.empty())
    block.text.resize(block.text.find_last_not_of("\r\n") + 1);
  return end > 0;
}

TextBatches TextFile::next_batches(std::span<const CellType> types) {
  std::vector<size_t> columns;
  if (layout_.is_libsvm) columns = {kLibsvmLabel, kLibsvmQuery};
  for (size_t column = 0; spill_file_ && column < types.size(); ++column) {
    if (types[column] != CellType::kSkipped) columns.push_back(column);
  }
  TextBatches batches;
  while (batches.empty() && (has_more_ || !pending_.empty())) {
    const size_t count = 16 * thread_count();
    batches.resize(count);
    // Workers take blocks in turn and parse them at once. Of several errors, the file's first
    // counts.
    std::vector<std::exception_ptr> errors(count);
    std::mutex reading;
    size_t taken = 0;
    PerWorker<TextBlock> blocks;
    parallel_for(count, [&](size_t) {
      TextBlock& block = blocks.local();
      std::unique_lock lock(reading);
      const size_t turn = taken++;
      try {
        if (!next_block(block)) return;
        lock.unlock();
        batches[turn] = layout_.is_libsvm ? parse_libsvm(block, path(), layout_.dialect.newline)
                                          : parse_delimited(block, path(), layout_, types);
        if (spill_file_) batches[turn] = spill(std::move(batches[turn]), columns, spill_file_);
      } catch (...) {
        errors[turn] = std::current_exception();
      }
    });
    for (const std::exception_ptr& error : errors) {
      if (error) std::rethrow_exception(error);
    }
    std::erase_if(batches, [](const auto& batch) { return !batch || batch->rows() == 0; });
  }
  for (const auto& batch : batches) misfits_.merge(batch->misfits);
  return batches;
}

TextBatches TextFile::all_batches(std::span<const CellType> types, const Config& config) {
  spill_file_ = config.two_round ? std::make_shared<PagedFile>() : nullptr;
  TextBatches all;
  for (TextBatches more; !(more = next_batches(types)).empty();) {
    std::ranges::move(more, std::back_inserter(all));
  }
  return all;
}

void TextFile::refuse_misfits(std::span<const CellType> types,
                              FunctionRef<std::string_view(size_t)> advice) const {
  if (misfits_.empty()) return;
  const auto& [column, first] =
      *std::ranges::min_element(misfits_, {}, [](const auto& entry) { return entry.second.line; });
  fail(ErrorKind::kData, "{}:{}: {}: {}{}", path(), first.line,
       describe_column(layout_.is_libsvm, layout_.names, column), first.problem,
       types[column] >= CellType::kText ? "" : advice(column));
}

void TextFile::fill(Table& table, TextBatches batches) const {
  table.source = path();
  table.file_numbers = layout_.numbers;
  table.locate = [lines = std::make_shared<std::vector<RowLines>>(lines_of(batches)),
                  names = std::make_shared<std::vector<std::string>>(layout_.names), path = path(),
                  is_libsvm = layout_.is_libsvm](size_t row, size_t column) {
    return fmt::format("{}:{}: {}", path, line_among(*lines, row),
                       describe_column(is_libsvm, *names, column));
  };
  table.batches.assign(std::move_iterator(batches.begin()), std::move_iterator(batches.end()));
}

}  // namespace ramet
