#include "training/checkpoint.h"

#include "harness.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* bytes, size_t size) {
  return ramet::fuzz_file(bytes, size, ramet::parameters_of_checkpoint);
}
