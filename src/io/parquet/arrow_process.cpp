#include "io/parquet/arrow_process.h"

#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>

#include "common/embedded_source.h"
#include "common/files.h"
#include "common/text.h"
#include "io/parquet/python_choice.h"

namespace ramet {
namespace {

// Returns 0 if it cannot be started.
pid_t start_python(std::string python, int socket) {
  // Python would otherwise import modules from the current folder, which may be anyone's.
  std::string script = "import sys; sys.path = [folder for folder in sys.path if folder]\n";
  script +=
      std::ranges::find(embedded_files(), "io/parquet/arrow_process.py", &EmbeddedFile::path)->text;
  std::string option = "-c";
  const std::array<char*, 4> arguments{python.data(), option.data(), script.data(), nullptr};
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, socket, STDIN_FILENO);
  pid_t child = 0;
  const int error =
      posix_spawnp(&child, arguments[0], &actions, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  return error == 0 ? child : 0;
}

}  // namespace

ArrowProcess::ArrowProcess(std::string path) : path_(std::move(path)) {
  const std::string python = python_for_parquet();
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
    fail(ErrorKind::kFile, "{}: {}", path_, errno_text());
  socket_ = ends[0];
  child_ = start_python(python, ends[1]);
  close(ends[1]);
  std::byte greeting{};
  if (try_to_receive({&greeting, 1})) return;
  stop();
  fail(ErrorKind::kFile,
       "{}: Parquet needs a Python with PyArrow, which {} is not. Run `pip install pyarrow` for "
       "it, or name another in the variable RAMET_PYTHON",
       path_, python);
}

void ArrowProcess::stop() const {
  if (child_ != 0) {
    kill(child_, SIGKILL);
    while (waitpid(child_, nullptr, 0) < 0 && errno == EINTR) continue;
  }
  close(socket_);
}

void ArrowProcess::request(const Json& message, std::span<const std::byte> payload) const {
  const std::string text = message.dump(-1, ' ', false, Json::error_handler_t::replace);
  const u64 size = text.size();
  for (std::span<const std::byte> rest :
       {std::span<const std::byte>(std::as_bytes(std::span(&size, 1))),
        std::as_bytes(std::span(text)), payload}) {
    while (!rest.empty()) {
      const ssize_t sent = send(socket_, rest.data(), rest.size(), MSG_NOSIGNAL);
      if (sent < 0 && errno != EINTR) fail(ErrorKind::kFile, "{}: PyArrow has stopped", path_);
      rest = rest.subspan(std::max<ssize_t>(sent, 0));
    }
  }
}

Json ArrowProcess::reply() const {
  u64 size = 0;
  receive(std::as_writable_bytes(std::span(&size, 1)));
  std::string text(size, '\0');
  receive(std::as_writable_bytes(std::span(text)));
  Json message = parse_json(text, path_);
  if (message.contains("error"))
    fail(ErrorKind::kData, "{}: {}", path_, escaped(message["error"].get<std::string>()));
  return message;
}

void ArrowProcess::receive(std::span<std::byte> bytes) const {
  if (!try_to_receive(bytes)) fail(ErrorKind::kFile, "{}: PyArrow has stopped", path_);
}

bool ArrowProcess::try_to_receive(std::span<std::byte> bytes) const {
  while (!bytes.empty()) {
    const ssize_t got = recv(socket_, bytes.data(), bytes.size(), MSG_WAITALL);
    if (got == 0 || (got < 0 && errno != EINTR)) return false;
    bytes = bytes.subspan(std::max<ssize_t>(got, 0));
  }
  return true;
}

}  // namespace ramet
