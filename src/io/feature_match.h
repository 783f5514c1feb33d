// Reads a table by the schema of another, such as a model's: finds the features among its columns,
// and gives each the type that it had there.
#pragma once

#include <map>
#include <span>

#include "config/config.h"
#include "io/table.h"
#include "network/collective.h"

namespace ramet {

// What a reader wants of each feature.
enum class Need : u8 {
  kNothing,
  kPresence,   // its column must be there, but may hold anything
  kIfPresent,  // its values, if it has a column
  kValues,
};
using Needs = std::vector<Need>;

// Hands out the columns of each name in order, so that repeated names pair up too.
class NamedColumns {
 public:
  explicit NamedColumns(std::span<const std::string> names);

  size_t take(const std::string& name);
  // The same for a name in another case, or with the underscores that LightGBM puts for blanks.
  size_t take_respelled(const std::string& name);

 private:
  std::multimap<std::string, size_t> columns_;
  std::multimap<std::string, size_t> respelled_;  // those left when take_respelled is first called
};

// Where a table has the labels and each feature of a schema.
struct ColumnMatch {
  // Throws if a needed feature has no column, and forgets the columns that are not to be read.
  void keep_needed(const InputSchema& known, const Needs& needs, std::string_view source);

  std::vector<size_t> labels;   // empty unless it has all
  std::vector<size_t> columns;  // kNoColumn for a feature that it lacks
};

ColumnMatch match_by_name(std::span<const std::string> names, const InputSchema& known);
// For a table in memory: by name if both sides have names, and else by position. A feature beyond
// the last column has none, unless the shapes must agree.
ColumnMatch match_features(const InputSchema& given, const InputSchema& known, bool checks_shape);

// Converts the columns that `table.columns` lists to the types of `known`. `given` describes them
// by column, as their container does. `date_orders` keeps what the dates have shown, for the next
// rows.
void convert_to_known_types(Table& table, const InputSchema& given, const InputSchema& known,
                            const Config& config, std::map<size_t, DateOrder>& date_orders,
                            Collective& collective = single_process());

}  // namespace ramet
