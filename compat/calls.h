// What all of LightGBM's functions share. Some messages start as LightGBM's do, since its clients
// match on them.
#pragma once

#include <span>
#include <string>

#include "c_api/boundary.h"
#include "config/config.h"
#include "io/input_schema.h"

#define LGBM_API extern "C" __attribute__((visibility("default")))

namespace ramet::compat {

// These return 0, or -1 after a failure.
int answer(FunctionRef<void()> body) noexcept;
int answer(const char* parameters, FunctionRef<void(const Config&)> body) noexcept;

Settings parse(const char* parameters);
// One that follows LightGBM's conventions.
Config config_of(const Settings& settings);

// With the config's threads and verbosity in force.
void run_with(const Config& config, FunctionRef<void()> body);

template <typename Value>
void give(Value* target, auto value) {
  *required(target, "a place for the result") = static_cast<Value>(value);
}

// The caller learns how much room is needed, and gets the text if it gave that much.
void give_text(const std::string& text, int64_t room, int64_t* needed, char* target);
void give_texts(std::span<const std::string> texts, int slots, int* count, size_t room,
                size_t* needed, char** targets);

std::vector<std::string> names_of(const InputSchema& schema);

}  // namespace ramet::compat
