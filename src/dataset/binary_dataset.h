#pragma once

#include <string>

#include "dataset/dataset.h"

namespace ramet {

// Whether the file starts as a binary dataset does.
bool is_binary_dataset(const std::string& path);

void save_binary_dataset(const Dataset& dataset, const std::string& path);
// The bins stay in the file, mapped, if that is asked for or if they would fill half the memory.
Dataset load_binary_dataset(const std::string& path, bool maps = false);

}  // namespace ramet
