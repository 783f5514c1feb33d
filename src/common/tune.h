#pragma once
#include <cstdlib>
#define TUNE(name, fallback)                                                                     \
  (std::getenv("T_" #name) ? static_cast<decltype(fallback)>(std::atof(std::getenv("T_" #name))) \
                           : (fallback))
