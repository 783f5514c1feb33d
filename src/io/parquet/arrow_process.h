#pragma once

#include <sys/types.h>

#include <span>
#include <string>

#include "common/json.h"

namespace ramet {

// A Python process that runs arrow_process.py, which has the protocol. Arrow's C++ library has no
// stable interface and most distributions lack it, whereas PyArrow installs anywhere.
class ArrowProcess {
 public:
  // Messages name `path`.
  explicit ArrowProcess(std::string path);
  ArrowProcess(const ArrowProcess&) = delete;
  ArrowProcess& operator=(const ArrowProcess&) = delete;
  ~ArrowProcess() { stop(); }

  void request(const Json& message, std::span<const std::byte> payload = {}) const;
  // Throws the error that it reports, if any.
  Json reply() const;
  // The bytes that a reply has announced.
  void receive(std::span<std::byte> bytes) const;

 private:
  bool try_to_receive(std::span<std::byte> bytes) const;
  void stop() const;

  std::string path_;
  int socket_ = -1;
  pid_t child_ = 0;
};

}  // namespace ramet
