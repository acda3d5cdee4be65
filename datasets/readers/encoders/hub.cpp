#include <milgrad/datasets/readers/encoders/hub.hpp>

#include <algorithm>
#include <cctype>
#include <chrono>
#include <cstdlib>
#include <fstream>
#include <thread>
#include <utility>

#include <milgrad/datasets/readers/cohort/words.hpp>
#include <milgrad/datasets/readers/sources/download.hpp>
#include <milgrad/tensor/io/files.hpp>

namespace milgrad::app {
namespace {

/// The first of these variables that is set, or else `otherwise`.
std::string hub_setting(std::initializer_list<const char*> variables, const std::string& otherwise = "") {
  for (const char* variable : variables) {
    const std::string value = environment(variable);
    if (!value.empty()) return value.starts_with("~/") ? environment("HOME") + value.substr(1) : value;
  }
  return otherwise;
}

bool hub_switch(std::initializer_list<const char*> variables) {
  return is_one_of(lower_case(hub_setting(variables)), "1 on yes true");
}

std::string hub_home() {
  return hub_setting({"HF_HOME"},
                     hub_setting({"XDG_CACHE_HOME"}, environment("HOME") + "/.cache") + "/huggingface");
}

std::string hub_endpoint() {
  const std::string given = hub_setting({"HF_ENDPOINT"}, "https://huggingface.co");
  return given.substr(0, given.find_last_not_of('/') + 1);
}

/// Empty if there is no such file.
std::string first_word_in(const std::filesystem::path& path) {
  std::string word;
  std::ifstream(path) >> word;
  return word;
}

/// From the environment, or as `hf auth login` has stored it.
std::string hub_token() {
  if (hub_switch({"HF_HUB_DISABLE_IMPLICIT_TOKEN"})) return "";
  std::string token = hub_setting({"HF_TOKEN", "HUGGING_FACE_HUB_TOKEN"});
  if (token.empty()) token = first_word_in(hub_setting({"HF_TOKEN_PATH"}, hub_home() + "/token"));
  std::erase_if(token, [](unsigned char letter) { return std::isspace(letter) != 0; });
  return token;
}

/// Such a name can be part of a URL and of a path, and leads out of no folder.
bool is_plain_name(std::string_view name) {
  const auto is_plain = [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '-' || c == '_' || c == '.';
  };
  return !name.empty() && name.size() <= 128 && name[0] != '.' && std::ranges::all_of(name, is_plain);
}

bool is_commit(const std::string& text) {
  return text.size() == 40 && text.find_first_not_of("0123456789abcdef") == std::string::npos;
}

/// A busy hub is asked again, unless it wants a long wait.
HttpReply ask_hub(const HttpRequest& request) {
  constexpr int most_tries = 3;
  constexpr long longest_wait = 10;
  for (int tries = 1;; ++tries) {
    HttpReply reply = send_request(request);
    const std::string wanted = reply.header("retry-after");
    const long seconds = wanted.empty() ? tries : std::strtol(wanted.c_str(), nullptr, 10);
    const bool is_busy = reply.status == 429 || reply.status >= 500;
    if (!is_busy || tries == most_tries || seconds > longest_wait) return reply;
    std::this_thread::sleep_for(std::chrono::seconds(seconds));
  }
}

/// The hub answers 401 for a name that it does not know, too.
[[noreturn]] void fail_with_status(const HttpReply& reply, const std::string& file_name) {
  const std::string code = reply.header("x-error-code");
  if (reply.status == 401 || reply.status == 403) {
    fail(
        "the hub answered {}: {}. For a gated or private model, ask for access on its page, and set HF_TOKEN "
        "to a token of that account",
        reply.status, code == "GatedRepo" ? "the model is gated" : "the name is wrong, or access is denied");
  }
  if (code == "RevisionNotFound") fail("the hub answered 404: the model has no such revision");
  if (reply.status == 404 && file_name == "model.safetensors")
    fail("the hub answered 404: there is no such file. {}", conversion_advice);
  if (reply.status == 404) fail("the hub answered 404: there is no such model, or it has no such file");
  if (reply.status == 429) fail("the hub answered 429: too many requests. Try again later, or set HF_TOKEN");
  fail("the hub answered {}", reply.status);
}

struct HubFile {
  std::string commit, etag;
  /// 0 if the hub does not say.
  std::uintmax_t size;
};

/// A large file lies on another host. The hub's redirect to it has the "linked" headers.
HubFile look_up_file(const std::string& url, const std::string& file_name) {
  const HttpReply reply = ask_hub({.url = url, .token = hub_token()});
  if (reply.status >= 400) fail_with_status(reply, file_name);
  std::string etag = reply.header("x-linked-etag"), size = reply.header("x-linked-size");
  if (etag.empty()) etag = reply.header("etag");
  if (etag.starts_with("W/")) etag.erase(0, 2);
  std::erase(etag, '"');
  if (size.empty() && reply.status == 200) size = reply.header("content-length");
  require(
      is_commit(reply.header("x-repo-commit")) && is_plain_name(etag),
      "the reply has no valid X-Repo-Commit and ETag, so it is not a hub's: check HF_ENDPOINT and the proxy");
  return {reply.header("x-repo-commit"), etag, std::strtoull(size.c_str(), nullptr, 10)};
}

}  // namespace

bool is_hub_name(const std::string& name) {
  const std::size_t slash = name.find('/');
  return slash != std::string::npos && name.find("--") == std::string::npos &&
         is_plain_name(name.substr(0, slash)) && is_plain_name(name.substr(slash + 1));
}

HubModel::HubModel(std::string name, EncoderOptions options)
    : name_(std::move(name)), options_(std::move(options)) {
  if (options_.revision.empty()) options_.revision = "main";
  require(is_hub_name(name_), "'{}' is no name of the form OWNER/NAME", name_);
  require(is_plain_name(options_.revision), "the revision '{}' is no commit, branch or tag",
          options_.revision);
  folder_ =
      std::filesystem::path(hub_setting({"HF_HUB_CACHE", "HUGGINGFACE_HUB_CACHE"}, hub_home() + "/hub")) /
      ("models--" + std::string(name_).replace(name_.find('/'), 1, "--"));
  commit_ =
      is_commit(options_.revision) ? options_.revision : first_word_in(folder_ / "refs" / options_.revision);
  if (!is_commit(commit_)) commit_.clear();
}

std::filesystem::path HubModel::file(const std::string& file_name) {
  const auto path = [&] { return folder_ / "snapshots" / commit_ / file_name; };
  if (!commit_.empty() && exists(path())) return path();
  try {
    require(!options_.offline && !is_offline() && !hub_switch({"HF_HUB_OFFLINE", "TRANSFORMERS_OFFLINE"}),
            "offline mode is on");
    download_file(file_name);
  } catch (const Error& error) {
    fail(
        "the encoder {0} is no folder, and its {1} is not in the cache and cannot be downloaded: {2}.\n"
        "Run once with access to {3} (HF_ENDPOINT names a mirror), or copy {4} from a machine that has it, "
        "or "
        "give a folder with the model's files as the encoder",
        name_, file_name, error.what(), hub_endpoint(), folder_.string());
  }
  return path();
}

/// It takes no lock: each file gets its name in one step, and two processes would write the same bytes.
void HubModel::download_file(const std::string& file_name) {
  const auto url = [&](const std::string& revision) {
    return fmt::format("{}/{}/resolve/{}/{}", hub_endpoint(), name_, revision, file_name);
  };
  const bool knows_commit = !commit_.empty();
  const std::string address = url(knows_commit ? commit_ : options_.revision);
  const HubFile remote = look_up_file(address, file_name);
  require(!knows_commit || remote.commit == commit_, "the hub offers the commit {} in place of {}",
          remote.commit, commit_);
  commit_ = remote.commit;

  const std::filesystem::path blob = folder_ / "blobs" / remote.etag;
  if (!exists(blob)) {
    create_directories(blob.parent_path());
    io::AtomicFile part(blob);
    std::uintmax_t size = 0;
    const auto receive = [&](std::string_view bytes, double share) {
      size += bytes.size();
      require(remote.size == 0 || size <= remote.size, "it has more than its {} bytes", remote.size);
      part.write(bytes);
      if (options_.on_download) options_.on_download(file_name, share);
    };
    const HttpReply reply = ask_hub({url(commit_), hub_token(), receive});
    if (reply.status != 200) fail_with_status(reply, file_name);
    require(size > 0 && size >= remote.size, "it was cut off after {} bytes", size);
    part.commit();
  }

  const std::filesystem::path link = folder_ / "snapshots" / commit_ / file_name;
  create_directories(link.parent_path());
  std::error_code failure;
  if (!exists(link)) remove(link);  // a link whose blob is gone
  create_symlink("../../blobs/" + remote.etag, link, failure);
  if (!exists(link)) rename(blob, link);  // a file system without links holds the file itself
  if (knows_commit) return;
  create_directories(folder_ / "refs");
  io::write_file(folder_ / "refs" / options_.revision, commit_);
}

}  // namespace milgrad::app
