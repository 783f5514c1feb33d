#include "calls.h"

#include <atomic>
#include <cstring>

#include "common/call_scope.h"
#include "common/json.h"
#include "common/text.h"
#include "config/parameter_table.h"

namespace ramet::compat {
namespace {

std::atomic<int> most_threads = -1;

// LightGBM keeps the last one that a thread has given.
thread_local int last_verbosity = 1;

// LightGBM passes over the metrics that it does not know.
std::string known_metrics(const Parameter& parameter, std::string_view list) {
  std::vector<std::string> known;
  for (const std::string_view name : split(list, ',')) {
    try {
      Config trial;
      parameter.assign(trial, name);
      known.emplace_back(name);
    } catch (const Error&) {
      log(LogLevel::kWarning, "the unknown metric {} is ignored", in_quotes(name));
    }
  }
  return known.empty() ? "none" : join(known, ",");
}

void take_as_lightgbm_does(Setting& setting) {
  const Parameter* parameter = find_parameter(setting.key);
  if (parameter == nullptr || setting.value.empty()) return;
  if (parameter->name == "metric") setting.value = known_metrics(*parameter, setting.value);
  // Seeds of any size wrap.
  if (const auto seed = parse_number<i64>(setting.value); seed && parameter->name.ends_with("seed"))
    setting.value = std::to_string(static_cast<i32>(*seed));
}

}  // namespace

int answer(FunctionRef<void()> body) noexcept {
  return guarded([&] {
           const CallScope scope(most_threads, last_verbosity);
           body();
         }) == RAMET_OK
             ? 0
             : -1;
}

int answer(const char* parameters, FunctionRef<void(const Config&)> body) noexcept {
  return answer([&] {
    const Config config = config_of(parse(parameters));
    run_with(config, [&] { body(config); });
  });
}

Config config_of(const Settings& settings) {
  Config config(settings);
  config.follows_lightgbm = true;
  return config;
}

Settings parse(const char* parameters) {
  Settings settings;
  for (const std::string_view word :
       split_parameter_string(parameters == nullptr ? "" : parameters)) {
    if (word.find('=') == std::string_view::npos) {
      log(LogLevel::kWarning, "Unknown parameter {}", word);
    } else {
      settings.push_back(parse_setting(word));
    }
  }
  std::ranges::for_each(settings, take_as_lightgbm_does);
  const auto is_verbosity = [](const Setting& setting) {
    return find_parameter(setting.key) == find_parameter("verbosity");
  };
  // A main name beats its aliases, wherever it stands.
  std::stable_partition(settings.begin(), settings.end(), [](const Setting& setting) {
    const Parameter* parameter = find_parameter(setting.key);
    return parameter != nullptr && parameter->name == setting.key;
  });
  if (const auto given = std::ranges::find_if(settings, is_verbosity); given != settings.end()) {
    last_verbosity = parse_number<int>(given->value).value_or(last_verbosity);
  } else {
    settings.push_back({"verbosity", std::to_string(last_verbosity), {}});
  }
  return settings;
}

void run_with(const Config& config, FunctionRef<void()> body) {
  const int most = most_threads;
  const bool is_capped = most > 0 && (config.num_threads <= 0 || config.num_threads > most);
  const CallScope scope(is_capped ? most : config.num_threads, config.verbosity);
  body();
}

void give_text(const std::string& text, int64_t room, int64_t* needed, char* target) {
  give(needed, text.size() + 1);
  if (*needed <= room) std::memcpy(required(target, "the buffer"), text.c_str(), *needed);
}

void give_texts(std::span<const std::string> texts, int slots, int* count, size_t room,
                size_t* needed, char** targets) {
  give(count, texts.size());
  give(needed, 0);
  for (int i = 0; i < *count; ++i) {
    *needed = std::max(*needed, texts[i].size() + 1);
    if (i >= slots || room == 0) continue;
    char* target = required(required(targets, "the buffers")[i], "a buffer");
    target[texts[i].copy(target, room - 1)] = '\0';
  }
}

std::vector<std::string> names_of(const InputSchema& schema) {
  std::vector<std::string> names(schema.features);
  for (size_t feature = 0; feature < names.size(); ++feature)
    names[feature] = schema.feature_name(feature);
  return names;
}

LGBM_API const char* LGBM_GetLastError() { return ramet_last_error(); }

LGBM_API int LGBM_DumpParamAliases(int64_t room, int64_t* needed, char* text) {
  return answer([&] {
    Json table;
    for (const Parameter& parameter : parameter_table())
      table[std::string(parameter.name)] = split(parameter.aliases, ' ');
    give_text(table.dump(), room, needed, text);
  });
}

LGBM_API int LGBM_RegisterLogCallback(void (*callback)(const char*)) {
  return answer([&] {
    if (callback == nullptr) return set_log_sink({});
    set_log_sink([=](LogLevel level, std::string_view message) {
      // Clients gather pieces until a line break comes by itself.
      callback(std::string(trim(log_line(level, message))).c_str());
      callback("\n");
    });
  });
}

LGBM_API int LGBM_SetMaxThreads(int threads) {
  most_threads = threads > 0 ? threads : -1;
  return 0;
}

LGBM_API int LGBM_GetMaxThreads(int* threads) {
  return answer([&] { give(threads, most_threads.load()); });
}

LGBM_API int LGBM_NetworkInit(const char* /*machines*/, int /*port*/, int /*time_out*/,
                              int /*count*/) {
  return answer([] {
    fail(ErrorKind::kArgument,
         "LightGBM's network is not supported; Ramet trains on several machines through MPI");
  });
}

LGBM_API int LGBM_NetworkInitWithFunctions(int count, int /*rank*/, void* /*scatter*/,
                                           void* /*gather*/) {
  return count > 1 ? LGBM_NetworkInit(nullptr, 0, 0, count) : 0;
}

LGBM_API int LGBM_NetworkFree() { return 0; }

}  // namespace ramet::compat
