#pragma once

#include "predict/host_rows.h"

namespace ramet {

// Applies a model to blocks of rows, with no branch that depends on their values.
//
// A small tree is swept: a byte for each row holds the first leaf, from the left, of the subtree
// that the row is in, and each node in turn moves its rows that go right. That does every node for
// every row, but a vector of rows at a time. Other trees are walked level by level.
class CpuEngine {
 public:
  explicit CpuEngine(const CompiledModel& model);

  void run(HostRows& rows, size_t first, size_t count, double* results) const;

  struct Move {
    u32 test;
    u8 from;
    u8 by;
  };

 private:
  struct Sweep {
    std::vector<Move> moves;
    std::vector<double> values;  // of the leaves, from the left; empty if the tree must be walked
  };
  struct Block;

  static Sweep sweep_of(const Tree& tree, std::span<const u32> tests);
  void add_tree(size_t tree, Block& block, double* scores) const;
  void write_scores(HostRows& rows, Block& block, double* results) const;
  void write_leaves(Block& block, double* results) const;
  void write_contributions(HostRows& rows, Block& block, double* results) const;

  const CompiledModel& model_;
  std::vector<Sweep> sweeps_;
};

}  // namespace ramet
