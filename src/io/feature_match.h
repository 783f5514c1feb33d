// Finds a model's features among the columns of another table.
#pragma once

#include <map>
#include <span>

#include "io/table.h"

namespace ramet {

// Hands out the columns of each name in order, so that repeated names pair up too.
class NamedColumns {
 public:
  explicit NamedColumns(std::span<const std::string> names);
  size_t take(const std::string& name);

 private:
  std::multimap<std::string, size_t> columns_;
  std::multimap<std::string, size_t> respelled_;
};

[[noreturn]] void refuse_absent_feature(std::string_view source, const std::string& name);

// Each feature's column among those of `given`: by name if both sides have names, and else by
// position. A feature that is not needed gets kNoColumn. So does one beyond the last column, unless
// the shapes must agree.
std::vector<size_t> match_features(const InputSchema& given, const InputSchema& known,
                                   const std::vector<bool>& is_needed, bool checks_shape);

// The same for a whole table in memory, whose columns must also have the features' types.
Table matched_table(Table table, const InputSchema& known, const std::vector<bool>& is_needed,
                    bool checks_shape = true);

}  // namespace ramet
