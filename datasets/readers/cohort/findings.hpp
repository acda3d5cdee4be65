// What may make a figure wrong, and what was done about it.
#pragma once

#include <set>
#include <string>
#include <vector>

namespace milgrad {

struct Finding {
  enum Action {
    noted,    // every figure is right despite it
    handled,  // the safe reading is clear, and was taken
    refused,  // it is not clear, so the run stops
    allowed,  // it would have been handled or refused, but the user knows better
  };
  std::string name;
  Action action;
  /// The cause, and what was done or which option settles it.
  std::string text;
  /// The ids of the bags that it is about.
  std::vector<std::string> bags = {};
};

/// The names of the findings that can be allowed.
std::vector<std::string> allowable_findings();

struct Audit {
  /// The names of the findings that the user overrides.
  std::set<std::string> allowed = {};
  std::vector<Finding> findings = {};

  /// The name's row in findings.cpp decides the action. Returns false if the finding is allowed: the caller
  /// then leaves out its safe reading.
  bool add(const std::string& name, const std::string& text, const std::vector<std::string>& bags = {});
  /// Of the findings with this action. One that can be overridden ends in how to do that.
  std::vector<std::string> texts(Finding::Action action) const;
  /// The names of the findings that were overridden.
  std::vector<std::string> overridden() const;
  /// Throws an Error that lists the refusals, if there are any.
  void require_passed() const;
};

}  // namespace milgrad
