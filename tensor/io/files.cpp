#include <milgrad/tensor/io/files.hpp>

#include <fcntl.h>
#include <unistd.h>

#include <cstring>
#include <random>
#include <system_error>
#include <utility>

namespace milgrad::io {

AtomicFile::AtomicFile(std::filesystem::path path) : path_(std::move(path)), temporary_(path_) {
  // A random name, since shards on several machines may share the folder.
  temporary_.replace_filename(
      fmt::format(".{}.{:08x}.part", path_.filename().string(), std::random_device()()));
  file_ = std::fopen(temporary_.c_str(), "wbx");
  require_success(file_ != nullptr);
}

AtomicFile::~AtomicFile() {
  if (file_ != nullptr) std::fclose(file_);
  std::remove(temporary_.c_str());
}

void AtomicFile::write(std::string_view bytes) {
  require_success(std::fwrite(bytes.data(), 1, bytes.size(), file_) == bytes.size());
}

void AtomicFile::commit() {
  require_success(std::fflush(file_) == 0 && fsync(fileno(file_)) == 0);
  require_success(std::fclose(std::exchange(file_, nullptr)) == 0);
  require_success(std::rename(temporary_.c_str(), path_.c_str()) == 0);
}

void AtomicFile::require_success(bool success) const {
  if (!success) throw std::system_error(errno, std::generic_category(), "cannot write " + path_.string());
}

void write_file(const std::filesystem::path& path, std::string_view bytes) {
  AtomicFile file(path);
  file.write(bytes);
  file.commit();
}

std::ifstream open_file(const std::filesystem::path& path) {
  std::error_code ignored;
  require(std::filesystem::exists(path, ignored), "no such file");
  require(std::filesystem::is_regular_file(path, ignored), "not a regular file");
  std::ifstream in(path, std::ios::binary);
  if (!in) fail("cannot be opened: {}", std::strerror(errno));
  return in;
}

void read_ahead(const std::filesystem::path& path) {
  constexpr off_t most = 256 << 20, step = 1 << 20;  // Linux takes only about so much at a call
  const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (file < 0) return;
  const off_t size = std::min(most, lseek(file, 0, SEEK_END));
  for (off_t offset = 0; offset < size; offset += step) {
#ifdef __APPLE__
    radvisory advice = {offset, step};
    fcntl(file, F_RDADVISE, &advice);
#else
    posix_fadvise(file, offset, step, POSIX_FADV_WILLNEED);
#endif
  }
  close(file);
}

std::int64_t stream_size(std::istream& in) { return in.seekg(0, std::ios::end).tellg(); }

void read_at(std::istream& in, std::int64_t offset, char* to, std::int64_t bytes) {
  require(bool(in.seekg(offset).read(to, bytes)), "the file is cut off before byte {}", offset + bytes);
}

std::string read_at(std::istream& in, std::int64_t offset, std::int64_t bytes) {
  std::string result(bytes, '\0');
  read_at(in, offset, result.data(), bytes);
  return result;
}

}  // namespace milgrad::io
