#pragma once

#include <optional>
#include <vector>

#include "dataset/row_set.h"
#include "ocl/kernels/tasks.h"
#include "ocl/mailbox.h"
#include "treelearner/batch.h"
#include "treelearner/opencl/output_buffers.h"

namespace ramet {

// Tasks in a mailbox, and the work-groups that they need.
struct TaskList {
  u32 offset = 0;
  u32 count = 0;
  u32 groups = 0;
};

// Which rows of each block each node has. A block has one buffer of row numbers:
//
//   | each row set | two lists for each tree of each workspace | a sample for each workspace |
//
// A root is a row set or a sample. A partition copies a node's range from there, or from one of its
// tree's lists, to the other of those lists.
class DeviceRowOrder {
 public:
  // `row_sets` are all that members train on or are judged by, but for the whole dataset.
  DeviceRowOrder(ocl::Queue& queue, const DeviceBins& blocks, size_t channels, size_t trees,
                 size_t workspaces, std::vector<RowSet> row_sets);

  static size_t workspace_bytes_per_row(size_t trees) { return (2 * trees + 1) * sizeof(u32); }

  const ocl::Buffer& buffer(size_t block) const { return blocks_[block].buffer; }
  // Its range starts at position 0.
  RowRange range_of(size_t block, const RowSet& rows) const;
  // For a member in a workspace, and one of its channels.
  MemberRows member_rows(size_t block, const RowSet& rows, size_t member, size_t channel = 0) const;
  RowRange rows_of(size_t block, size_t member, size_t node) const {
    return blocks_[block].nodes[member][node];
  }
  // Where a partition puts its children's rows.
  RowRange target_of(size_t block, const Batch& batch, const PartitionJob& job) const;

  struct Sample {
    size_t member;
    RowSet rows;
    std::optional<SampleRule> rule;
  };
  // Makes them the roots of their members' trees from now on.
  void draw(std::span<const Sample> samples, const OutputBuffers& pairs, ocl::Mailbox& mail);
  // Whether the roots of its current trees lack some of its rows.
  bool is_sampled(size_t member) const { return is_sampled_[member] || is_narrowed_[member]; }

  void start_trees(size_t members);
  // A member's tree whose root is to have only the rows that have a label for the target.
  struct LabelledRoot {
    size_t member;
    size_t tree;
    size_t target;
  };
  void narrow_roots(std::span<const LabelledRoot> narrowed, const OutputBuffers& pairs,
                    ocl::Mailbox& mail);

  // The partitions of some batches go through these in order. `words_at` has each batch's words.
  void put_tasks(std::span<Batch* const> batches, std::span<const u32> words_at,
                 ocl::Mailbox& mail);
  u32 put_cursors(ocl::Mailbox& mail);
  u32 cursors_at(size_t block) const { return blocks_[block].cursors_at; }
  // The first block's launch also clears parts of the histograms in `pool`.
  void launch(size_t index, const RowBlock& block, const ocl::Mailbox& mail, const TaskList& clears,
              const ocl::Buffer& pool, u32 entries);
  void read_cursors(std::span<Batch* const> batches, const ocl::Mailbox& mail);

  size_t cleared_per_group() const { return kernel_.group_size * kClearedPerItem; }

 private:
  // The part of a row set that lies in one block.
  struct SetPart {
    RowRange range;
    size_t first_rank;
  };
  struct Block {
    ocl::Buffer buffer;
    std::vector<SetPart> sets;
    u64 first_tree_list = 0;
    std::vector<RowRange> roots;               // for each workspace
    std::vector<std::vector<RowRange>> nodes;  // the same
    TaskList tasks;
    u32 cursors_at = 0;
  };

  // Most members never sample, so that room is added when one does.
  void allocate(bool has_samples);
  // Runs `count` tasks in each block. Returns the rows that they list, block after block.
  std::vector<RowRange> list_rows(size_t count,
                                  FunctionRef<SampleTask(size_t block, size_t task)> task_of,
                                  const OutputBuffers& pairs, ocl::Mailbox& mail);
  SetPart part_of(size_t block, const RowSet& rows) const;
  u64 list_at(size_t block, size_t number) const {
    return blocks_[block].first_tree_list + u64{number} * bins_[block].rows;
  }

  ocl::Queue& queue_;
  const DeviceBins& bins_;
  size_t channels_;
  size_t trees_;  // of a workspace
  std::vector<RowSet> row_sets_;
  ocl::Kernel kernel_;
  std::vector<bool> is_sampled_;   // for each workspace
  std::vector<bool> is_narrowed_;  // the same
  bool has_samples_ = false;
  std::vector<Block> blocks_;
};

}  // namespace ramet
