#include "treelearner/opencl/device_ranking.h"

namespace ramet {

DeviceRanking::DeviceRanking(ocl::Queue& queue, const RowBlocks& blocks, const Dataset& data,
                             const RankingObjective& ranking)
    : queue_(queue),
      blocks_(blocks),
      first_row_(data.first_row),
      ranking_(ranking),
      rank_documents_(queue.kernel("ranking.cl", "rank_documents", "")),
      sum_lambdas_(queue.kernel("ranking.cl", "sum_lambdas", "")),
      sum_xendcg_(queue.kernel("ranking.cl", "sum_xendcg", "")),
      store_lambdas_(queue.kernel("ranking.cl", "store_lambdas", "")),
      add_position_biases_(queue.kernel("ranking.cl", "add_position_biases", "")),
      gains_(queue.upload(ranking.gains)) {
  size_t first_query = 0;
  for (const RowBlock& block : blocks) {
    BlockBuffers& buffers = buffers_.emplace_back();
    buffers.lambdas = queue.allocate(block.rows * sizeof(Lambdas));
    if (ranking.uses_pairs) {
      buffers.inverse_ideals =
          queue.upload(std::span(ranking.inverse_ideals).subspan(first_query, block.queries));
      buffers.ranked = queue.allocate(block.rows * sizeof(Document));
    }
    if (!ranking.position_biases.empty()) {
      buffers.positions =
          queue.upload(std::span(data.targets.positions).subspan(block.first_row, block.rows));
      buffers.biased_scores = queue.allocate(block.rows * sizeof(double));
    }
    first_query += block.queries;
  }
}

void DeviceRanking::compute(size_t round, const OutputBuffers& all_scores,
                            const OutputBuffers& pairs) {
  const RankingRule rule = ranking_.rule_for(round);
  const ocl::Buffer biases =
      ranking_.position_biases.empty() ? ocl::Buffer() : queue_.upload(ranking_.position_biases);
  for (size_t index = 0; index < blocks_.size(); ++index) {
    const RowBlock& block = blocks_[index];
    const BlockBuffers& buffers = buffers_[index];
    const size_t groups = ceil_div(block.rows, store_lambdas_.group_size);
    const ocl::Buffer& scores = biases.bytes > 0 ? buffers.biased_scores : all_scores[index];
    if (biases.bytes > 0)
      queue_.run(add_position_biases_, groups, all_scores[index], buffers.positions, biases,
                 block.rows, scores);
    const auto by_row = [&](const ocl::Kernel& kernel, const auto&... arguments) {
      queue_.run(kernel, groups, rule, block.query_starts, block.query_of_row, block.rows,
                 arguments...);
    };
    if (ranking_.uses_pairs) {
      by_row(rank_documents_, gains_, scores, block.labels, buffers.ranked);
      by_row(sum_lambdas_, buffers.inverse_ideals, buffers.ranked, buffers.lambdas);
    } else {
      queue_.run(sum_xendcg_, ceil_div(block.queries, sum_xendcg_.group_size), rule,
                 block.query_starts, block.queries, u64{first_row_ + block.first_row}, scores,
                 block.labels, buffers.lambdas);
    }
    by_row(store_lambdas_, buffers.ranked, buffers.lambdas, block.weights, pairs[index]);
  }
}

}  // namespace ramet
