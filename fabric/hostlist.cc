#include "fabric/hostlist.h"

#include <algorithm>
#include <iterator>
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

namespace ibaudit {
namespace {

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

// "08" gives "09", and "99" gives "100".
std::string NextDigits(std::string digits) {
  for (auto digit = digits.rbegin(); digit != digits.rend(); ++digit) {
    if (++*digit <= '9') return digits;
    *digit = '0';
  }
  return "1" + digits;
}

std::string FormatRanges(const std::vector<Digits>& numbers) {
  std::vector<std::string> ascending(numbers.size());
  std::ranges::transform(numbers, ascending.begin(), FormatDigits);
  if (ascending.size() == 1) return ascending[0];
  std::string ranges;
  for (size_t first = 0, last = 0; first < ascending.size(); first = ++last) {
    while (last + 1 < ascending.size() && ascending[last + 1] == NextDigits(ascending[last]))
      ++last;
    absl::StrAppend(&ranges, first == 0 ? "[" : ",", ascending[first]);
    if (last > first) absl::StrAppend(&ranges, "-", ascending[last]);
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
    if (is_new) sets.push_back(FormatRanges(numbers[i]));
    folded[i][dimension] = set->second;
  }
  return folded;
}

// "1-3,07" gives 1, 2, 3 and 07. Empty if it is malformed or has over `limit` numbers.
std::vector<std::string> ExpandRanges(absl::string_view ranges, size_t limit) {
  std::vector<std::string> numbers;
  for (const absl::string_view range : absl::StrSplit(ranges, ',')) {
    const std::string last(range.substr(range.find('-') + 1));
    std::string number(range.substr(0, range.find('-')));
    if (number.empty() || !std::ranges::all_of(number + last, absl::ascii_isdigit)) return {};
    for (; std::pair(last.size(), last) >= std::pair(number.size(), number);
         number = NextDigits(number)) {
      if (numbers.size() == limit) return {};
      numbers.push_back(number);
    }
  }
  return numbers;
}

std::vector<std::string> ExpandTerm(absl::string_view term, size_t limit) {
  std::vector<std::string> names(1);
  absl::string_view rest = term;
  for (size_t open = rest.find('['); open != absl::string_view::npos; open = rest.find('[')) {
    const size_t close = rest.find(']', open);
    const std::vector<std::string> numbers =
        ExpandRanges(rest.substr(open + 1, close - open - 1), limit / names.size());
    if (close == absl::string_view::npos || numbers.empty()) return {std::string(term)};
    for (const std::string& start : std::exchange(names, {})) {
      for (const std::string& number : numbers) {
        names.push_back(absl::StrCat(start, rest.substr(0, open), number));
      }
    }
    rest.remove_prefix(close + 1);
  }
  for (std::string& name : names) absl::StrAppend(&name, rest);
  return names;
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

std::vector<std::string> ExpandHostlist(absl::string_view list) {
  constexpr size_t kMaxNames = 1 << 16;
  std::vector<std::string> names;
  bool in_brackets = false;
  for (size_t first = 0, end = 0; end <= list.size(); ++end) {
    if (end < list.size() && (list[end] != ',' || in_brackets)) {
      in_brackets = list[end] == '[' || (in_brackets && list[end] != ']');
      continue;
    }
    const absl::string_view term = absl::StripAsciiWhitespace(list.substr(first, end - first));
    first = end + 1;
    if (term.empty()) continue;
    std::ranges::move(ExpandTerm(term, kMaxNames - std::min(names.size(), kMaxNames)),
                      std::back_inserter(names));
  }
  return names;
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
