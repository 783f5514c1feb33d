#include "ocl/devices.h"

namespace ramet::ocl {

const DeviceList& list_devices() {
  static const DeviceList none{
      {}, "This Ramet was built without OpenCL; build it with -DRAMET_OPENCL=ON."};
  return none;
}

}  // namespace ramet::ocl
