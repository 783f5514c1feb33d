#pragma once

#include <fmt/core.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "dataset/dataset.h"
#include "io/memory_table.h"
#include "model/model.h"

namespace ramet {

// The same sequence on every machine, which the standard library's distributions do not promise.
class Draws {
 public:
  explicit Draws(u64 seed) : seed_(seed) {}

  u64 next() { return mix(seed_, count_++); }
  size_t below(size_t limit) { return next() % limit; }
  double uniform() { return static_cast<double>(next() >> 11) * 0x1p-53; }
  // Roughly normal.
  double bell();
  template <typename Item>
  Item pick(std::initializer_list<Item> items) {
    return items.begin()[below(items.size())];
  }

 private:
  u64 seed_;
  u64 count_ = 0;
};

enum class Labels { kReal, kBinary, kThreeClasses };

// The kinds of columns of a random table, in this order.
struct TableRecipe {
  size_t rows = 2000;
  size_t smooth = 6;                 // every third has NaNs, and every fourth few values
  std::vector<size_t> categories{};  // how many each has
  size_t one_hot = 0;                // exactly one of these is set in a row
  size_t thin = 0;                   // a few of these are
  Labels labels = Labels::kReal;
  bool weighted = false;
  u64 seed = 1;
};

struct RandomTable {
  explicit RandomTable(const TableRecipe& recipe);

  MatrixView view() const;
  double at(size_t row, size_t column) const { return cells[row * columns + column]; }
  std::shared_ptr<Dataset> dataset(const std::string& parameters = "",
                                   const Dataset* reference = nullptr) const;

  size_t rows;
  size_t columns;
  std::vector<double> cells;
  Targets targets;
  std::string objective;    // parameters that suit the labels
  std::string categorical;  // the parameter that lists the categorical columns
};

// Earlier parameters win. Without any, it trains quietly on the CPU.
Config test_config(const std::string& parameters);
Model train(const std::shared_ptr<const Dataset>& data, const std::string& parameters,
            const std::shared_ptr<const Dataset>& valid = nullptr);
Model train(const RandomTable& table, const std::string& parameters);
std::vector<double> predict(const Model& model, const RandomTable& table,
                            const std::string& parameters = "");

// The message of the Error that `work` throws, or "no error".
std::string error_of(const std::function<void()>& work);
std::string log_of(const std::function<void()>& work);

// A folder that goes away with the test.
class TemporaryFolder {
 public:
  TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  std::string path(const std::string& name) const { return path_ + "/" + name; }
  std::string write(const std::string& name, std::string_view text) const;

 private:
  std::string path_;
};

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

}  // namespace ramet
