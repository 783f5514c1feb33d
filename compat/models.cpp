// Loading, saving, reading and editing a booster's trees.
#include "booster_handle.h"
#include "common/files.h"
#include "common/log.h"
#include "common/text.h"
#include "config/parameter_table.h"
#include "config/typed_parameters.h"
#include "model/model_file.h"
#include "model/model_json.h"

namespace ramet::compat {
namespace {

int load(int* rounds, BoosterHandle** out, FunctionRef<Model()> read) {
  return answer([&] {
    auto self = std::make_unique<BoosterHandle>();
    self->fixed = read();
    give(rounds, self->fixed.rounds());
    required(out, "out");
    *out = self.release();
  });
}

int with_model(BoosterHandle* handle, FunctionRef<void(const Model&)> body) {
  return answer_for(handle, [&](BoosterHandle& self) { body(*self.model()); });
}

Importance importance_of(int code) {
  if (code != 0 && code != 1) fail(ErrorKind::kArgument, "{} is not a type of importance", code);
  return static_cast<Importance>(code);
}

Model part_of(const Model& model, int first, int count, int importance) {
  Model part = model.slice(first, count);
  part.listed_importance = importance_of(importance);
  return part;
}

// The Python package adds its own categories below.
std::string text_of(Model model) {
  model.pandas_lists.clear();
  return model_to_text(model);
}

auto& leaf_of(auto& model, int tree, int leaf) {
  if (static_cast<size_t>(tree) >= model.trees.size() ||
      static_cast<size_t>(leaf) >= model.trees[tree].leaves.size())
    fail(ErrorKind::kArgument, "the model has no leaf {} in tree {}", leaf, tree);
  return model.trees[tree].leaves[leaf];
}

double bound_of(const Model& model, double sign) {
  double sum = 0;
  for (const Tree& tree : model.trees)
    sum += std::ranges::max(tree.leaves, {}, [&](const NodeStats& leaf) {
             return sign * leaf.value;
           }).value;
  return sum;
}

}  // namespace

LGBM_API int LGBM_BoosterCreateFromModelfile(const char* path, int* rounds, BoosterHandle** out) {
  return load(rounds, out, [&] { return load_model(required(path, "filename")); });
}

LGBM_API int LGBM_BoosterLoadModelFromString(const char* text, int* rounds, BoosterHandle** out) {
  return load(rounds, out,
              [&] { return model_from_text(required(text, "model_str"), "the model"); });
}

LGBM_API int LGBM_BoosterSaveModel(BoosterHandle* handle, int first, int count, int importance,
                                   const char* path) {
  return with_model(handle, [&](const Model& model) {
    write_file(required(path, "filename"), text_of(part_of(model, first, count, importance)));
  });
}

LGBM_API int LGBM_BoosterSaveModelToString(BoosterHandle* handle, int first, int count,
                                           int importance, int64_t room, int64_t* needed,
                                           char* text) {
  return with_model(handle, [&](const Model& model) {
    give_text(text_of(part_of(model, first, count, importance)), room, needed, text);
  });
}

LGBM_API int LGBM_BoosterDumpModel(BoosterHandle* handle, int first, int count, int importance,
                                   int64_t room, int64_t* needed, char* text) {
  return with_model(handle, [&](const Model& model) {
    give_text(model_to_json(part_of(model, first, count, importance)), room, needed, text);
  });
}

LGBM_API int LGBM_BoosterGetLoadedParam(BoosterHandle* handle, int64_t room, int64_t* needed,
                                        char* text) {
  return with_model(handle, [&](const Model& model) {
    for (const Setting& setting : model.parameters) {
      if (find_parameter(setting.key) != nullptr) continue;
      log(LogLevel::kWarning, "Ignoring unrecognized parameter '{}' found in model string.",
          setting.key);
    }
    give_text(
        typed_parameters(model.parameters).dump(-1, ' ', true, Json::error_handler_t::replace),
        room, needed, text);
  });
}

// The other's trees go first.
LGBM_API int LGBM_BoosterMerge(BoosterHandle* handle, BoosterHandle* other) {
  std::shared_ptr<const Model> earlier;
  if (answer_for(other, [&](BoosterHandle& self) { earlier = self.model(); }) != 0) return -1;
  return answer_for(handle, [&](BoosterHandle& self) {
    Model& model = self.model_to_change();
    if (earlier->outputs != model.outputs || earlier->schema.features > model.schema.features ||
        !earlier->schema.has_codes_of(model.schema))
      fail(ErrorKind::kArgument, "the two models differ in their classes, features or categories");
    model.trees.insert(model.trees.begin(), earlier->trees.begin(), earlier->trees.end());
  });
}

LGBM_API int LGBM_BoosterShuffleModels(BoosterHandle* handle, int first, int end) {
  return answer_for(handle, [&](BoosterHandle& self) {
    Model& model = self.model_to_change();
    const size_t last = std::min<size_t>(end > 0 ? end : model.rounds(), model.rounds());
    for (size_t round = std::max(first, 0); round + 1 < last; ++round) {
      const size_t other = round + 1 + mix(0, round) % (last - round - 1);
      std::swap_ranges(&model.trees[round * model.outputs],
                       &model.trees[(round + 1) * model.outputs],
                       &model.trees[other * model.outputs]);
    }
  });
}

LGBM_API int LGBM_BoosterGetLeafValue(BoosterHandle* handle, int tree, int leaf, double* value) {
  return with_model(handle,
                    [&](const Model& model) { give(value, leaf_of(model, tree, leaf).value); });
}

LGBM_API int LGBM_BoosterSetLeafValue(BoosterHandle* handle, int tree, int leaf, double value) {
  return answer_for(handle, [&](BoosterHandle& self) {
    leaf_of(self.model_to_change(), tree, leaf).value = value;
  });
}

LGBM_API int LGBM_BoosterGetLinear(BoosterHandle* handle, int* is_linear) {
  return with_model(handle, [&](const Model& model) {
    give(is_linear,
         std::ranges::any_of(model.trees, [](const Tree& tree) { return !tree.linear.empty(); }));
  });
}

LGBM_API int LGBM_BoosterGetNumClasses(BoosterHandle* handle, int* count) {
  return with_model(handle, [&](const Model& model) { give(count, model.outputs); });
}

LGBM_API int LGBM_BoosterNumModelPerIteration(BoosterHandle* handle, int* count) {
  return LGBM_BoosterGetNumClasses(handle, count);
}

LGBM_API int LGBM_BoosterGetCurrentIteration(BoosterHandle* handle, int* rounds) {
  return with_model(handle, [&](const Model& model) { give(rounds, model.rounds()); });
}

LGBM_API int LGBM_BoosterNumberOfTotalModel(BoosterHandle* handle, int* trees) {
  return with_model(handle, [&](const Model& model) { give(trees, model.trees.size()); });
}

LGBM_API int LGBM_BoosterGetNumFeature(BoosterHandle* handle, int* count) {
  return with_model(handle, [&](const Model& model) { give(count, model.schema.features); });
}

LGBM_API int LGBM_BoosterGetFeatureNames(BoosterHandle* handle, int slots, int* count, size_t room,
                                         size_t* needed, char** names) {
  return with_model(handle, [&](const Model& model) {
    give_texts(names_of(model.schema), slots, count, room, needed, names);
  });
}

LGBM_API int LGBM_BoosterValidateFeatureNames(BoosterHandle* handle, const char** names,
                                              int count) {
  return with_model(handle, [&](const Model& model) {
    if (static_cast<size_t>(count) != model.schema.features)
      fail(ErrorKind::kData, "the model has {} features, but the data has {}",
           model.schema.features, count);
    for (int i = 0; i < count; ++i) {
      if (model.schema.feature_name(i) != required(required(names, "data_names")[i], "a name"))
        fail(ErrorKind::kData, "Expected '{}' at position {} but found '{}'",
             model.schema.feature_name(i), i, names[i]);
    }
  });
}

LGBM_API int LGBM_BoosterFeatureImportance(BoosterHandle* handle, int rounds, int kind,
                                           double* results) {
  return with_model(handle, [&](const Model& model) {
    std::ranges::copy(model.slice(0, rounds).importance(importance_of(kind)),
                      required(results, "out_results"));
  });
}

LGBM_API int LGBM_BoosterGetUpperBoundValue(BoosterHandle* handle, double* bound) {
  return with_model(handle, [&](const Model& model) { give(bound, bound_of(model, 1)); });
}

LGBM_API int LGBM_BoosterGetLowerBoundValue(BoosterHandle* handle, double* bound) {
  return with_model(handle, [&](const Model& model) { give(bound, bound_of(model, -1)); });
}

}  // namespace ramet::compat
