// A binary dataset is a signature and a version, then the sections in the order written below.
#include "dataset/binary_dataset.h"

#include <algorithm>
#include <filesystem>

#include "common/parallel.h"
#include "common/section_file.h"
#include "config/parameter_table.h"
#include "io/schema_json.h"

namespace ramet {
namespace {

constexpr SectionFormat kFormat{"\x89RametDataset\r\n\x1a", 2, "binary dataset"};

// The fixed part of a bin mapper. Its bounds or categories are in sections that all features share.
struct StoredFeature {
  u32 index;
  u16 missing_type;
  u16 may_use_target_means;
  u32 bounds;
  u32 categories;
  double lowest;
  double highest;
};

void write_features(std::span<const BinnedFeature> features, SectionWriter& file) {
  std::vector<StoredFeature> stored;
  std::vector<double> bounds;
  std::vector<i32> categories;
  for (const auto& [index, mapper, encoding] : features) {
    stored.push_back({index, static_cast<u16>(mapper.missing_type()), static_cast<u16>(encoding),
                      static_cast<u32>(mapper.bounds().size()),
                      static_cast<u32>(mapper.categories().size()), mapper.lowest(),
                      mapper.highest()});
    bounds.insert(bounds.end(), mapper.bounds().begin(), mapper.bounds().end());
    categories.insert(categories.end(), mapper.categories().begin(), mapper.categories().end());
  }
  file.write(stored);
  file.write(bounds);
  file.write(categories);
}

template <typename T>
std::vector<T> take(std::span<const T>& items, size_t count, const SectionReader& file) {
  file.require(count <= items.size(), "a list is too short");
  const auto taken = items.first(count);
  items = items.subspan(count);
  return {taken.begin(), taken.end()};
}

BinMapper make_mapper(const StoredFeature& stored, std::vector<double> bounds,
                      std::vector<i32> categories, const SectionReader& file) {
  if (bounds.empty()) {
    file.require(
        std::ranges::all_of(categories, [](i32 code) { return code >= 0 && code < kMostCodes; }),
        "a category is out of range");
    return BinMapper::categorical(std::move(categories));
  }
  const auto unordered = [](double a, double b) { return !(a < b); };
  file.require(std::ranges::adjacent_find(bounds, unordered) == bounds.end() &&
                   bounds.back() == std::numeric_limits<double>::infinity() &&
                   stored.missing_type <= 2,
               "bin bounds are out of order");
  return BinMapper::numeric(std::move(bounds), static_cast<MissingType>(stored.missing_type),
                            stored.lowest, stored.highest);
}

std::vector<BinnedFeature> read_features(SectionReader& file, size_t schema_features) {
  const auto all_stored = file.read<std::vector<StoredFeature>>();
  const auto all_bounds = file.read<std::vector<double>>();
  const auto all_categories = file.read<std::vector<i32>>();
  std::span<const double> bounds = all_bounds;
  std::span<const i32> categories = all_categories;
  std::vector<BinnedFeature> features;
  for (const StoredFeature& stored : all_stored) {
    BinMapper mapper = make_mapper(stored, take(bounds, stored.bounds, file),
                                   take(categories, stored.categories, file), file);
    file.require(mapper.bins() > 1 && mapper.bins() <= kMostBins &&
                     stored.index < schema_features &&
                     (features.empty() || features.back().index < stored.index),
                 "a feature is out of range");
    const bool may_encode = stored.may_use_target_means != 0 && mapper.is_categorical();
    features.push_back({stored.index, std::move(mapper),
                        may_encode ? Encoding::kMayUseTargetMeans : Encoding::kPlain});
  }
  return features;
}

void check_bundles(const std::vector<Bundle>& bundles, std::span<const BinnedFeature> features,
                   const SectionReader& file) {
  std::vector<bool> placed(features.size());
  for (const Bundle& bundle : bundles) {
    size_t values = 1;
    for (const u32 feature : bundle) {
      file.require(feature < features.size() && !placed[feature], "a column is out of range");
      placed[feature] = true;
      values += features[feature].mapper.bins() - 1;
    }
    file.require(bundle.size() == 1 || (values > 1 && values <= kMostBundleValues),
                 "a column has too many values");
    // Target means replace a whole column.
    for (const u32 feature : bundle) {
      file.require(bundle.size() == 1 || features[feature].encoding == Encoding::kPlain,
                   "an encoded feature is bundled");
    }
  }
  for (size_t feature = 0; feature < features.size(); ++feature) {
    file.require(placed[feature] || features[feature].encoding == Encoding::kPlain,
                 "an encoded feature is sparse");
  }
}

// Histograms are indexed by these values, so a file must not bring any that are out of range.
void check_records(const Dataset& dataset, const SectionReader& file) {
  const Layout& layout = dataset.layout;
  const size_t width = layout.record_bytes;
  file.require(dataset.records.size() == dataset.rows * width, "the rows do not match");
  // For each byte of a record, the highest value of its low half and of the whole.
  std::vector<u8> most_low(width, 0);
  std::vector<u8> most_whole(width, 0);
  std::vector<size_t> wide_features;
  for (size_t column = 0; column < layout.bundles.size(); ++column) {
    const FeaturePlace& place = layout.places[layout.bundles[column][0]];
    const size_t byte = place.bit_offset / 8;
    const u32 most = layout.column_values[column] - 1;
    if (place.bits == 16) {
      wide_features.push_back(layout.bundles[column][0]);
      most_low[byte] = most_low[byte + 1] = 15;
      most_whole[byte] = most_whole[byte + 1] = 255;
    } else {
      if (place.bit_offset % 8 == 0) most_low[byte] = std::min(most, 15U);
      most_whole[byte] |= most << place.bit_offset % 8;
    }
  }
  parallel_ranges(dataset.rows, 4096, [&](size_t begin, size_t end) {
    u8 excess = 0;
    for (size_t row = begin; row < end; ++row) {
      const u8* record = dataset.records.data() + row * width;
      for (size_t i = 0; i < width; ++i) {
        excess |= static_cast<u8>((record[i] & 15) > most_low[i]) |
                  static_cast<u8>(record[i] > most_whole[i]);
      }
      for (const size_t feature : wide_features) {
        const FeaturePlace& place = layout.places[feature];
        excess |= static_cast<u8>(read_dense_value(dataset.bin_rows(), place, row) >= place.bins);
      }
    }
    file.require(excess == 0, "a bin is out of range");
  });
}

void check_sparse_values(const Dataset& dataset, const SectionReader& file) {
  const Layout& layout = dataset.layout;
  const auto& starts = dataset.sparse_starts;
  if (layout.sparse_values == 0)
    return file.require(starts.empty(), "the sparse rows do not match");
  file.require(starts.size() == dataset.rows + 1 && starts[0] == 0 &&
                   std::ranges::is_sorted(starts) &&
                   starts[dataset.rows] == dataset.sparse_values.size(),
               "the sparse rows do not match");
  std::vector<u32> feature_end;  // for each sparse value, where its feature's values end
  for (const FeaturePlace& place : layout.places) {
    if (place.bits != kSparseBits) continue;
    feature_end.insert(feature_end.end(), place.bins - 1, place.first_value + place.bins - 1);
  }
  parallel_ranges(dataset.rows, 4096, [&](size_t begin, size_t end) {
    for (size_t row = begin; row < end; ++row) {
      u32 least = 0;
      for (u64 i = starts[row]; i < starts[row + 1]; ++i) {
        const u32 value = dataset.sparse_values[i];
        file.require(value >= least && value < layout.sparse_values,
                     "a sparse bin is out of range");
        least = feature_end[value];
      }
    }
  });
}

Targets read_targets(SectionReader& file, size_t rows, bool has_events, const std::string& path) {
  Targets targets;
  if (file.version() == 1) {
    const auto labels = file.read<std::vector<float>>();
    targets.labels.assign(labels.begin(), labels.end());
  } else {
    targets.labels = file.read<std::vector<double>>();
  }
  targets.weights = file.read<std::vector<float>>();
  targets.initial_scores = file.read<std::vector<double>>();
  targets.query_starts = file.read<std::vector<u32>>();
  targets.positions = file.read<std::vector<i32>>();
  if (file.version() > 1) targets.fold_groups = file.read<std::vector<u64>>();
  if (has_events) targets.events = file.read<std::vector<float>>();
  targets.label_width = std::max<size_t>(targets.labels.size() / rows, 1);
  file.require(targets.fold_groups.size() == rows || targets.fold_groups.empty(),
               "the groups for folds do not match");
  targets.locate_label = [path](size_t row, size_t) {
    return fmt::format("{}: row {}", path, row);
  };
  file.require(targets.labels.size() % rows == 0, "the labels do not match");
  check_targets(targets, rows);
  return targets;
}

// They follow all else, for the features that the header lists.
void write_sources(const SourceColumns& sources, SectionWriter& file) {
  for (const auto& entry : sources.dates) file.write(*entry.second);
  for (const auto& entry : sources.texts) {
    file.write(entry.second->starts);
    file.write(entry.second->tokens);
  }
}

void read_sources(SectionReader& file, const InputSchema& schema, size_t rows,
                  SourceColumns& sources) {
  for (auto& [feature, dates] : sources.dates) {
    dates = std::make_shared<HostBuffer<double>>(file.read<HostBuffer<double>>());
    file.require(feature < schema.features && dates->size() == rows &&
                     schema.column(feature).type != ColumnType::kCategory,
                 "the dates do not match");
  }
  for (auto& [feature, texts] : sources.texts) {
    texts = std::make_shared<TokenLists>(
        TokenLists{file.read<HostBuffer<u64>>(), file.read<HostBuffer<u32>>()});
    file.require(feature < schema.features && texts->starts.size() == rows + 1 &&
                     std::ranges::is_sorted(texts->starts) &&
                     texts->starts[rows] == texts->tokens.size(),
                 "the words do not match");
  }
}

template <typename Map>
std::vector<size_t> keys_of(const Map& map) {
  std::vector<size_t> keys;
  keys.reserve(map.size());
  for (const auto& entry : map) keys.push_back(entry.first);
  return keys;
}

}  // namespace

bool is_binary_dataset(const std::string& path) { return has_signature(path, kFormat); }

void save_binary_dataset(const Dataset& dataset, const std::string& path) {
  Json settings = Json::object();
  for (const Setting& setting : dataset.binning->settings) settings[setting.key] = setting.value;
  const Json header{{"rows", dataset.rows},
                    {"schema", schema_to_json(dataset.binning->schema)},
                    {"parameters", settings},
                    {"columns", dataset.layout.bundles},
                    {"has_events", !dataset.targets.events.empty()},
                    {"dates", keys_of(dataset.sources.dates)},
                    {"texts", keys_of(dataset.sources.texts)}};
  SectionWriter file(path, kFormat);
  file.write(header.dump());
  write_features(dataset.features(), file);
  file.write(dataset.records);
  file.write(dataset.sparse_starts);
  file.write(dataset.sparse_values);
  file.write(dataset.raw_values);
  file.write(dataset.targets.labels);
  file.write(dataset.targets.weights);
  file.write(dataset.targets.initial_scores);
  file.write(dataset.targets.query_starts);
  file.write(dataset.targets.positions);
  file.write(dataset.targets.fold_groups);
  if (!dataset.targets.events.empty()) file.write(dataset.targets.events);
  write_sources(dataset.sources, file);
  file.commit();
}

Dataset load_binary_dataset(const std::string& path, bool maps) {
  SectionReader file(path, kFormat);
  maps = maps || std::filesystem::file_size(path) > usable_memory_bytes() / 2;
  const auto read_rows = [&]<typename Item>(HostBuffer<Item>& items) {
    items = maps ? file.map<Item>() : file.read<HostBuffer<Item>>();
  };
  const auto binning = std::make_shared<Binning>();
  size_t rows = 0;
  bool has_events = false;
  std::vector<Bundle> bundles;
  SourceColumns sources;
  read_json(file.read<std::string>(), path, [&](const Json& header) {
    header.at("rows").get_to(rows);
    has_events = header.value("has_events", false);
    header.at("columns").get_to(bundles);
    for (const size_t feature : header.value("dates", std::vector<size_t>()))
      sources.dates[feature];
    for (const size_t feature : header.value("texts", std::vector<size_t>()))
      sources.texts[feature];
    binning->schema = schema_from_json(header.at("schema"), path);
    Settings settings;
    for (const auto& item : header.at("parameters").items()) {
      settings.push_back({item.key(), item.value().get<std::string>(), path});
    }
    binning->settings = settings_with_role(Config(settings), Role::kBins);
  });
  file.require(rows > 0 && rows <= kMostRows, "the number of rows is out of range");
  binning->features = read_features(file, binning->schema.features);
  // Format 1 has that only in the bins.
  for (const BinnedFeature& feature : binning->features) {
    if (feature.mapper.is_categorical())
      binning->schema.columns[feature.index].type = ColumnType::kCategory;
  }
  check_bundles(bundles, binning->features, file);

  Dataset dataset(binning, Layout(binning->features, std::move(bundles)), rows);
  read_rows(dataset.records);
  read_rows(dataset.sparse_starts);
  read_rows(dataset.sparse_values);
  read_rows(dataset.raw_values);
  file.require(
      dataset.raw_values.empty() || dataset.raw_values.size() == rows * dataset.features().size(),
      "the raw values do not match");
  dataset.targets = read_targets(file, rows, has_events, path);
  read_sources(file, binning->schema, rows, sources);
  dataset.sources = std::move(sources);
  file.require_end();
  check_records(dataset, file);
  check_sparse_values(dataset, file);
  return dataset;
}

}  // namespace ramet
