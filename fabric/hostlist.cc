#include "fabric/hostlist.h"

#include <algorithm>
#include <iterator>
#include <tuple>
#include <utility>

#include "absl/container/btree_map.h"
#include "absl/container/flat_hash_map.h"
#include "absl/container/inlined_vector.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "fabric/names.h"
#include "fabric/status_macros.h"

namespace ibaudit {
namespace {

constexpr size_t kMaxHostNameBytes = 512;

// A run of digits as one number that sorts like it: its length above its value.
using Digits = uint64_t;
constexpr int kValueBits = 56;
constexpr size_t kMostDigits = 16;
// One entry for each number of a name: its digits or, once folded, the position of a set of them.
using HostTerm = absl::InlinedVector<Digits, 4>;

bool IsGuidName(const std::string& name) { return absl::StartsWith(name, "0x"); }

// Returns `name` with a NUL for each number, and puts those in `numbers`.
std::string SplitAtNumbers(const std::string& name, HostTerm& numbers) {
  // A GUID's digits count nothing, and brackets among a name's own could not be read back.
  if (IsGuidName(name) || name.find_first_of("[],") != std::string::npos) return name;
  std::string texts;
  for (size_t i = 0, end = 0; i < name.size(); i = end) {
    Digits value = 0;
    for (; end < name.size() && absl::ascii_isdigit(name[end]); ++end)
      value = 10 * value + (name[end] - '0');
    if (end == i || end - i > kMostDigits) {
      end = std::max(end, i + 1);
      texts.append(name, i, end - i);
    } else {
      texts += '\0';
      numbers.push_back(Digits{end - i} << kValueBits | value);
    }
  }
  return texts;
}

std::string FormatDigits(Digits digits) {
  return absl::StrFormat("%0*d", digits >> kValueBits, digits & ((Digits{1} << kValueBits) - 1));
}

bool DigitsBefore(const std::string& a, const std::string& b) {
  return a.size() != b.size() ? a.size() < b.size() : a < b;
}

// "08" gives "09", and "99" gives "100".
std::string NextDigits(std::string digits) {
  for (auto digit = digits.rbegin(); digit != digits.rend(); ++digit) {
    if (++*digit <= '9') return digits;
    *digit = '0';
  }
  return "1" + digits;
}

std::string FormatRanges(const std::vector<std::string>& numbers) {
  if (numbers.size() == 1) return numbers[0];
  std::string ranges;
  for (size_t first = 0, last = 0; first < numbers.size(); first = ++last) {
    while (last + 1 < numbers.size() && numbers[last + 1] == NextDigits(numbers[last])) ++last;
    absl::StrAppend(&ranges, first == 0 ? "[" : ",", numbers[first]);
    if (last > first) absl::StrAppend(&ranges, "-", numbers[last]);
  }
  return ranges + "]";
}

// Joins the terms that differ in `dimension` alone. They must be sorted up to that dimension. Each
// distinct set of numbers is spelt once, in `sets`.
std::vector<HostTerm> FoldDimension(std::vector<HostTerm> terms, size_t dimension,
                                    std::vector<std::string>& sets) {
  absl::flat_hash_map<HostTerm, size_t> index_of_rest;
  std::vector<HostTerm> folded;
  std::vector<std::vector<Digits>> numbers;
  for (HostTerm& term : terms) {
    const Digits number = std::exchange(term[dimension], 0);
    const auto [entry, is_new] = index_of_rest.try_emplace(term, folded.size());
    if (is_new) {
      folded.push_back(std::move(term));
      numbers.emplace_back();
    }
    numbers[entry->second].push_back(number);
  }
  absl::flat_hash_map<std::vector<Digits>, size_t> index_of_set;
  for (size_t i = 0; i < folded.size(); ++i) {
    const auto [set, is_new] = index_of_set.try_emplace(numbers[i], sets.size());
    if (is_new) {
      std::vector<std::string> spelt(numbers[i].size());
      std::ranges::transform(numbers[i], spelt.begin(), FormatDigits);
      sets.push_back(FormatRanges(spelt));
    }
    folded[i][dimension] = set->second;
  }
  return folded;
}

absl::Status BadHostTerm(absl::string_view term, absl::string_view why) {
  constexpr size_t kQuoted = 60;
  return absl::InvalidArgumentError(absl::StrCat("\"", Printable(term.substr(0, kQuoted)),
                                                 term.size() > kQuoted ? "..." : "", "\" ", why));
}

absl::Status TooManyNames(absl::string_view term) {
  return BadHostTerm(term, "takes the list past " + CountOf(kMaxHostlistNames, "name"));
}

bool IsNumber(absl::string_view text) {
  return !text.empty() && std::ranges::all_of(text, absl::ascii_isdigit);
}

// "1-3,07" gives 1, 2, 3 and 07: a range is as wide as its first number. `term` is for messages.
absl::StatusOr<std::vector<std::string>> ExpandRanges(absl::string_view term,
                                                      absl::string_view ranges, size_t limit) {
  std::vector<std::string> numbers;
  for (const absl::string_view range : absl::StrSplit(ranges, ',')) {
    std::string number(absl::StripAsciiWhitespace(range.substr(0, range.find('-'))));
    std::string last(absl::StripAsciiWhitespace(range.substr(range.find('-') + 1)));
    if (!IsNumber(number) || !IsNumber(last))
      return BadHostTerm(term, "must have numbers and ranges in its brackets, as in gpu[01-04,07]");
    if (range.size() > kMaxHostNameBytes) return BadHostTerm(term, "is too long for a name");
    last.erase(0, last.find_first_not_of('0'));
    if (last.size() < number.size()) last.insert(0, number.size() - last.size(), '0');
    if (DigitsBefore(last, number)) return BadHostTerm(term, "has a range that runs backwards");
    for (; !DigitsBefore(last, number); number = NextDigits(number)) {
      if (numbers.size() == limit) return TooManyNames(term);
      numbers.push_back(number);
    }
  }
  return numbers;
}

// The names of one term, if they are at most `limit`. The last bracket varies fastest.
absl::StatusOr<std::vector<std::string>> ExpandTerm(absl::string_view term, size_t limit) {
  if (limit == 0) return TooManyNames(term);
  std::vector<std::string> names(1);
  for (absl::string_view rest = term; !rest.empty();) {
    const absl::string_view text = rest.substr(0, rest.find_first_of("[]"));
    rest.remove_prefix(text.size());
    std::vector<std::string> numbers(1);
    if (!rest.empty()) {
      const size_t close = rest.find(']');
      if (close == 0 || close == absl::string_view::npos)
        return BadHostTerm(term, "has a bracket without its partner");
      ASSIGN_OR_RETURN(numbers,
                       ExpandRanges(term, rest.substr(1, close - 1), limit / names.size()));
      rest.remove_prefix(close + 1);
    }
    for (const std::string& start : std::exchange(names, {})) {
      for (const std::string& number : numbers) {
        names.push_back(absl::StrCat(start, text, number));
        if (names.back().size() > kMaxHostNameBytes)
          return BadHostTerm(term, "is too long for a name");
      }
    }
  }
  return names;
}

// Cuts `list` at each of `separators` that stands outside brackets.
std::vector<absl::string_view> SplitIntoTerms(absl::string_view list,
                                              absl::string_view separators) {
  std::vector<absl::string_view> terms;
  bool in_brackets = false;
  for (size_t first = 0, end = 0; end <= list.size(); ++end) {
    if (end < list.size() && (in_brackets || !absl::StrContains(separators, list[end]))) {
      in_brackets = list[end] == '[' || (in_brackets && list[end] != ']');
      continue;
    }
    const absl::string_view term = absl::StripAsciiWhitespace(list.substr(first, end - first));
    first = end + 1;
    if (!term.empty()) terms.push_back(term);
  }
  return terms;
}

// "gpu07" gives "gpu" and "07".
std::pair<absl::string_view, absl::string_view> SplitOffLastNumber(absl::string_view name) {
  const size_t digits = name.find_last_not_of("0123456789") + 1;
  return {name.substr(0, digits), name.substr(digits)};
}

}  // namespace

std::string Hostlist(std::vector<std::string> names) {
  absl::btree_map<std::string, std::vector<HostTerm>> by_texts;
  for (std::string& name : names) {
    HostTerm numbers;
    name = SplitAtNumbers(name, numbers);
    by_texts[std::move(name)].push_back(std::move(numbers));
  }

  std::vector<std::string> list;
  for (auto& [pattern, terms] : by_texts) {
    if (!std::ranges::is_sorted(terms, std::less())) std::ranges::sort(terms, std::less());
    terms.erase(std::unique(terms.begin(), terms.end()), terms.end());
    std::vector<std::string> sets;
    for (size_t dimension = terms[0].size(); dimension-- > 0;)
      terms = FoldDimension(std::move(terms), dimension, sets);
    const std::vector<absl::string_view> texts = absl::StrSplit(pattern, '\0');
    for (const HostTerm& term : terms) {
      list.emplace_back(texts[0]);
      for (size_t i = 0; i < term.size(); ++i)
        absl::StrAppend(&list.back(), sets[term[i]], texts[i + 1]);
    }
  }
  std::ranges::stable_partition(list, [](const std::string& term) { return !IsGuidName(term); });
  return absl::StrJoin(list, ", ");
}

absl::StatusOr<std::vector<std::string>> ParseHostlist(absl::string_view list) {
  std::vector<std::string> names;
  for (const absl::string_view term : SplitIntoTerms(list, ", \t\r\n")) {
    ASSIGN_OR_RETURN(std::vector<std::string> more,
                     ExpandTerm(term, kMaxHostlistNames - names.size()));
    std::ranges::move(more, std::back_inserter(names));
  }
  return names;
}

std::vector<std::string> ExpandHostlist(absl::string_view list) {
  std::vector<std::string> names;
  for (const absl::string_view term : SplitIntoTerms(list, ",")) {
    std::vector<std::string> more =
        ExpandTerm(term, kMaxHostlistNames - std::min(names.size(), kMaxHostlistNames))
            .value_or(std::vector{std::string(term)});
    std::ranges::move(more, std::back_inserter(names));
  }
  return names;
}

bool IsSlurmName(absl::string_view name) {
  constexpr size_t kLongestName = 64;
  // Slurm keeps the number that ends a name in 64 bits.
  constexpr size_t kLongestNumber = 18;
  const auto is_plain = [](char c) {
    return absl::ascii_isalnum(c) || c == '-' || c == '_' || c == '.';
  };
  return !name.empty() && name.size() <= kLongestName && absl::ascii_isalnum(name[0]) &&
         std::ranges::all_of(name, is_plain) && !absl::EqualsIgnoreCase(name, "all") &&
         SplitOffLastNumber(name).second.size() <= kLongestNumber;
}

bool NameBefore(absl::string_view a, absl::string_view b) {
  const auto take_part = [](absl::string_view& rest) {
    const bool digits = absl::ascii_isdigit(rest[0]);
    size_t size = 1;
    while (digits && size < rest.size() && absl::ascii_isdigit(rest[size])) ++size;
    const absl::string_view part = rest.substr(0, size);
    rest.remove_prefix(size);
    return std::tuple(digits ? '0' : part[0], size, part);
  };
  while (!a.empty() && !b.empty()) {
    const auto of_a = take_part(a);
    const auto of_b = take_part(b);
    if (of_a != of_b) return of_a < of_b;
  }
  return a.size() < b.size();
}

// Slurm before 23.02 takes no text after a bracket, so only a number that ends a name is folded.
std::string SlurmHostlist(absl::Span<const std::string> names) {
  std::string list;
  for (size_t first = 0, end = 0; first < names.size(); first = end) {
    const auto [stem, number] = SplitOffLastNumber(names[first]);
    std::vector<std::string> numbers = {std::string(number)};
    const bool folds = !number.empty() && !stem.empty() && !IsGuidName(names[first]);
    for (end = first + 1; folds && end < names.size(); ++end) {
      const auto next = SplitOffLastNumber(names[end]);
      if (next.first != stem || next.second.empty()) break;
      numbers.emplace_back(next.second);
    }
    absl::StrAppend(&list, first == 0 ? "" : ",", stem, FormatRanges(numbers));
  }
  return list;
}

std::string HostlistOf(const Fabric& fabric, absl::Span<const NodeId> nodes) {
  std::vector<std::string> names;
  names.reserve(nodes.size());
  for (NodeId id : nodes) {
    if (!IsSharpNode(fabric.node(id))) names.push_back(HostName(fabric.node(id)));
  }
  return Hostlist(std::move(names));
}

}  // namespace ibaudit
