#include <milgrad/datasets/readers/bytes.hpp>

#include <zlib.h>

#include <memory>

#include <milgrad/tensor/io/files.hpp>

namespace milgrad::detail {

ByteSource open_bytes(const std::filesystem::path& path) {
  open_file(path);  // for its messages
  const std::shared_ptr<gzFile_s> file(gzopen(path.c_str(), "rb"), gzclose);
  require(file != nullptr, "cannot be opened");
  return [file](std::size_t count) {
    std::string bytes(count, '\0');
    const int got = gzread(file.get(), bytes.data(), unsigned(count));
    int status = Z_OK;
    gzerror(file.get(), &status);
    require(status != Z_BUF_ERROR, "the gzip file is cut off");
    require(got >= 0, "the file is damaged, or cannot be read");
    bytes.resize(got);
    return bytes;
  };
}

ByteSource bytes_in_memory(std::string_view bytes) {
  return [bytes](std::size_t count) mutable {
    std::string part(bytes.substr(0, count));
    bytes.remove_prefix(part.size());
    return part;
  };
}

}  // namespace milgrad::detail
