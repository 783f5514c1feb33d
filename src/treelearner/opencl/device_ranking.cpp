#include "treelearner/opencl/device_ranking.h"

namespace ramet {

DeviceRanking::DeviceRanking(ocl::Queue& queue, const DeviceBins& blocks, const Dataset& data,
                             std::shared_ptr<const Objective> objective)
    : queue_(queue),
      blocks_(blocks),
      first_row_(data.first_row),
      objective_(std::move(objective)),
      ranking_(*objective_->ranking()),
      rank_documents_(queue.kernel("lambdarank.cl", "rank_documents", "")),
      sum_lambdas_(queue.kernel("lambdarank.cl", "sum_lambdas", "")),
      sum_xendcg_(queue.kernel("lambdarank.cl", "sum_xendcg", "")),
      store_lambdas_(queue.kernel("lambdarank.cl", "store_lambdas", "")),
      add_position_biases_(queue.kernel("lambdarank.cl", "add_position_biases", "")),
      gains_(queue.upload(ranking_.gains())) {
  size_t first_query = 0;
  for (const RowBlock& block : blocks) {
    BlockBuffers& buffers = buffers_.emplace_back();
    buffers.lambdas = queue.allocate(block.rows * sizeof(Lambdas));
    if (ranking_.uses_pairs()) {
      buffers.inverse_ideals =
          queue.upload(std::span(ranking_.inverse_ideals()).subspan(first_query, block.queries));
      buffers.ranked = queue.allocate(block.rows * sizeof(Document));
    }
    if (!ranking_.position_biases().empty()) {
      buffers.positions =
          queue.upload(std::span(data.targets.positions).subspan(block.first_row, block.rows));
      buffers.biased_scores = queue.allocate(block.rows * sizeof(double));
    }
    first_query += block.queries;
  }
}

void DeviceRanking::compute(size_t round, const OutputBuffers& all_scores, size_t score_output,
                            const OutputBuffers& pairs, size_t pair_output) {
  const RankingRule rule = ranking_.rule_for(round);
  const ocl::Buffer biases = ranking_.position_biases().empty()
                                 ? ocl::Buffer()
                                 : queue_.upload(ranking_.position_biases());
  for (size_t index = 0; index < blocks_.size(); ++index) {
    const RowBlock& block = blocks_[index];
    const BlockBuffers& buffers = buffers_[index];
    const size_t groups = ceil_div(block.rows, store_lambdas_.group_size);
    const ocl::Buffer& scores = biases.bytes > 0 ? buffers.biased_scores : all_scores[index];
    u64 first_score = u64{score_output} * block.rows;
    if (biases.bytes > 0) {
      queue_.run(add_position_biases_, groups, all_scores[index], std::exchange(first_score, 0),
                 buffers.positions, biases, block.rows, scores);
    }
    const auto by_row = [&](const ocl::Kernel& kernel, const auto&... arguments) {
      queue_.run(kernel, groups, rule, block.query_starts, block.query_of_row, block.rows,
                 arguments...);
    };
    if (ranking_.uses_pairs()) {
      by_row(rank_documents_, gains_, scores, first_score, block.labels, buffers.ranked);
      by_row(sum_lambdas_, buffers.inverse_ideals, buffers.ranked, buffers.lambdas);
    } else {
      queue_.run(sum_xendcg_, ceil_div(block.queries, sum_xendcg_.group_size), rule,
                 block.query_starts, block.queries, u64{first_row_ + block.first_row}, scores,
                 first_score, block.labels, buffers.lambdas);
    }
    by_row(store_lambdas_, buffers.ranked, buffers.lambdas, block.weights, pairs[index],
           u64{pair_output} * block.rows);
  }
}

}  // namespace ramet
