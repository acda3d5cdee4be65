// Memory, threads and cores.
#include <milgrad/tests/tensor/settings.hpp>

#include <sys/wait.h>

#include <latch>
#include <set>
#include <thread>

#include <milgrad/tensor/runtime/cores.hpp>

TEST_CASE("a steady training step takes no memory from the system") {
  const auto model = build_mil_model({.model = "gated_attention"});
  const Tensor x = randn({6, 1, 28, 28});
  Adam adam(model->parameters());
  std::int64_t after_warm_up = 0;
  for (int step = 0; step < 8; ++step) {
    if (step == 5) after_warm_up = detail::fresh_blocks();
    adam.zero_grad();
    binary_cross_entropy((*model)(x).logits, {1}).backward();
    adam.step();
  }
  CHECK(after_warm_up > 0);
  CHECK(detail::fresh_blocks() == after_warm_up);
}

TEST_CASE("the pool covers a range once, from several callers, and passes on exceptions") {
  set_threads(4);
  std::vector<int> visits(2000);
  const auto caller = [&](Index first) {
    for (int round = 0; round < 200; ++round) {
      kernels::parallel_for(1000, 10, [&](Index begin, Index end) {
        for (Index i = begin; i < end; ++i) ++visits[first + i];
      });
    }
  };
  std::thread other(caller, 1000);
  caller(0);
  other.join();
  CHECK(visits == std::vector<int>(2000, 200));
  CHECK_THROWS_WITH(parallel_jobs(9, [](Index i) { require(i != 5, "job {} failed", i); }), "job 5 failed");
  set_threads(0);
}

#if defined(__SSE2__) || defined(__aarch64__)
TEST_CASE("denormals are flushed in training, on the pool too, and not outside it") {
  const Tensor tiny = Tensor::full({100000}, 1e-37);
  {
    const kernels::FlushDenormals flush;
    CHECK(max(tiny * 1e-3 * 1e30).item() == 0);
  }
  CHECK(max(-(tiny * 1e-3)).item() < 0);
}
#endif

TEST_CASE("a large block that one thread fills and another frees is used again") {
  std::int64_t fresh = 0;
  for (int bag = 0; bag < 4; ++bag) {
    Tensor features;
    std::thread([&] {
      features = Tensor::empty({3 << 20});
      fresh += detail::fresh_blocks();
    }).join();
  }
  CHECK(fresh <= 1);
}

TEST_CASE("threads with no job help with another's pieces") {
  set_threads(2);
  std::latch both_started(2);  // neither piece can end until a second thread has taken the other
  std::array<std::thread::id, 2> takers;
  parallel_jobs(1, [&](Index) {
    detail::run_pieces(2, [&](Index piece) {
      takers[piece] = std::this_thread::get_id();
      both_started.arrive_and_wait();
    });
  });
  CHECK(takers[0] != takers[1]);
  set_threads(0);
}

TEST_CASE("a job's result does not depend on the threads that help it") {
  const Tensor x = randn({7000, 260}), dy = randn({7000, 200});
  const auto in_a_job = [&](int thread_count) {
    set_threads(thread_count);
    Tensor result;
    parallel_jobs(1, [&](Index) {
      CHECK(detail::pieces_for(x.count(), detail::smallest_shared) == 2);
      result = concat({matmul(transpose(dy), x), matmul(transpose(slice(dy, 1, 0, 50)), x), sum(x, 0, true)});
    });
    set_threads(0);
    return result;
  };
  CHECK(same(in_a_job(1), in_a_job(3)));
}

TEST_CASE("a cgroup's CPU quota is read in both versions, and from its parents") {
  const Scratch root;
  CHECK_FALSE(detail::cgroup_cores(root.path()));
  root.write("proc/self/cgroup", "0::/pod/task\n");
  root.write("sys/fs/cgroup/pod/task/cpu.max", "max 100000\n");
  CHECK_FALSE(detail::cgroup_cores(root.path()));
  root.write("sys/fs/cgroup/pod/cpu.max", "250000 100000\n");
  CHECK(detail::cgroup_cores(root.path()) == 3);

  // A container sees its own group at the top, whatever its path is.
  root.write("proc/self/cgroup", "5:cpuset:/\n4:cpu,cpuacct:/docker/ab12\n");
  root.write("sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n");
  root.write("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1\n");
  CHECK_FALSE(detail::cgroup_cores(root.path()));
  root.write("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "50000\n");
  CHECK(detail::cgroup_cores(root.path()) == 1);
}

TEST_CASE("a cgroup's memory limit is read in both versions, and from its parents") {
  const Scratch root;
  root.write("proc/self/cgroup", "0::/slurm/job/step\n");
  root.write("sys/fs/cgroup/slurm/job/step/memory.max", "max\n");
  CHECK(detail::usable_memory(root.path()) > 5000);
  root.write("sys/fs/cgroup/slurm/job/memory.max", "5000\n");
  CHECK(detail::usable_memory(root.path()) == 5000);
  root.write("proc/self/cgroup", "4:memory:/slurm/job\n");
  root.write("sys/fs/cgroup/memory/slurm/job/memory.limit_in_bytes", "4000\n");
  CHECK(detail::usable_memory(root.path()) == 4000);
}

TEST_CASE("each thread and each job has random numbers of its own, which a seed repeats") {
  const auto draws = [](int thread_count) {
    set_threads(thread_count);
    manual_seed(7);
    std::vector<std::uint64_t> numbers(9);
    for (const int i : {0, 1}) std::thread([&] { numbers[i] = generator().bits(); }).join();
    for (const int first : {2, 5})
      parallel_jobs(3, [&](Index i) { numbers[first + i] = generator().bits(); });
    numbers[8] = generator().bits();
    set_threads(0);
    return numbers;
  };
  const std::vector<std::uint64_t> numbers = draws(1);
  CHECK(std::set(numbers.begin(), numbers.end()).size() == numbers.size());
  CHECK(draws(3) == numbers);
}

TEST_CASE("uniform numbers in float64 do not repeat, and round to those in float32") {
  manual_seed(1);
  const Tensor rounded = uniform({30'000});
  manual_seed(1);
  const Values numbers = uniform({30'000}, 0, 1, DType::float64).to_vector();
  CHECK(distance(rounded, numbers) < 1e-7);
  CHECK(std::set(numbers.begin(), numbers.end()).size() == numbers.size());
}

TEST_CASE("a forked child exits, though its parent has threads") {
  set_threads(2);
  parallel_jobs(2, [](Index) {});
  std::this_thread::sleep_for(std::chrono::milliseconds(50));  // the worker falls asleep
  std::fflush(nullptr);
  const pid_t child = fork();
  if (child == 0) {
    alarm(20);
    close(STDERR_FILENO);  // a leak checker would list the parent's pool
    parallel_jobs(2, [](Index) {});
    std::exit(0);
  }
  int status = 0;
  REQUIRE(waitpid(child, &status, 0) == child);
  CHECK(WIFEXITED(status));
  set_threads(0);
}
