// A model of your own, with every command: `own_model cv bags.csv --model context --set penalty=0.1`.
#include <milgrad/cli.hpp>
#include <milgrad/milgrad.hpp>

using namespace milgrad;

/// Each instance is seen beside the mean of its bag.
struct Context : Model {
  Sequential& encoder;
  Linear &mix, &head;
  GatedAttentionPooling& pool;
  double penalty;

  explicit Context(const Architecture& a)
      : encoder(add_module("encoder", make_encoder(a))),
        mix(add_module("mix", Linear(2 * a.embed, a.embed))),
        head(add_module("head", Linear(a.embed, a.outputs()))),
        pool(add_module("pool", GatedAttentionPooling(a.embed, a.hidden))),
        penalty(a.setting("penalty")) {}

  Output forward(const Variable& x, const Segments& bags) const override {
    const Variable own = encoder(x);  // [instances, embed]
    const Variable h = relu(mix(concat({own, own - mean(own, 0)}, 1)));
    return read_out(head, h, pool.forward(h, bags));
  }

  /// The task's loss, and a penalty that keeps the bags' embeddings small.
  Variable loss(const Output& output, const Targets& targets) const override {
    return targets.loss(output.logits) + penalty * mean(output.pooled.embedding * output.pooled.embedding);
  }
};

int main(int argc, char** argv) {
  register_model<Context>("context", {{"penalty", "0.01"}});
  return run_command(argc, argv);
}
