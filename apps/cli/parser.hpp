// A command's flags are a table, which gives both its parsing and its help.
#pragma once

#include <milgrad/apps/study/settings.hpp>

namespace milgrad::app {

using Setter = std::function<void(const std::string&)>;
Setter assign_to(auto& target) {
  return [&target](const std::string& value) { target = value; };
}
Setter append_to(auto& list) {
  return [&list](const std::string& value) { list.emplace_back(value); };
}
/// For a value that may list several, with commas between them.
Setter for_each_item(const Setter& set);

class Parser {
 public:
  /// `names` have commas between them. Without a `value` to show in the help, the flag takes none. A name
  /// without dashes is an argument, and one that ends in "..." takes all that are left.
  void flag(const std::string& names, const std::string& value, const std::string& help, const Setter& set);
  void choice(const std::string& names, const std::vector<std::string>& choices, const std::string& help,
              const Setter& set);
  void toggle(const std::string& names, bool& target, const std::string& help) {
    flag(names, "", help, [&target](const std::string&) { target = true; });
  }
  template <class T>
  void number(const std::string& names, T& target, std::type_identity_t<T> low, std::type_identity_t<T> high,
              const std::string& help) {
    flag(names, std::integral<T> ? "N" : "X", help, [=, &target](const std::string& value) {
      target = parse_in_range<T>(names.substr(0, names.find(',')), value, low, high);
    });
  }

  /// Wrong usage is an Error.
  void parse(const std::vector<std::string>& words) const;
  std::string help() const;
  /// "DATA [flags]"
  std::string usage() const;

  /// The help lists each flag under the group that was set last.
  std::string group = "Arguments";

 private:
  struct Flag {
    std::string names, value, help, group;
    Setter set;
  };
  const Flag& named(const std::string& name) const;
  std::vector<Flag> flags_, arguments_;
};

}  // namespace milgrad::app
