#pragma once

#include "tensors.hpp"

namespace course {

inline void exercise_10() {
  check("a write to [1, 2, 3] shows in every handle",
        "Write to the memory that the array has. Do not give it a new one.", [] {
          Array x = array_of({1, 2, 3});
          const Array handle = x;
          set(x, 1, 7);
          expect("The other handle", handle.memory->numbers, {1, 7, 3});
        });
  check("saving and loading copies nothing",
        "Keep the handle itself, and beside it the version that its memory has now.", [] {
          const Array x = array_of({1, 2, 3});
          if (load(save(x)).memory != x.memory) fail("What you load has other memory than what you saved.");
        });
  check("a write before saving does no harm",
        "Compare with the version at the time of saving, which need not be 0.", [] {
          Array x = array_of({1, 2, 3});
          set(x, 0, 5);
          const Saved saved = save(x);
          for (int i = 0; i < 2; ++i) expect("What you load", load(saved).memory->numbers, {5, 2, 3});
        });
  check("a write after saving is found",
        "Each write must count up the version, and load must compare it with the saved one.", [] {
          Array x = array_of({1, 2, 3});
          for (const double value : {5.0, 6.0}) {
            const Saved saved = save(x);
            set(x, 0, value);
            expect_refusal<std::runtime_error>("After element 0 was set to " + text(value) + ", load",
                                               [&] { load(saved); });
          }
        });
  check("[1, 2] plus [10, 20], where nobody else holds the total",
        "With use_count() at 1, add in place. A copy of the handle in your own function counts as an owner "
        "too.",
        [] {
          Array total = array_of({1, 2});
          const Array part = array_of({10, 20});
          const std::weak_ptr<Memory> before = total.memory;
          add_part(total, part);
          expect("The total", total.memory->numbers, {11, 22});
          expect("The part", part.memory->numbers, {10, 20});
          if (before.lock() != total.memory)
            fail("The total has new memory, though it could have kept its own.");
        });
  check("da and db are both the handle dy = [1, 2], and then da gets [10, 20] more",
        "If the memory has another owner, give the total new memory first. A copy of the handle is not new "
        "memory.",
        [] {
          const Array db = array_of({1, 2});
          const Saved saved = save(db);
          Array da = db;
          add_part(da, array_of({10, 20}));
          expect("da", da.memory->numbers, {11, 22});
          expect("db", db.memory->numbers, {1, 2});
          load(saved);
        });
  check("a total of [1, 2] with just one other owner",
        "One other owner is enough to forbid a write in place.", [] {
          const Array part = array_of({1, 2});
          Array total = part;
          add_part(total, part);
          expect("The total", total.memory->numbers, {2, 4});
          expect("The other handle", part.memory->numbers, {1, 2});
        });
}

inline const bool has_10 = add_exercise(10, exercise_10);

}  // namespace course
