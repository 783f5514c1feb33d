#pragma once

namespace ramet::ocl {

// Opens the ICD loader, which every cl* function goes through. Returns false if it is not
// installed.
bool open_loader();

// Throws in a process that was forked after its parent had used OpenCL.
void refuse_if_inherited();

}  // namespace ramet::ocl
