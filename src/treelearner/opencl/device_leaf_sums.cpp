#include "treelearner/opencl/device_leaf_sums.h"

#include <tuple>

namespace ramet {

void DeviceLeafSums::put_tasks(std::span<const LeafTask> tasks) {
  ocl::Mailbox& mail = device_.mail;
  nodes_at_ = mail.put(tree_.routed.nodes);
  bitsets_at_ = mail.put(tree_.routed.bitsets);
  tasks_.clear();
  for (size_t block = 0; block < device_.blocks.size(); ++block) {
    std::vector<LeafTask> parts;
    u32 groups = 0;
    for (LeafTask task : tasks) {
      for (const RowRegion& region : tree_.regions_by_leaf[task.leaf]) {
        task.first_group = groups;
        task.entry = region.entry;
        task.rows = device_.order.rows_of(block, member_, region.node);
        groups +=
            ceil_div(task.rows.end - task.rows.begin, ocl::Queue::kGroupSize * kLeafRowsPerItem);
        parts.push_back(task);
      }
    }
    tasks_.push_back({mail.put(parts), static_cast<u32>(parts.size()), groups});
  }
}

template <typename ArgumentsFor>
void DeviceLeafSums::launch(std::string_view kernel_name, const ArgumentsFor& arguments_for) {
  const ocl::Kernel kernel = device_.queue.kernel("leaves.cl", kernel_name);
  device_.blocks.visit_bins([&](size_t index, const RowBlock& block) {
    const auto run_with = [&](const auto&... arguments) {
      const TaskList& tasks = tasks_[index];
      block.run_with_bins(device_.queue, kernel, tasks.groups, device_.mail.buffer(), tasks.offset,
                          tasks.count, nodes_at_, bitsets_at_, device_.order.buffer(index),
                          arguments...);
    };
    std::apply(run_with, arguments_for(index, block));
  });
}

template <typename ArgumentsFor>
void DeviceLeafSums::run(std::string_view kernel_name, std::span<const LeafTask> tasks,
                         u32 results_at, const ArgumentsFor& arguments_for) {
  const u32 results_end = device_.mail.size();
  put_tasks(tasks);
  device_.mail.send();
  launch(kernel_name, arguments_for);
  device_.mail.receive(results_at, results_end);
}

void DeviceLeafSums::run_on_factors(std::string_view kernel_name, std::span<const LeafTask> tasks,
                                    u32 results_at) {
  run(kernel_name, tasks, results_at, [&](size_t index, const RowBlock& block) {
    return std::tuple(device_.gradients.stored_pairs(false)[index], u64{output_ * block.rows},
                      block.raw_values, block.rows);
  });
}

// Without other ranks, all passes take one round trip.
void DeviceLeafSums::run_searches(std::span<PercentileSearch> searches, size_t first,
                                  Collective& collective) {
  ocl::Mailbox& mail = device_.mail;
  mail.clear();
  const u32 searches_at = mail.put(searches);
  const u32 searches_end = mail.size();
  const size_t leaves = tree_.regions_by_leaf.size();
  std::vector<LeafTask> tasks(searches.size());
  for (size_t i = 0; i < tasks.size(); ++i) {
    tasks[i].leaf = static_cast<i32>((first + i) % leaves);
    tasks[i].search = i;
    tasks[i].output = output_ + (first + i) / leaves;
  }
  put_tasks(tasks);
  const size_t weights = searches.size() * kSearchWeights;
  const u32 weights_at = mail.reserve_output(weights * sizeof(i64));
  mail.send();

  const auto end_pass = [&](u32 shift) {
    device_.queue.run(device_.queue.kernel("leaves.cl", "end_pass"), searches.size(), mail.buffer(),
                      searches_at, weights_at, shift);
  };
  end_pass(kResidualBits);
  for (u32 shift = kResidualBits; shift > 0;) {
    shift -= kDigitBits;
    launch("weigh_digits", [&](size_t index, const RowBlock& block) {
      return std::tuple(device_.gradients.residuals()[index], block.rows, searches_at, weights_at,
                        shift);
    });
    if (collective.is_shared()) {
      mail.receive(weights_at);
      collective.sum({mail.at<i64>(weights_at), weights});
      mail.send_back(weights_at);
    }
    end_pass(shift);
  }
  mail.receive(searches_at, searches_end);
  std::copy_n(mail.at<PercentileSearch>(searches_at), searches.size(), searches.begin());
}

std::vector<double> DeviceLeafSums::find_percentiles(std::span<const PercentileRule> rules,
                                                     Collective& collective) {
  return select_percentiles(rules, tree_.regions_by_leaf.size(), kResidualBits,
                            [&](std::span<PercentileSearch> searches, size_t first) {
                              run_searches(searches, first, collective);
                            });
}

std::vector<Sums> DeviceLeafSums::sum_outputs(std::span<const FixedScale> scales) {
  ocl::Mailbox& mail = device_.mail;
  mail.clear();
  const u32 scales_at = mail.put(scales);
  std::vector<LeafTask> tasks(tree_.regions_by_leaf.size());
  const u32 sums_at = mail.put_zeros(tasks.size() * scales.size() * sizeof(Sums));
  for (size_t leaf = 0; leaf < tasks.size(); ++leaf) {
    tasks[leaf].leaf = static_cast<i32>(leaf);
    tasks[leaf].sums_at = sums_at + leaf * scales.size() * sizeof(Sums);
  }
  run("sum_outputs", tasks, sums_at, [&](size_t index, const RowBlock& block) {
    return std::tuple(device_.gradients.output_pairs(grower_, index), u64{output_ * block.rows},
                      block.rows, scales_at, static_cast<u32>(scales.size()));
  });
  return {mail.at<Sums>(sums_at), mail.at<Sums>(sums_at) + tasks.size() * scales.size()};
}

std::vector<LeafTask> DeviceLeafSums::put_equations(std::span<const LeafEquations> leaves,
                                                    u32 exponents_at) {
  std::vector<LeafTask> tasks;
  for (const LeafEquations& leaf : leaves) {
    std::vector<u32> columns;
    for (const i32 feature : leaf.features)
      columns.push_back(grower_.data().binning->number_of(feature));
    LeafTask& task = tasks.emplace_back();
    task.leaf = static_cast<i32>(leaf.leaf);
    task.features_at = device_.mail.put(columns);
    task.features = columns.size();
    task.exponents_at = std::exchange(exponents_at, exponents_at + leaf.factors() * sizeof(u32));
  }
  return tasks;
}

std::vector<u32> DeviceLeafSums::find_exponents(std::span<const LeafEquations> leaves) {
  size_t factors = 0;
  for (const LeafEquations& leaf : leaves) factors += leaf.factors();
  ocl::Mailbox& mail = device_.mail;
  mail.clear();
  const u32 exponents_at = mail.put_zeros(factors * sizeof(u32));
  run_on_factors("find_exponents", put_equations(leaves, exponents_at), exponents_at);
  return {mail.at<u32>(exponents_at), mail.at<u32>(exponents_at) + factors};
}

std::vector<WideSum> DeviceLeafSums::sum_equations(std::span<const LeafEquations> leaves,
                                                   std::span<const u32> exponents) {
  ocl::Mailbox& mail = device_.mail;
  mail.clear();
  const std::vector<LeafTask> whole = put_equations(leaves, mail.put(exponents));
  const u32 sums_at = mail.size();
  size_t sums = 0;
  std::vector<LeafTask> tasks;
  for (size_t i = 0; i < leaves.size(); ++i) {
    LeafTask task = whole[i];
    task.sums_at = sums_at + sums * sizeof(WideSum);
    for (; task.first_term < term_count(task.features); task.first_term += ocl::Queue::kGroupSize)
      tasks.push_back(task);
    sums += leaves[i].sums();
  }
  mail.put_zeros(sums * sizeof(WideSum));
  run_on_factors("sum_equations", tasks, sums_at);
  return {mail.at<WideSum>(sums_at), mail.at<WideSum>(sums_at) + sums};
}

}  // namespace ramet
