#include "suite/expression.h"

#include <algorithm>
#include <memory>

#include "base/regex_matcher.h"
#include "base/text.h"

namespace testberth::suite {
namespace {

using Predicate = decltype(Expression::selects);

constexpr int kDeepestNesting = 100;

template <class Figure>
Predicate comparison(std::optional<Figure> Expectation::*member, std::string_view sign, Figure bound) {
  return [member, bound, above = sign.starts_with('>'), or_equal = sign.ends_with('=')](const Test& test,
                                                                                        const Expect& expect) {
    const std::optional<Figure> figure = expect(test).*member;
    return figure && (*figure == bound ? or_equal : (*figure > bound) == above);
  };
}

class ExpressionParser {
 public:
  explicit ExpressionParser(std::string_view text) : whole_(text), rest_(text) {}

  Result<Expression> parse() && {
    TRY_LET(predicate, joined('|', 0));
    if (!trim(rest_).empty()) return error("expected & or |");
    return Expression{std::move(predicate), std::move(labels_), compares_};
  }

 private:
  [[nodiscard]] tl::unexpected<Error> error(const std::string& what) const {
    return fail("column {}: {}", whole_.size() - rest_.size() + 1, what);
  }

  bool take(char symbol) {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
    if (!rest_.starts_with(symbol)) return false;
    rest_.remove_prefix(1);
    return true;
  }

  std::string_view take_until(std::string_view ends) {
    const std::string_view taken = rest_.substr(0, rest_.find_first_of(ends));
    rest_.remove_prefix(taken.size());
    return taken;
  }

  // '&' binds tighter than '|'. Doubled, as in C, they mean the same.
  Result<Predicate> joined(char joint, int depth) {
    std::vector<Predicate> parts;
    do {
      if (!parts.empty()) take(joint);
      TRY_LET(part, joint == '|' ? joined('&', depth) : operand(depth));
      parts.push_back(std::move(part));
    } while (take(joint));
    if (parts.size() == 1) return std::move(parts.front());
    return [all = std::move(parts), decisive = joint == '|'](const Test& test, const Expect& expect) {
      return std::ranges::any_of(all, [&](const Predicate& part) { return part(test, expect) == decisive; }) ==
             decisive;
    };
  }

  Result<Predicate> operand(int depth) {
    if (depth > kDeepestNesting) return error("it is nested over 100 deep");
    if (take('!')) {
      TRY_LET(inner, operand(depth + 1));
      return [negated = std::move(inner)](const Test& test, const Expect& expect) { return !negated(test, expect); };
    }
    if (take('(')) {
      auto inner = joined('|', depth + 1);
      return !inner || take(')') ? inner : error("expected ')'");
    }
    const bool is_quoted = take('"');
    const std::string word(take_until(is_quoted ? "\"" : " \t\r\n&|!()<>=\""));
    if (is_quoted && !take('"')) return error("expected '\"'");
    if (word.empty()) return error("expected a label, name(...) or a comparison");
    if (take('(')) return word == "name" ? name_pattern() : error(fmt::format("there is no {}(), only name()", word));
    if (rest_.starts_with('<') || rest_.starts_with('>')) return compared(word);
    labels_.push_back(word);
    return [word](const Test& test, const Expect& /*expect*/) { return std::ranges::binary_search(test.labels, word); };
  }

  Result<Predicate> name_pattern() {
    size_t length = 0;
    for (int open = 1; length < rest_.size(); length += rest_[length] == '\\' ? size_t{2} : size_t{1}) {
      if (rest_[length] == '(') ++open;
      if (rest_[length] == ')' && --open == 0) break;
    }
    if (length >= rest_.size()) return error("name( has no ')'");
    auto regex = Regex::compile(rest_.substr(0, length));
    if (!regex) return error(regex.error().message);
    rest_.remove_prefix(length + 1);
    return [matcher = std::make_shared<RegexMatcher>(std::move(*regex))](const Test& test, const Expect& /*expect*/) {
      return matcher->search(test.name);
    };
  }

  Result<Predicate> compared(const std::string& figure) {
    compares_ = true;
    const std::string_view sign = rest_.substr(0, rest_.substr(1).starts_with('=') ? 2 : 1);
    rest_.remove_prefix(sign.size());
    const std::string_view value = trim(take_until("&|)"));
    if (figure == "time") {
      const auto seconds = parse_duration(value);
      if (!seconds) return error(seconds.error().message);
      return comparison(&Expectation::seconds, sign, *seconds);
    }
    if (figure != "gpu-memory" && figure != "host-memory") {
      return error(
          fmt::format("'{}' cannot be compared{}", figure, suggestion(figure, {"gpu-memory", "host-memory", "time"})));
    }
    const auto size = parse_size(value);
    if (!size || size->is_share) return error(size ? "compare with an amount, not a share" : size.error().message);
    return comparison(figure == "gpu-memory" ? &Expectation::gpu : &Expectation::host, sign, size->of(0));
  }

  std::string_view whole_;
  std::string_view rest_;
  std::vector<std::string> labels_;
  bool compares_ = false;
};

}  // namespace

Result<Expression> Expression::parse(std::string_view text) {
  return ExpressionParser(text).parse();
}

}  // namespace testberth::suite
