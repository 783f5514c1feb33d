#include "cuda/stream.h"

#include <array>
#include <map>
#include <mutex>
#include <set>
#include <vector>

#include "common/error.h"
#include "common/lasting_memory.h"
#include "common/log.h"
#include "common/parallel.h"
#include "cuda/library.h"

namespace ramet::cuda {
namespace {

using ocl::Buffer;
using ocl::Kernel;

// The numbers of CUpointer_attribute, CUmemorytype and CUdevice_attribute.
constexpr int kMemoryTypeOfPointer = 2;
constexpr int kOrdinalOfPointer = 9;
constexpr unsigned kDeviceMemory = 2;
constexpr int kMultiprocessors = 16;
constexpr int kMajorCapability = 75;
constexpr int kMinorCapability = 76;

int ordinal_of(const void* memory, std::string_view name) {
  unsigned type = 0;
  if (try_call("cuPointerGetAttribute", &type, kMemoryTypeOfPointer, memory) != 0 ||
      type != kDeviceMemory)
    fail(ErrorKind::kArgument, "{} is not in the memory of a CUDA device", name);
  int ordinal = 0;
  call("cuPointerGetAttribute", &ordinal, kOrdinalOfPointer, memory);
  return ordinal;
}

// It lives to the end of the process, as the context that it holds does for other libraries.
struct SharedDevice {
  static SharedDevice& of(int ordinal) {
    static std::mutex mutex;
    static auto* const devices = new std::map<int, SharedDevice>();
    const std::lock_guard lock(mutex);
    return devices->try_emplace(ordinal, ordinal).first->second;
  }

  explicit SharedDevice(int ordinal) {
    int device = 0;
    call("cuDeviceGet", &device, ordinal);
    const auto attribute = [&](int which) {
      int value = 0;
      call("cuDeviceGetAttribute", &value, which, device);
      return value;
    };
    std::array<char, 256> name{};
    call("cuDeviceGetName", name.data(), static_cast<int>(name.size()), device);
    call("cuDeviceTotalMem_v2", &info.memory_bytes, device);
    info.name = name.data();
    info.device_id = ordinal;
    info.kind = ocl::DeviceKind::kGpu;
    info.has_fp64 = true;
    info.compute_units = attribute(kMultiprocessors);
    info.buffer_bytes = info.memory_bytes / 4;
    info.local_bytes = size_t{48} << 10;
    architecture = 10 * attribute(kMajorCapability) + attribute(kMinorCapability);
    call("cuDevicePrimaryCtxRetain", &context, device);
  }

  // The context must be current.
  void* module(std::string_view file, const std::string& defines) {
    const std::lock_guard lock(mutex);
    void*& loaded = modules[fmt::format("{} {}", file, defines)];
    if (loaded == nullptr)
      call("cuModuleLoadData", &loaded, compile(file, defines, architecture).data());
    return loaded;
  }

  // The context must be current. Copies of pinned memory are several times as fast. Returns whether
  // the memory is of that kind.
  bool pin_if_lasting(const std::byte* start) {
    constexpr unsigned kForAllContexts = 1;
    const std::span<std::byte> memory = lasting_memory_at(start);
    const std::lock_guard lock(mutex);
    if (memory.empty() || !pinned.insert(start).second) return !memory.empty();
    const int status =
        try_call("cuMemHostRegister_v2", memory.data(), memory.size(), kForAllContexts);
    if (status != 0)
      log(LogLevel::kDebug, "CUDA cannot pin the staging memory (status {})", status);
    return true;
  }

  ocl::DeviceInfo info;
  std::set<const std::byte*> pinned;
  std::mutex staging_mutex;
  std::byte* staging = nullptr;  // pinned at first use
  int architecture = 0;
  void* context = nullptr;
  std::mutex mutex;
  std::map<std::string, void*> modules;
};

// Makes a context the calling thread's for as long as it lives.
class InContext {
 public:
  explicit InContext(void* context) : is_pushed_(try_call("cuCtxPushCurrent_v2", context) == 0) {}
  InContext(const InContext&) = delete;
  InContext& operator=(const InContext&) = delete;
  ~InContext() {
    void* left = nullptr;
    if (is_pushed_) try_call("cuCtxPopCurrent_v2", &left);
  }

 private:
  bool is_pushed_;
};

class Stream final : public ocl::Launcher {
 public:
  Stream(void* stream, SharedDevice& shared, const Config& config)
      : stream_(stream),
        shared_(shared),
        info_(ocl::capped(shared.info, ocl::DeviceSettings(config))) {}

  ~Stream() override {
    if (is_idle_) return;
    const InContext current(shared_.context);
    try_call("cuStreamSynchronize", stream_);
  }

  void check_stream() const {
    const InContext current(shared_.context);
    void* context = nullptr;
    call("cuStreamGetCtx", stream_, &context);
    if (context != shared_.context) {
      fail(ErrorKind::kArgument,
           "the stream is not of the primary context of CUDA device {}, where the arrays are",
           info_.device_id);
    }
  }

  const ocl::DeviceInfo& device() const override { return info_; }
  const void* context() const override { return shared_.context; }

  Buffer allocate(size_t bytes) override {
    if (bytes == 0) return {};
    const InContext current(shared_.context);
    void* memory = nullptr;
    check(try_call("cuMemAlloc_v2", &memory, bytes), fmt::format("allocating {} bytes", bytes));
    const auto release = [context = shared_.context](void* done) {
      const InContext its_own(context);
      try_call("cuMemFree_v2", done);
    };
    return {std::shared_ptr<void>(memory, release), memory, bytes};
  }

  Buffer borrow(const void* memory, i64 begin, i64 end, std::string_view name) override {
    for (const i64 offset : {begin, std::max(begin, end - 1)})
      require_own(static_cast<const char*>(memory) + offset, name);
    return {nullptr, const_cast<void*>(memory), info_.memory_bytes};
  }

  Kernel kernel(std::string_view file, std::string_view name, const std::string& defines,
                size_t group_size) override {
    const InContext current(shared_.context);
    Kernel made{nullptr, nullptr, std::string(name), group_size};
    call("cuModuleGetFunction", &made.handle,
         shared_.module(file, ocl::device_defines(info_, group_size) + ' ' + defines),
         made.name.c_str());
    return made;
  }

  size_t free_bytes() const override {
    const InContext current(shared_.context);
    size_t free = 0;
    size_t total = 0;
    call("cuMemGetInfo_v2", &free, &total);
    return std::min(free, info_.memory_bytes);
  }

  void finish() override {
    const InContext current(shared_.context);
    is_idle_ = true;
    check(try_call("cuStreamSynchronize", stream_), "running the queued kernels");
  }

  void write(const Buffer& buffer, size_t offset, std::span<const std::byte> from) override {
    if (from.empty()) return;
    const InContext current(shared_.context);
    shared_.pin_if_lasting(from.data());
    call("cuMemcpyHtoDAsync_v2", static_cast<char*>(buffer.handle) + offset, from.data(),
         from.size(), stream_);
    finish();
  }

  void read(const Buffer& buffer, size_t offset, std::span<std::byte> to) override {
    if (to.empty()) return;
    const InContext current(shared_.context);
    const auto copy_to = [&](std::byte* target, size_t done, size_t bytes) {
      call("cuMemcpyDtoHAsync_v2", target, static_cast<char*>(buffer.handle) + offset + done, bytes,
           stream_);
      finish();
    };
    constexpr size_t kStagingBytes = size_t{32} << 20;
    if (shared_.pin_if_lasting(to.data()) || to.size() < kStagingBytes / 8)
      return copy_to(to.data(), 0, to.size());
    const std::lock_guard lock(shared_.staging_mutex);
    if (shared_.staging == nullptr) call("cuMemAllocHost_v2", &shared_.staging, kStagingBytes);
    for (size_t done = 0; done < to.size(); done += kStagingBytes) {
      const size_t bytes = std::min(kStagingBytes, to.size() - done);
      copy_to(shared_.staging, done, bytes);
      copy_in_parallel(&to[done], shared_.staging, bytes);
    }
  }

 private:
  // The columns of a matrix lie in one allocation, so only the first needs the driver.
  void require_own(const char* byte, std::string_view name) {
    const auto address = reinterpret_cast<std::uintptr_t>(byte);
    if (address - own_start_ < own_bytes_) return;
    const InContext current(shared_.context);
    if (const int ordinal = ordinal_of(byte, name); ordinal != info_.device_id) {
      fail(ErrorKind::kArgument, "{} is on CUDA device {}, but other arrays are on device {}", name,
           ordinal, info_.device_id);
    }
    if (try_call("cuMemGetAddressRange_v2", &own_start_, &own_bytes_, byte) != 0) own_bytes_ = 0;
  }

  void launch(const Kernel& kernel, size_t groups, std::span<const Argument> arguments) override {
    const InContext current(shared_.context);
    is_idle_ = false;
    std::vector<const void*> values;
    for (const Argument& argument : arguments) values.push_back(argument.value);
    check(try_call("cuLaunchKernel", kernel.handle, static_cast<unsigned>(groups), 1U, 1U,
                   static_cast<unsigned>(kernel.group_size), 1U, 1U, 0U, stream_, values.data(),
                   nullptr),
          kernel.name);
  }

  void* stream_;
  SharedDevice& shared_;
  ocl::DeviceInfo info_;
  bool is_idle_ = true;
  // The last allocation that was found to be this device's.
  std::uintptr_t own_start_ = 0;
  size_t own_bytes_ = 0;
};

}  // namespace

std::unique_ptr<ocl::Launcher> open_stream(void* stream, const void* memory, const Config& config) {
  call("cuInit", 0U);
  auto launcher =
      std::make_unique<Stream>(stream, SharedDevice::of(ordinal_of(memory, "an array")), config);
  launcher->check_stream();
  return launcher;
}

}  // namespace ramet::cuda
