// The recipes for tissue and for slices.
#include <milgrad/tests/application.hpp>

#include <set>

namespace {

Tensor mirrored(const Tensor& x) {
  std::vector<Index> backwards;
  for (Index i = x.size(3); i > 0; --i) backwards.push_back(i - 1);
  return index_select(x, 3, backwards);
}

}  // namespace

TEST_CASE("mirroring and quarter turns give the eight views of an image, and nothing else") {
  manual_seed(1);
  const Tensor views = map(distort(broadcast_to(Tensor::from({1, 1, 2, 2}, {1, 2, 3, 4}), {200, 1, 2, 2}),
                                   {.mirror = true, .quarter_turns = true}),
                           [](auto v) { return std::round(v); });
  std::set<Values> seen;
  for (Index k = 0; k < 200; ++k) seen.insert(slice(views, 0, k, k + 1).to_vector());
  CHECK(seen.size() == 8);
  for (const Values& view : seen) CHECK(view[0] + view[3] == 5);  // opposite corners stay opposite
}

TEST_CASE("a stain changes each channel of all the images alike") {
  manual_seed(1);
  const Tensor image = randn({1, 3, 4, 4}), stained = distort(concat({image, image}), {.stain = 0.1});
  CHECK(distance(slice(stained, 0, 0, 1), slice(stained, 0, 1, 2)) == 0);
  const double change = distance(slice(stained, 0, 0, 1), image);
  CHECK((change > 0.01 && change < 0.5));
}

TEST_CASE("a step reads only the images that it draws") {
  Bag bag("", randn({30, 1, 4, 4}), 0);
  Index read = 0;
  bag.read = [&, all = bag.read](Index begin, Index end) { return read += end - begin, all(begin, end); };
  CHECK(detail::draw_instances(bag, 7).size() == 7);
  CHECK(read == 7);
}

TEST_CASE("the recipes for tissue and slices give a stored model that ignores what they vary") {
  const Scratch folder;
  const std::string name = GENERATE("histology", "ct");
  manual_seed(1);
  const Dataset data{{{"a", randn({2, 3, 24, 24}), 0}, {"b", randn({3, 3, 24, 24}), 1}}};
  fit_recipe(data, make_recipe(data, {{"recipe", name}, {"epochs", "1"}, {"embed", "8"}}), {},
             folder / "model");
  const auto model = load_trained(folder / "model").network;
  const auto embedding = [&](const Tensor& x) { return predict(*model, Bag("", x, 0)).embedding; };
  const Tensor x = data.bags[0].instances();
  CHECK(distance(embedding(mirrored(x)), embedding(x)) < 1e-5);
  CHECK((distance(embedding(transpose(x, 2, 3)), embedding(x)) < 1e-5) == (name == "histology"));
  CHECK_THROWS_WITH(make_recipe(Dataset{toy_bags(4)}, {{"recipe", name}}), Says("is for images"));
  CHECK(make_recipe(data, {{"recipe", name}}).training.max_instances > 0);
  CHECK(make_recipe(data, {{"recipe", name}, {"model", "sum"}}).training.max_instances == 0);
}

TEST_CASE("the texture encoder standardises over the steps, and keeps what a bag's tiles share") {
  manual_seed(1);
  Sequential encoder = make_encoder({.input = {1, 10, 10}, .embed = 4, .encoder = "texture"});
  const auto features = [&](double offset) {
    Variable x = randn({20, 1, 10, 10}) + offset;
    for (Index i = 0; i < 6; ++i) x = encoder.at(i)(x);
    return x.value();
  };
  for (int step = 0; step < 100; ++step) features(step % 2);
  encoder.eval();
  const Tensor dark = features(0), bright = features(1), both = concat({dark, bright});
  CHECK(max(abs(mean(both, 0))).item() < 0.5);
  CHECK(std::abs(mean(both * both).item() - 1) < 0.3);
  CHECK(mean(abs(mean(dark, 0) - mean(bright, 0))).item() > 0.5);
}

TEST_CASE("the histology encoder is the paper's network") {
  Index weights = 0;
  for (const Variable& one :
       make_encoder({.input = {3, 27, 27}, .embed = 512, .encoder = "histology"}).parameters())
    weights += one.value().count();
  CHECK(weights == 36 * 49 + 48 * 325 + 512 * 1201 + 512 * 513);
}
