// The hub client, against servers on the loopback address.
#include <milgrad/tests/application.hpp>

#ifdef MILGRAD_WITH_CURL

#include <optional>

#include <milgrad/readers.hpp>
#include <milgrad/tests/datasets/loopback_server.hpp>

namespace {

std::string http_reply(int status, const std::string& headers, const std::string& body = "") {
  return fmt::format("HTTP/1.1 {} -\r\nContent-Length: {}\r\n{}\r\n{}", status, body.size(), headers, body);
}

/// Sets environment variables, and gives them their old values at the end of its scope.
class HubVariables {
 public:
  void set(const std::string& name, const std::string& value) {
    const char* old = std::getenv(name.c_str());
    saved_.emplace(name, old != nullptr ? std::optional<std::string>(old) : std::nullopt);
    setenv(name.c_str(), value.c_str(), 1);
  }
  ~HubVariables() {
    for (const auto& [name, value] : saved_) {
      unsetenv(name.c_str());
      if (value) setenv(name.c_str(), value->c_str(), 1);
    }
  }

 private:
  std::map<std::string, std::optional<std::string>> saved_;
};

const std::string hub_commit(40, 'a');

/// As the real hub, it redirects a config within itself, and the weights to another server.
struct FakeHub {
  /// May answer in the hub's place.
  using Fault = std::function<std::string(const std::string& request)>;

  explicit FakeHub(const Fault& fault = [](const std::string&) { return ""; })
      : storage([this](const std::string&) { return http_reply(200, "ETag: \"other\"\r\n", weights); }),
        hub([this, fault](const std::string& request) {
          const std::string instead = fault(request);
          return instead.empty() ? answer(request) : instead;
        }) {
    for (const char* name : {"MILGRAD_OFFLINE", "HF_HUB_OFFLINE", "TRANSFORMERS_OFFLINE", "HF_HUB_CACHE",
                             "HUGGINGFACE_HUB_CACHE", "HF_HUB_DISABLE_IMPLICIT_TOKEN",
                             "HUGGING_FACE_HUB_TOKEN", "HF_TOKEN_PATH"})
      variables.set(name, "");
    variables.set("no_proxy", "127.0.0.1");
    variables.set("HF_HOME", home.path());
    variables.set("HF_ENDPOINT", hub.url + "/");
    variables.set("HF_TOKEN", "secret\n");
  }

  std::string answer(const std::string& request) const {
    const std::string commit = fmt::format("X-Repo-Commit: {}\r\n", hub_commit);
    if (request.find(" /cached ") != std::string::npos)
      return http_reply(200, "ETag: W/\"c0ffee\"\r\n", config);
    if (request.find("/config.json ") != std::string::npos)
      return http_reply(307, commit + "Location: /cached\r\n", "Moved");
    return http_reply(
        302, fmt::format("{}X-Linked-Etag: \"beef\"\r\nX-Linked-Size: {}\r\nLocation: {}/file\r\n", commit,
                         weights.size(), storage.url));
  }
  std::filesystem::path cached(const std::string& name) const {
    return home / "hub/models--owner--tiny" / name;
  }

  const std::string config = contents_of(fixture("encoders/basic/config.json")),
                    weights = contents_of(fixture("encoders/basic/model.safetensors"));
  Scratch home;
  HubVariables variables;
  LoopbackServer storage, hub;
};

bool asks_for_weights(const std::string& request) {
  return request.starts_with("GET") && request.find("model.safetensors") != std::string::npos;
}

}  // namespace

TEST_CASE("a model is downloaded once into the hub's cache, and the token goes to the hub alone") {
  FakeHub fake;
  std::map<std::string, double> shares;
  const PretrainedEncoder encoder = load_encoder(
      "owner/tiny", {.on_download = [&](const std::string& file, double share) { shares[file] = share; }});
  CHECK(encoder.revision == hub_commit);
  CHECK(encoder.checksum == load_encoder(fixture("encoders/basic")).checksum);
  CHECK(shares == std::map<std::string, double>{{"config.json", 1}, {"model.safetensors", 1}});
  CHECK(contents_of(fake.cached("refs/main")) == hub_commit);
  CHECK(contents_of(fake.cached("blobs/c0ffee")) == fake.config);
  CHECK(read_symlink(fake.cached("snapshots/" + hub_commit + "/model.safetensors")) == "../../blobs/beef");

  const Index requests = fake.hub.count("HTTP");
  CHECK(fake.hub.count("Authorization: Bearer secret\r\n") == requests);
  CHECK(fake.hub.count("/owner/tiny/resolve/main/") == 1);  // then the commit is known
  CHECK(fake.storage.count("GET") == 1);
  CHECK(fake.storage.count("secret") == 0);

  CHECK(load_encoder("owner/tiny").revision == hub_commit);
  CHECK(load_encoder("owner/tiny", {.revision = hub_commit, .offline = true}).checksum == encoder.checksum);
  CHECK(fake.hub.count("HTTP") == requests);
  CHECK_THROWS_WITH(load_encoder("owner/tiny", {.revision = std::string(40, 'b')}), Says("in place of"));
}

TEST_CASE("the token of a login is used where HF_TOKEN is not set") {
  FakeHub fake;
  fake.variables.set("HF_TOKEN", "");
  fake.home.write("token", "stored\n");
  load_encoder("owner/tiny");
  CHECK(fake.hub.count("Bearer stored\r\n") == fake.hub.count("HTTP"));
}

TEST_CASE("offline, a model that is not in the cache is refused with the ways forward") {
  FakeHub fake;
  fake.variables.set(GENERATE("MILGRAD_OFFLINE", "HF_HUB_OFFLINE"), GENERATE("1", "True"));
  CHECK_THROWS_WITH(load_encoder("owner/tiny"),
                    Says("offline") && Says("HF_ENDPOINT") && Says("give a folder"));
  CHECK(fake.hub.count("HTTP") == 0);
}

TEST_CASE("a download that fails leaves no file, and the next one succeeds") {
  const auto [reply, message] = GENERATE(table<std::string, std::string>({
      {"HTTP/1.1 200 OK\r\nContent-Length: 9999\r\n\r\ncut", "cannot be downloaded"},
      {"HTTP/1.1 200 OK\r\n\r\ncut", "cut off after 3 bytes"},
      {http_reply(200, "", std::string(60'000, 'x')), "more than its"},
      {http_reply(401, "X-Error-Code: GatedRepo\r\n", "No"), "gated. For a gated or private model"},
      {http_reply(404, ""), "pytorch_model.bin"},
      {http_reply(429, "Retry-After: 300\r\n"), "too many requests"},
      {http_reply(503, "Retry-After: 0\r\n"), "answered 503"},
      {http_reply(302, "Location: model.safetensors\r\n"), "redirects more than"},
      {http_reply(302, "Location: file:///none\r\n"), "no web address"},
  }));
  std::atomic<bool> is_broken = true;
  const FakeHub fake([&, text = reply](const std::string& request) {
    return is_broken && asks_for_weights(request) ? text : "";
  });
  CHECK_THROWS_WITH(load_encoder("owner/tiny"), Says(message));
  CHECK(std::distance(std::filesystem::directory_iterator(fake.cached("blobs")), {}) == 1);  // the config
  CHECK_FALSE(is_symlink(fake.cached("snapshots/" + hub_commit + "/model.safetensors")));
  is_broken = false;
  CHECK(load_encoder("owner/tiny").width == 8);
}

TEST_CASE("a hub that is busy for a moment is asked again") {
  std::atomic<int> refusals = 2;
  const FakeHub fake(
      [&](const std::string&) { return refusals-- > 0 ? http_reply(429, "Retry-After: 0\r\n") : ""; });
  CHECK(load_encoder("owner/tiny").width == 8);
}

TEST_CASE("a wrong name, or a reply that is no hub's, leaves the cache empty") {
  const auto [reply, message] = GENERATE(table<std::string, std::string>({
      {http_reply(401, "X-Error-Code: RepoNotFound\r\n"), "the name is wrong"},
      {http_reply(404, ""), "no such model"},
      {http_reply(200, "", "<html>Please sign in"), "not a hub's"},
      {http_reply(200, "X-Repo-Commit: " + hub_commit + "\r\nETag: \"../up\"\r\n", "{}"), "not a hub's"},
  }));
  const FakeHub fake([text = reply](const std::string&) { return text; });
  CHECK_THROWS_WITH(load_encoder("owner/tiny"), Says(message) && !Says("secret"));
  CHECK_THROWS_WITH(load_encoder("owner/../tiny"), Says("neither a folder"));
  CHECK_THROWS_WITH(load_encoder("owner/tiny", {.revision = "../main"}), Says("no commit"));
  CHECK(std::filesystem::is_empty(fake.home.path()));
}

#endif
