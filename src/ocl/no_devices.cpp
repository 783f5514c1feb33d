#include "common/error.h"
#include "ocl/known_answers.h"
#include "ocl/launcher.h"

namespace ramet::ocl {

const DeviceList& list_devices() {
  static const DeviceList none{
      {}, "This Ramet was built without OpenCL; build it with -DRAMET_OPENCL=ON."};
  return none;
}

bool is_inherited() { return false; }
bool is_any_device_open() { return false; }

std::unique_ptr<Launcher> open_queue(const DeviceInfo& /*device*/) {
  fail(ErrorKind::kDevice, "{}", list_devices().advice);
}

std::unique_ptr<Launcher> borrow_queue(void* /*command_queue*/, const Config& /*config*/) {
  return open_queue({});
}

void check_known_answers(Launcher& /*launcher*/) { open_queue({}); }

}  // namespace ramet::ocl
