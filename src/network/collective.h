#pragma once

#include <cstring>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "common/function_ref.h"
#include "common/integers.h"

namespace ramet {

// The processes that share a training job, each with a shard of the rows. Every sum over rows is
// made of integers and passes through here, so it is the same however the rows are shared out.
//
// All ranks must make the same calls in the same order. In a single process they do nothing.
class Collective {
 public:
  struct Transport {
    // Replaces each value with its sum over all ranks.
    std::function<void(std::span<i64> values)> sum;
    // `values` has counts[r] words of each rank r in turn, and the other ranks' are to be filled
    // in. Without it, a sum over zeros does that, with about twice the traffic.
    std::function<void(std::span<i64> values, std::span<const i64> counts)> gather;
    // If whoever runs the ranks ends them all when one fails, they need not tell each other.
    bool ends_all_on_failure = false;
  };

  Collective() = default;
  Collective(size_t rank, size_t ranks, Transport transport);

  size_t rank() const { return rank_; }
  size_t ranks() const { return ranks_; }
  bool is_shared() const { return ranks_ > 1; }
  // Among the ranks on this machine that give the same `group`.
  size_t local_rank(std::string_view group = {});
  // That this rank has handed to the transport.
  u64 bytes_sent() const { return bytes_sent_; }

  void sum(std::span<i64> values);
  void maximum(std::span<i64> values);
  // Sums structs that hold nothing but 64-bit integers.
  template <typename Record>
  void sum_records(std::span<Record> records) {
    static_assert(std::has_unique_object_representations_v<Record> && sizeof(Record) % 8 == 0);
    sum({reinterpret_cast<i64*>(records.data()), records.size_bytes() / sizeof(i64)});
  }

  size_t total(size_t count);
  // Over the lower ranks.
  size_t total_before(size_t count);
  size_t largest(size_t count);
  bool any(bool holds) { return total(holds ? 1 : 0) != 0; }

  // Each rank's bytes, in order of rank.
  std::vector<std::string> gather(std::string_view own);
  // Quicker, where all ranks have the same number of bytes. Each one's start at a word of `all`.
  void gather_alike(std::span<const std::byte> own, std::vector<i64>& all);
  // The items of all ranks, in order of rank.
  template <typename Item>
  std::vector<Item> gather_items(std::vector<Item> own) {
    static_assert(std::is_trivially_copyable_v<Item>);
    if (!is_shared()) return own;
    std::vector<Item> all;
    for (const std::string& part :
         gather({reinterpret_cast<const char*>(own.data()), own.size() * sizeof(Item)})) {
      const size_t first = all.size();
      all.resize(first + part.size() / sizeof(Item));
      part.copy(reinterpret_cast<char*>(all.data() + first), part.size());
    }
    return all;
  }
  std::vector<std::string> gather_words(std::vector<std::string> own);

  // If the work fails on any rank, it throws the same Error on all of them, and none is left
  // waiting.
  void together(FunctionRef<void()> work);

 private:
  void use_transport(size_t bytes, FunctionRef<void()> call);
  void exchange(std::span<i64> values);
  void fill_in(std::span<i64> words, std::span<const i64> counts);
  std::vector<std::string> exchange_bytes(std::string_view own);
  // Comes before each step, so that a rank that has failed can say so instead.
  void meet(u64 step, std::string_view failure = {});

  size_t rank_ = 0;
  size_t ranks_ = 1;
  Transport transport_;
  bool is_broken_ = false;
  u64 bytes_sent_ = 0;
};

Collective& single_process();

}  // namespace ramet
