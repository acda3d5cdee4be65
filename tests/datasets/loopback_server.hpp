#pragma once

#include <arpa/inet.h>
#include <poll.h>
#include <unistd.h>

#include <atomic>
#include <mutex>
#include <thread>

#include <milgrad/tests/application.hpp>

/// Gives each request, as its whole text, to `answer`.
class LoopbackServer {
 public:
  explicit LoopbackServer(const std::function<std::string(const std::string&)>& answer)
      : socket_(socket(AF_INET, SOCK_STREAM, 0)) {
    sockaddr_in address{};
    address.sin_family = AF_INET;
    address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    socklen_t size = sizeof address;
    auto* generic = reinterpret_cast<sockaddr*>(&address);
    REQUIRE((bind(socket_, generic, size) == 0 && listen(socket_, 4) == 0 &&
             getsockname(socket_, generic, &size) == 0));
    url = fmt::format("http://127.0.0.1:{}", ntohs(address.sin_port));
    thread_ = std::thread([this, answer] { serve(answer); });
  }
  ~LoopbackServer() {
    is_stopping_ = true;
    thread_.join();
    close(socket_);
  }

  /// How many requests so far had this text in them.
  Index count(const std::string& part) {
    const std::lock_guard lock(mutex_);
    return std::ranges::count_if(
        requests_, [&](const std::string& text) { return text.find(part) != std::string::npos; });
  }
  std::string url;

 private:
  void serve(const std::function<std::string(const std::string&)>& answer) {
    while (!is_stopping_) {
      pollfd waiting = {socket_, POLLIN, 0};
      if (poll(&waiting, 1, 5) <= 0) continue;
      const int client = accept(socket_, nullptr, nullptr);
      std::string request(4096, '\0');
      request.resize(std::max<ssize_t>(0, recv(client, request.data(), request.size(), 0)));
      const std::lock_guard lock(mutex_);
      requests_.push_back(request);
      std::string reply = answer(request);
      if (request.starts_with("HEAD")) reply.resize(reply.find("\r\n\r\n") + 4);
      send(client, reply.data(), reply.size(), MSG_NOSIGNAL);
      close(client);
    }
  }

  int socket_;
  std::atomic<bool> is_stopping_ = false;
  std::mutex mutex_;
  std::vector<std::string> requests_;
  std::thread thread_;
};
