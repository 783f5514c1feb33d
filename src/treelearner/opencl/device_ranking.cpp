#include "treelearner/opencl/device_ranking.h"

#include <numeric>

#include "treelearner/opencl/histogram_shape.h"

namespace ramet {

DeviceRanking::DeviceRanking(ocl::Queue& queue, const DeviceBins& blocks, const Dataset& data,
                             std::shared_ptr<const Objective> objective)
    : queue_(queue),
      blocks_(blocks),
      first_row_(data.first_row),
      objective_(std::move(objective)),
      ranking_(*objective_->ranking()),
      gains_(queue.upload(ranking_.gains())) {
  size_t first_query = 0;
  for (const RowBlock& block : blocks) {
    BlockBuffers& buffers = buffers_.emplace_back();
    buffers.lambdas = queue.allocate(block.rows * sizeof(Lambdas));
    buffers.normalizers = queue.allocate(block.queries * sizeof(double));
    if (ranking_.uses_pairs()) {
      buffers.inverse_ideals =
          queue.upload(std::span(ranking_.inverse_ideals()).subspan(first_query, block.queries));
      buffers.ranked = queue.allocate(block.rows * sizeof(Document));
    }
    if (!ranking_.position_biases().empty())
      upload_positions(std::span(data.targets.positions).subspan(block.first_row, block.rows),
                       buffers);
    first_query += block.queries;
  }
}

void DeviceRanking::upload_positions(std::span<const i32> positions, BlockBuffers& buffers) {
  buffers.positions = queue_.upload(positions);
  buffers.biased_scores = queue_.allocate(positions.size() * sizeof(double));
  std::vector<u32>& starts = buffers.position_starts;
  starts.resize(ranking_.position_biases().size() + 1);
  for (const i32 position : positions) ++starts[position + 1];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  std::vector<u32> rows(positions.size());
  std::vector<u32> next = starts;
  for (u32 row = 0; row < rows.size(); ++row) rows[next[positions[row]]++] = row;
  buffers.rows_by_position = queue_.upload(rows);
}

std::vector<Sums> DeviceRanking::sum_by_position(const OutputBuffers& pairs, size_t pair_output,
                                                 FixedScale scale, ocl::Mailbox& mail) {
  const size_t positions = ranking_.position_biases().size();
  mail.clear();
  std::vector<u32> tasks_at;
  for (size_t index = 0; index < blocks_.size(); ++index) {
    const std::vector<u32>& starts = buffers_[index].position_starts;
    std::vector<TotalTask> tasks;
    for (size_t i = 0; i < positions; ++i)
      tasks.push_back({{0, starts[i], starts[i + 1]}, pair_output * blocks_[index].rows, scale});
    tasks_at.push_back(mail.put(tasks));
  }
  const u32 totals_at = mail.put_zeros(positions * sizeof(Sums));
  mail.send();
  for (size_t index = 0; index < blocks_.size(); ++index) {
    const u32 groups = groups_to_reduce(queue_, blocks_[index].rows, positions);
    queue_.run(queue_.kernel("gradient_totals.cl", "sum_gradients", pair_defines(false)),
               groups * positions, mail.buffer(), tasks_at[index], totals_at, pairs[index],
               buffers_[index].rows_by_position, groups);
  }
  mail.receive(totals_at);
  return {mail.at<Sums>(totals_at), mail.at<Sums>(totals_at) + positions};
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
    const size_t groups = ceil_div(block.rows, ocl::Queue::kGroupSize);
    const size_t query_groups = ceil_div(block.queries, ocl::Queue::kGroupSize);
    const ocl::Buffer& scores = biases.bytes > 0 ? buffers.biased_scores : all_scores[index];
    u64 first_score = u64{score_output} * block.rows;
    if (biases.bytes > 0) {
      queue_.run(kernel("add_position_biases"), groups, all_scores[index],
                 std::exchange(first_score, 0), buffers.positions, biases, block.rows, scores);
    }
    if (ranking_.uses_pairs()) {
      block.run_over_queries(queue_, kernel("rank_documents"), rule, gains_, scores, first_score,
                             block.labels, buffers.ranked);
      block.run_over_queries(queue_, kernel("sum_lambdas"), rule, buffers.inverse_ideals,
                             buffers.ranked, buffers.lambdas);
    } else {
      queue_.run(kernel("sum_xendcg"), query_groups, rule, block.query_starts, block.queries,
                 u64{first_row_ + block.first_row}, scores, first_score, block.labels,
                 buffers.lambdas);
    }
    queue_.run(kernel("normalize_queries"), query_groups, rule, block.query_starts, block.queries,
               buffers.lambdas, buffers.normalizers);
    queue_.run(kernel("store_lambdas"), groups, block.rows, block.query_of_row, buffers.ranked,
               buffers.lambdas, buffers.normalizers, block.weights, pairs[index],
               u64{pair_output} * block.rows);
  }
}

}  // namespace ramet
