#pragma once

#include <span>
#include <type_traits>

#include "common/integers.h"

namespace ramet {

// The processes that share a training job, each with a shard of the rows. Every sum over rows is
// made of integers and passes through here, so it is the same however the rows are shared out.
class Collective {
 public:
  virtual ~Collective() = default;

  virtual size_t ranks() const = 0;
  // Replaces each value with its sum over all ranks.
  virtual void sum(std::span<i64> values) = 0;

  virtual void maximum(std::span<i64> values) = 0;

  // Sums structs that hold nothing but 64-bit integers.
  template <typename Record>
  void sum_records(std::span<Record> records) {
    static_assert(std::has_unique_object_representations_v<Record> && sizeof(Record) % 8 == 0);
    sum({reinterpret_cast<i64*>(records.data()), records.size_bytes() / sizeof(i64)});
  }

  i64 total(i64 value) {
    sum({&value, 1});
    return value;
  }
};

inline Collective& single_process() {
  class SingleProcess final : public Collective {
    size_t ranks() const override { return 1; }
    void sum(std::span<i64> /*values*/) override {}
    void maximum(std::span<i64> /*values*/) override {}
  };
  static SingleProcess collective;
  return collective;
}

}  // namespace ramet
