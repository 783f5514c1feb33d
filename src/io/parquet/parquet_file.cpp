#include "io/parquet/parquet_file.h"

#include <filesystem>
#include <list>

#include "common/files.h"
#include "common/paged_file.h"
#include "common/parallel.h"
#include "common/text.h"
#include "io/arrow_table.h"
#include "io/memory_table.h"
#include "io/parquet/arrow_process.h"
#include "io/text/packed_numbers.h"

namespace ramet {
namespace {

// A batch whose doubles are packed as those of a text file are.
class PackedBatch final : public RowBatch {
 public:
  // `memory` has the numbers of the other columns.
  PackedBatch(std::shared_ptr<const RowBatch> source, std::span<const size_t> columns,
              std::shared_ptr<void> memory)
      : source_(std::move(source)), memory_(std::move(memory)) {
    std::vector<double> values(source_->rows());
    for (const size_t column : columns) {
      source_->read_numbers(column, 0, values);
      packed_.resize(std::max(packed_.size(), column + 1));
      packed_[column] = std::make_unique<PackedNumbers>(values);
    }
  }

  size_t rows() const override { return source_->rows(); }
  void read_numbers(size_t column, size_t first, std::span<double> values) const override {
    if (is_packed(column)) return packed_[column]->read(first, values);
    source_->read_numbers(column, first, values);
  }
  bool hash_numbers(size_t column, size_t first, Hashing hashing, Sentinel sentinel,
                    std::span<i32> buckets) const override {
    return !is_packed(column) && source_->hash_numbers(column, first, hashing, sentinel, buckets);
  }
  TextColumn spell_numbers(size_t column) const override {
    return is_packed(column) ? RowBatch::spell_numbers(column) : source_->spell_numbers(column);
  }
  const TextColumn* text(size_t column) const override { return source_->text(column); }

 private:
  bool is_packed(size_t column) const { return column < packed_.size() && packed_[column]; }

  std::shared_ptr<const RowBatch> source_;
  std::shared_ptr<void> memory_;
  std::vector<std::unique_ptr<PackedNumbers>> packed_;
};

size_t room_for(const Json& array) {
  size_t bytes = array["dictionary"].is_null() ? 0 : room_for(array["dictionary"]);
  for (const size_t size : array["sizes"]) bytes += round_up(size, 8);
  return bytes;
}

// The structures of Arrow's C data interface for the arrays that a reply describes.
class ReceivedChunk {
 public:
  // Columns that are not received hold nulls.
  ReceivedChunk(size_t columns, i64 rows) : rows_(rows) {
    for (size_t column = 0; column < columns; ++column) {
      schemas_.push_back(&nothing_.schema);
      arrays_.push_back(&nothing_.array);
    }
    nothing_.schema.format = "n";
  }

  // Puts the buffers at `room`, and moves that on. `described` must outlive this.
  void receive(size_t column, const Json& described, const ArrowProcess& process,
               std::byte*& room) {
    Node& node = receive_node(described, process, room);
    schemas_[column] = &node.schema;
    arrays_[column] = &node.array;
  }

  Table table() {
    Node all;
    all.schema.format = "+s";
    all.schema.n_children = all.array.n_children = static_cast<i64>(schemas_.size());
    all.schema.children = schemas_.data();
    all.array.children = arrays_.data();
    all.array.length = rows_;
    all.buffers = {nullptr};
    all.array.buffers = all.buffers.data();
    return arrow_table(all.schema, {&all.array, 1});
  }

 private:
  struct Node {
    ArrowSchema schema{};
    ArrowArray array{};
    std::vector<const void*> buffers;
  };

  Node& receive_node(const Json& described, const ArrowProcess& process, std::byte*& room) {
    Node& node = nodes_.emplace_back();
    for (const size_t size : described["sizes"]) {
      node.buffers.push_back(size == 0 && node.buffers.empty() ? nullptr : room);
      process.receive({room, size});
      room += round_up(size, 8);
    }
    node.schema.format = described["format"].get_ref<const std::string&>().c_str();
    node.schema.flags = described["ordered"].get<bool>() ? 1 : 0;
    node.array.length = described["length"];
    node.array.null_count = described["nulls"];
    node.array.offset = described["offset"];
    node.array.n_buffers = static_cast<i64>(node.buffers.size());
    node.array.buffers = node.buffers.data();
    if (!described["dictionary"].is_null()) {
      Node& entries = receive_node(described["dictionary"], process, room);
      node.schema.dictionary = &entries.schema;
      node.array.dictionary = &entries.array;
    }
    return node;
  }

  i64 rows_;
  Node nothing_;
  std::list<Node> nodes_;
  std::vector<ArrowSchema*> schemas_;
  std::vector<ArrowArray*> arrays_;
};

bool is_text(const Json& array) {
  return array["format"].get<std::string>().find_first_of("uUzZv") == 0;
}

// A table copies text, and the values of a dictionary, but reads other columns where they lie.
bool is_read_in_place(const Json& array) {
  return array["dictionary"].is_null() && !is_text(array);
}

}  // namespace

bool is_parquet(const std::string& path) {
  std::error_code ignored;
  if (std::filesystem::is_directory(path, ignored)) return true;
  if (!std::filesystem::is_regular_file(path, ignored)) return false;
  // A header line may start with the same letters, but does not go on as Thrift's encoding does.
  std::string start;
  InputFile(path).append_to(start, 5);
  return start == "PAR1\x15" || (start.starts_with("PAR1") && path.ends_with(".parquet"));
}

ParquetFile::ParquetFile(const std::string& path)
    : path_(path), process_(std::make_unique<ArrowProcess>(path)) {
  process_->request({{"do", "open"}, {"path", path}});
  const Json reply = process_->reply();
  const Json& arrays = reply["columns"];
  std::vector<std::byte> memory(1);
  for (const Json& array : arrays) memory.resize(memory.size() + room_for(array));
  ReceivedChunk chunk(arrays.size(), 0);
  std::byte* room = memory.data();
  for (size_t column = 0; column < arrays.size(); ++column)
    chunk.receive(column, arrays[column], *process_, room);
  for (const Json& array : arrays) is_text_.push_back(is_text(array));
  outline_ = chunk.table();
  outline_.schema.feature_names = reply["names"];
  name_places(outline_, 0);
  rows_ = reply["all_rows"];
}

ParquetFile::~ParquetFile() = default;

void ParquetFile::name_places(Table& table, size_t first_row) const {
  table.source = path_;
  table.locate = [path = path_, names = names(), first_row](size_t row, size_t column) {
    return fmt::format("{}: row {}, column {}", path, first_row + row + 1,
                       in_quotes(names.at(column)));
  };
}

void ParquetFile::stream(const Selection& selection, Keeping keeping,
                         FunctionRef<void(Table)> visit) {
  process_->request({{"do", "read"},
                     {"columns", selection.columns},
                     {"as_text", selection.as_text},
                     {"begin", selection.begin},
                     {"end", selection.end}});
  std::vector<size_t> places = selection.columns;
  for (size_t i = 0; i < selection.as_text.size(); ++i) places.push_back(names().size() + i);
  std::vector<std::byte> reused;
  for (Json reply; (reply = process_->reply())["rows"] != 0;) {
    const Json& arrays = reply["columns"];
    std::vector<size_t> packed;
    std::vector<bool> is_kept;
    std::array<size_t, 2> sizes{1, 1};  // of the reused memory, and of that which is kept
    for (size_t i = 0; i < places.size(); ++i) {
      const bool packs = keeping == Keeping::kPacked && arrays[i]["format"] == "g";
      if (packs) packed.push_back(places[i]);
      is_kept.push_back(keeping != Keeping::kUntilNext && !packs && is_read_in_place(arrays[i]));
      sizes[is_kept[i] ? 1 : 0] += room_for(arrays[i]);
    }
    reused.resize(std::max(reused.size(), sizes[0]));
    const std::shared_ptr<void> kept =
        keeping == Keeping::kPaged ? PagedFile().map(sizes[1])
                                   : std::shared_ptr<void>(operator new(sizes[1]), [](void* block) {
                                       operator delete(block);
                                     });
    std::array<std::byte*, 2> rooms{reused.data(), static_cast<std::byte*>(kept.get())};
    ReceivedChunk chunk(names().size() + selection.as_text.size(), reply["rows"]);
    for (size_t i = 0; i < places.size(); ++i)
      chunk.receive(places[i], arrays[i], *process_, rooms[is_kept[i] ? 1 : 0]);

    Table table = chunk.table();
    parallel_for(table.batches.size(), [&](size_t i) {
      table.batches[i] = std::make_shared<PackedBatch>(table.batches[i], packed, kept);
    });
    table.schema.feature_names = names();
    for (const size_t column : selection.as_text)
      table.schema.feature_names.push_back(names()[column]);
    visit(std::move(table));
  }
}

void ParquetFile::for_each_chunk(const Selection& selection, FunctionRef<void(Table)> visit) {
  size_t first_row = selection.begin;
  stream(selection, Keeping::kUntilNext, [&](Table chunk) {
    name_places(chunk, first_row);
    first_row += chunk.rows();
    visit(std::move(chunk));
  });
}

Table ParquetFile::read(const Selection& selection, bool is_paged) {
  Table table = outline_;
  size_t rows = 0;
  stream(selection, is_paged ? Keeping::kPaged : Keeping::kPacked, [&](Table&& chunk) {
    for (auto& [column, fault] : chunk.faults) fault.row += rows;
    rows += chunk.rows();
    share_rows(table, chunk);
  });
  name_places(table, selection.begin);
  return table;
}

}  // namespace ramet
