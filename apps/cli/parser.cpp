#include <milgrad/apps/cli/parser.hpp>

namespace milgrad::app {

Setter for_each_item(const Setter& set) {
  return [set](const std::string& list) {
    for (const std::string_view item : split_at(',', list)) set(std::string(item));
  };
}

void Parser::flag(const std::string& names, const std::string& value, const std::string& help,
                  const Setter& set) {
  (names.starts_with('-') ? flags_ : arguments_).push_back({names, value, help, group, set});
}

void Parser::choice(const std::string& names, const std::vector<std::string>& choices,
                    const std::string& help, const Setter& set) {
  const std::string listed = fmt::to_string(fmt::join(choices, ", "));
  flag(names, "NAME", help + ". One of: " + listed, [=](const std::string& value) {
    require(std::ranges::count(choices, value) > 0, "{} must be one of {}, not '{}'", names, listed, value);
    set(value);
  });
}

const Parser::Flag& Parser::named(const std::string& name) const {
  for (const Flag& one : flags_) {
    if (std::ranges::count(split_at(',', one.names), name) > 0) return one;
  }
  fail("this command has no flag {} (see --help)", name);
}

void Parser::parse(const std::vector<std::string>& words) const {
  std::size_t arguments = 0;
  bool are_flags_over = false;
  for (std::size_t i = 0; i < words.size(); ++i) {
    const std::string& word = words[i];
    if (word == "--" && !are_flags_over) {
      are_flags_over = true;
    } else if (are_flags_over || !word.starts_with('-')) {
      const bool takes_the_rest = !arguments_.empty() && arguments_.back().names.ends_with("...");
      require(arguments < arguments_.size() || takes_the_rest, "'{}' is one argument too many (see --help)",
              word);
      arguments_[std::min(arguments, arguments_.size() - 1)].set(word);
      ++arguments;
    } else {
      const std::size_t sign = word.find('=');
      const Flag& own = named(word.substr(0, sign));
      const bool has_value = sign != std::string::npos, takes_next = !has_value && !own.value.empty();
      require(!has_value || !own.value.empty(), "{} takes no value", own.names);
      require(!takes_next || i + 1 < words.size(), "{} needs a value: {}", word, own.value);
      if (takes_next) ++i;
      own.set(takes_next ? words[i] : word.substr(sign + 1));
    }
  }
  if (arguments < arguments_.size()) fail("{} is required (see --help)", arguments_[arguments].names);
}

std::string Parser::usage() const {
  std::string text;
  for (const Flag& one : arguments_) text += one.names + " ";
  return text + "[flags]";
}

std::string Parser::help() const {
  std::string text, last_group;
  for (const std::vector<Flag>* list : {&arguments_, &flags_}) {
    for (const Flag& one : *list) {
      const std::string own_group = list == &arguments_ ? "Arguments" : one.group;
      if (own_group != std::exchange(last_group, own_group)) text += "\n" + own_group + ":\n";
      text += fmt::format("  {:<31} {}\n", one.names + " " + (list == &flags_ ? one.value : ""), one.help);
    }
  }
  return text;
}

}  // namespace milgrad::app
