#include "treelearner/opencl/device_leaf_sums.h"

#include <tuple>

namespace ramet {

template <typename ArgumentsFor>
void DeviceLeafSums::run(std::string_view kernel_name, std::span<const LeafTask> tasks,
                         u32 results_at, const ArgumentsFor& arguments_for) {
  ocl::Mailbox& mail = device_.mail;
  const ocl::Kernel kernel = device_.queue.kernel("leaves.cl", kernel_name);
  const u32 results_end = mail.size();
  const u32 nodes_at = mail.put(tree_.routed.nodes);
  const u32 bitsets_at = mail.put(tree_.routed.bitsets);
  std::vector<TaskList> lists;
  for (size_t block = 0; block < device_.blocks.size(); ++block) {
    std::vector<LeafTask> parts;
    u32 groups = 0;
    for (LeafTask task : tasks) {
      for (const RowRegion& region : tree_.regions_by_leaf[task.leaf]) {
        task.first_group = groups;
        task.entry = region.entry;
        task.rows = device_.order.rows_of(block, member_, region.node);
        groups += ceil_div(task.rows.end - task.rows.begin, kernel.group_size * kLeafRowsPerItem);
        parts.push_back(task);
      }
    }
    lists.push_back({mail.put(parts), static_cast<u32>(parts.size()), groups});
  }
  mail.send();
  device_.blocks.visit_bins([&](size_t index, const RowBlock& block) {
    const auto launch = [&](const auto&... arguments) {
      block.run_with_bins(device_.queue, kernel, lists[index].groups, mail.buffer(),
                          lists[index].offset, lists[index].count, nodes_at, bitsets_at,
                          device_.order.buffer(index), arguments...);
    };
    std::apply(launch, arguments_for(index, block));
  });
  mail.receive(results_at, results_end);
}

void DeviceLeafSums::run_on_factors(std::string_view kernel_name, std::span<const LeafTask> tasks,
                                    u32 results_at) {
  run(kernel_name, tasks, results_at, [&](size_t index, const RowBlock& block) {
    return std::tuple(device_.gradients.stored_pairs(false)[index], u64{output_ * block.rows},
                      block.raw_values, block.rows);
  });
}

std::vector<i64> DeviceLeafSums::weigh_digits(std::span<const DigitQuery> queries, u32 shift,
                                              float weight_scale) {
  constexpr size_t kQueryBytes = kDigitValues * sizeof(i64);
  ocl::Mailbox& mail = device_.mail;
  mail.clear();
  const u32 weights_at = mail.put_zeros(queries.size() * kQueryBytes);
  std::vector<LeafTask> tasks(queries.size());
  for (size_t i = 0; i < tasks.size(); ++i) {
    tasks[i].leaf = static_cast<i32>(queries[i].group);
    tasks[i].found = queries[i].found;
    tasks[i].sums_at = weights_at + i * kQueryBytes;
  }
  run("weigh_digits", tasks, weights_at, [&](size_t index, const RowBlock& block) {
    return std::tuple(device_.gradients.residuals()[index], u64{output_ * block.rows}, shift,
                      weight_scale);
  });
  return {mail.at<i64>(weights_at), mail.at<i64>(weights_at) + queries.size() * kDigitValues};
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
