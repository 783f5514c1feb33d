#pragma once

namespace ramet::ocl {

// Opens the ICD loader, which every cl* function goes through. Returns false if it is not
// installed.
bool open_loader();

}  // namespace ramet::ocl
