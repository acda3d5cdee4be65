#include <milgrad/datasets/readers/sources/bytes.hpp>

#include <zlib.h>

#include <milgrad/tensor/io/files.hpp>

namespace milgrad::app {
namespace {

ByteSource stored_bytes(const std::filesystem::path& path) {
  return bytes_of(std::make_shared<std::ifstream>(io::open_file(path)));
}

/// Not zlib's gzread, which ends in silence where a file's next member is damaged.
class Gunzip {
 public:
  explicit Gunzip(ByteSource in) : in_(std::move(in)) {
    if (inflateInit2(&stream_, MAX_WBITS + 16) != Z_OK) throw std::bad_alloc();
  }
  ~Gunzip() { inflateEnd(&stream_); }
  Gunzip(const Gunzip&) = delete;
  Gunzip& operator=(const Gunzip&) = delete;

  std::string next(std::size_t count) {
    std::string bytes(count, '\0');
    stream_.next_out = reinterpret_cast<Bytef*>(bytes.data());
    stream_.avail_out = uInt(count);
    while (stream_.avail_out > 0 && has_input()) {
      if (at_member_end_ && *stream_.next_in == 0) {  // zeros may pad a file
        ++stream_.next_in;
        --stream_.avail_in;
        continue;
      }
      const int status = inflate(&stream_, Z_NO_FLUSH);
      require(status == Z_OK || status == Z_STREAM_END,
              "the gzip file is damaged, or has something after its end");
      at_member_end_ = status == Z_STREAM_END;
      if (at_member_end_) inflateReset(&stream_);
    }
    require(stream_.avail_out == 0 || at_member_end_, "the gzip file is cut off");
    bytes.resize(count - stream_.avail_out);
    return bytes;
  }

 private:
  bool has_input() {
    if (stream_.avail_in > 0) return true;
    packed_ = in_(1 << 16);
    stream_.next_in = reinterpret_cast<Bytef*>(packed_.data());
    stream_.avail_in = uInt(packed_.size());
    return !packed_.empty();
  }

  ByteSource in_;
  std::string packed_;
  z_stream stream_{};
  bool at_member_end_ = false;
};

bool is_gzipped(const std::filesystem::path& path) { return stored_bytes(path)(2) == "\x1f\x8b"; }

}  // namespace

ByteSource bytes_of(std::shared_ptr<std::istream> stream) {
  return [in = std::move(stream)](std::size_t count) {
    std::string bytes(count, '\0');
    require(!in->read(bytes.data(), std::streamsize(count)).bad(), "the file cannot be read");
    bytes.resize(in->gcount());
    return bytes;
  };
}

ByteSource gunzipped(ByteSource packed) {
  return
      [file = std::make_shared<Gunzip>(std::move(packed))](std::size_t count) { return file->next(count); };
}

ByteSource open_bytes(const std::filesystem::path& path) {
  return is_gzipped(path) ? gunzipped(stored_bytes(path)) : stored_bytes(path);
}

std::size_t most_bytes_in(const std::filesystem::path& path) {
  constexpr std::size_t best_ratio_of_gzip = 1032;
  const std::size_t ratio = is_gzipped(path) ? best_ratio_of_gzip : 1;
  return ratio * std::filesystem::file_size(path);
}

WatchedFile::State WatchedFile::state() const {
  std::error_code gone;  // then both are values that no file has
  return {std::filesystem::file_size(path, gone), std::filesystem::last_write_time(path, gone)};
}

void WatchedFile::require_unchanged() const {
  require(state() == state_,
          "the file has been changed or removed since it was checked: run the command again");
}

}  // namespace milgrad::app
